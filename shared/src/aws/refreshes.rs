//! Instance refreshes.

use aws_sdk_autoscaling::types::{
    InstanceRefresh, RefreshPreferences, ScaleInProtectedInstances, StandbyInstances,
};

use super::answer::required;
use super::{Aws, AwsError, Calling, owned, time, unsigned};
use crate::model::{Refresh, Span, Time};

const DESCRIBE: &str = "autoscaling:DescribeInstanceRefreshes";

impl Aws {
    /// The group's refresh that has not ended. There is at most one, and it is the newest.
    pub(crate) async fn running_refresh(&self, group: &str) -> Result<Option<Refresh>, AwsError> {
        Ok(self.refresh(group, None).await?.filter(|refresh| !refresh.has_ended()))
    }

    /// With no `id`, the newest.
    pub(crate) async fn refresh(
        &self,
        group: &str,
        id: Option<&str>,
    ) -> Result<Option<Refresh>, AwsError> {
        let call = self.scaling().describe_instance_refreshes().auto_scaling_group_name(group);
        let call = call.set_instance_refresh_ids(id.map(|id| vec![id.into()])).max_records(1);
        let answer = call.send().await.calling(DESCRIBE)?;
        answer.instance_refreshes().first().map(refresh).transpose()
    }

    /// It launches a tenth of the group at a time, and terminates only after their `warmup`. Members
    /// in Standby or protected from scale-in are left, since waiting for them would fail it.
    pub(crate) async fn start_refresh(
        &self,
        group: &str,
        warmup: Span,
    ) -> Result<String, AwsError> {
        const ACTION: &str = "autoscaling:StartInstanceRefresh";
        let preferences = RefreshPreferences::builder()
            .min_healthy_percentage(100)
            .max_healthy_percentage(110)
            .set_instance_warmup(warmup.0.try_into().ok())
            .standby_instances(StandbyInstances::Ignore)
            .scale_in_protected_instances(ScaleInProtectedInstances::Ignore);
        let call = self.scaling().start_instance_refresh().auto_scaling_group_name(group);
        let answer = call.preferences(preferences.build()).send().await.calling(ACTION)?;
        required(ACTION, "InstanceRefreshId", owned(answer.instance_refresh_id()))
    }

    /// Whether there was one to cancel.
    pub(crate) async fn cancel_refresh(&self, group: &str) -> Result<bool, AwsError> {
        let answer =
            self.scaling().cancel_instance_refresh().auto_scaling_group_name(group).send().await;
        Ok(answer
            .finding("autoscaling:CancelInstanceRefresh", &["ActiveInstanceRefreshNotFound"])?
            .is_some())
    }
}

fn refresh(found: &InstanceRefresh) -> Result<Refresh, AwsError> {
    let warmup = found.preferences().and_then(|it| it.instance_warmup());
    Ok(Refresh {
        id: required(DESCRIBE, "InstanceRefreshId", owned(found.instance_refresh_id()))?,
        status: required(DESCRIBE, "Status", owned(found.status().map(|it| it.as_str())))?,
        reason: owned(found.status_reason()),
        // One that is still pending may have no start time.
        started: found.start_time().map_or(Time(u64::MAX), |at| time(Some(at))),
        ended: found.end_time().map(|at| time(Some(at))),
        percent: unsigned(found.percentage_complete()),
        warmup: warmup.map(|seconds| Span(unsigned(Some(seconds)))),
    })
}
