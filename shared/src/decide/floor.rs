//! Whether a removal by hand leaves enough healthy instances.

use std::collections::BTreeMap;

use crate::model::{
    BalancerId, BalancerPort, Code, DesiredState, Failure, HealthState, InstanceRecord,
    TargetHealth, text,
};

/// How many of the instances that do not count a message names.
const NAMED: usize = 10;

/// Whether the target may be taking traffic. A failing one may: when every target fails its
/// checks, an ALB or NLB uses them all.
pub(crate) fn may_serve(health: &TargetHealth) -> bool {
    matches!(
        health.standing,
        HealthState::Healthy
            | HealthState::Failing
            | HealthState::Undecided
            | HealthState::Unchecked
    )
}

/// Why an instance that reads healthy cannot be counted on, by its record.
pub(crate) fn discount(record: &InstanceRecord, balancer: &BalancerId) -> Option<&'static str> {
    let place = BalancerPort { balancer: balancer.clone(), port: None };
    let returning = record.taken_from.iter().any(|taken| taken.overlaps(&place))
        && record.runs.values().any(|run| run.workflow.registers());
    match &record.intent {
        _ if record.is_held_from(&place) => Some("held"),
        // The reading may be from before it was taken out.
        _ if returning => Some("still on its way back"),
        Some(intent) if intent.aim == DesiredState::Leaving => Some("terminating"),
        Some(intent)
            if intent.aim == DesiredState::Out
                && intent.places.iter().any(|p| p.overlaps(&place)) =>
        {
            Some("draining")
        }
        _ => None,
    }
}

/// The other instances that read healthy on one balancer.
#[derive(Debug, Default)]
pub(crate) struct Census {
    pub counted: Vec<String>,
    /// The targets by which they were counted.
    pub witnesses: Vec<(String, Option<u16>)>,
    pub discounted: BTreeMap<String, &'static str>,
}

impl Census {
    pub(crate) fn has_seen(&self, instance: &str) -> bool {
        self.discounted.contains_key(instance) || self.counted.iter().any(|id| id == instance)
    }

    pub(crate) fn add(
        &mut self,
        instance: &str,
        by: &TargetHealth,
        discount: Option<&'static str>,
    ) {
        match discount {
            Some(reason) => _ = self.discounted.insert(instance.into(), reason),
            None => {
                self.counted.push(instance.into());
                self.witnesses.push((by.target.clone(), by.port));
            }
        }
    }

    pub(crate) fn reaches(&self, floor: u32) -> bool {
        self.counted.len() >= floor as usize
    }

    pub(crate) fn shortfall(&self, balancer: &BalancerId, floor: u32) -> Option<String> {
        let count = self.counted.len();
        let plural = if count == 1 { "" } else { "s" };
        let mut text = format!(
            "{count} other healthy instance{plural} on {}, below the floor of {floor}",
            balancer.name()
        );
        if !self.discounted.is_empty() {
            let named =
                self.discounted.iter().take(NAMED).map(|(id, why)| format!("{id} is {why}"));
            let more = self.discounted.len().checked_sub(NAMED).filter(|more| *more > 0);
            let others = text::joined(named.chain(more.map(|more| format!("and {more} more"))));
            text += &format!(" (not counted: {others})");
        }
        (!self.reaches(floor)).then_some(text)
    }
}

pub(crate) fn refusal(instance: &impl std::fmt::Display, shortfalls: &[String]) -> Failure {
    Code::BelowMinHealthy.because(
        format!("removing {instance} would leave {}", shortfalls.join(", and ")),
        "Wait until another instance is healthy, lower min_healthy, or force the removal.",
    )
}
