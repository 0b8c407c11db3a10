//! A target's health, from one call that answers for every target on its balancer.

use futures::future::try_join_all;

use super::readings::{self, Consulted};
use crate::decide::sharing;
use crate::model::{BalancerId, HealthPart, RecentlyListed, Span, TargetHealth, Time};
use crate::run::{Run, Seat};
use crate::steps::{Context, Trouble};

/// How old a shared reading of health may be.
const HEALTH_AGE: Span = Span(3);

/// How long an instance that has left a Classic ELB is still asked about, so that its execution
/// finds it gone.
const FAREWELL: Span = Span(60);

/// The target on each port where it is registered or draining.
pub(crate) async fn of_seat(
    cx: &Context,
    run: &mut Run,
    seat: &mut Seat,
    target: &str,
) -> Result<Vec<TargetHealth>, Trouble> {
    let balancer = &seat.place.balancer;
    // Never from before the execution began, before its last write, or before what it has seen.
    let earliest = run.started.max(seat.progress.looked + Span(1));
    let usable = |at, _: &u64| at >= earliest && cx.aws.now() - at <= HEALTH_AGE;
    let question = format!("health {}", balancer.key());
    let (at, listed) = match readings::consult(cx, run, &question, usable).await? {
        Consulted::Answer(at, parts) => (at, published(cx, balancer, target, at, parts).await?),
        Consulted::Ask(asker) => match asker.promised() {
            Some(at) => match read_for_all(cx, balancer, at).await {
                Ok(all) => {
                    let parts = publish(cx, balancer, &all, at).await;
                    asker.finish(cx, parts.as_ref()).await;
                    (at, Some(all))
                }
                Err(trouble) => {
                    asker.finish(cx, Err(&trouble)).await;
                    return Err(trouble);
                }
            },
            None => (cx.aws.now(), None),
        },
    };
    // Hidden in a drain or not there at all, it is registered just the same.
    let first_look = run.is_joining() && seat.progress.writes.count == 0;
    let health = match listed {
        Some(listed) if first_look && listed.iter().all(|it| it.target != target) => Vec::new(),
        Some(listed) => cx.aws.health_in(balancer, target, &listed).await?,
        None => cx.aws.health_of(balancer, target).await?,
    };
    seat.progress.looked = at;
    Ok(health)
}

/// `None` if the reading has since been split another way.
async fn published(
    cx: &Context,
    balancer: &BalancerId,
    target: &str,
    at: Time,
    parts: u64,
) -> Result<Option<Vec<TargetHealth>>, Trouble> {
    let index = sharing::part_of(target, parts);
    let part = cx.store.load::<HealthPart>(&(balancer.clone(), index)).await?.item;
    let covers_it = part.at >= at && sharing::part_of(target, part.of) == index;
    Ok(covers_it.then(|| sharing::entries(&part, target)))
}

/// A Classic ELB is also asked by id about the instances that have lately left its list.
async fn read_for_all(
    cx: &Context,
    balancer: &BalancerId,
    at: Time,
) -> Result<Vec<TargetHealth>, Trouble> {
    let mut all = cx.aws.health(balancer).await?;
    if !balancer.is_classic() {
        return Ok(all);
    }
    let mut sightings = cx.store.load::<RecentlyListed>(balancer).await?;
    let last_seen = &mut sightings.item.last_seen;
    last_seen.retain(|_, seen| at - *seen <= FAREWELL);
    all.iter().for_each(|listed| _ = last_seen.remove(&listed.target));
    let unlisted: Vec<_> = last_seen.keys().map(|id| (id.clone(), None)).collect();
    match cx.aws.health_among(balancer, &unlisted).await? {
        Some(answers) => all.extend(answers),
        None => last_seen.clear(),
    }
    last_seen.extend(all.iter().filter(|it| it.is_present()).map(|it| (it.target.clone(), at)));
    cx.store.save(balancer, &sightings, at).await?;
    Ok(all)
}

/// Says how many parts there are.
async fn publish(
    cx: &Context,
    balancer: &BalancerId,
    all: &[TargetHealth],
    at: Time,
) -> Result<u64, Trouble> {
    let store = async |(index, part): (u64, HealthPart)| {
        let replace = |stored: &mut HealthPart| {
            if stored.at <= at {
                stored.clone_from(&part);
            }
        };
        cx.store.update(&(balancer.clone(), index), at, replace).await
    };
    let stored = try_join_all((0..).zip(sharing::split(all, at)).map(store)).await?;
    Ok(stored.len() as u64)
}
