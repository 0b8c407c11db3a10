//! A group's scaling activities.

use super::{Aws, AwsError, Calling, owned, text, time};
use crate::model::{ScalingActivity, Time};

impl Aws {
    /// Those that began or ended at `since` or later. AWS keeps six weeks.
    pub(crate) async fn activities(
        &self,
        group: &str,
        since: Time,
    ) -> Result<Vec<ScalingActivity>, AwsError> {
        let call = self.scaling().describe_scaling_activities().auto_scaling_group_name(group);
        let (mut pages, mut found) = (call.into_paginator().send(), Vec::new());
        while let Some(page) = pages.next().await {
            let (page, known) =
                (page.calling("autoscaling:DescribeScalingActivities")?, found.len());
            let activities = page.activities().iter().map(|it| ScalingActivity {
                started: time(it.start_time()),
                ended: it.end_time().map(|at| time(Some(at))),
                description: text(it.description()),
                cause: text(it.cause()),
                status: text(it.status_code().map(|code| code.as_str())),
                status_message: owned(it.status_message()),
            });
            found.extend(activities.filter(|it| it.ended.is_none_or(|at| at >= since)));
            // The newest come first.
            if found.len() == known && !page.activities().is_empty() {
                break;
            }
        }
        Ok(found)
    }
}
