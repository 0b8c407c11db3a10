//! Registers running instances that are missing from a balancer that they belong on.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Pass, ProblemKind};
use crate::decide::repair::{self, MOST_REPAIRS};
use crate::decide::seating::Seating;
use crate::decide::wanted::wanted;
use crate::input::HookInput;
use crate::model::text::joined;
use crate::model::{
    BalancerFacts, BalancerId, BalancerName, Group, HookAction, Instance, InstanceId,
    InstanceRecord, InstanceState, Member, Place, Request, Settings, TargetHealth, Trigger,
    Workflow,
};
use crate::run::{GroupPlan, InstancePlan, Plan};
use crate::steps::Trouble;
use crate::steps::lookup::{self, Needs};

/// Each balancer is read once in a sweep, however many instances it has.
#[derive(Default)]
pub(super) struct Readings {
    facts: BTreeMap<BalancerName, Option<BalancerFacts>>,
    /// The registered targets and their ports.
    targets: BTreeMap<BalancerId, BTreeMap<String, Vec<TargetHealth>>>,
}

pub(super) fn request_input(id: &InstanceId) -> Value {
    json!({"instance_id": id, "trigger": Trigger::Sweep})
}

impl Pass<'_> {
    pub(super) async fn members_in_service(
        &mut self,
        group: &Group,
        settings: &Settings,
        members: &[Member],
    ) -> Result<(), Trouble> {
        let in_service = members.iter().filter(|member| member.lifecycle.is_in_service());
        let ids: Vec<String> = in_service.map(|member| member.instance.clone()).collect();
        for instance in self.cx.aws.instances(&ids).await? {
            self.examine(&instance, settings, Some(group)).await?;
        }
        Ok(())
    }

    pub(super) async fn standalone(&mut self, instance: &Instance) -> Result<(), Trouble> {
        let (settings, _) = Settings::read(&instance.tags, instance.id.as_str());
        if self.may_repair(&settings, None) {
            self.examine(instance, &settings, None).await
        } else {
            Ok(())
        }
    }

    /// Plans as the `register` workflow would, to see whether it would have anything to write.
    async fn examine(
        &mut self,
        instance: &Instance,
        settings: &Settings,
        group: Option<&Group>,
    ) -> Result<(), Trouble> {
        let (id, record) = (&instance.id, self.record(instance.id.as_str()));
        if instance.state != InstanceState::Running
            || !repair::may_be_brought_in(&record, instance, self.began)
        {
            return Ok(());
        }
        let request = Request::new(id.clone(), Trigger::Sweep);
        let plan = Plan {
            settings: settings.clone(),
            group: group.map(|it| GroupPlan {
                name: it.name.clone(),
                attached: it.attached.clone(),
                ..GroupPlan::default()
            }),
            instance: InstancePlan::of(Some(instance), self.began),
            seen_hold: record.hold.clone(),
            ..Plan::default()
        };
        let seating = Seating {
            workflow: Workflow::Register,
            request: &request,
            stack: Some(self.sweep.stack),
            plan: &plan,
        };
        let owner = group.map_or(id.as_str(), |group| &group.name);
        let mut missing: Vec<Place> = Vec::new();
        for wanted in wanted(Workflow::Register, &request, &plan, &record) {
            let Some(facts) = self.facts(&wanted.balancer.name).await? else {
                let message = format!("{} does not exist", wanted.balancer.name.name());
                self.report.note(ProblemKind::CannotRepair, owner, message);
                continue;
            };
            let seat = seating.seat(&wanted, &facts);
            if record.is_held_from(&seat.place)
                || self.is_registered(&seat.place, seat.target_id(id)).await?
            {
                continue;
            }
            match seat.failure().or(seat.barred.as_ref()) {
                Some(failure) => {
                    self.report.note(ProblemKind::CannotRepair, owner, failure.message.clone())
                }
                None => missing.push(seat.place),
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let reason = format!("{id} is missing from {}", joined(&missing));
        let Some(group) = group.filter(|_| !settings.volumes.is_empty()) else {
            return self.repair(Workflow::Register, id, reason, &request_input(id)).await;
        };
        // A member that missed its launch missed its volumes too, and must not serve without them.
        let (group, name) = (group.name.clone(), self.sweep.stack.launch_hook());
        let hook = HookAction { group, name, token: None, origin: None, destination: None };
        self.repair(
            Workflow::Launch,
            id,
            reason,
            &json!(HookInput { instance_id: id.clone(), hook }),
        )
        .await
    }

    /// Starts a repair, unless the same instance has needed too many.
    pub(super) async fn repair(
        &mut self,
        workflow: Workflow,
        id: &InstanceId,
        reason: String,
        input: &Value,
    ) -> Result<(), Trouble> {
        let (now, record) = (self.began, self.record(id.as_str()));
        if repair::recent(&record.repairs, now).len() >= MOST_REPAIRS {
            let message = format!(
                "{reason}, after {MOST_REPAIRS} repairs; something undoes them, or they keep failing"
            );
            self.report.note(ProblemKind::GaveUp, id.as_str(), message);
            return Ok(());
        }
        if self.start(workflow, id, &now.to_string(), input, reason).await? && !self.sweep.dry_run {
            let count = |record: &mut InstanceRecord| {
                record.repairs = repair::recent(&record.repairs, now);
                record.repairs.insert(now);
            };
            self.cx.store.update(id, now, count).await?;
        }
        Ok(())
    }

    async fn facts(&mut self, name: &BalancerName) -> Result<Option<BalancerFacts>, Trouble> {
        if !self.balancers.facts.contains_key(name) {
            let facts =
                lookup::facts(self.cx, name, Needs { front: true, draining: false }).await?;
            self.balancers.facts.insert(name.clone(), facts);
        }
        Ok(self.balancers.facts[name].clone())
    }

    pub(super) async fn is_registered(
        &mut self,
        place: &Place,
        target: &str,
    ) -> Result<bool, Trouble> {
        if !self.balancers.targets.contains_key(&place.balancer) {
            let all = match self.cx.aws.health(&place.balancer).await {
                Err(error) if error.is_missing_balancer() => Vec::new(),
                health => health?,
            };
            let mut targets: BTreeMap<String, Vec<TargetHealth>> = BTreeMap::new();
            for health in all.into_iter().filter(|health| health.standing.is_registered()) {
                targets.entry(health.target.clone()).or_default().push(health);
            }
            self.balancers.targets.insert(place.balancer.clone(), targets);
        }
        let mut ports = self.balancers.targets[&place.balancer].get(target).into_iter().flatten();
        Ok(ports.any(|health| place.port.is_none() || place.port == health.port))
    }
}
