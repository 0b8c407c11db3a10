//! Finds where a manual removal's instance is registered, and whether enough others would be left.

use super::Resolver;
use crate::execution::{StepError, TargetState};
use crate::min_healthy;
use crate::model::{
    Code, Failure, Family, ListedTarget, TargetHealth, WarningCode, add_ports, short_nlb_delay,
};
use crate::resolve::plan::manual;

impl Resolver<'_> {
    /// Finds the ports that the instance is on, and checks `min_healthy` on each balancer.
    pub(super) async fn check_removal(&mut self, through_standby: bool) -> Result<(), StepError> {
        while let Some(mut target) = self.targets.planned.get(self.progress.targets_read).cloned() {
            let index = self.progress.targets_read;
            if !target.is_open() {
                self.progress.targets_read += 1;
                continue;
            }
            let listed = self.read_and_reserve(&target).await?;
            target.progress.last_call = self.cx.aws.now();
            self.note_found(&target, &listed);
            self.warn_of_short_delay(&target, &listed);
            let health: Vec<TargetHealth> = listed.iter().map(|it| it.health.clone()).collect();
            let mut ports = manual::by_port(target, &health, through_standby);
            for (target, _) in &mut ports {
                if let Some(found) = listed.iter().find(|it| it.port == target.on.port) {
                    target.fields = self.planner().fields_of(found, target.outside_vpc);
                }
            }
            self.progress.targets_read += ports.len();
            let restored = ports.iter().filter(|(_, restored)| *restored);
            let restored: Vec<_> = restored.map(|(target, _)| target.on.clone()).collect();
            add_ports(&mut self.targets.found_on, &restored);
            self.targets.planned.splice(index..=index, ports.into_iter().map(|(target, _)| target));
            self.execution.made_progress();
        }
        if self.cx.stack.is_none() && self.execution.options.roll.is_none() {
            let (id, interfaces) = (&self.request.instance, &self.execution.resolved.interfaces);
            let ways_back =
                self.targets.found.0.iter().filter_map(|it| manual::way_back(id, it, interfaces));
            self.execution.warn_all(Vec::from_iter(ways_back));
        }
        if let Some(denied) = manual::denied_write(self.targets, through_standby) {
            return Err(denied.into());
        }
        match self.progress.shortfalls.as_slice() {
            [] => Ok(()),
            shortfalls => Err(min_healthy::refusal(&self.request.instance, shortfalls).into()),
        }
    }

    /// Returns how `target` is listed, on each port that it covers.
    async fn read_and_reserve(
        &mut self,
        target: &TargetState,
    ) -> Result<Vec<ListedTarget>, StepError> {
        let (cx, balancer, id) = (self.cx, &target.on.balancer, target.id(&self.request.instance));
        let read = min_healthy::read_balancer(cx, balancer).await?;
        let is_own = |it: &&ListedTarget| {
            it.is_present() && (it.target == id || self.planner().is_own(&it.target))
        };
        let mut own: Vec<ListedTarget> = read.listed.iter().filter(is_own).cloned().collect();
        let mut health: Vec<TargetHealth> = own.iter().map(|it| it.health.clone()).collect();
        if balancer.family() == Family::Classic {
            health = cx.aws.health_in(balancer, id, &health).await?;
            health.retain(TargetHealth::is_present);
            own = health.iter().cloned().map(Into::into).collect();
        }
        own.retain(|it| it.target == id && target.covers_port(it.port));
        // A recorded address that the instance has lost carries none of its traffic.
        let is_lost = !self.execution.resolved.interfaces.is_empty() && !self.planner().is_own(id);
        self.check_port(target, &health)?;
        if !is_lost
            && let Some(shortfall) =
                min_healthy::reserve(cx, self.execution, target, &own, read).await?
        {
            self.progress.shortfalls.push(shortfall);
            self.progress.shortfalls.dedup();
        }
        Ok(own)
    }

    fn warn_of_short_delay(&mut self, target: &TargetState, listed: &[ListedTarget]) {
        let (name, front) = (target.on.balancer.name(), target.load_balancer.as_ref());
        let short = short_nlb_delay(name, front, target.draining_time);
        if let Some(message) = short.filter(|_| self.request.is_manual() && !listed.is_empty()) {
            let message =
                format!("{message}. Keep the application up that long, or raise the delay");
            self.execution.warn(WarningCode::ShortDeregistrationDelay.because(message));
        }
    }

    /// Only a hold can tell a repeated request from a mistyped port, so `--direct` only warns.
    fn check_port(&mut self, target: &TargetState, health: &[TargetHealth]) -> Result<(), Failure> {
        let repeat =
            self.execution.resolved.seen_hold.as_ref().is_some_and(|it| it.covers(&target.on));
        let ports = manual::other_ports(target, &self.targets.planned, health);
        let Some(ports) = ports.filter(|_| !repeat && !self.request.balancers.is_empty()) else {
            return Ok(());
        };
        let (id, on) = (&self.request.instance, &target.on);
        let message = format!("{id} is not on {on}, and is still registered there on port {ports}");
        if self.cx.stack.is_some() {
            let next = "Check the port, or leave it out to mean every port.";
            return Err(Code::BalancerNotFound.because(message, next));
        }
        self.execution.warn(WarningCode::NoEffect.because(message));
        Ok(())
    }
}
