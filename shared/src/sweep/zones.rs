//! Asks whether `register` could add a zone, before a repair is spent on it. An instance then keeps
//! its repairs for when the cause has been cured.

use std::time::Duration;

use tokio::time::Instant;

use super::Sweeper;
use super::calls::SweepError;
use crate::aws::rate_limit::Service;
use crate::execution::StepError;
use crate::model::{Failure, LoadBalancer, LoadBalancerKind};
use crate::zones::{self, Checks};

/// A sweep cannot go on from the middle of an ALB's target groups, so it leaves those that it has
/// not reached by then to the execution.
const TIME_FOR_TARGET_GROUPS: Duration = Duration::from_secs(8);

impl Sweeper<'_> {
    /// The target groups that would answer 503 in the zone, or why the load balancer cannot be given
    /// a subnet there.
    pub(super) async fn check_zone(
        &mut self,
        load_balancer: &LoadBalancer,
        zone: &str,
    ) -> Result<Result<Vec<String>, Failure>, SweepError> {
        let key = (load_balancer.id.clone(), zone.to_owned());
        if let Some(known) = self.balancers.missing_zones.get(&key) {
            return Ok(known.clone());
        }
        if load_balancer.id.kind() == LoadBalancerKind::Classic {
            return Ok(Ok(Vec::new()));
        }
        let (aws, stack) = (&self.cx.aws, Some(self.sweep.stack));
        let settings = &self.call(Service::Elb, || aws.load_balancer_settings(&key.0)).await?;
        let begin = || async move {
            match Checks::begin(aws, stack, (load_balancer, settings), zone).await {
                Err(StepError::Failed(refusal)) => Ok(Err(refusal)),
                checks => checks.map(Ok),
            }
        };
        let found = match self.call(Service::Elb, begin).await? {
            Ok(checks) => Ok(self.empty_target_groups(&checks, load_balancer, zone).await?),
            Err(refusal) => Err(refusal),
        };
        self.balancers.missing_zones.insert(key, found.clone());
        Ok(found)
    }

    async fn empty_target_groups(
        &mut self,
        checks: &Checks,
        load_balancer: &LoadBalancer,
        zone: &str,
    ) -> Result<Vec<String>, SweepError> {
        let (aws, began, mut empty) = (&self.cx.aws, Instant::now(), Vec::new());
        let list = || zones::target_groups_to_check(aws, &load_balancer.id);
        let groups = self.call(Service::Elb, list).await?;
        for group in groups.iter().take_while(|_| began.elapsed() < TIME_FOR_TARGET_GROUPS) {
            let is_empty = self.call(Service::Elb, || checks.is_empty(aws, group, zone)).await?;
            empty.extend(is_empty.then(|| group.name().to_owned()));
        }
        Ok(empty)
    }
}
