//! Refusals that several features give, so that each is worded once.

use std::fmt::Display;

use super::tags::MANAGED_BY;
use super::{Code, Failure, InstanceState, Stack};

pub(crate) fn not_found(instance: &impl Display) -> Failure {
    Code::InstanceNotFound
        .because(format!("{instance} does not exist"), "Check the id, the region and the account.")
}

pub(crate) fn not_running(instance: &impl Display, state: &InstanceState) -> Failure {
    let (message, next) = match state.is_stopped() {
        true => (
            format!("{instance} is {state}, so no balancer can check it"),
            "Start it, then register it again.",
        ),
        false => (format!("{instance} is {state}"), "Check the id, or choose another instance."),
    };
    Code::InstanceNotRunning.because(message, next)
}

pub(crate) fn not_opted_in(balancer: &str, stack: &Stack) -> Failure {
    Code::NotManaged.because(
        format!("{balancer} is not tagged {MANAGED_BY}={stack}, so the stack may not write to it"),
        format!("Tag {balancer} with {MANAGED_BY}={stack}."),
    )
}

pub(crate) fn group_not_found(name: &str) -> Failure {
    Code::GroupNotFound.because(
        format!("there is no group named {name}"),
        "Check the name, the region and the account.",
    )
}

pub(crate) fn group_deleting(name: &str) -> Failure {
    Code::GroupDeleting.because(
        format!("group {name} is being deleted, so it cannot be changed"),
        "Wait until it is gone, create it again, then run this again.",
    )
}
