//! A group and its members, as they are now.

use std::collections::BTreeMap;

use super::{persist, persist_briefly};
use crate::aws::Aws;
use crate::model::text::group_command;
use crate::model::{
    Code, DescribedInstance, Failure, Group, GroupDetails, LaunchOrder, Lifecycle, MemberDetails,
    ReplacementRecord, RollRecord, Settings, Time, TrafficSources, group_deleting,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Fleet {
    pub group: Group,
    pub other_sources: TrafficSources,
    pub operator: Option<String>,
    pub launch_order: LaunchOrder,
    /// By zone, and then by id. The warm pool is left out.
    pub members: Vec<FleetMember>,
}

#[derive(Clone, Debug)]
pub(crate) struct FleetMember {
    pub details: MemberDetails,
    /// `None` while EC2 does not list it.
    pub instance: Option<DescribedInstance>,
}

/// What a roll's command is told about its member.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RolledMember {
    pub id: String,
    pub zone: String,
    /// Empty for an instance that has no IPv4 address.
    pub private_ip: String,
}

impl FleetMember {
    pub(crate) fn id(&self) -> &str {
        &self.details.member.instance
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.details.member.lifecycle
    }

    pub(crate) fn launched(&self) -> Option<Time> {
        self.instance.as_ref().map(|it| it.launched)
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.instance.as_ref().is_some_and(|it| it.state.is_dead())
    }

    /// Whether it will never serve in this group again.
    pub(crate) fn is_leaving(&self) -> bool {
        let state = self.lifecycle();
        self.is_dead()
            || state.is_terminating()
            || state.is_let_go()
            || state.0.starts_with("Warmed")
    }

    /// Whether a balancer's target is this instance.
    pub(crate) fn is_target(&self, target: &str) -> bool {
        target == self.id() || self.instance.as_ref().is_some_and(|it| it.interfaces.has(target))
    }
}

impl Fleet {
    /// For the first read of a command.
    pub(crate) async fn find(aws: &Aws, name: &str) -> Result<Self, Failure> {
        Self::of(aws, name, persist_briefly(|| aws.group_with_members(name)).await?).await
    }

    pub(crate) async fn read(aws: &Aws, name: &str) -> Result<Self, Failure> {
        Self::of(aws, name, persist(|| aws.group_with_members(name)).await?).await
    }

    async fn of(
        aws: &Aws,
        name: &str,
        found: Option<(GroupDetails, Vec<MemberDetails>)>,
    ) -> Result<Self, Failure> {
        let (GroupDetails { group, other_sources, operator, launch_order }, mut members) = found
            .ok_or_else(|| {
                let message = format!("there is no Auto Scaling group named {name:?}");
                Code::GroupNotFound.because(message, "Check the spelling and the region.")
            })?;
        members.sort_by(|a, b| (&a.zone, &a.member.instance).cmp(&(&b.zone, &b.member.instance)));
        let ids = Vec::from_iter(members.iter().map(|it| it.member.instance.clone()));
        let instances = persist(|| aws.described_instances(&ids)).await?;
        let mut instances: BTreeMap<_, _> =
            instances.into_iter().map(|it| (it.id.to_string(), it)).collect();
        let members = members.into_iter().map(|details| FleetMember {
            instance: instances.remove(&details.member.instance),
            details,
        });
        Ok(Self { group, other_sources, operator, launch_order, members: members.collect() })
    }

    pub(crate) fn member(&self, id: &str) -> Option<&FleetMember> {
        self.members.iter().find(|member| member.id() == id)
    }

    /// The member, unless it is on its way out.
    pub(crate) fn staying(&self, id: &str) -> Option<&FleetMember> {
        self.member(id).filter(|member| !member.is_leaving())
    }

    /// Refuses a group that is being deleted, or that has a tag that cannot be read.
    pub(crate) fn settings(&self) -> Result<Settings, Failure> {
        if self.group.deleting {
            return Err(group_deleting(&self.group.name));
        }
        let (settings, problems) =
            Settings::read(&self.group.tags, &format!("group {}", self.group.name));
        problems.invalid.into_iter().next().map_or(Ok(settings), Err)
    }

    /// The progress of a roll with `--direct`.
    pub(crate) fn roll_in_tags(&self) -> Result<RollRecord, Failure> {
        RollRecord::of_tags(&self.group.tags).map_err(edited_tag)
    }

    pub(crate) fn replacement(&self) -> Result<Option<ReplacementRecord>, Failure> {
        ReplacementRecord::of_tags(&self.group.tags).map_err(edited_tag)
    }

    pub(crate) fn replacement_in_progress(&self, record: &ReplacementRecord) -> Failure {
        Code::ReplacementInProgress.because(
            format!(
                "the replacement of {} in group {} is running, or was interrupted",
                record.old, self.group.name
            ),
            format!("Wait for it, or finish it with `usher replace {}`.", record.old),
        )
    }
}

fn edited_tag(cause: String) -> Failure {
    Code::InvalidInput.because(
        cause,
        "Usher keeps its progress in that tag. Restore it, or check the group's suspended processes and \
         desired capacity and then delete it.",
    )
}

pub(crate) async fn refuse_during_refresh(aws: &Aws, group: &str) -> Result<(), Failure> {
    let Some(refresh) = persist(|| aws.running_refresh(group)).await? else { return Ok(()) };
    Err(Code::ReplacementInProgress.because(
        format!("the instance refresh {} of group {group} is {}", refresh.id, refresh.status),
        format!("Wait for it, or follow it with `{}`.", group_command("replace", group, "")),
    ))
}
