//! EC2's status checks, and Spot warnings.

use aws_sdk_ec2::types::SummaryStatus;

use super::ec2::filter;
use super::{Aws, AwsError, Calling, text};

impl Aws {
    /// Each instance with a status check that it fails, as EC2's console names the check.
    pub(crate) async fn failed_status_checks(
        &self,
        ids: &[String],
    ) -> Result<Vec<(String, &'static str)>, AwsError> {
        let mut failed = Vec::new();
        for ids in ids.chunks(100) {
            let answer = self
                .ec2()
                .describe_instance_status()
                .set_instance_ids(Some(ids.to_vec()))
                .send()
                .await;
            for found in answer.calling("ec2:DescribeInstanceStatus")?.instance_statuses() {
                let checks = [
                    ("system", found.system_status().and_then(|it| it.status())),
                    ("instance", found.instance_status().and_then(|it| it.status())),
                    ("attached EBS", found.attached_ebs_status().and_then(|it| it.status())),
                ];
                let impaired = checks
                    .into_iter()
                    .filter(|(_, status)| *status == Some(&SummaryStatus::Impaired));
                failed.extend(impaired.map(|(check, _)| (text(found.instance_id()), check)));
            }
        }
        Ok(failed)
    }

    /// Those of `ids` that EC2 is about to reclaim.
    pub(crate) async fn spot_warnings(&self, ids: &[String]) -> Result<Vec<String>, AwsError> {
        let mut warned = Vec::new();
        for ids in ids.chunks(200) {
            let call =
                self.ec2().describe_spot_instance_requests().filters(filter("instance-id", ids));
            let found = call.into_paginator().items().send().try_collect().await;
            let found = found.calling("ec2:DescribeSpotInstanceRequests")?;
            let marked = found
                .iter()
                .filter(|it| text(it.status().and_then(|it| it.code())).starts_with("marked-for-"));
            warned.extend(marked.map(|it| text(it.instance_id())));
        }
        Ok(warned)
    }
}
