//! Whether a request should go ahead, given what is true now.

use std::fmt;

use crate::execution::{Clock, Next, Policy, READ_LAG, Resolved, ResolvedGroup, ResolvedInstance};
use crate::model::tags::{MANAGED_BY, MODE};
use crate::model::{
    Code, DesiredState, Failure, Group, HookAction, Instance, InstanceId, InstanceItem,
    InstanceRecord, InstanceState, Lifecycle, Member, Mode, Request, Settings, Span, Stack, Time,
    Trigger, Warning, WarningCode, Workflow, not_found, not_running,
};
use crate::{record, volumes};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Admitted {
    To(DesiredState),
    /// The launch goes on, but for this reason the instance is not to be registered.
    WithoutRegistering(String),
}

/// Completes "waiting for ...".
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Awaited {
    Running(InstanceId),
    Listing {
        group: String,
        instance: InstanceId,
    },
    /// A read says this, and the event says otherwise.
    Confirmation(String),
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running(id) => write!(f, "{id} to be running"),
            Self::Listing { group, instance } => write!(f, "group {group} to list {instance}"),
            Self::Confirmation(reason) => write!(f, "a second read, since {reason}"),
        }
    }
}

type Admission = Next<Admitted, Awaited>;

const IN: Admission = Next::Do(Admitted::To(DesiredState::In));
const OUT: Admission = Next::Do(Admitted::To(DesiredState::Out));
const LEAVING: Admission = Next::Do(Admitted::To(DesiredState::Leaving));

/// A Spot warning comes two minutes ahead. After this long, the reclaim is not coming.
const SPOT_NOTICE: Span = Span::minutes(10);

/// How long an instance from a warm pool may still read as stopped.
const RESTART: Span = Span::minutes(5);

/// How long a mistyped instance id may delay its refusal.
const SECOND_LOOK: Span = Span(5);

/// What the reads at the start of `Resolve` found.
pub(crate) struct Observation<'a> {
    pub workflow: Workflow,
    pub request: &'a Request,
    /// `None` with `--direct`, where naming the instance is the opt-in.
    pub stack: Option<&'a Stack>,
    pub instance: Option<&'a Instance>,
    pub member: Option<&'a Member>,
    pub group: Option<&'a Group>,
    pub settings: &'a Settings,
    pub record: &'a InstanceItem,
    pub clock: Clock,
    /// The machine's own time, which is what the record's times are in.
    pub wall_time: Time,
}

impl Observation<'_> {
    pub(crate) fn admit(&self) -> Admission {
        if let Some(group) = self.unlisted_in().filter(|_| self.clock.in_stage() < READ_LAG) {
            let instance = self.request.instance.clone();
            return self.wait(Awaited::Listing { group: group.into(), instance });
        }
        if self.may_be_too_new_to_list() {
            let reason = format!("EC2 does not list {}", self.request.instance);
            return self.wait(Awaited::Confirmation(reason));
        }
        if let Some(refusal) = self.opt_in() {
            return refusal;
        }
        match (&self.request.hook, self.workflow.registers(), self.request.is_manual()) {
            (Some(hook), true, _) => self.launch(hook),
            (Some(hook), false, _) => self.terminate(hook),
            (None, true, true) => self.register_manually(),
            (None, true, false) => self.register_on_event(),
            (None, false, true) => self.deregister_manually(),
            (None, false, false) => self.deregister_on_event(),
        }
    }

    /// What the later stages need of it. `known` is what has been read of the group's hooks.
    pub(crate) fn resolved(&self, known: Option<&ResolvedGroup>) -> Resolved {
        let (record, now) = (self.record, self.clock.now);
        let mut settings = self.settings.clone();
        // With `--direct`, the mode is some stack's business and not the caller's.
        settings.mode = self.stack.map_or(Mode::Enforce, |_| settings.mode);
        if !self.gets_volumes() {
            (settings.volumes, settings.unreadable_volume) = (Vec::new(), None);
        }
        let stale_for = record.last_write.unwrap_or_default() + READ_LAG - self.wall_time;
        Resolved {
            settings,
            group: self.group.map(|group| ResolvedGroup {
                name: group.name.clone(),
                attached: group.attached.clone(),
                grace_period: group.grace_period,
                other_hooks: known.and_then(|known| known.other_hooks),
            }),
            instance: ResolvedInstance {
                finished: !self.workflow.registers() && self.is_finished(),
                in_transit: self
                    .lifecycle()
                    .is_some_and(|it| it.is_launching() || it.is_terminating()),
                ..ResolvedInstance::of(self.instance, now)
            },
            seen_generation: record.generation,
            seen_hold: record.hold.clone(),
            seen_command: record.commands.last.as_ref().is_some_and(|it| it.result.is_none()),
            seen_desired_state: record.desired_state(),
            stale_until: now + stale_for.min(READ_LAG),
            ..Resolved::default()
        }
    }

    /// Applies to the options what [`Self::resolved`] applies to the settings.
    pub(crate) fn adjust_options(&self, resolved: &mut Resolved) {
        let (options, hook) = (&mut resolved.tag_options, self.request.hook.as_ref());
        // A volume would be of no use to an instance in the warm pool, and a member may need it.
        let gets_pool = match hook {
            Some(hook) if hook.enters_warm_pool() => false,
            Some(hook) if hook.origin.as_deref() == Some("WarmPool") => {
                self.lifecycle().is_some_and(Lifecycle::is_launching) || self.gets_volumes()
            }
            _ => self.gets_volumes(),
        };
        if self.workflow == Workflow::Launch && !gets_pool {
            options.volumes.existing.clear();
        }
        resolved.starts_serving = self.workflow.registers()
            && options.commands.before_register.is_some()
            && self.starts_serving();
    }

    fn starts_serving(&self) -> bool {
        let (record, launching) =
            (self.record, self.lifecycle().is_some_and(Lifecycle::is_launching));
        match (self.request.trigger, &record.hold, record.desired_state()) {
            (Trigger::Hook, ..) if launching => true,
            // A repair cannot tell whether an old instance was ever meant to run the command.
            (Trigger::Hook | Trigger::Sweep, ..) => {
                let was_in_warm_pool =
                    record.intent.as_ref().is_some_and(|it| it.workflow == Workflow::Terminate);
                self.instance.is_some_and(|it| volumes::is_new(it, self.wall_time))
                    && (record.intent.is_none() || record.is_out_since_a_stop() || was_in_warm_pool)
            }
            (.., Some(DesiredState::In)) => false,
            _ if record.is_out_since_a_stop() => true,
            (_, Some(hold), _) => hold.places.is_none(),
            (_, None, Some(_)) => true,
            (_, None, None) => {
                self.member.is_none() && !record.memberships.iter().any(|it| it.registered)
            }
        }
    }

    /// Only a new instance gets volumes. Leaving Standby may run the launch hook too, for an old one.
    fn gets_volumes(&self) -> bool {
        let launching =
            self.lifecycle().is_none_or(Lifecycle::is_pending) && !self.record.is_leaving_standby();
        let launching = launching
            && self
                .instance
                .is_none_or(|it| it.state.is_stopped() || volumes::is_new(it, self.wall_time));
        let missed =
            |it| volumes::missed_its_launch(self.record, it, self.settings, self.wall_time);
        launching || self.instance.is_some_and(missed)
    }

    fn owner(&self) -> String {
        owner(self.request, self.group)
    }

    /// Whether the instance will never run again.
    fn is_finished(&self) -> bool {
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

    /// EC2 lists a terminated instance for about an hour. So one that it does not list is new, if its
    /// group or a recent registration knows of it. Any other gets only a short second look.
    fn may_be_too_new_to_list(&self) -> bool {
        let just_registered = (self.record.intent.as_ref())
            .is_some_and(|it| it.aim == DesiredState::In && self.wall_time - it.at < RESTART);
        let is_known = just_registered || self.lifecycle().is_some_and(Lifecycle::is_active);
        let doubt = if is_known { READ_LAG } else { SECOND_LOOK };
        self.request.is_manual() && self.instance.is_none() && self.clock.in_stage() < doubt
    }

    fn opt_in(&self) -> Option<Admission> {
        let (manual, owner) = (self.request.is_manual(), self.owner());
        let policy = Policy::new(self.request.trigger, self.request.dry_run, self.settings.mode);
        let refusal = check_opt_in(self.settings, self.stack?, &owner, policy).err()?;
        if self.settings.managed_by.is_none() && self.group.is_none() {
            // A terminated instance soon loses its tags, and a deleted group has none.
            let lost_its_tags = self.is_dead() || self.request.hook.is_some();
            if (!self.workflow.registers() && self.record.must_be_kept() && lost_its_tags)
                || (manual && self.instance.is_none())
            {
                return None;
            }
            if let Some(state) = self.state().filter(|state| manual && state.is_dead()) {
                return Some(Next::fail(not_running(&self.request.instance, state)));
            }
            if self.request.hook.is_some() {
                return Some(Next::skip(format!("{owner} does not exist")));
            }
            // Some launchers tag an instance only after it has started.
            if self.workflow == Workflow::Register && self.request.trigger == Trigger::StateChange {
                return Some(self.skip_once_confirmed(refusal.message));
            }
        }
        Some(if manual { Next::fail(refusal) } else { Next::skip(refusal.message) })
    }

    fn launch(&self, hook: &HookAction) -> Admission {
        let id = &self.request.instance;
        if let Some(reason) = self.reason_it_is_leaving() {
            return Next::skip(reason);
        }
        let Some(lifecycle) =
            self.member.filter(|member| member.group == hook.group).map(|m| &m.lifecycle)
        else {
            return self.skip_once_confirmed(format!("{id} is not in group {}", hook.group));
        };
        if hook.enters_warm_pool() {
            return without_registering(format!(
                "{id} is going into the warm pool, not into service"
            ));
        }
        if lifecycle.is_standby() {
            return Next::skip(format!("{id} is in {lifecycle}"));
        }
        if !lifecycle.is_active() {
            return self.skip_once_confirmed(format!("{id} is {lifecycle}, not launching"));
        }
        match self.state() {
            Some(InstanceState::Running) => {
                self.reason_to_stay_out().map_or(IN, without_registering)
            }
            Some(state)
                if state.is_stopped()
                    && !(hook.is_restart() && self.clock.in_stage() < RESTART) =>
            {
                Next::fail(not_running(id, state))
            }
            _ => self.wait(Awaited::Running(id.clone())),
        }
    }

    fn terminate(&self, hook: &HookAction) -> Admission {
        let staying = self.lifecycle().filter(|state| state.is_active() || state.is_standby());
        match staying {
            Some(lifecycle) if !self.is_dead() => self.skip_once_confirmed(format!(
                "{} is {lifecycle}, not leaving",
                self.request.instance
            )),
            _ if self.member.is_none_or(|member| member.group != hook.group) && !self.is_dead() => {
                self.skip_once_confirmed(format!(
                    "{} is not in group {}",
                    self.request.instance, hook.group
                ))
            }
            _ if self.is_finished() => LEAVING,
            _ => OUT,
        }
    }

    fn register_manually(&self) -> Admission {
        let id = &self.request.instance;
        let refuse = |reason| {
            Next::fail(
                Code::InstanceNotRunning.because(reason, "Choose an instance that is staying."),
            )
        };
        match (self.state(), self.reason_it_is_leaving(), self.lifecycle()) {
            (None, ..) => Next::fail(not_found(id)),
            (Some(state), ..) if state.is_down() => Next::fail(not_running(id, state)),
            (_, Some(reason), _) => refuse(reason),
            (.., Some(state)) if !state.is_active() && !state.is_standby() => {
                refuse(format!("{id} is {state}"))
            }
            (Some(InstanceState::Running), ..) => IN,
            _ => self.wait(Awaited::Running(id.clone())),
        }
    }

    fn register_on_event(&self) -> Admission {
        let id = &self.request.instance;
        if let Some(reason) = self.reason_it_is_leaving().or_else(|| self.reason_to_stay_out()) {
            return Next::skip(reason);
        }
        match (self.state(), self.lifecycle()) {
            (_, Some(state)) if !state.is_in_service() => {
                Next::skip(format!("{id} is {state}, so its group's hooks decide"))
            }
            (_, Some(_))
                if self.request.trigger == Trigger::StateChange
                    && !self.record.is_out_since_a_stop() =>
            {
                Next::skip(format!("{id} is in {}, whose lifecycle hooks decide", self.owner()))
            }
            (Some(InstanceState::Running), _) => IN,
            (Some(InstanceState::Pending), _) => self.wait(Awaited::Running(id.clone())),
            (Some(state), _) => self.skip_once_confirmed(format!("{id} is {state}")),
            (None, _) => self.skip_once_confirmed(format!("{id} does not exist")),
        }
    }

    fn deregister_manually(&self) -> Admission {
        let id = &self.request.instance;
        if self.instance.is_none() && !self.record.must_be_kept() {
            return Next::fail(not_found(id));
        }
        if self.is_dead() {
            return LEAVING;
        }
        if let Some(reason) = self.reason_it_is_leaving().filter(|_| !self.is_retained()) {
            return Next::fail(
                Code::Superseded
                    .because(reason, "Leave it out of the release; it is not coming back."),
            );
        }
        let repaired_by =
            self.settings.managed_by.as_ref().filter(|_| self.settings.mode == Mode::Enforce);
        match repaired_by {
            Some(stack) if self.stack.is_none() && !self.request.force => {
                Next::fail(Code::ManagedByStack.because(
                    format!(
                        "{} is managed by the stack {stack:?}, whose repair would put {id} back",
                        self.owner()
                    ),
                    "Leave out --direct, so that the stack records a hold; or add --force.",
                ))
            }
            _ => OUT,
        }
    }

    fn deregister_on_event(&self) -> Admission {
        match self.state() {
            _ if self.is_dead() || self.request.trigger == Trigger::Spot => LEAVING,
            Some(InstanceState::Running)
                if self.request.trigger == Trigger::Sweep
                    && self.lifecycle().is_some_and(Lifecycle::is_standby)
                    && !record::standby_is_ours(self.record) =>
            {
                self.leave_for_standby()
            }
            Some(InstanceState::Running)
                if self.request.trigger == Trigger::Sweep
                    && (self.record.hold.is_some() || self.is_retained()) =>
            {
                OUT
            }
            Some(state) if !state.is_stopped() => {
                self.skip_once_confirmed(format!("{} is {state}", self.request.instance))
            }
            _ => OUT,
        }
    }

    /// Just after Usher has worked on a member, a read may still show a Standby that has ended.
    fn leave_for_standby(&self) -> Admission {
        let last_work = self.record.last_write.max(self.record.intent.as_ref().map(|it| it.at));
        if last_work.is_some_and(|at| self.wall_time < at + READ_LAG) {
            let reason = format!("{} may have just left Standby", self.request.instance);
            return self.wait(Awaited::Confirmation(reason));
        }
        OUT
    }

    /// Why the instance must not be brought in because it is going away.
    fn reason_it_is_leaving(&self) -> Option<String> {
        let id = &self.request.instance;
        if let Some(state) = self.state().filter(|state| state.is_dead()) {
            return Some(format!("{id} is {state}"));
        }
        if let Some(lifecycle) = self.lifecycle().filter(|lifecycle| lifecycle.is_terminating()) {
            return Some(format!("{id} is {lifecycle}"));
        }
        // The record can be ahead of a stale read.
        leaving_by_record(self.record, self.instance, self.wall_time)
            .map(|why| format!("{id} {why}"))
    }

    /// Why automation must leave the instance out of every balancer.
    fn reason_to_stay_out(&self) -> Option<String> {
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
    fn skip_once_confirmed(&self, reason: String) -> Admission {
        if self.clock.in_stage() < READ_LAG {
            self.wait(Awaited::Confirmation(reason))
        } else {
            Next::skip(reason)
        }
    }

    fn wait(&self, awaited: Awaited) -> Admission {
        Next::wait(self.clock.poll_soon(self.clock.in_stage()), awaited)
    }

    fn state(&self) -> Option<&InstanceState> {
        self.instance.map(|instance| &instance.state)
    }

    fn lifecycle(&self) -> Option<&Lifecycle> {
        self.member.map(|member| &member.lifecycle)
    }

    fn is_retained(&self) -> bool {
        self.lifecycle().is_some_and(Lifecycle::is_retained)
    }

    fn is_dead(&self) -> bool {
        self.state().is_none_or(InstanceState::is_dead)
    }
}

fn without_registering(reason: String) -> Admission {
    Next::Do(Admitted::WithoutRegistering(reason))
}

pub(crate) fn hold_is_ineffective(id: &InstanceId) -> Warning {
    WarningCode::NoEffect.because(format!(
        "the hold on {id} cannot keep Auto Scaling from registering it with the attached balancers"
    ))
}

/// The group or instance whose tags count, as a message names it.
pub(crate) fn owner(request: &Request, group: Option<&Group>) -> String {
    let group = group.map(|group| &group.name).or(request.hook.as_ref().map(|hook| &hook.group));
    group.map_or_else(|| request.instance.to_string(), |name| format!("group {name}"))
}

/// Completes "i-0abc1234 ...", if the record says that the instance is going away.
pub(crate) fn leaving_by_record(
    record: &InstanceRecord,
    instance: Option<&Instance>,
    now: Time,
) -> Option<&'static str> {
    let change = record.intent.as_ref().filter(|change| change.aim == DesiredState::Leaving)?;
    if change.trigger != Trigger::Spot {
        return Some("is being terminated");
    }
    let restarted = instance.is_some_and(|instance| instance.launched > change.at);
    (!restarted && now - change.at < SPOT_NOTICE).then_some("has had an interruption warning")
}

/// Whether the tags of `owner` let `stack` act on it.
pub(crate) fn check_opt_in(
    settings: &Settings,
    stack: &Stack,
    owner: &str,
    policy: Policy,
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
        (_, Mode::Observe) if !policy.is_allowed_in(Mode::Observe) => (
            format!("{MODE} is observe on {owner}, so nothing may be written"),
            format!("Set {MODE} to enforce, or ask for a dry run."),
        ),
        (_, Mode::Observe | Mode::Enforce) => return Ok(()),
    };
    Err(Code::NotManaged.because(reason, next))
}

#[cfg(test)]
mod tests;
