//! Looks up each wanted balancer and gives the instance a seat on it.

use std::collections::BTreeMap;

use super::admit::too_many;
use crate::decide::seating::{self, Seating};
use crate::model::{
    BalancerFacts, BalancerName, BalancerPort, BalancerRef, Code, Failure, HookResult, Request,
    Time, WarningCode, ZoneRecord, tags,
};
use crate::run::{Missing, Patience, Run, Source, Wanted, Writes, ZoneJob};
use crate::steps::crowd::readings;
use crate::steps::lookup::{self, Needs};
use crate::steps::{Context, Trouble};

pub(super) async fn look_up(cx: &Context, run: &mut Run, request: &Request) -> Result<(), Trouble> {
    let joins = run.workflow.registers();
    let may_drain =
        run.plan.settings.on_unhealthy == HookResult::Abandon || run.plan.seen_hold.is_some();
    let needs = Needs { front: joins, draining: !joins || may_drain };
    let mut known: BTreeMap<BalancerName, BalancerFacts> = BTreeMap::new();
    while let Some(wanted) = run.plan.wanted.first().cloned() {
        let name = &wanted.balancer.name;
        let found = match known.get(name) {
            Some(facts) => Ok(Some(facts.clone())),
            None => {
                let question =
                    format!("balancer {}{needs}", BalancerRef { name: name.clone(), port: None });
                let ask = lookup::facts(cx, name, needs);
                let (workflow, plan) = (run.workflow, &run.plan.clone());
                let seating = Seating { workflow, request, stack: cx.stack.as_ref(), plan };
                let admits = |facts: &Option<BalancerFacts>| {
                    let seat = facts.as_ref().map(|facts| seating.seat(&wanted, facts));
                    seat.is_some_and(|seat| seat.attached || seat.barred.is_none())
                };
                readings::settings(cx, run, &question, admits, ask).await
            }
        };
        match found {
            Ok(Some(facts)) => {
                seat(cx, run, request, &wanted, &facts).await?;
                known.insert(BalancerName::Exact(facts.balancer.id.clone()), facts.clone());
                known.insert(name.clone(), facts);
                // The backoff is for a call that keeps failing, not for a long list.
                run.patience = Patience::default();
            }
            Ok(None) => not_found(run, request, &wanted)?,
            Err(trouble) if trouble.will_be_retried(run) => return Err(trouble),
            // Also an outage that has lasted too long, which must not hold up the other balancers.
            Err(Trouble::Aws(error)) => miss(run, &wanted, error.into())?,
            Err(Trouble::Failure(failure)) => miss(run, &wanted, failure)?,
            Err(later) => return Err(later),
        }
        run.plan.wanted.remove(0);
        if run.plan.seats.len() > Request::MAX_BALANCERS {
            run.plan.seats.clear();
            return Err(too_many(request).into());
        }
    }
    let warnings = seating(cx, run, request).idle_settings();
    warnings.into_iter().for_each(|warning| run.warn(warning));
    Ok(())
}

fn seating<'a>(cx: &'a Context, run: &'a Run, request: &'a Request) -> Seating<'a> {
    Seating { workflow: run.workflow, request, stack: cx.stack.as_ref(), plan: &run.plan }
}

async fn seat(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    wanted: &Wanted,
    facts: &BalancerFacts,
) -> Result<(), Trouble> {
    let seat = seating(cx, run, request).seat(wanted, facts);
    tags::misspelt(&facts.tags, facts.balancer.id.name())
        .into_iter()
        .for_each(|warning| run.warn(warning));
    if let Some(front) = facts.front.as_ref().filter(|_| run.workflow.registers()) {
        if !run.is_dry() && (seat.attached || seat.barred.is_none()) {
            let clock = cx.aws.now();
            let remember = |record: &mut ZoneRecord| {
                for zone in &front.zones {
                    record.seen.entry(zone.clone()).or_insert(clock);
                }
            };
            cx.store.update(front, clock, remember).await?;
        }
        let planned = run.plan.zones.iter().any(|job| job.front == front.id);
        if seat.is_open() && !front.serves(&run.plan.instance.zone) && !planned {
            run.saw(format!("{} does not serve {}", front.id.name(), run.plan.instance.zone));
            run.plan.zones.push(ZoneJob {
                front: front.id.clone(),
                done: false,
                due: Time::default(),
                writes: Writes::default(),
                before: Vec::new(),
                patience: Patience::default(),
            });
        }
    }
    seating::add(&mut run.plan.seats, seat);
    Ok(())
}

fn not_found(run: &mut Run, request: &Request, wanted: &Wanted) -> Result<(), Trouble> {
    let (balancer, name) = (&wanted.balancer, wanted.balancer.name.name());
    if let (Source::Recorded, BalancerName::Exact(id)) = (wanted.source, &balancer.name) {
        run.plan.gone.push(BalancerPort { balancer: id.clone(), port: balancer.port });
    }
    let next =
        match wanted.source {
            Source::Named => "Check the spelling and the region.",
            // The instance is not on a balancer that does not exist.
            _ if !run.workflow.registers() => {
                run.warn(WarningCode::BalancerGone.because(format!(
                    "{name} does not exist, so {} is not on it",
                    request.instance
                )));
                return Ok(());
            }
            Source::Attached => "Detach it from the group.",
            Source::Tagged => "Correct the usher:balancers tag.",
            Source::Recorded | Source::Found => {
                "Nothing, if it was deleted on purpose: Usher has now forgotten it."
            }
        };
    let family = match &balancer.name {
        BalancerName::Either(_) => "Classic ELB or target group",
        BalancerName::Exact(id) if id.is_classic() => "Classic ELB",
        BalancerName::Exact(_) | BalancerName::TargetGroup(_) => "target group",
    };
    miss(
        run,
        wanted,
        Code::BalancerNotFound.because(format!("there is no {family} named {name}"), next),
    )
}

/// A name typed by hand stops everything, so that a typo cannot pass for a drain. Any other fails
/// alone.
fn miss(run: &mut Run, wanted: &Wanted, failure: Failure) -> Result<(), Trouble> {
    if !run.plan.missing.iter().any(|missing| missing.failure == failure) {
        run.plan
            .missing
            .push(Missing { balancer: wanted.balancer.clone(), failure: failure.clone() });
    }
    if wanted.source == Source::Named { Err(failure.into()) } else { Ok(()) }
}
