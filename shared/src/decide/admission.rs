//! Whether a request should go ahead, given what is true now.

use super::schedule::READ_LAG;
use crate::model::tags::{MANAGED_BY, MODE};
use crate::model::{
    Code, DesiredState, Failure, Group, HookAction, Instance, InstanceRecord, InstanceState,
    Lifecycle, Member, Mode, Request, Settings, Span, Stack, Time, Trigger, Workflow,
};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Admission {
    Proceed(DesiredState),
    /// The launch goes on, but the instance is not to be registered.
    Idle(String),
    Wait(String),
    Skip(String),
    Refuse(Failure),
}

use Admission::{Idle, Proceed, Refuse, Skip, Wait};

/// A Spot warning comes two minutes ahead. After this long, the reclaim is not coming.
const SPOT_NOTICE: Span = Span::minutes(10);

/// How long an instance from a warm pool may still read as stopped.
const RESTART: Span = Span::minutes(5);

pub(crate) struct Situation<'a> {
    pub workflow: Workflow,
    pub request: &'a Request,
    /// `None` with `--direct`, where naming the instance is the opt-in.
    pub stack: Option<&'a Stack>,
    pub instance: Option<&'a Instance>,
    pub member: Option<&'a Member>,
    pub group: Option<&'a Group>,
    pub settings: &'a Settings,
    pub record: &'a InstanceRecord,
    pub waited: Span,
    pub clock: Time,
}

impl Situation<'_> {
    pub(crate) fn admit(&self) -> Admission {
        if let Some(group) = self.unlisted_in().filter(|_| self.waited < READ_LAG) {
            return Wait(format!("group {group} to list {}", self.request.instance));
        }
        if let Some(objection) = self.opt_in() {
            return objection;
        }
        match (&self.request.hook, self.workflow.registers(), self.request.is_manual()) {
            (Some(hook), true, _) => self.launch(hook),
            (Some(hook), false, _) => self.terminate(hook),
            (None, true, true) => self.register_by_hand(),
            (None, true, false) => self.register_on_event(),
            (None, false, true) => self.deregister_by_hand(),
            (None, false, false) => self.deregister_on_event(),
        }
    }

    /// The group or instance whose tags count.
    pub(crate) fn owner(&self) -> String {
        let group = self.group.map(|group| &group.name).or(self
            .request
            .hook
            .as_ref()
            .map(|hook| &hook.group));
        group.map_or_else(|| self.request.instance.to_string(), |name| format!("group {name}"))
    }

    /// Whether the instance will never run again.
    pub(crate) fn is_finished(&self) -> bool {
        let terminating = self.workflow == Workflow::Terminate
            && self.request.hook.as_ref().is_some_and(|hook| !hook.instance_survives());
        terminating || self.is_dead()
    }

    /// The group that has tagged the instance as its own and does not list it yet. Taking it for a
    /// standalone one would overlook the attached balancers.
    fn unlisted_in(&self) -> Option<&str> {
        let unlisted = self.member.is_none() && self.request.hook.is_none() && !self.is_dead();
        self.instance.filter(|_| unlisted)?.group_name()
    }

    fn opt_in(&self) -> Option<Admission> {
        let (manual, owner) = (self.request.is_manual(), self.owner());
        let refusal =
            consent(self.settings, self.stack?, &owner, manual && !self.request.dry_run).err()?;
        if self.settings.managed_by.is_none() && self.group.is_none() {
            // Tags fall away from a dead instance, and a deleted group takes its own along.
            let lost_its_tags = self.is_dead() || self.request.hook.is_some();
            if (!self.workflow.registers() && self.record.must_be_kept() && lost_its_tags)
                || (manual && self.instance.is_none())
            {
                return None;
            }
            if let Some(state) = self.state().filter(|state| manual && state.is_dead()) {
                return Some(Refuse(not_running(&self.request.instance, state)));
            }
            if self.request.hook.is_some() {
                return Some(Skip(format!("{owner} does not exist")));
            }
            // Some launchers tag an instance only after it has started.
            if self.workflow == Workflow::Register && self.request.trigger == Trigger::StateChange {
                return Some(self.once_certain(refusal.message));
            }
        }
        Some(if manual { Refuse(refusal) } else { Skip(refusal.message) })
    }

    fn launch(&self, hook: &HookAction) -> Admission {
        let id = &self.request.instance;
        if let Some(reason) = self.on_its_way_out() {
            return Skip(reason);
        }
        let Some(lifecycle) =
            self.member.filter(|member| member.group == hook.group).map(|m| &m.lifecycle)
        else {
            return self.once_certain(format!("{id} is not in group {}", hook.group));
        };
        if hook.enters_warm_pool() {
            return Idle(format!("{id} is going into the warm pool, not into service"));
        }
        if lifecycle.is_standby() {
            return Skip(format!("{id} is in {lifecycle}"));
        }
        if !lifecycle.is_active() {
            return self.once_certain(format!("{id} is {lifecycle}, not launching"));
        }
        match self.state() {
            Some(InstanceState::Running) => self.kept_out().map_or(Proceed(DesiredState::In), Idle),
            Some(state) if state.is_stopped() && !(hook.is_restart() && self.waited < RESTART) => {
                Refuse(not_running(id, state))
            }
            _ => Wait(format!("{id} to be running")),
        }
    }

    fn terminate(&self, hook: &HookAction) -> Admission {
        let staying = self.lifecycle().filter(|state| state.is_active() || state.is_standby());
        match staying {
            Some(lifecycle) if !self.is_dead() => {
                self.once_certain(format!("{} is {lifecycle}, not leaving", self.request.instance))
            }
            _ if self.member.is_none_or(|member| member.group != hook.group) && !self.is_dead() => {
                self.once_certain(format!(
                    "{} is not in group {}",
                    self.request.instance, hook.group
                ))
            }
            _ if self.is_finished() => Proceed(DesiredState::Leaving),
            _ => Proceed(DesiredState::Out),
        }
    }

    fn register_by_hand(&self) -> Admission {
        let id = &self.request.instance;
        let refuse = |reason| {
            Refuse(Code::InstanceNotRunning.because(reason, "Choose an instance that is staying."))
        };
        match (self.state(), self.on_its_way_out(), self.lifecycle()) {
            (None, ..) => Refuse(not_found(id)),
            (Some(state), ..) if state.is_down() => Refuse(not_running(id, state)),
            (_, Some(reason), _) => refuse(reason),
            (.., Some(state)) if !state.is_active() && !state.is_standby() => {
                refuse(format!("{id} is {state}"))
            }
            (Some(InstanceState::Running), ..) => Proceed(DesiredState::In),
            _ => Wait(format!("{id} to be running")),
        }
    }

    fn register_on_event(&self) -> Admission {
        let id = &self.request.instance;
        if let Some(reason) = self.on_its_way_out().or_else(|| self.kept_out()) {
            return Skip(reason);
        }
        match (self.state(), self.lifecycle()) {
            (_, Some(state)) if !state.is_in_service() => {
                Skip(format!("{id} is {state}, so its group's hooks decide"))
            }
            (_, Some(_))
                if self.request.trigger == Trigger::StateChange
                    && !self.record.is_out_since_a_stop() =>
            {
                Skip(format!("{id} is in {}, whose lifecycle hooks decide", self.owner()))
            }
            (Some(InstanceState::Running), _) => Proceed(DesiredState::In),
            (Some(InstanceState::Pending), _) => Wait(format!("{id} to be running")),
            (Some(state), _) => self.once_certain(format!("{id} is {state}")),
            (None, _) => self.once_certain(format!("{id} does not exist")),
        }
    }

    fn deregister_by_hand(&self) -> Admission {
        let id = &self.request.instance;
        if self.instance.is_none() && !self.record.must_be_kept() {
            return Refuse(not_found(id));
        }
        if self.is_dead() {
            return Proceed(DesiredState::Leaving);
        }
        if let Some(reason) = self.on_its_way_out() {
            return Refuse(
                Code::Superseded
                    .because(reason, "Leave it out of the release; it is not coming back."),
            );
        }
        let repaired_by =
            self.settings.managed_by.as_ref().filter(|_| self.settings.mode == Mode::Enforce);
        match repaired_by {
            Some(stack) if self.stack.is_none() && !self.request.force => {
                Refuse(Code::ManagedByStack.because(
                    format!(
                        "{} is managed by the stack {stack:?}, whose repair would put {id} back",
                        self.owner()
                    ),
                    "Leave out --direct, so that the stack records a hold; or add --force.",
                ))
            }
            _ => Proceed(DesiredState::Out),
        }
    }

    fn deregister_on_event(&self) -> Admission {
        match self.state() {
            _ if self.is_dead() || self.request.trigger == Trigger::Spot => {
                Proceed(DesiredState::Leaving)
            }
            Some(InstanceState::Running)
                if self.request.trigger == Trigger::Sweep && self.record.hold.is_some() =>
            {
                Proceed(DesiredState::Out)
            }
            Some(state) if !state.is_stopped() => {
                self.once_certain(format!("{} is {state}", self.request.instance))
            }
            _ => Proceed(DesiredState::Out),
        }
    }

    /// Why the instance must not be brought in because it is going away.
    fn on_its_way_out(&self) -> Option<String> {
        let id = &self.request.instance;
        if let Some(state) = self.state().filter(|state| state.is_dead()) {
            return Some(format!("{id} is {state}"));
        }
        if let Some(lifecycle) = self.lifecycle().filter(|lifecycle| lifecycle.is_terminating()) {
            return Some(format!("{id} is {lifecycle}"));
        }
        // The record can be ahead of a stale read.
        leaving_by_record(self.record, self.instance, self.clock).map(|why| format!("{id} {why}"))
    }

    /// Why automation must leave the instance out of every balancer.
    fn kept_out(&self) -> Option<String> {
        if let Some(hold) = self.record.hold.as_ref().filter(|hold| hold.places.is_none()) {
            return Some(format!(
                "{} has been held out since {}",
                self.request.instance, hold.since
            ));
        }
        let suspended = self.group?.suspended.contains("AddToLoadBalancer");
        suspended.then(|| format!("AddToLoadBalancer is suspended on {}", self.owner()))
    }

    /// An event and a read disagree. Either may be the stale one, so the read must hold for a while.
    fn once_certain(&self, reason: String) -> Admission {
        if self.waited < READ_LAG {
            Wait(format!("a second look, since {reason}"))
        } else {
            Skip(reason)
        }
    }

    fn state(&self) -> Option<&InstanceState> {
        self.instance.map(|instance| &instance.state)
    }

    fn lifecycle(&self) -> Option<&Lifecycle> {
        self.member.map(|member| &member.lifecycle)
    }

    fn is_dead(&self) -> bool {
        self.state().is_none_or(InstanceState::is_dead)
    }
}

/// Completes "i-0abc1234 ...", if the record says that the instance is going away.
pub(crate) fn leaving_by_record(
    record: &InstanceRecord,
    instance: Option<&Instance>,
    clock: Time,
) -> Option<&'static str> {
    let intent = record.intent.as_ref().filter(|intent| intent.aim == DesiredState::Leaving)?;
    if intent.trigger != Trigger::Spot {
        return Some("is being terminated");
    }
    let restarted = instance.is_some_and(|instance| instance.launched > intent.at);
    (!restarted && clock - intent.at < SPOT_NOTICE).then_some("has had a Spot interruption warning")
}

/// Whether the tags of `owner` let `stack` act on it. `must_write` is for a caller who would take
/// a rehearsal for the real thing.
pub(crate) fn consent(
    settings: &Settings,
    stack: &Stack,
    owner: &str,
    must_write: bool,
) -> Result<(), Failure> {
    let (reason, next) = match (settings.managed_by.as_deref(), settings.mode) {
        (None, _) => (
            format!("{owner} is not tagged {MANAGED_BY}={stack}"),
            format!("Tag it {MANAGED_BY}={stack}, or use --direct."),
        ),
        (Some(other), _) if other != stack.as_str() => (
            format!("{owner} is managed by the stack {other:?}, not by {stack}"),
            "Name that stack with --stack.".into(),
        ),
        (_, Mode::Off) => (
            format!("{MODE} is off on {owner}"),
            format!("Set {MODE} to enforce, or use --direct."),
        ),
        (_, Mode::Observe) if must_write => (
            format!("{MODE} is observe on {owner}, so nothing may be written"),
            format!("Set {MODE} to enforce, or ask for a dry run."),
        ),
        (_, Mode::Observe | Mode::Enforce) => return Ok(()),
    };
    Err(Code::NotManaged.because(reason, next))
}

pub(crate) fn not_found(id: &impl std::fmt::Display) -> Failure {
    Code::InstanceNotFound
        .because(format!("{id} does not exist"), "Check the id, the region and the account.")
}

pub(crate) fn not_running(id: &impl std::fmt::Display, state: &InstanceState) -> Failure {
    let (message, next) = match state.is_stopped() {
        true => (
            format!("{id} is {state}, so no balancer can check it"),
            "Start it, then register it again.",
        ),
        false => (format!("{id} is {state}"), "Check the id, or choose another instance."),
    };
    Code::InstanceNotRunning.because(message, next)
}
