//! An instance and its EC2 states.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use super::hooks::LifecycleAction;
use super::lifecycle::LifecycleChange;
use super::timers::TimerId;
use super::{Account, History, Interface, Machine, Source, Tags, Timer, View};
use crate::Changed;
use crate::spec::{Failure, InstanceState, Lifecycle, StatusCheck};

/// How long `pending`, `stopping` and `shutting-down` last.
pub(crate) const TRANSITION: Duration = Duration::from_secs(5);

pub(crate) struct Instance {
    pub id: String,
    pub zone: String,
    pub subnet: Option<String>,
    pub vpc: Option<String>,
    pub address: Ipv4Addr,
    /// By device index. An instance that is in no VPC has none.
    pub interfaces: BTreeMap<usize, Interface>,
    pub security_groups: Vec<String>,
    pub tags: Tags,
    pub machine: Machine,
    pub source: Option<Source>,
    pub root_device: String,
    pub instance_stores: Vec<String>,
    /// The ARN of the Outpost that it runs on.
    pub outpost: Option<String>,
    /// Every volume that has been attached to it.
    pub volumes: Vec<String>,

    /// `None` before its launch.
    pub state: History<Option<InstanceState>>,
    pub state_timer: Option<TimerId>,
    /// When it last started. `None` if it has run since before the scenario.
    pub launched: Option<Duration>,
    pub visible_at: Duration,
    pub tagged_at: Duration,

    pub boot: Duration,
    pub booted_at: Duration,
    pub fails: Option<Failure>,
    pub impaired: Option<StatusCheck>,
    pub has_spot_warning: bool,
    /// `None` while its SSM agent is dead.
    pub agent_up_at: Option<Duration>,

    pub group: Option<String>,
    /// `None` while it is not a member.
    pub lifecycle: History<Option<Lifecycle>>,
    pub lifecycle_change: Option<LifecycleChange>,
    pub step_timer: Option<TimerId>,
    /// Open lifecycle actions, by hook.
    pub open_actions: BTreeMap<String, LifecycleAction>,
    pub in_service_at: Option<Duration>,
    pub group_check: Option<TimerId>,
}

impl Instance {
    pub(crate) fn state(&self) -> InstanceState {
        self.state.now().unwrap_or(InstanceState::Pending)
    }

    /// Its state as a read sees it. `None` while EC2 does not list it yet.
    pub(crate) fn state_seen(&self, view: View) -> Option<InstanceState> {
        let visible = self.visible_at.is_zero() || view.has_reached(self.visible_at);
        self.state.seen(view).filter(|_| visible)
    }
}

impl Account {
    /// Instances are never forgotten, so an id that came from the account is always found.
    pub(crate) fn instance_mut(&mut self, id: &str) -> &mut Instance {
        let instance = self.instances.get_mut(id);
        instance.expect("the id came from this account")
    }

    pub(crate) fn start(&mut self, id: &str) {
        self.instance_mut(id).launched = Some(self.now);
        self.pass_through(id, InstanceState::Pending, InstanceState::Running);
    }

    pub(crate) fn stop(&mut self, id: &str) {
        if self.instances[id].state().is_up() {
            self.pass_through(id, InstanceState::Stopping, InstanceState::Stopped);
        }
    }

    pub(crate) fn terminate(&mut self, id: &str) {
        self.pass_through(id, InstanceState::ShuttingDown, InstanceState::Terminated);
    }

    fn pass_through(&mut self, id: &str, first: InstanceState, last: InstanceState) {
        if self.instances[id].state().is_gone() {
            return;
        }
        self.timers.cancel(self.instances[id].state_timer);
        let timer = self.after(TRANSITION, Timer::InstanceState(id.into(), last));
        self.instance_mut(id).state_timer = Some(timer);
        self.set_state(id, first);
    }

    pub(crate) fn set_state(&mut self, id: &str, state: InstanceState) {
        let now = self.now;
        let instance = self.instance_mut(id);
        if !instance.state.set(now, Some(state)) {
            return;
        }
        match state {
            InstanceState::Running => instance.booted_at = now + instance.boot,
            InstanceState::Terminated => self.release_volumes(id),
            _ => {}
        }
        if !matches!(state, InstanceState::Pending | InstanceState::ShuttingDown) {
            self.note("EC2", format!("{id} is {}", state.name()));
        }
        self.log(Changed::Instance { instance: id.into(), state: state.name() });
        match state {
            InstanceState::Running => {
                self.instance_mut(id).agent_up_at = Some(now + self.commands.agent_start)
            }
            _ => self.interrupt_commands(id),
        }
        self.emit_state_change(id, state);
        self.reassess_instance(id);
        self.plan_group_check(id);
    }
}
