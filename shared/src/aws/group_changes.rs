//! The changes of a group that only `roll` and `replace` make, with the caller's credentials.

use aws_sdk_autoscaling::types::Tag;
use aws_sdk_autoscaling::types::builders::TagBuilder;

use super::{Aws, AwsError, Calling};
use crate::model::tags::Tags;

impl Aws {
    /// AWS takes an empty list to mean every process, so then no call is made.
    pub(crate) async fn set_suspended(
        &self,
        group: &str,
        processes: &[String],
        suspend: bool,
    ) -> Result<(), AwsError> {
        let named = Some(processes.to_vec());
        match suspend {
            _ if processes.is_empty() => Ok(()),
            true => {
                let call = self.scaling().suspend_processes().auto_scaling_group_name(group);
                call.set_scaling_processes(named)
                    .send()
                    .await
                    .calling("autoscaling:SuspendProcesses")
                    .map(drop)
            }
            false => {
                let call = self.scaling().resume_processes().auto_scaling_group_name(group);
                call.set_scaling_processes(named)
                    .send()
                    .await
                    .calling("autoscaling:ResumeProcesses")
                    .map(drop)
            }
        }
    }

    /// New members inherit only the opt-in, which they need for volumes and commands.
    pub(crate) async fn tag_group(&self, group: &str, tags: &Tags) -> Result<(), AwsError> {
        let tags = tags.iter().map(|(key, value)| {
            tag(group, key)
                .value(value)
                .propagate_at_launch(key == crate::model::tags::MANAGED_BY)
                .build()
        });
        let call = self.scaling().create_or_update_tags().set_tags(Some(tags.collect()));
        call.send().await.calling("autoscaling:CreateOrUpdateTags").map(drop)
    }

    pub(crate) async fn untag_group(&self, group: &str, keys: &[String]) -> Result<(), AwsError> {
        let tags = keys.iter().map(|key| tag(group, key).build());
        let call = self.scaling().delete_tags().set_tags(Some(tags.collect()));
        call.send().await.calling("autoscaling:DeleteTags").map(drop)
    }

    pub(crate) async fn set_desired_capacity(&self, group: &str, to: i32) -> Result<(), AwsError> {
        let call = self.scaling().set_desired_capacity().auto_scaling_group_name(group);
        call.desired_capacity(to).send().await.calling("autoscaling:SetDesiredCapacity").map(drop)
    }

    /// With `decrement`, a repeat may lower the desired capacity again.
    pub(crate) async fn terminate_member(&self, id: &str, decrement: bool) -> Result<(), AwsError> {
        let call = self.scaling().terminate_instance_in_auto_scaling_group().instance_id(id);
        let answer = call.should_decrement_desired_capacity(decrement).send().await;
        answer.calling("autoscaling:TerminateInstanceInAutoScalingGroup").map(drop)
    }
}

fn tag(group: &str, key: &str) -> TagBuilder {
    Tag::builder().resource_type("auto-scaling-group").resource_id(group).key(key)
}
