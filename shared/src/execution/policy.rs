//! Who asked for an execution, and whether it is a dry run. Neither changes once it is admitted.

use super::Execution;
use crate::model::{Mode, Trigger, Workflow};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    pub origin: Origin,
    /// Steps do not read this. They pass their writes and their waits through `apply.rs`.
    pub(super) dry_run: Option<DryRun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Manual,
    /// An instance's own launch or termination.
    Hook,
    StateChange,
    Spot,
    /// The sweep, or a launch event that came after the launch was over.
    Repair,
}

/// Why writes are only reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DryRun {
    Requested,
    ObserveMode,
}

impl Policy {
    /// `mode` is that of the group or instance. In observe mode automation becomes a dry run. A
    /// manual request does not, since its caller would take the report for the real thing.
    pub(crate) fn new(trigger: Trigger, dry_run_requested: bool, mode: Mode) -> Self {
        let origin = match trigger {
            Trigger::Manual => Origin::Manual,
            Trigger::Hook => Origin::Hook,
            Trigger::StateChange => Origin::StateChange,
            Trigger::Spot => Origin::Spot,
            Trigger::Sweep => Origin::Repair,
        };
        let dry_run = match mode {
            _ if dry_run_requested => Some(DryRun::Requested),
            Mode::Observe if origin != Origin::Manual => Some(DryRun::ObserveMode),
            _ => None,
        };
        Self { origin, dry_run }
    }

    /// Whether a person asked, and is waiting to hear.
    pub(crate) fn is_manual(self) -> bool {
        self.origin == Origin::Manual
    }

    pub(crate) fn is_spot(self) -> bool {
        self.origin == Origin::Spot
    }

    /// Whether it may go on where the `usher:mode` tag says `mode`.
    pub(crate) fn is_allowed_in(self, mode: Mode) -> bool {
        match mode {
            Mode::Enforce => true,
            Mode::Observe => self.dry_run.is_some(),
            Mode::Off => false,
        }
    }

    /// Whether it does the real work of an instance's own hook. Only then may it hold an instance
    /// that lacks a volume, send ABANDON, or reset the ABANDON limit.
    pub(crate) fn acts_for_a_hook(self) -> bool {
        self.origin == Origin::Hook && self.dry_run.is_none()
    }

    /// Whether it obeys a pause and leaves history. Observe mode does, since its history is its
    /// whole point. A requested dry run does not.
    pub(crate) fn is_tracked(self) -> bool {
        self.dry_run != Some(DryRun::Requested)
    }
}

impl Execution {
    /// Derived from the input and from what admission stored, so that an execution that an earlier
    /// release began has one too.
    pub(crate) fn policy(&self) -> Policy {
        let requested = self.request().is_some_and(|it| it.dry_run)
            || self.ensure().is_some_and(|it| it.dry_run);
        let trigger = match self.request().map_or(Trigger::Manual, |request| request.trigger) {
            // A launch event for a member in service counts as a repair, as the sweep's does.
            Trigger::Hook if self.launch_was_over() => Trigger::Sweep,
            trigger => trigger,
        };
        Policy::new(trigger, requested, self.resolved.settings.mode)
    }

    /// The value of `dry_run` in the report.
    pub(crate) fn reports_dry_run(&self) -> bool {
        self.policy().dry_run.is_some()
    }

    /// Whether admission found the member in service already.
    fn launch_was_over(&self) -> bool {
        let resolved = &self.resolved;
        let into_service = self.hook.as_ref().is_some_and(|it| !it.action.enters_warm_pool());
        let admitted = resolved.desired_state.is_some() || resolved.not_registered.is_some();
        self.workflow == Workflow::Launch
            && into_service
            && admitted
            && !resolved.instance.in_transit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn observe_mode_makes_automation_a_dry_run_and_refuses_a_manual_request() {
        use Mode::*;
        use Trigger::*;
        for (trigger, requested, mode, allowed, acts_as_launch, tracked) in [
            (Hook, false, Enforce, true, true, true),
            (Hook, false, Observe, true, false, true),
            (Hook, false, Off, false, true, true),
            (Sweep, false, Enforce, true, false, true),
            (Manual, false, Observe, false, false, true),
            (Manual, true, Observe, true, false, false),
        ] {
            let policy = Policy::new(trigger, requested, mode);
            assert_eq!(
                (policy.is_allowed_in(mode), policy.acts_for_a_hook(), policy.is_tracked()),
                (allowed, acts_as_launch, tracked),
                "{policy:?} in {mode:?}"
            );
        }
    }
}
