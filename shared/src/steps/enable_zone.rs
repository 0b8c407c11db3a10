//! Extends each load balancer that lacks the instance's zone.

use async_trait::async_trait;

use super::crowd::readings;
use super::{Context, Flow, Step, Trouble, journal, retries, undo};
use crate::decide::schedule;
use crate::decide::{seating, zone};
use crate::model::{
    Change, Code, Lease, LoadBalancer, Request, Span, Time, ZoneCall, ZoneRecord, tags, text,
};
use crate::run::{Patience, Run, Verdict, ZoneJob};

/// Long enough for a write and its read-back. The holder renews it while it needs it.
const LEASE: Span = Span(90);

pub struct EnableZone;

#[async_trait]
impl Step for EnableZone {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        if run.plan.zones.is_empty() {
            return Ok(Flow::Done);
        }
        let request = run.request()?;
        undo::yield_if_superseded(cx, run).await?;
        for index in 0..run.plan.zones.len() {
            let mut job = run.plan.zones[index].clone();
            if !job.done && (job.due <= run.now || run.is_overdue()) {
                advance(cx, run, &request, &retries::zone(index), &mut job).await;
                run.plan.zones[index] = job;
            }
        }
        let next = run.plan.zones.iter().filter(|job| !job.done).min_by_key(|job| job.due);
        Ok(next.map_or(Flow::Done, |job| Flow::Wait { until: job.due, why: goal(run, job) }))
    }
}

fn goal(run: &Run, job: &ZoneJob) -> String {
    format!("{} to serve {}", job.front.name(), run.plan.instance.zone)
}

/// A load balancer that cannot be extended fails the seats behind it, and no others.
async fn advance(cx: &Context, run: &mut Run, request: &Request, subject: &str, job: &mut ZoneJob) {
    let mut seen = None;
    let outcome = match look(cx, run, request, job, &mut seen).await {
        Ok(Some(_)) if run.is_overdue() => Err(Code::TimedOut.because(
            format!("gave up after {} waiting for {}", run.now - run.stage_began, goal(run, job)),
            "Add the zone to the load balancer yourself, then register the instance again.",
        )),
        Ok(due) => {
            job.patience = Patience::default();
            Ok(due)
        }
        Err(trouble) => trouble
            .borne_in_turn(cx, run, subject, &mut job.patience)
            .await
            .map(|(due, _)| Some(due)),
    };
    match outcome {
        Ok(Some(due)) => return job.due = due,
        Ok(None) => {}
        Err(failure) => {
            let behind = run
                .plan
                .seats
                .iter_mut()
                .filter(|seat| seat.is_open() && seat.front.as_ref() == Some(&job.front));
            behind.for_each(|seat| seat.verdict = Some(Verdict::Failed(failure.clone())));
        }
    }
    job.done = true;
    if let Some(front) = seen {
        let release = |record: &mut ZoneRecord| {
            drop(record.lease.take_if(|lease| lease.holder == run.execution))
        };
        // A lease that cannot be handed back runs out by itself.
        let _ = cx.store.update(&front, cx.aws.now(), release).await;
    }
}

/// When to look again, or `None` once the zone is served.
async fn look(
    cx: &Context,
    run: &mut Run,
    request: &Request,
    job: &mut ZoneJob,
    seen: &mut Option<LoadBalancer>,
) -> Result<Option<Time>, Trouble> {
    let zone = run.plan.instance.zone.clone();
    let front = if job.writes.count == 0 && run.ledger.unanswered.is_empty() {
        let question = format!("zones {}", job.front.key());
        readings::settings(cx, run, &question, |_| true, read(cx, job)).await?
    } else {
        read(cx, job).await?
    };
    *seen = Some(front.clone());
    if front.serves(&zone) {
        return confirm(cx, run, job, &front).await.map(|()| None);
    }
    let (clock, waited) = (cx.aws.now(), run.now - run.stage_began);
    let soon = Some(run.now + schedule::eager_poll(waited, run.salt()));
    let mut record = cx.store.load::<ZoneRecord>(&front).await?;
    let leased = record
        .item
        .lease
        .as_ref()
        .is_some_and(|lease| lease.holder != run.execution && lease.until > clock);
    let unsettled = leased || zone::may_be_stale(&front, &record.item, clock);
    if unsettled && !run.is_dry() {
        return Ok(soon);
    }
    if record.item.seen.contains_key(&zone) && !request.is_manual() {
        return Err(zone::evacuated(&front, &zone).into());
    }
    if !run.is_dry() {
        // The revision also proves that nobody has extended it since the record was loaded.
        record.item.lease = Some(Lease { holder: run.execution.clone(), until: clock + LEASE });
        if !cx.store.save(&front, &record, clock).await? {
            return Ok(soon);
        }
    }
    let what = format!("the call to add {zone} to {}", front.id.name());
    match journal::until_applied(run, job.writes, &what, |change| enables(change, &front))? {
        None => extend(cx, run, job, &front).await,
        later => Ok(later),
    }
}

async fn read(cx: &Context, job: &ZoneJob) -> Result<LoadBalancer, Trouble> {
    let deleted = || {
        Code::BalancerNotFound.because(
            format!("{} has been deleted", job.front.name()),
            "Check the group's balancers.",
        )
    };
    Ok(cx.aws.load_balancer(&job.front).await?.ok_or_else(deleted)?)
}

async fn extend(
    cx: &Context,
    run: &mut Run,
    job: &mut ZoneJob,
    front: &LoadBalancer,
) -> Result<Option<Time>, Trouble> {
    let zone = run.plan.instance.zone.clone();
    let subnet = choose(cx, front, &zone).await?;
    let change = [Change::ZoneEnabled {
        balancer: front.id.name().into(),
        zone: zone.clone(),
        subnet: subnet.clone(),
    }];
    if run.is_dry() {
        journal::rehearse(run, &change);
        return Ok(None);
    }
    // `SetSubnets` replaces the whole list, so the list must be from under the lease and as fresh
    // as can be.
    let (earlier, front) = (front, read(cx, job).await?);
    // This reading can be staler than the one that was checked against the record.
    if front.serves(&zone) || earlier.zones.iter().any(|zone| !front.serves(zone)) {
        return Ok(Some(run.now));
    }
    job.before.clone_from(&front.zones);
    let call = subnet.map_or(ZoneCall::EnableZone(zone), |subnet| zone::call_with(&front, &subnet));
    match journal::write(cx, run, &change, cx.aws.extend(&front.id, &call)).await {
        Ok(false) => return Ok(Some(run.now)),
        Ok(true) => {}
        // It may have landed, or another launch may have added a subnet first. Reading tells.
        Err(Trouble::Aws(_)) if run.ledger.unanswered.contains(&change[0]) => {}
        Err(Trouble::Aws(error))
            if error.is(&["InvalidConfigurationRequest"]) && job.writes.count == 0 => {}
        Err(Trouble::Aws(error)) if error.kind == crate::aws::ErrorKind::Rejected => {
            return Err(Trouble::Failure(Code::ZoneNotEnabled.because(
                format!("AWS would not add {} to {} ({error})", run.plan.instance.zone, front.id.name()),
                "Choose another subnet with the usher:subnets tag, or take the zone out of the group.",
            )));
        }
        Err(trouble) => return Err(trouble),
    }
    job.writes.add(run.now);
    Ok(Some(run.now + Span(2)))
}

/// The subnet to add, or `None` where naming the zone is enough.
async fn choose(cx: &Context, front: &LoadBalancer, zone: &str) -> Result<Option<String>, Trouble> {
    let tags = cx.aws.load_balancer_tags(&front.id).await?;
    if let Some(stack) = cx.stack.as_ref().filter(|stack| !tags::grants_writes(&tags, stack)) {
        let mut failure = seating::not_opted_in(front.id.name(), stack);
        failure.message += &format!(", and it does not serve {zone}");
        return Err(failure.into());
    }
    let Some(vpc) = &front.vpc else { return Ok(None) };
    if zone::can_name_zone(front, &tags) && cx.aws.is_default_vpc(vpc).await? {
        return Ok(None);
    }
    let subnets = cx.aws.subnets(vpc, zone).await?;
    Ok(Some(zone::choose_subnet(front, &tags, zone, &subnets)?))
}

/// The zone is there. Checks that no other was lost, and remembers it.
async fn confirm(
    cx: &Context,
    run: &mut Run,
    job: &ZoneJob,
    front: &LoadBalancer,
) -> Result<(), Trouble> {
    run.ledger.confirm(run.now, |change| enables(change, front));
    if !run.is_dry() {
        let (zone, clock) = (&run.plan.instance.zone, cx.aws.now());
        let wrote = job.writes.count > 0;
        let remember = |record: &mut ZoneRecord| {
            if wrote || !record.seen.contains_key(zone) {
                record.seen.insert(zone.clone(), clock);
            }
        };
        cx.store.update(front, clock, remember).await?;
    }
    let lost = text::joined(job.before.iter().filter(|zone| !front.serves(zone)));
    if !lost.is_empty() {
        run.plan.faults.push(Code::NotApplied.because(
            format!(
                "{} no longer serves {lost}: something else changed its subnets at the same moment",
                front.id.name()
            ),
            format!("Add {lost} again, unless it was removed on purpose."),
        ));
    }
    Ok(())
}

fn enables(change: &Change, front: &LoadBalancer) -> bool {
    matches!(change, Change::ZoneEnabled { balancer, .. } if balancer == front.id.name())
}
