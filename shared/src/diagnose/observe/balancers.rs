//! From mentions to the balancers that they mean.

use super::{Unread, unreadable};
use crate::decide::zone;
use crate::diagnose::Diagnosis;
use crate::diagnose::facts::{Cause, Gap, Mention, Miss, Seen};
use crate::model::{Balancer, LoadBalancer, ZoneRecord};

/// Each balancer once, with its gaps among `zones`.
pub(super) async fn look_up(
    cx: &Diagnosis,
    mentions: Vec<Mention>,
    zones: &[String],
    unread: &mut Unread,
) -> (Vec<Seen>, Vec<Miss>) {
    let (mut all, mut misses) = (Vec::<Seen>::new(), Vec::new());
    for mention in mentions {
        let (balancer, front) = match find(cx, &mention).await {
            Ok(found) => found,
            Err(cause) => {
                misses.push(Miss { mention, cause });
                continue;
            }
        };
        match all.iter_mut().find(|seen| seen.balancer.id == balancer.id) {
            Some(seen) => seen.mentions.push(mention),
            None => all.push(describe(cx, balancer, front, mention, zones, unread).await),
        }
    }
    (all, misses)
}

async fn find(
    cx: &Diagnosis,
    mention: &Mention,
) -> Result<(Balancer, Option<LoadBalancer>), Cause> {
    let name = &mention.balancer.name;
    let found = cx.aws.balancers_named(name).await;
    let mut found = found.map_err(|error| Cause::Unread(unreadable(name.name(), error)))?;
    if found.len() > 1 {
        return Err(Cause::Ambiguous);
    }
    found.pop().ok_or(Cause::Missing)
}

async fn describe(
    cx: &Diagnosis,
    balancer: Balancer,
    mut front: Option<LoadBalancer>,
    mention: Mention,
    zones: &[String],
    unread: &mut Unread,
) -> Seen {
    let (id, name) = (&balancer.id, balancer.id.name());
    if let Some(front_id) = balancer.front.as_ref().filter(|_| front.is_none()) {
        front = unread.keep(front_id.name(), cx.aws.load_balancer(front_id).await).flatten();
    }
    let tags = unread.keep(&format!("the tags of {name}"), cx.aws.balancer_tags(id).await);
    let draining =
        unread.keep(&format!("the draining time of {name}"), cx.aws.draining_time(id).await);
    let mut gaps = Vec::new();
    if let Some(front) = &front {
        for zone in zones.iter().filter(|zone| !front.serves(zone)) {
            gaps.push(gap(cx, front, zone, unread).await);
        }
    }
    Seen { balancer, mentions: vec![mention], front, tags, draining, gaps }
}

async fn gap(cx: &Diagnosis, front: &LoadBalancer, zone: &str, unread: &mut Unread) -> Gap {
    let what = format!("the tags of {}", front.id.name());
    let front_tags = unread.keep(&what, cx.aws.load_balancer_tags(&front.id).await);
    let by_name = match (&front.vpc, &front_tags) {
        (None, _) => Some(true),
        (Some(vpc), Some(tags)) if zone::can_name_zone(front, tags) => {
            unread.keep(vpc, cx.aws.is_default_vpc(vpc).await)
        }
        _ => Some(false),
    };
    let subnets = match &front.vpc {
        Some(vpc) => {
            unread.keep(&format!("the subnets of {zone}"), cx.aws.subnets(vpc, zone).await)
        }
        None => Some(Vec::new()),
    };
    // With no stack there is no table, which is no fault. The finding says that this is unknown.
    let record = cx.store.find::<ZoneRecord>(front).await.ok();
    let evacuated =
        record.map(|record| record.is_some_and(|record| record.seen.contains_key(zone)));
    Gap { zone: zone.into(), front_tags, by_name, subnets, evacuated }
}
