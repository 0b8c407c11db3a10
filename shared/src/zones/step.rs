//! The `EnableZone` stage.

use async_trait::async_trait;

use super::plan::{self, AddZone};
use super::{MissingZone, Progress};
use crate::execution::{
    ChangeLog, Context, Ending, Execution, Next, RetryState, State, Step, StepError, StepResult,
    Targets, TimeLimit, wait_for,
};
use crate::model::{Code, Lease, LoadBalancer, Span, Time, ZoneRecord, not_opted_in, tags};
use crate::{targets, throttling};

/// Long enough for a write and its read-back. The holder renews it while it needs it.
const LEASE: Span = Span(90);

pub struct EnableZone;

#[async_trait]
impl Step for EnableZone {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let State { execution, targets, zones, .. } = state;
        if zones.0.is_empty() {
            return Ok(Next::DONE);
        }
        targets::yield_if_superseded(cx, execution, targets).await?;
        let zone = execution.resolved.instance.zone.clone();
        let mut work = ZoneWork { cx, execution, targets, zone };
        for missing in &mut zones.0 {
            let clock = work.execution.clock();
            if !missing.done && (missing.due <= clock.now || clock.is_overdue()) {
                *missing = work.advance(missing.clone()).await;
            }
        }
        let next = zones.open().min_by_key(|missing| missing.due);
        Ok(next.map_or(Next::DONE, |missing| Next::wait(missing.due, work.goal(missing))))
    }
}

struct ZoneWork<'a> {
    cx: &'a Context,
    execution: &'a mut Execution,
    targets: &'a mut Targets,
    zone: String,
}

impl ZoneWork<'_> {
    fn goal(&self, missing: &MissingZone) -> String {
        format!("{} to serve {}", missing.load_balancer.name(), self.zone)
    }

    /// A load balancer that cannot be extended fails the targets behind it, and no others.
    async fn advance(&mut self, mut missing: MissingZone) -> MissingZone {
        let (due, found) = match self.read(&missing).await {
            Ok(found) => (self.enable(&mut missing, &found).await, Some(found)),
            Err(error) => (Err(error), None),
        };
        let clock = self.execution.clock();
        let due =
            match due {
                Ok(Some(_)) if clock.is_overdue() => {
                    let failure = Code::TimedOut.because(
                format!("gave up after {} waiting for {}", clock.in_stage(), self.goal(&missing)),
                "Add the zone to the load balancer yourself, then register the instance again.",
            );
                    let is_own = |change: &_| plan::is_zone_of(change, &missing.load_balancer);
                    Err(self.execution.refusals.explain(failure, is_own))
                }
                Ok(due) => {
                    missing.retry = RetryState::default();
                    Ok(due)
                }
                Err(error) => {
                    let needs = TimeLimit::Default.into();
                    let wait =
                        self.execution.retry_later(self.cx, error, &mut missing.retry, &needs);
                    wait.await.map(|wait| Some(wait.until))
                }
            };
        match due {
            Ok(Some(due)) => return MissingZone { due, ..missing },
            Ok(None) => {}
            Err(failure) => {
                for target in self.targets.planned.iter_mut().filter(|it| it.is_open()) {
                    if target.load_balancer.as_ref() == Some(&missing.load_balancer) {
                        target.ending = Some(Ending::Failed(failure.clone()));
                    }
                }
            }
        }
        if let Some(found) = found {
            let id = &self.execution.id;
            let release =
                |record: &mut ZoneRecord| drop(record.lease.take_if(|it| it.holder == *id));
            // A lease that cannot be released runs out by itself.
            let _ = self.cx.store.update(&found, self.cx.aws.now(), release).await;
        }
        MissingZone { done: true, retry: RetryState::default(), ..missing }
    }

    /// A read-back cannot rest on another execution's read.
    async fn read(&mut self, missing: &MissingZone) -> Result<LoadBalancer, StepError> {
        let (cx, key) = (self.cx, format!("zones {}", missing.load_balancer.key()));
        match missing.writes.count == 0 && self.execution.log.uncertain.is_empty() {
            true => {
                throttling::read_settings(cx, self.execution, &key, |_| true, read(cx, missing))
                    .await
            }
            false => read(cx, missing).await,
        }
    }

    /// When to read again, or `None` once the zone is served.
    async fn enable(
        &mut self,
        missing: &mut MissingZone,
        found: &LoadBalancer,
    ) -> Result<Option<Time>, StepError> {
        let (cx, policy, clock) = (self.cx, self.execution.policy(), self.execution.clock());
        if found.serves(&self.zone) {
            return self.confirm(missing, found).await.map(|()| None);
        }
        let (now, soon) = (cx.aws.now(), clock.poll_soon(clock.in_stage()));
        let mut record = cx.store.load::<ZoneRecord>(found).await?;
        if plan::must_wait(found, &record.item, &self.execution.id, now)
            && let Some(until) = policy.allow_wait(soon)
        {
            return Ok(Some(until));
        }
        if plan::was_removed(&record.item, &self.zone) && !policy.is_manual() {
            return Err(plan::evacuated(found, &self.zone).into());
        }
        // Saving also proves that nobody has extended it since the record was loaded.
        record.item.lease = Some(Lease { holder: self.execution.id.clone(), until: now + LEASE });
        if !self.execution.save_item(cx, found, &record, now).await? {
            return Ok(Some(soon));
        }
        let what = format!("the call to add {} to {}", self.zone, found.id.name());
        let is_own = |change: &_| plan::is_zone_of(change, &found.id);
        if let Some(until) = self.execution.wait_for_earlier(missing.writes, &what, is_own)? {
            return Ok(Some(until));
        }

        let subnet = self.choose_subnet(found).await?;
        let write = AddZone { load_balancer: &found.id, zone: &self.zone, subnet };
        let mut current = found.clone();
        let changed = wait_for(policy, async {
            current = read(cx, missing).await?;
            // This read, made under the lease, can be staler than the one that was checked above.
            let lost_a_zone = found.zones.iter().any(|zone| !current.serves(zone));
            Ok((current.serves(&self.zone) || lost_a_zone).then_some(clock.now))
        });
        if let Some(now) = changed.await? {
            return Ok(Some(now));
        }
        missing.before.clone_from(&current.zones);
        let (call, sent) = (write.call(&current), &mut missing.writes);
        let call = cx.aws.extend(&found.id, &call);
        Ok(self.execution.apply(cx, self.targets, &write, sent, call).await?.map(|it| it.read_at))
    }

    /// The subnet to add, or `None` where naming the zone is enough.
    async fn choose_subnet(&self, found: &LoadBalancer) -> Result<Option<String>, StepError> {
        let (aws, zone) = (&self.cx.aws, &self.zone);
        let tags = aws.load_balancer_tags(&found.id).await?;
        if let Some(stack) = self.cx.stack.as_ref().filter(|it| !tags::grants_writes(&tags, it)) {
            let mut failure = not_opted_in(found.id.name(), stack);
            failure.message += &format!(", and it does not serve {zone}");
            return Err(failure.into());
        }
        let Some(vpc) = &found.vpc else { return Ok(None) };
        if plan::can_name_zone(found, &tags) && aws.is_default_vpc(vpc).await? {
            return Ok(None);
        }
        Ok(Some(plan::choose_subnet(found, &tags, zone, &aws.subnets(vpc, zone).await?)?))
    }

    /// The zone is there. Remembers it, and checks that no other was lost.
    async fn confirm(
        &mut self,
        missing: &MissingZone,
        found: &LoadBalancer,
    ) -> Result<(), StepError> {
        self.execution.confirm(|change| plan::is_zone_of(change, &found.id));
        let remember = |record: &mut ZoneRecord, now| {
            if missing.writes.count > 0 || !record.seen.contains_key(&self.zone) {
                record.seen.insert(self.zone.clone(), now);
            }
        };
        self.execution.update_item(self.cx, found, remember).await?;
        self.execution.faults.extend(plan::lost_zones(&missing.before, found));
        Ok(())
    }
}

async fn read(cx: &Context, missing: &MissingZone) -> Result<LoadBalancer, StepError> {
    let id = &missing.load_balancer;
    let deleted = || {
        let message = format!("{} has been deleted", id.name());
        Code::BalancerNotFound.because(message, "Check the group's balancers.")
    };
    Ok(cx.aws.load_balancer(id).await?.ok_or_else(deleted)?)
}

/// Records the zones that a load balancer has, so that automation does not put one back that someone
/// removes later.
pub(crate) async fn remember_zones(
    cx: &Context,
    execution: &Execution,
    load_balancer: &LoadBalancer,
) -> Result<(), StepError> {
    let remember = |record: &mut ZoneRecord, now| {
        for zone in &load_balancer.zones {
            record.seen.entry(zone.clone()).or_insert(now);
        }
    };
    execution.update_item(cx, load_balancer, remember).await?;
    Ok(())
}

/// For an execution that stopped before it could read back its calls to add `zone`.
pub(crate) async fn read_back(cx: &Context, progress: &Progress, zone: &str, log: &mut ChangeLog) {
    for missing in progress.open().filter(|missing| missing.writes.count > 0) {
        if !read(cx, missing).await.is_ok_and(|found| found.serves(zone)) {
            log.mark_uncertain(|change| plan::is_zone_of(change, &missing.load_balancer));
        }
    }
}
