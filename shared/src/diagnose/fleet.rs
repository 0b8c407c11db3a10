//! Every group of the account, each in one line.

use futures::StreamExt;
use serde::Serialize;

use super::facts::MemberHealth;
use super::observe::{self, Inventory};
use super::{AT_ONCE, Diagnosis, Finding, Watcher};
use crate::aws::AwsError;
use crate::model::{
    Failure, GroupInFull, HealthState, InstanceItem, InstanceRecord, Mode, PauseItem, Report,
    RollRecord, Settings, Time,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FleetStatus {
    pub version: u32,
    pub stack: String,
    /// `None` if its table could not be read. Without the table, holds, pauses and running work are unknown.
    pub stack_exists: Option<bool>,
    pub groups: Vec<GroupStatus>,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GroupStatus {
    pub name: String,
    pub managed_by: Option<String>,
    /// `None` if no stack manages it.
    pub mode: Option<Mode>,
    /// The capacity that is in service and healthy on each balancer where it should be. `None` if unknown.
    pub serving: Option<i32>,
    pub desired: i32,
    /// How many balancers and ports that count rests on. With none, it is what Auto Scaling calls healthy.
    pub balancers: usize,
    /// A tag or an attachment names a balancer that does not exist.
    pub lacks_a_balancer: bool,
    pub launching: usize,
    pub terminating: usize,
    pub standby: usize,
    /// These three are `None` without the stack's table, and for another stack's group.
    pub held: Option<usize>,
    pub running: Option<usize>,
    pub paused: Option<bool>,
    pub roll: Option<RollStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RollStatus {
    pub id: String,
    pub running: bool,
    pub done: usize,
}

struct Table {
    records: Vec<(String, InstanceItem)>,
    rolls: Vec<(String, RollRecord)>,
    pauses: PauseItem,
}

impl Diagnosis {
    pub async fn fleet(&self, watcher: &Watcher<'_>) -> Result<FleetStatus, Failure> {
        let (cx, groups) = (&Inventory::new(self), self.aws.groups_in_full(&[]).await?);
        watcher(0, groups.len());
        let (_, table) = tokio::join!(cx.list_balancers(), self.read_table());
        let (stack_exists, mut findings) = match &table {
            Ok(_) => (Some(true), Vec::new()),
            Err(error) if error.is(&["ResourceNotFoundException"]) => (Some(false), Vec::new()),
            Err(error) => (None, vec![observe::unreadable("the stack's table", error.clone())]),
        };
        let each = Vec::from_iter(groups.iter().map(|it| Box::pin(observe::group_health(cx, it))));
        let (mut reads, mut statuses) = (futures::stream::iter(each).buffered(AT_ONCE), Vec::new());
        while let Some((health, lacks_a_balancer, unread)) = reads.next().await {
            let status =
                self.status(&groups[statuses.len()], &health, table.as_ref().ok(), self.aws.now());
            statuses.push(GroupStatus {
                lacks_a_balancer,
                serving: status.serving.filter(|_| unread.is_empty() && !lacks_a_balancer),
                ..status
            });
            findings.extend(unread);
            watcher(statuses.len(), groups.len());
        }
        statuses.sort_by(|a, b| a.name.cmp(&b.name));
        let (stack, findings) = (self.stack.to_string(), super::finding::ranked(findings));
        Ok(FleetStatus {
            version: Report::VERSION,
            stack,
            stack_exists,
            groups: statuses,
            findings,
        })
    }

    async fn read_table(&self) -> Result<Table, AwsError> {
        Ok(Table {
            pauses: self.store.pauses(self.aws.now()).await?,
            records: self.store.all(InstanceRecord::PARTITION).await?,
            rolls: self.store.all(RollRecord::PARTITION).await?,
        })
    }

    fn status(
        &self,
        found: &GroupInFull,
        health: &[MemberHealth],
        table: Option<&Table>,
        now: Time,
    ) -> GroupStatus {
        let (group, members) = (&found.details.group, || found.members.iter());
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let is_enforced = settings.is_enforced();
        // Until a stack enforces the group, nothing is meant to register members with a tagged balancer.
        let is_required = |on: &MemberHealth| on.is_attached || is_enforced;
        let is_used = |on: &MemberHealth| !on.members(|it| it != HealthState::Absent).is_empty();
        let health = Vec::from_iter(health.iter().filter(|it| is_required(it) || is_used(it)));
        let is_healthy = |id: &String| {
            health.iter().all(|on| match on.states.as_ref().and_then(|all| all.get(id)) {
                Some(HealthState::Absent) => !is_required(on),
                state => state == Some(&HealthState::Healthy),
            })
        };
        let serving = members().filter(|it| {
            it.member.lifecycle.is_in_service()
                && !it.is_unhealthy
                && is_healthy(&it.member.instance)
        });
        let table = table
            .filter(|_| settings.managed_by.as_ref().is_none_or(|it| it == self.stack.as_str()));
        let records = |table: &Table, counts: &dyn Fn(&InstanceItem) -> usize| {
            table
                .records
                .iter()
                .filter(|(_, it)| it.group.as_ref() == Some(&group.name))
                .map(|(_, it)| counts(it))
                .sum()
        };
        let stored = table
            .and_then(|table| table.rolls.iter().find(|it| it.0 == group.name))
            .map(|it| it.1.clone());
        let roll =
            stored.into_iter().chain(RollRecord::of_tags(&group.tags)).find(|it| !it.has_ended());
        GroupStatus {
            name: group.name.clone(),
            mode: settings.managed_by.as_ref().map(|_| settings.mode),
            serving: Some(serving.map(|it| it.weight).sum()),
            desired: group.desired,
            balancers: health.len(),
            lacks_a_balancer: false,
            launching: members().filter(|it| it.member.lifecycle.is_launching()).count(),
            terminating: members().filter(|it| it.member.lifecycle.is_terminating()).count(),
            standby: members().filter(|it| it.member.lifecycle.is_standby()).count(),
            held: table.map(|table| records(table, &|it| it.hold.iter().count())),
            running: table.map(|table| {
                records(table, &|it| it.runs.values().filter(|run| run.is_alive(now)).count())
            }),
            paused: table.map(|table| {
                settings.managed_by.is_some() && table.pauses.of(Some(&group.name)).is_some()
            }),
            roll: roll.map(|it| RollStatus {
                running: it.is_running(now),
                done: it.done.len(),
                id: it.id,
            }),
            managed_by: settings.managed_by,
        }
    }
}
