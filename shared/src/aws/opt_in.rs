//! The writes of `usher adopt`: hooks, and the tags of balancers. Each is safe to repeat.

use aws_sdk_elasticloadbalancing::types as classic;
use aws_sdk_elasticloadbalancingv2::types as v2;

use super::{Aws, AwsError, Calling};
use crate::model::tags::Tags;
use crate::model::{BalancerId, Span, Transition};

impl Aws {
    /// Its default result is `CONTINUE`.
    pub(crate) async fn put_hook(
        &self,
        group: &str,
        name: &str,
        on: Transition,
        heartbeat: Span,
    ) -> Result<(), AwsError> {
        let call = (self.scaling().put_lifecycle_hook().auto_scaling_group_name(group))
            .lifecycle_hook_name(name)
            .lifecycle_transition(on.in_aws())
            .set_heartbeat_timeout(heartbeat.0.try_into().ok())
            .default_result("CONTINUE");
        call.send().await.calling("autoscaling:PutLifecycleHook").map(drop)
    }

    pub(crate) async fn delete_hook(&self, group: &str, name: &str) -> Result<(), AwsError> {
        let call = self
            .scaling()
            .delete_lifecycle_hook()
            .auto_scaling_group_name(group)
            .lifecycle_hook_name(name);
        // That is the answer for a hook that is gone already. The read that follows shows whether it is.
        call.send().await.finding("autoscaling:DeleteLifecycleHook", &["ValidationError"]).map(drop)
    }

    pub(crate) async fn tag_balancer(&self, id: &BalancerId, tags: &Tags) -> Result<(), AwsError> {
        const ACTION: &str = "elasticloadbalancing:AddTags";
        match id {
            BalancerId::Classic(name) => {
                let tags = tags.iter().filter_map(|(key, value)| {
                    classic::Tag::builder().key(key).value(value).build().ok()
                });
                let call = self
                    .classic()
                    .add_tags()
                    .load_balancer_names(name)
                    .set_tags(Some(tags.collect()));
                call.send().await.calling(ACTION).map(drop)
            }
            BalancerId::TargetGroup(arn) => {
                let tags = tags
                    .iter()
                    .map(|(key, value)| v2::Tag::builder().key(key).value(value).build());
                let call = self.v2().add_tags().resource_arns(arn).set_tags(Some(tags.collect()));
                call.send().await.calling(ACTION).map(drop)
            }
        }
    }

    pub(crate) async fn untag_balancer(&self, id: &BalancerId, key: &str) -> Result<(), AwsError> {
        const ACTION: &str = "elasticloadbalancing:RemoveTags";
        match id {
            BalancerId::Classic(name) => {
                let call = self.classic().remove_tags().load_balancer_names(name);
                call.tags(classic::TagKeyOnly::builder().key(key).build())
                    .send()
                    .await
                    .calling(ACTION)
                    .map(drop)
            }
            BalancerId::TargetGroup(arn) => self
                .v2()
                .remove_tags()
                .resource_arns(arn)
                .tag_keys(key)
                .send()
                .await
                .calling(ACTION)
                .map(drop),
        }
    }
}
