//! Looks up the balancers that references name.

use super::{Inventory, Unread, unreadable};
use crate::diagnose::facts::{
    BalancerInfo, BalancerReference, Cause, MissingZone, UnresolvedReference,
};
use crate::model::{DescribedBalancer, LoadBalancer, ZoneRecord};
use crate::resolve::{Found, Source, mistaken_for_a_balancer};
use crate::zones::{self, Checks};

/// Describes each balancer once, with those of `zones` that its load balancer lacks.
pub(super) async fn look_up(
    cx: &Inventory<'_>,
    references: Vec<BalancerReference>,
    zones: &[String],
    unread: &mut Unread,
) -> (Vec<BalancerInfo>, Vec<UnresolvedReference>) {
    let (mut all, mut unresolved) = (Vec::<BalancerInfo>::new(), Vec::new());
    for reference in references {
        let (balancer, load_balancer) = match find(cx, &reference).await {
            Ok(found) => found,
            Err(cause) => {
                unresolved.push(UnresolvedReference { reference, cause });
                continue;
            }
        };
        match all.iter_mut().find(|info| info.balancer.id == balancer.id) {
            Some(info) => info.references.push(reference),
            None => all.push(describe(cx, balancer, load_balancer, reference, zones, unread).await),
        }
    }
    let own: Vec<String> = all.iter().map(|info| info.name().into()).collect();
    for missing in all.iter_mut().flat_map(|info| &mut info.missing_zones) {
        missing
            .empty_target_groups
            .iter_mut()
            .for_each(|empty| empty.retain(|it| !own.contains(it)));
    }
    (all, unresolved)
}

pub(super) async fn find(
    cx: &Inventory<'_>,
    reference: &BalancerReference,
) -> Result<(DescribedBalancer, Option<LoadBalancer>), Cause> {
    let name = &reference.balancer.name;
    match cx.balancers_named(name).await.map(|found| Found::among(name, found)) {
        Ok(Found::One(found)) => Ok(*found),
        Ok(Found::Nothing) if matches!(reference.source, Source::Named | Source::Tagged) => {
            Err(mistaken_for_a_balancer(&cx.aws, name)
                .await
                .map_or(Cause::Missing, Cause::Mistaken))
        }
        Ok(Found::Nothing) => Err(Cause::Missing),
        Ok(Found::Ambiguous(failure)) => Err(Cause::Ambiguous(failure)),
        Err(error) => Err(Cause::Unread(unreadable(name.name(), error))),
    }
}

async fn describe(
    cx: &Inventory<'_>,
    balancer: DescribedBalancer,
    mut load_balancer: Option<LoadBalancer>,
    reference: BalancerReference,
    zones: &[String],
    unread: &mut Unread,
) -> BalancerInfo {
    let (id, name) = (&balancer.id, balancer.id.name());
    if let Some(load_balancer_id) = balancer.front.as_ref().filter(|_| load_balancer.is_none()) {
        load_balancer = unread
            .keep(load_balancer_id.name(), cx.load_balancer(load_balancer_id).await)
            .flatten();
    }
    let tags = unread.keep(&format!("the tags of {name}"), cx.tags(id).await);
    let draining = cx.draining(&balancer).await;
    let draining = unread.keep(&format!("the draining time of {name}"), draining);
    let mut missing_zones = Vec::new();
    if let Some(load_balancer) = &load_balancer {
        for zone in zones.iter().filter(|zone| !load_balancer.serves(zone)) {
            let read = async {
                let mut unread = Unread::default();
                Ok((missing_zone(cx, load_balancer, zone, &mut unread).await, unread.0))
            };
            if let Ok((missing, findings)) = cx.missing_zone(&load_balancer.id, zone, read).await {
                missing_zones.push(missing);
                unread.0.extend(findings);
            }
        }
    }
    BalancerInfo {
        balancer,
        references: vec![reference],
        load_balancer,
        tags,
        draining,
        missing_zones,
    }
}

async fn missing_zone(
    cx: &Inventory<'_>,
    load_balancer: &LoadBalancer,
    zone: &str,
    unread: &mut Unread,
) -> MissingZone {
    let what = format!("the tags of {}", load_balancer.id.name());
    let load_balancer_tags = unread.keep(&what, cx.aws.load_balancer_tags(&load_balancer.id).await);
    let by_name = match (&load_balancer.vpc, &load_balancer_tags) {
        (None, _) => Some(true),
        (Some(vpc), Some(tags)) if zones::can_name_zone(load_balancer, tags) => {
            unread.keep(vpc, cx.aws.is_default_vpc(vpc).await)
        }
        _ => Some(false),
    };
    let subnets = match &load_balancer.vpc {
        Some(vpc) => {
            unread.keep(&format!("the subnets of {zone}"), cx.aws.subnet_details(vpc, zone).await)
        }
        None => Some(Vec::new()),
    };
    let id = &load_balancer.id;
    let settings = unread.keep(id.name(), cx.aws.load_balancer_settings(id).await);
    let mut checks = Checks::among(subnets.as_deref().unwrap_or_default());
    let checked = checks.finish(&cx.aws, id, zone).await.map(|()| checks.empty);
    let empty_target_groups = unread.keep(&format!("the target groups of {}", id.name()), checked);
    // With no stack there is no table, which is no fault. The finding says that this is unknown.
    let record = cx.store.find::<ZoneRecord>(load_balancer).await.ok();
    let was_removed =
        record.map(|record| record.is_some_and(|record| zones::was_removed(&record, zone)));
    MissingZone {
        zone: zone.into(),
        load_balancer_tags,
        by_name,
        settings,
        subnets,
        empty_target_groups,
        was_removed,
    }
}
