//! Compares running instances with their balancers. One that is missing is registered, and one
//! that is there is recorded, so that its target can be removed after it has gone.

use std::collections::BTreeMap;

use super::balancers::{self, Detail};
use super::calls::{OutOfTime, SweepError};
use super::plan::members::{self, ExpectedTarget, Gap};
use super::plan::repairs::{Reason, Repair};
use super::{ProblemKind, Sweeper};
use crate::aws::rate_limit::Service;
use crate::execution::{Resolved, ResolvedGroup, ResolvedInstance, TargetState};
use crate::model::{
    BalancerDetails, BalancerName, DescribedInstance, Failure, Group, Instance, LoadBalancer,
    Options, Request, Settings, Stack, Trigger, Workflow, ZoneRecord,
};
use crate::resolve::{Planner, Recorded, Wanted};
use crate::zones;

/// A running instance that has opted in.
#[derive(Clone)]
pub(super) struct Candidate {
    pub instance: DescribedInstance,
    pub settings: Settings,
    /// Why it should be on no balancer, if Auto Scaling has taken it out of service.
    pub must_leave: Option<Reason>,
}

/// An instance, planned as the `register` workflow would plan it.
struct Planned {
    instance: Instance,
    request: Request,
    resolved: Resolved,
    recorded: Recorded,
    /// Its targets are then recorded, and never repaired.
    must_leave: bool,
}

impl Planned {
    fn planner<'a>(&'a self, stack: &'a Stack) -> Planner<'a> {
        let Self { request, resolved, .. } = self;
        Planner { workflow: Workflow::Register, request, stack: Some(stack), resolved }
    }

    /// One for each address that belongs there.
    fn targets(
        &self,
        stack: &Stack,
        wanted: &Wanted,
        facts: &BalancerDetails,
    ) -> Vec<ExpectedTarget> {
        let expected = |target: TargetState| ExpectedTarget {
            is_registrable: target.is_open(),
            has_own_zone: target.fields.zone.is_some(),
            failure: target.failure().cloned(),
            write_denied: target.write_denied,
            port: target.on,
            address: target.address,
            vpc: target.vpc,
            attached: target.attached,
        };
        let planned = self.planner(stack).targets(wanted, facts, &self.recorded, None);
        planned.into_iter().map(expected).collect()
    }

    fn group(&self) -> Option<&str> {
        self.resolved.group_name()
    }

    /// The group or standalone instance whose tags name its balancers.
    fn owner(&self) -> &str {
        self.group().unwrap_or(self.instance.id.as_str())
    }
}

impl Sweeper<'_> {
    /// Goes balancer by balancer, so that a sweep can stop and go on between any two.
    pub(super) async fn compare_with_balancers(
        &mut self,
        mut instances: Vec<Candidate>,
        group: Option<&Group>,
    ) -> Result<(), OutOfTime> {
        instances.sort_by(|a, b| a.instance.id.cmp(&b.instance.id));
        let planned = Vec::from_iter(instances.into_iter().filter_map(|it| self.plan(it, group)));
        let mut by_balancer: BTreeMap<String, Vec<(&Planned, Wanted)>> = BTreeMap::new();
        for one in &planned {
            let record = self.record(one.instance.id.as_str());
            for wanted in one.planner(self.sweep.stack).wanted(&record, None) {
                let key = balancers::key(&wanted.balancer.name);
                by_balancer.entry(key).or_default().push((one, wanted));
            }
        }
        for (key, expected) in by_balancer {
            if !self.progress.position.enter_balancer(&key) || self.balancers.failed.contains(&key)
            {
                continue;
            }
            let name = &expected[0].1.balancer.name;
            let compared = self.compare_with(name, &expected).await;
            if self.report_failure(name.name(), compared)?.is_none() {
                self.balancers.failed.insert(key);
            }
            self.progress.balancer = None;
        }
        for one in planned.iter().filter(|it| !it.must_leave) {
            let repaired = self.repair_if_unprepared(one).await;
            self.report_failure(one.instance.id.as_str(), repaired)?;
        }
        Ok(())
    }

    async fn repair_if_unprepared(&mut self, one: &Planned) -> Result<(), SweepError> {
        let (instance, Resolved { settings, tag_options, .. }) = (&one.instance, &one.resolved);
        let (record, now) = (self.record(instance.id.as_str()), self.began);
        if !members::is_unprepared(instance, (settings, tag_options), &record, now) {
            return Ok(());
        }
        let repair =
            members::registration(instance, one.group(), settings, &record, self.sweep.stack, now);
        self.register_once(&instance.id, &repair, Reason::Unprepared).await
    }

    fn plan(&self, candidate: Candidate, group: Option<&Group>) -> Option<Planned> {
        let Candidate { instance, settings, must_leave } = candidate;
        let DescribedInstance { instance, interfaces, .. } = instance;
        let record = self.record(instance.id.as_str());
        if self.unreadable_records.contains(instance.id.as_str())
            || !self.is_unattended(&instance, must_leave.as_ref())
        {
            return None;
        }
        let resolved = Resolved {
            settings,
            group: group.map(|it| ResolvedGroup {
                name: it.name.clone(),
                attached: it.attached.clone(),
                ..ResolvedGroup::default()
            }),
            instance: ResolvedInstance::of(Some(&instance), self.began),
            interfaces,
            tag_options: Options::of_tags(group.map_or(&instance.tags, |group| &group.tags)),
            seen_hold: record.hold.clone(),
            ..Resolved::default()
        };
        Some(Planned {
            request: Request::new(instance.id.clone(), Trigger::Sweep),
            must_leave: must_leave.is_some(),
            instance,
            resolved,
            recorded: Recorded::of(&record),
        })
    }

    async fn compare_with(
        &mut self,
        name: &BalancerName,
        expected: &[(&Planned, Wanted)],
    ) -> Result<(), SweepError> {
        let stack = self.sweep.stack;
        let Some(identity) = self.facts(name, Detail::Identity).await? else {
            for (one, _) in expected {
                let message = format!("{} does not exist", name.name());
                self.report.note(ProblemKind::CannotRepair, one.owner(), message);
            }
            return Ok(());
        };
        for (one, wanted) in expected {
            for (index, target) in one.targets(stack, wanted, &identity).iter().enumerate() {
                let Some(gap) = self.find_gap(one, target).await? else { continue };
                if !self.progress.position.enter_item(one.instance.id.as_str()) {
                    continue;
                }
                // The balancer's tags and zones each cost a call, so they are read only for a gap.
                let detail = if gap == Gap::Unrecorded { Detail::Tags } else { Detail::Zones };
                let Some(facts) = self.facts(name, detail).await? else { continue };
                let target = one.targets(stack, wanted, &facts).swap_remove(index);
                let repaired = match gap {
                    Gap::Unregistered => {
                        self.repair_unregistered(one, target, facts.front.as_ref()).await
                    }
                    Gap::Unused => self.repair_zone(one, &target, facts.front.as_ref()).await,
                    Gap::Unrecorded => self.record_membership(one, &target).await,
                };
                self.report_failure(one.instance.id.as_str(), repaired)?;
            }
        }
        Ok(())
    }

    async fn find_gap(
        &mut self,
        one: &Planned,
        target: &ExpectedTarget,
    ) -> Result<Option<Gap>, SweepError> {
        let id = &one.instance.id;
        let record = self.record(id.as_str());
        if !target.may_have_gap(&record) {
            return Ok(None);
        }
        let health = self.health(&target.port, target.id(id)).await?;
        let gap = target.gap(&one.instance, &record, health, self.began);
        Ok(gap.filter(|gap| !one.must_leave || *gap == Gap::Unrecorded))
    }

    async fn repair_zone(
        &mut self,
        one: &Planned,
        target: &ExpectedTarget,
        load_balancer: Option<&LoadBalancer>,
    ) -> Result<(), SweepError> {
        let (instance, store) = (&one.instance, &self.cx.store);
        let Some(load_balancer) = load_balancer.filter(|it| target.lacks_zone(instance, it)) else {
            return Ok(());
        };
        let zones =
            self.call(Service::Table, || store.load::<ZoneRecord>(load_balancer)).await?.item;
        let Some(reason) = members::reason_to_enable_zone(instance, &load_balancer.id, &zones)
        else {
            return Ok(());
        };
        // The repair itself gives the instance's own target groups a target.
        let own = one.planner(self.sweep.stack).wanted(&self.record(instance.id.as_str()), None);
        let refusal =
            self.check_zone(load_balancer, &instance.zone).await?.map_or_else(Some, |mut empty| {
                empty.retain(|group| own.iter().all(|it| it.balancer.name.name() != group));
                zones::would_answer_503(&load_balancer.id, &instance.zone, &empty)
            });
        match refusal {
            Some(refusal) => self.note_refusal(one, &refusal),
            None => self.register_once(&instance.id, &Repair::Register, reason).await?,
        }
        Ok(())
    }

    fn note_refusal(&mut self, one: &Planned, refusal: &Failure) {
        let message = format!("{}. {}", refusal.message, refusal.next);
        self.report.note(ProblemKind::CannotRepair, one.owner(), message);
    }

    async fn repair_unregistered(
        &mut self,
        one: &Planned,
        target: ExpectedTarget,
        load_balancer: Option<&LoadBalancer>,
    ) -> Result<(), SweepError> {
        if self.drains_unlisted(&target.port.balancer, target.id(&one.instance.id)).await? {
            return Ok(());
        }
        if let Some(failure) = target.blocker() {
            self.report.note(ProblemKind::CannotRepair, one.owner(), failure.message.clone());
            return Ok(());
        }
        let (instance, settings) = (&one.instance, &one.resolved.settings);
        if let Some(load_balancer) = load_balancer.filter(|it| target.lacks_zone(instance, it))
            && let Err(refusal) = self.check_zone(load_balancer, &instance.zone).await?
        {
            self.note_refusal(one, &refusal);
            return Ok(());
        }
        let record = self.record(instance.id.as_str());
        let repair = members::registration(
            instance,
            one.group(),
            settings,
            &record,
            self.sweep.stack,
            self.began,
        );
        self.register_missing(&instance.id, &repair, target.port).await
    }

    async fn record_membership(
        &mut self,
        one: &Planned,
        target: &ExpectedTarget,
    ) -> Result<(), SweepError> {
        let id = &one.instance.id;
        if !target.may_be_recorded(&one.instance) {
            return Ok(());
        }
        let (as_read, now) = (self.record(id.as_str()), self.began);
        self.check_time()?;
        self.update_record(id, |record| target.add_to(record, &as_read, one.group(), now)).await?;
        self.report.recorded += usize::from(target.is_recorded_in(&self.record(id.as_str())));
        Ok(())
    }
}
