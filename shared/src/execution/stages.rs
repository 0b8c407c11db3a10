//! The stage table. The wrapper and the in-process loop read it, and the state machines and the
//! template are generated from it. A workflow runs its stages in the order of this table.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{StageNeeds, State, Step, TimeLimit};
use crate::model::Workflow::{Deregister, Ensure, Launch, Register, Terminate};
use crate::model::{Failure, Span, Workflow};
use crate::{classic_elb, commands, health_check, hook, report, resolve, targets, volumes, zones};

/// The columns of the table.
pub(crate) struct Rules {
    pub workflows: &'static [Workflow],
    /// Where a step that asks to abandon leads, in the workflows that have that stage.
    pub on_abandon: Option<Stage>,
    /// Whether that is the only way to reach this stage.
    pub only_on_abandon: bool,
    /// If not, the state machine goes past it.
    pub has_work: fn(&State) -> bool,
    /// Its deadline, and whatever else depends on how its work stands.
    pub needs: fn(&State) -> StageNeeds,
    /// What a failure, a crash or the deadline leads to.
    pub on_failure: fn(&mut State, Failure),
    /// A later stage that runs even after this one has stopped.
    pub on_stop: Option<Stage>,
    /// Whether it keeps the hook alive, and must end before the hook does.
    pub heartbeats: bool,
    /// Whether the wrapper ends it during a pause.
    pub pausable: bool,
    /// Whether it may write to AWS. If not, a termination goes on while the pause cannot be read.
    pub writes: bool,
    /// Whether it queues behind other executions when AWS throttles it.
    pub queues: bool,
    /// Whether `usher status` shows what it waits for.
    pub in_status: bool,
    /// How long an outage of AWS is retried.
    pub max_outage: MaxOutage,
}

#[derive(Clone, Copy)]
pub(crate) struct MaxOutage {
    pub manual: Span,
    pub automatic: Span,
}

/// A row is the stage, its function, and its rules. The first row that names a function also gives
/// that function's folder under `functions/`, and its step.
macro_rules! stage_table {
    ($($(#[$doc:meta])* $stage:ident: $function:ident $(($folder:literal, $step:path))? = $rules:expr;)*) => {
        /// A state that runs a function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Stage { $($(#[$doc])* $stage,)* }

        /// The Lambda functions that state machines invoke.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Function { $($(#[doc = concat!("`functions/", $folder, "`")] $function,)?)* }

        impl Stage {
            pub(super) const ALL: &[Self] = &[$(Self::$stage,)*];

            pub(super) fn function(self) -> Function {
                match self { $(Self::$stage => Function::$function,)* }
            }

            pub(crate) fn rules(self) -> &'static Rules {
                match self { $(Self::$stage => &const { $rules },)* }
            }
        }

        impl Function {
            /// In the order of their declaration.
            pub const ALL: &[Self] = &[$($({ let _ = $folder; Self::$function },)?)*];

            /// Its folder under `functions/`, and the end of its deployed name.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$function => $folder,)?)* }
            }

            pub fn handler(self) -> &'static dyn Step {
                match self { $($(Self::$function => &$step,)?)* }
            }
        }
    };
}

stage_table! {
    /// Decides whether to act, and on which balancers.
    Resolve: Resolve("resolve", resolve::Resolve) = Rules {
        workflows: &Workflow::ALL, on_abandon: None, only_on_abandon: false,
        has_work: always,
        needs: default_needs, on_failure: fail, on_stop: None,
        heartbeats: true, pausable: true, writes: false, queues: true, in_status: true,
        // A person who has given a wrong endpoint should hear of it soon.
        max_outage: MaxOutage { manual: Span(15), automatic: Span::minutes(3) },
    };
    AttachVolumes: AttachVolumes("attach-volumes", volumes::AttachVolumes) = Rules {
        // Nothing has been registered yet, so there is nothing to withdraw.
        workflows: &[Launch, Ensure], on_abandon: Some(Stage::ReleaseHook), only_on_abandon: false,
        has_work: volumes::has_work,
        needs: volumes::needs, on_failure: volumes::on_failure, on_stop: None,
        heartbeats: true, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    /// Runs `usher:before-register`.
    BeforeRegister: RunCommand("run-command", commands::RunCommand) = Rules {
        workflows: &[Launch, Register], on_abandon: Some(Stage::ReleaseHook), only_on_abandon: false,
        has_work: commands::has_work_before_register,
        ..COMMAND
    };
    EnableZone: EnableZone("enable-zone", zones::EnableZone) = Rules {
        workflows: &[Launch, Register], on_abandon: None, only_on_abandon: false,
        has_work: |state| state.zones.has_work(),
        needs: |state| state.zones.needs(), on_failure: fail, on_stop: None,
        heartbeats: true, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    Register: Register("register", targets::Register) = Rules {
        workflows: &[Launch, Register], on_abandon: Some(Stage::Withdraw), only_on_abandon: false,
        has_work: |it| targets::registers_in(Stage::Register, &it.execution, &it.targets),
        needs: targets::needs, on_failure: fail, on_stop: None,
        heartbeats: true, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    /// Deregisters an instance before ABANDON, or a member that must stay in Standby.
    Withdraw: Deregister = Rules {
        workflows: &[Launch, Register], on_abandon: None, only_on_abandon: true,
        has_work: always,
        needs: targets::needs, on_failure: fail, on_stop: None,
        heartbeats: true, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    Deregister: Deregister("deregister", targets::Deregister) = Rules {
        workflows: &[Terminate, Deregister], on_abandon: None, only_on_abandon: false,
        has_work: always,
        needs: targets::needs, on_failure: fail, on_stop: Some(Stage::AfterDrain),
        heartbeats: true, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    /// Sends `usher:after-drain` in the middle of a drain that an interruption will cut short.
    StartAfterDrain: RunCommand = Rules {
        workflows: &[Deregister],
        has_work: commands::interrupts_the_drain,
        // `AfterDrain` meets the same failure, or does the work.
        on_failure: |_, _| {}, on_stop: Some(Stage::FinishDrain),
        ..COMMAND
    };
    FinishDrain: Deregister = Rules {
        workflows: &[Deregister], on_abandon: None, only_on_abandon: false,
        has_work: commands::interrupts_the_drain,
        needs: targets::needs, on_failure: fail, on_stop: Some(Stage::AfterDrain),
        heartbeats: true, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    /// Waits for `usher:linger`, and runs `usher:after-drain`.
    AfterDrain: RunCommand = Rules { workflows: &[Terminate, Deregister], ..COMMAND };
    /// Completes the lifecycle action.
    ReleaseHook: ReleaseHook("release-hook", hook::ReleaseHook) = Rules {
        workflows: &[Launch, Terminate], on_abandon: None, only_on_abandon: false,
        has_work: always,
        needs: hook::needs, on_failure: hook::on_failure, on_stop: None,
        // Auto Scaling is waiting for this call, so nothing may delay it.
        heartbeats: false, pausable: false, writes: true, queues: false, in_status: false,
        max_outage: minutes(10),
    };
    VerifyHealthCheck: VerifyHealthCheck("verify-health-check", health_check::VerifyHealthCheck)
    = Rules {
        workflows: &[Launch, Ensure], on_abandon: None, only_on_abandon: false,
        has_work: health_check::has_work,
        needs: health_check::needs, on_failure: health_check::on_failure, on_stop: None,
        // Its deadline is too short for a queue.
        heartbeats: false, pausable: true, writes: true, queues: false, in_status: false,
        max_outage: minutes(3),
    };
    /// Registers, or checks Auto Scaling's registration, once the instance is `InService`.
    RegisterInService: Register = Rules {
        workflows: &[Launch], on_abandon: None, only_on_abandon: false,
        has_work: |it| targets::registers_in(Stage::RegisterInService, &it.execution, &it.targets),
        needs: targets::needs, on_failure: fail, on_stop: None,
        heartbeats: false, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    EnsureBalancer: EnsureBalancer("ensure-balancer", classic_elb::EnsureBalancer) = Rules {
        workflows: &[Ensure], on_abandon: None, only_on_abandon: false,
        has_work: always,
        needs: default_needs, on_failure: fail, on_stop: None,
        heartbeats: false, pausable: true, writes: true, queues: true, in_status: true,
        max_outage: minutes(3),
    };
    Report: Report("report", report::WriteReport) = Rules {
        workflows: &Workflow::ALL, on_abandon: None, only_on_abandon: false,
        has_work: always,
        needs: report::needs, on_failure: report::on_failure, on_stop: None,
        heartbeats: false, pausable: false, writes: false, queues: true, in_status: false,
        max_outage: minutes(3),
    };
}

/// What the stages of `run-command` have in common.
const COMMAND: Rules = Rules {
    workflows: &[],
    on_abandon: None,
    only_on_abandon: false,
    has_work: commands::has_work_after_drain,
    needs: commands::needs,
    on_failure: commands::on_failure,
    on_stop: None,
    heartbeats: true,
    // The step reads the pause itself, since it must cancel its command first.
    pausable: false,
    writes: true,
    queues: true,
    in_status: true,
    // The command's own timeout ends the wait.
    max_outage: minutes(24 * 60),
};

fn always(_: &State) -> bool {
    true
}

fn default_needs(_: &State) -> StageNeeds {
    TimeLimit::Default.into()
}

fn fail(state: &mut State, failure: Failure) {
    state.execution.fail(failure);
}

const fn minutes(minutes: u64) -> MaxOutage {
    MaxOutage { manual: Span::minutes(minutes), automatic: Span::minutes(minutes) }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
