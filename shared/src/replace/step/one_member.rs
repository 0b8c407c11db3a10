//! One member: its replacement launches and serves, and only then is it terminated.

use std::collections::BTreeSet;

use serde_json::json;

use super::newcomers::Newcomers;
use super::{Balancers, Replacer};
use crate::execution::READ_LAG;
use crate::model::text::joined;
use crate::model::{
    Assumptions, Code, Failure, Group, InstanceId, ReplacementRecord, Span, WarningCode, Workflow,
};
use crate::replace::plan::admission;
use crate::rollout::{
    Fleet, FleetMember, MemberOutcome, POLL, Place, RolloutChange, balancer_argument, poll_until,
    preview_removal, run_directly, sleep, write_until_shown,
};

/// How long Auto Scaling has to begin the launch.
pub(super) const MAX_LAUNCH_DELAY: Span = Span::minutes(10);

/// The longest drain, and as long again for terminate hooks.
const MAX_TERMINATION: Span = Span::hours(2);

impl Replacer<'_> {
    pub(super) fn plan_each(
        &self,
        fleet: &Fleet,
        members: &[(InstanceId, String)],
        balancers: &Balancers,
    ) -> Result<(), Failure> {
        let (log, begun) = (self.log, fleet.replacement()?);
        let mut changes = Vec::new();
        for (id, _) in
            members.iter().filter(|(id, _)| begun.as_ref().is_none_or(|it| it.old != *id))
        {
            let old = admission::staying(fleet, id)?;
            // The desired capacity is still raised for the replacement that has begun.
            let desired = begun.as_ref().map_or(fleet.group.desired, |it| it.from);
            let before = Fleet { group: Group { desired, ..fleet.group.clone() }, ..fleet.clone() };
            let ReplacementRecord { from, to, .. } = admission::begin(&before, old, id.clone())?;
            changes.extend([
                RolloutChange::DesiredCapacitySet { from, to },
                RolloutChange::Terminated { instance: id.to_string() },
            ]);
        }
        self.list_members(fleet, members);
        log.plan(format!(
            "The desired capacity is raised, so that a new member launches. It must be {}.",
            balancers.describe()
        ));
        let manual = joined(balancers.manual(None).iter().map(|place| &place.on));
        if !manual.is_empty() {
            log.plan(format!("Nothing else moves members on {manual}, so Usher registers the new one there and drains the old one."));
        }
        log.plan("Then the old member is drained and terminated. If the new one fails, that is terminated instead.");
        changes.into_iter().filter(|_| self.request.dry_run).for_each(|change| log.changed(change));
        Ok(())
    }

    pub(super) fn list_members(&self, fleet: &Fleet, members: &[(InstanceId, String)]) {
        let each = if members.len() == 1 { "" } else { ", one at a time" };
        self.log.plan(format!("Replace in group {}{each}:", self.group));
        for (id, remark) in members {
            let member = fleet
                .member(id.as_str())
                .inspect(|it| _ = self.log.list(it, MemberOutcome::NotAttempted, false));
            self.log.plan(
                format!("  {id}  {}  {remark}", member.map_or("", |it| &it.details.zone))
                    .trim_end(),
            );
        }
    }

    pub(super) async fn replace_member(
        &self,
        id: &InstanceId,
        balancers: &Balancers,
    ) -> Result<(), Failure> {
        self.refuse_during_pause(balancers).await?;
        let (fleet, old) = (Fleet::read(&self.cx.aws, &self.group).await?, id.as_str());
        // A stale read may still show the record of the member before.
        let (mut record, known) =
            match (fleet.replacement()?.filter(|it| it.old == *id), fleet.staying(old)) {
                (Some(record), _) => {
                    let known = admission::members_before(&fleet, &record);
                    (record, known)
                }
                (None, Some(member)) => {
                    let record = admission::begin(&fleet, member, id.clone())?;
                    (record, fleet.members.iter().map(|it| it.id().to_owned()).collect())
                }
                (None, None) => {
                    self.log.set(
                        old,
                        MemberOutcome::Terminated,
                        "it left the group before its turn".to_owned(),
                    );
                    return Ok(());
                }
            };
        self.claim(&record).await?;
        self.log.set(old, MemberOutcome::Unfinished, None);
        let go_on = |failure| unfinished(old, failure);
        let manual = balancers.manual(Some(old));
        if !record.terminating && fleet.staying(old).is_some() {
            let places =
                balancers.automatic().iter().chain(manual.iter().copied()).cloned().collect();
            let mut new = Newcomers::new(self, &fleet, places);
            if let Err(failure) = self.bring_in(&record, &known, &mut new, &manual, balancers).await
            {
                self.undo(&record, &known, &manual).await.map_err(|error| {
                    go_on(error.code.because(
                        format!("{}; then {}", failure.message, error.message),
                        error.next,
                    ))
                })?;
                self.log.set(old, MemberOutcome::NotAttempted, "it stays as it was".to_owned());
                return Err(failure);
            }
        }
        self.retire(&mut record, known, &manual).await.map_err(go_on)?;
        self.wait_until_gone(old).await
    }

    /// `known` are the members that were there before.
    async fn bring_in(
        &self,
        record: &ReplacementRecord,
        known: &BTreeSet<String>,
        new: &mut Newcomers,
        manual: &[&Place],
        balancers: &Balancers,
    ) -> Result<(), Failure> {
        let (aws, old) = (&self.cx.aws, record.old.as_str());
        let (began, mut is_raised, mut registered) = (aws.now(), false, BTreeSet::new());
        loop {
            let (fleet, now) = (Fleet::read(aws, &self.group).await?, aws.now());
            if new.ids().is_empty() {
                launched_for(record, known, &fleet)
                    .into_iter()
                    .for_each(|member| new.add(self, member, now));
            }
            if !std::mem::replace(&mut is_raised, true)
                && new.ids().is_empty()
                && fleet.group.desired == record.from
            {
                self.set_capacity(record.from, record.to).await?;
            }
            for id in new.ids() {
                let is_in_service =
                    fleet.staying(id).is_some_and(|it| it.lifecycle().is_in_service());
                if is_in_service && registered.insert(id.to_owned()) {
                    self.move_manually(Workflow::Register, id, manual).await?;
                }
            }
            if new.ids().is_empty() {
                if now - began >= MAX_LAUNCH_DELAY {
                    let message = format!(
                        "group {} launched no replacement for {old} in {MAX_LAUNCH_DELAY}",
                        self.group
                    );
                    return Err(
                        Code::TimedOut.because(message, "Read the group's activity history.")
                    );
                }
                self.log.waiting(Some(old), "its replacement to launch");
            } else if new.judge(self, &fleet).await? {
                self.refuse_during_pause(balancers).await?;
                self.check_zones(&fleet, old, known, manual)?;
                return self.check_removal(old, Some(1), "Add a member in its zone first.").await;
            }
            sleep(POLL).await;
        }
    }

    /// Rebalancing terminates a member that nothing would drain from the `manual` balancers.
    fn check_zones(
        &self,
        fleet: &Fleet,
        old: &str,
        known: &BTreeSet<String>,
        manual: &[&Place],
    ) -> Result<(), Failure> {
        if !admission::unbalances_zones(fleet, old, known) {
            return Ok(());
        }
        let message = format!(
            "the replacement of {old} is in another zone, so Auto Scaling would replace a further member to balance the zones"
        );
        if manual.is_empty() {
            self.log.warn(WarningCode::ZonesUnbalanced.because(message));
            return Ok(());
        }
        Err(Code::CannotReplace.because(
            format!(
                "{message}, and nothing would drain that one from {}",
                joined(manual.iter().map(|it| &it.on))
            ),
            "Attach that balancer to the group, or suspend AZRebalance. Then run it again.",
        ))
    }

    /// The replacement may be in another zone, and an ALB may need a target in each.
    /// With no `min_healthy`, the group's own applies.
    pub(super) async fn check_removal(
        &self,
        old: &str,
        min_healthy: Option<u32>,
        next: &str,
    ) -> Result<(), Failure> {
        let began = self.cx.aws.now();
        loop {
            let input = json!({"instance_id": old, "min_healthy": min_healthy, "force": true});
            let report = preview_removal(
                self.cx,
                input,
                Assumptions { is_not_replaced: true, ..Assumptions::default() },
            )
            .await
            .report;
            let short = report.warnings.into_iter().find(|it| it.code == WarningCode::Forced);
            let failure = match (short, report.error) {
                (Some(short), _) => Code::BelowMinHealthy.because(
                    short.message.replace(
                        "the removal was forced, and leaves",
                        &format!("terminating {old} would leave"),
                    ),
                    next,
                ),
                // It is leaving anyway.
                (None, Some(error)) if error.code != Code::Superseded => error,
                (None, _) => return Ok(()),
            };
            if self.cx.aws.now() - began > READ_LAG {
                return Err(failure);
            }
            sleep(POLL).await;
        }
    }

    /// Terminates the new members, so that Auto Scaling does not pick a serving one to scale in.
    async fn undo(
        &self,
        record: &ReplacementRecord,
        known: &BTreeSet<String>,
        manual: &[&Place],
    ) -> Result<(), Failure> {
        let fleet = Fleet::read(&self.cx.aws, &self.group).await?;
        let new = launched_for(record, known, &fleet);
        for member in &new {
            self.move_manually(Workflow::Deregister, member.id(), manual).await?;
            let fleet = Fleet::read(&self.cx.aws, &self.group).await?;
            self.terminate_and_lower(&fleet, member, record).await?;
        }
        if new.is_empty() && fleet.group.desired == record.to {
            self.set_capacity(record.to, record.from).await?;
        }
        self.write_record(None).await
    }

    async fn retire(
        &self,
        record: &mut ReplacementRecord,
        mut known: BTreeSet<String>,
        manual: &[&Place],
    ) -> Result<(), Failure> {
        let old = record.old.to_string();
        // The call of an interrupted run may not show yet.
        let doubt = if record.terminating { READ_LAG } else { Span::ZERO };
        if !self.is_leaving_within(&old, doubt).await? {
            self.move_manually(Workflow::Deregister, &old, manual).await?;
            record.terminating = true;
            self.write_record(Some(record)).await?;
            let fleet = Fleet::read(&self.cx.aws, &self.group).await?;
            if let Some(member) = fleet.member(&old).filter(|it| !it.lifecycle().is_terminating()) {
                self.terminate_and_lower(&fleet, member, record).await?;
                return self.write_record(None).await;
            }
        }
        // Something else has terminated it, and may have left the capacity raised.
        let fleet = Fleet::read(&self.cx.aws, &self.group).await?;
        if fleet.group.desired == record.to && !record.in_standby {
            // Auto Scaling may have launched its own replacement. A scale-in would pick an older member.
            known.extend(launched_for(record, &known, &fleet).iter().map(|it| it.id().to_owned()));
            match launched_for(record, &known, &fleet)[..] {
                [second] => self.terminate_and_lower(&fleet, second, record).await?,
                _ => self.set_capacity(record.to, record.from).await?,
            }
        }
        self.write_record(None).await
    }

    async fn terminate_and_lower(
        &self,
        fleet: &Fleet,
        member: &FleetMember,
        record: &ReplacementRecord,
    ) -> Result<(), Failure> {
        let (lowers, from) =
            (admission::lowers_capacity(fleet, member, record), fleet.group.desired);
        self.terminate(member.id(), lowers).await?;
        if lowers {
            self.log.changed(RolloutChange::DesiredCapacitySet {
                from,
                to: from - member.details.weight,
            });
        }
        Ok(())
    }

    pub(super) async fn wait_until_gone(&self, old: &str) -> Result<(), Failure> {
        self.log.waiting(Some(old), format!("{old} to drain and terminate"));
        let ids = [old.to_owned()];
        let ending = || async {
            Ok(match self.cx.aws.members(&ids).await?.pop() {
                None => Some(None),
                Some(it) => it
                    .lifecycle
                    .is_retained()
                    .then(|| Some(format!("it is {}, and still runs", it.lifecycle))),
            })
        };
        let limit = self.time_to_terminate();
        let remark = poll_until(limit, ending).await?.ok_or_else(|| {
            Code::TimedOut.because(
                format!("{old} is still terminating after {limit}"),
                "Look at the group's terminate hooks.",
            )
        })?;
        self.log.set(old, MemberOutcome::Replaced, remark);
        Ok(())
    }

    pub(super) fn time_to_terminate(&self) -> Span {
        MAX_TERMINATION + self.options.commands.time_after_drain()
    }

    /// On the balancers where neither Auto Scaling nor a stack does it.
    pub(super) async fn move_manually(
        &self,
        workflow: Workflow,
        id: &str,
        places: &[&Place],
    ) -> Result<(), Failure> {
        if places.is_empty() {
            return Ok(());
        }
        let balancers =
            Vec::from_iter(places.iter().map(|it| balancer_argument(&it.on, it.interface)));
        let input = match workflow.registers() {
            true => json!({"instance_id": id, "balancers": balancers, "grace": self.request.grace}),
            // Another member has taken its place, and the stack does not repair these balancers.
            false => {
                json!({"instance_id": id, "balancers": balancers, "force": true, "min_healthy": 0})
            }
        };
        let report = run_directly(self.cx, workflow, &input, &self.log.watcher(id)).await;
        if report.changed {
            let instance = id.to_owned();
            self.log.changed(if workflow.registers() {
                RolloutChange::Registered { instance }
            } else {
                RolloutChange::Deregistered { instance }
            });
        }
        match report.error {
            Some(error) if workflow.registers() => {
                self.log.set(id, MemberOutcome::Failed, error.message.clone());
                Err(error)
            }
            Some(error) if error.code != Code::Superseded => Err(error),
            _ => Ok(()),
        }
    }

    async fn set_capacity(&self, from: i32, to: i32) -> Result<(), Failure> {
        let (aws, group) = (&self.cx.aws, &self.group);
        // A scaling policy may have moved it further since.
        let has_moved =
            || async { Ok(aws.group(group).await?.is_some_and(|it| it.desired != from)) };
        write_until_shown(
            "the change of the desired capacity",
            || aws.set_desired_capacity(group, to),
            has_moved,
        )
        .await?;
        self.log.changed(RolloutChange::DesiredCapacitySet { from, to });
        Ok(())
    }
}

/// For a failure that leaves the record in place.
pub(super) fn unfinished(old: &str, mut failure: Failure) -> Failure {
    failure.next += &format!(
        " The desired capacity may still be raised. To finish, run `usher replace {old}`."
    );
    failure
}

/// The first new members, as far as they make up the capacity that was added.
fn launched_for<'a>(
    record: &ReplacementRecord,
    known: &BTreeSet<String>,
    fleet: &'a Fleet,
) -> Vec<&'a FleetMember> {
    let is_new = |it: &&FleetMember| {
        !known.contains(it.id()) && it.lifecycle().is_active() && !it.is_leaving()
    };
    let mut new = Vec::from_iter(fleet.members.iter().filter(is_new));
    new.sort_by_key(|member| (member.launched().is_none(), member.launched()));
    let mut missing = record.to - record.from;
    new.retain(|member| {
        let is_needed = missing > 0;
        missing -= member.details.weight;
        is_needed
    });
    new
}
