//! Compares running instances with their balancers. One that is missing is registered, and one
//! that is there is recorded, so that its target can be removed after it has gone.

use std::collections::BTreeMap;

use serde_json::json;

use super::balancers::{self, Detail};
use super::calls::{Halt, OutOfTime};
use super::pace::Service;
use super::repairs::request;
use super::{Pass, ProblemKind};
use crate::decide::repair;
use crate::decide::seating::Seating;
use crate::decide::wanted::wanted;
use crate::input::HookInput;
use crate::model::{
    BalancerFacts, BalancerName, Group, HealthState, HookAction, Instance, InstanceItem,
    InstanceRecord, InstanceState, LoadBalancer, Membership, Request, Settings, Stack, Trigger,
    Workflow, ZoneRecord,
};
use crate::run::{GroupPlan, InstancePlan, Plan, Seat, Wanted};

/// An instance, planned as the `register` workflow would plan it.
struct Planned {
    instance: Instance,
    request: Request,
    plan: Plan,
}

impl Planned {
    fn seat(&self, stack: &Stack, wanted: &Wanted, facts: &BalancerFacts) -> Seat {
        let (request, plan) = (&self.request, &self.plan);
        Seating { workflow: Workflow::Register, request, stack: Some(stack), plan }
            .seat(wanted, facts)
    }

    fn group(&self) -> Option<&str> {
        self.plan.group.as_ref().map(|group| group.name.as_str())
    }

    /// Whose tags name its balancers.
    fn owner(&self) -> &str {
        self.group().unwrap_or(self.instance.id.as_str())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    Unregistered,
    Unrecorded,
    /// A new member is registered and gets no traffic, so its launch may not have enabled its zone.
    Unused,
}

impl Pass<'_> {
    /// Goes balancer by balancer, so that a sweep can stop and go on between any two.
    pub(super) async fn compare_with_balancers(
        &mut self,
        mut instances: Vec<(Instance, Settings)>,
        group: Option<&Group>,
    ) -> Result<(), OutOfTime> {
        instances.sort_by(|(a, _), (b, _)| a.id.cmp(&b.id));
        let planned =
            instances.into_iter().filter_map(|(it, settings)| self.plan(it, settings, group));
        let planned: Vec<Planned> = planned.collect();
        let mut by_balancer: BTreeMap<String, Vec<(&Planned, Wanted)>> = BTreeMap::new();
        for one in &planned {
            let record = self.record(one.instance.id.as_str());
            for wanted in wanted(Workflow::Register, &one.request, &one.plan, &record) {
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
            if self.isolate(name.name(), compared)?.is_none() {
                self.balancers.failed.insert(key);
            }
            self.progress.reading = None;
        }
        Ok(())
    }

    fn plan(
        &self,
        instance: Instance,
        settings: Settings,
        group: Option<&Group>,
    ) -> Option<Planned> {
        let record = self.record(instance.id.as_str());
        if instance.state != InstanceState::Running
            || self.unreadable_records.contains(instance.id.as_str())
            || !repair::is_at_rest(&record, &instance, self.began)
        {
            return None;
        }
        let plan = Plan {
            settings,
            group: group.map(|it| GroupPlan {
                name: it.name.clone(),
                attached: it.attached.clone(),
                ..GroupPlan::default()
            }),
            instance: InstancePlan::of(Some(&instance), self.began),
            seen_hold: record.hold.clone(),
            ..Plan::default()
        };
        Some(Planned { request: Request::new(instance.id.clone(), Trigger::Sweep), instance, plan })
    }

    async fn compare_with(
        &mut self,
        name: &BalancerName,
        expected: &[(&Planned, Wanted)],
    ) -> Result<(), Halt> {
        let stack = self.sweep.stack;
        let Some(identity) = self.facts(name, Detail::Identity).await? else {
            for (one, _) in expected {
                let message = format!("{} does not exist", name.name());
                self.report.note(ProblemKind::CannotRepair, one.owner(), message);
            }
            return Ok(());
        };
        for (one, wanted) in expected {
            let id = &one.instance.id;
            let Some(gap) = self.gap(one, &one.seat(stack, wanted, &identity)).await? else {
                continue;
            };
            if !self.progress.position.enter_item(id.as_str()) {
                continue;
            }
            let detail = if gap == Gap::Unrecorded { Detail::Tags } else { Detail::Zones };
            let Some(facts) = self.facts(name, detail).await? else { continue };
            let seat = one.seat(stack, wanted, &facts);
            let closed = match gap {
                Gap::Unregistered => self.repair_missing(one, seat).await,
                Gap::Unused => self.repair_zone(one, seat, facts.front.as_ref()).await,
                Gap::Unrecorded => self.record_membership(one, seat).await,
            };
            self.isolate(id.as_str(), closed)?;
        }
        Ok(())
    }

    /// Uses nothing of `seat` that depends on the balancer's tags or zones.
    async fn gap(&mut self, one: &Planned, seat: &Seat) -> Result<Option<Gap>, Halt> {
        let id = &one.instance.id;
        let record = self.record(id.as_str());
        if record.is_held_from(&seat.place) {
            // Once this place is on record, the sweep finishes the removal there too.
            let unknown = !record.held_ports().iter().any(|it| it.overlaps(&seat.place));
            let put_back = unknown
                && record.is_taken_out_of(&seat.place)
                && self.is_registered(&seat.place, seat.target_id(id)).await?;
            return Ok(put_back.then_some(Gap::Unrecorded));
        }
        let Some(standing) = self.standing(&seat.place, seat.target_id(id)).await? else {
            return Ok(Some(Gap::Unregistered));
        };
        // Auto Scaling removes the targets of its own attachments.
        if !seat.attached && !is_recorded(&record, seat) {
            return Ok(Some(Gap::Unrecorded));
        }
        // An old member's zone may have been removed on purpose, before Usher could see it.
        let new = repair::is_new(&one.instance, self.began);
        Ok((standing == HealthState::Unused && new).then_some(Gap::Unused))
    }

    async fn repair_zone(
        &mut self,
        one: &Planned,
        seat: Seat,
        front: Option<&LoadBalancer>,
    ) -> Result<(), Halt> {
        let (id, zone, store) = (&one.instance.id, &one.instance.zone, &self.cx.store);
        let Some(front) = front.filter(|front| seat.is_open() && !front.serves(zone)) else {
            return Ok(());
        };
        let known = self.ask(Service::Table, || store.load::<ZoneRecord>(front)).await?.item;
        if known.seen.contains_key(zone) {
            return Ok(());
        }
        let reason = format!("{id} is in {zone}, which {} does not serve", front.id.name());
        self.repair_once(id, reason).await
    }

    async fn repair_missing(&mut self, one: &Planned, seat: Seat) -> Result<(), Halt> {
        if let Some(failure) = seat.failure().or(seat.barred.as_ref()) {
            self.report.note(ProblemKind::CannotRepair, one.owner(), failure.message.clone());
            return Ok(());
        }
        let (id, record) = (&one.instance.id, self.record(one.instance.id.as_str()));
        let missed =
            repair::missed_its_launch(&record, &one.instance, &one.plan.settings, self.began);
        let Some(group) = one.group().filter(|_| missed) else {
            return self.bring_in(Workflow::Register, id, &request(id), seat.place).await;
        };
        // It missed its volumes too, and must not serve without them.
        let (group, name) = (group.to_owned(), self.sweep.stack.launch_hook());
        let hook = HookAction { group, name, token: None, origin: None, destination: None };
        let input = json!(HookInput { instance_id: id.clone(), hook });
        self.bring_in(Workflow::Launch, id, &input, seat.place).await
    }

    /// Records only a target that Usher itself would have registered.
    async fn record_membership(&mut self, one: &Planned, seat: Seat) -> Result<(), Halt> {
        let id = &one.instance.id;
        // The same address in another VPC is someone else.
        if seat.barred.is_some() || seat.vpc != one.instance.vpc {
            return Ok(());
        }
        let (seen, now) = (self.record(id.as_str()), self.began);
        let add = |record: &mut InstanceItem| {
            // An execution that has come since may have taken it out, and keeps the record itself.
            if *record != seen || record.has_running_execution(now) {
                return;
            }
            record.group = one.group().map(str::to_owned);
            let (place, address) = (seat.place.clone(), seat.address.clone());
            match record.memberships.iter_mut().find(|known| known.place == place) {
                Some(known) => (known.address, known.registered) = (address, true),
                None => record.memberships.push(Membership {
                    place,
                    address,
                    by_hand: false,
                    restored: false,
                    registered: true,
                }),
            }
        };
        self.check_time()?;
        self.amend(id, add).await?;
        self.report.recorded += usize::from(is_recorded(&self.record(id.as_str()), &seat));
        Ok(())
    }
}

fn is_recorded(record: &InstanceRecord, seat: &Seat) -> bool {
    (record.memberships.iter())
        .any(|it| it.place == seat.place && it.address == seat.address && it.registered)
}
