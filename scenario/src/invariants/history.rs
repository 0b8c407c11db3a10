//! The account's log of changes, indexed to answer what was true at any time.

use std::collections::BTreeMap;
use std::time::Duration;

use usher_sim::spec::Transition;
use usher_sim::{Actor, Change, Changed, CommandEvent, HookStep, TargetState};

/// The values that something took, in order.
pub(super) struct Timeline<T>(pub Vec<(Duration, T)>);

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Timeline<T> {
    /// Every value from just before `from` until just after `until`.
    pub(super) fn during(&self, from: Duration, until: Duration) -> impl Iterator<Item = &T> {
        let first = self.0.partition_point(|(at, _)| *at < from).saturating_sub(1);
        self.0[first..].iter().take_while(move |(at, _)| *at <= until).map(|(_, value)| value)
    }

    /// The value after all the changes at `at`.
    pub(super) fn at(&self, at: Duration) -> Option<&T> {
        self.during(at, at).last()
    }
}

/// One port of an instance on one balancer.
pub(super) struct Target {
    /// `elb/NAME` or `tg/NAME`.
    pub balancer: String,
    /// `ID`, `ID:PORT` or `ADDRESS:PORT`.
    pub name: String,
    /// The instance id, or the IP address if no instance has it.
    pub instance: String,
    /// The device index of its address.
    pub interface: usize,
    pub states: Timeline<TargetState>,
    /// When another tool last registered it.
    pub added_by_script: Option<Duration>,
}

impl Target {
    pub(super) fn was(&self, state: TargetState, from: Duration, until: Duration) -> bool {
        self.states.during(from, until).any(|it| *it == state)
    }

    pub(super) fn state_at(&self, at: Duration) -> TargetState {
        self.states.at(at).copied().unwrap_or(TargetState::Absent)
    }

    pub(super) fn port(&self) -> Option<u16> {
        self.name.rsplit_once(':')?.1.parse().ok()
    }
}

#[derive(Default)]
pub(super) struct Instance {
    pub group: Option<String>,
    pub states: Timeline<&'static str>,
    /// `None` outside a group.
    pub lifecycle: Timeline<Option<&'static str>>,
    targets: Vec<usize>,
}

/// One instance's wait on one hook.
pub(super) struct LifecycleAction {
    pub instance: String,
    pub hook: String,
    pub on: Transition,
    pub opened: Duration,
    pub end: Option<(Duration, HookStep, Actor)>,
}

/// What really happened to one command, whatever SSM showed.
pub(super) struct Command {
    pub id: String,
    pub instance: String,
    pub document: String,
    pub by: Actor,
    pub sent: Duration,
    pub started: Option<Duration>,
    pub end: Option<(Duration, CommandEvent)>,
}

impl Command {
    pub(super) fn is_open_at(&self, at: Duration) -> bool {
        self.sent <= at && self.end.is_none_or(|(ended, _)| at < ended)
    }

    pub(super) fn had_succeeded_by(&self, at: Duration) -> bool {
        matches!(self.end, Some((ended, CommandEvent::Succeeded)) if ended <= at)
    }
}

#[derive(Default)]
pub(super) struct History {
    pub commands: Vec<Command>,
    pub instances: BTreeMap<String, Instance>,
    pub targets: Vec<Target>,
    pub lifecycle_actions: Vec<LifecycleAction>,
    /// The target that each change was about, if any.
    pub target_of_change: BTreeMap<usize, usize>,
}

impl History {
    pub(super) fn of(changes: &[Change]) -> Self {
        let mut history = Self::default();
        let (mut targets, mut open_actions) = (BTreeMap::new(), BTreeMap::new());
        for (index, Change { at, by, what, .. }) in changes.iter().enumerate() {
            match what {
                Changed::Target {
                    balancer, target, instance, interface, before, state, ..
                } => {
                    // An IP address can be reused by another instance, which makes it a new target.
                    let known =
                        targets.get(&(balancer, target)).copied().filter(|known: &usize| {
                            instance
                                .as_ref()
                                .is_none_or(|id| *id == history.targets[*known].instance)
                        });
                    let known = known.unwrap_or_else(|| {
                        history.add(balancer, target, instance.as_ref(), *interface)
                    });
                    if *by == Actor::Start {
                        history.targets[known].states.0.clear();
                    }
                    if let Some(old) =
                        targets.insert((balancer, target), known).filter(|old| *old != known)
                    {
                        history.targets[old].states.0.push((*at, TargetState::Absent));
                    }
                    history.targets[known].states.0.push((*at, *state));
                    let registers = state.is_registered() && !before.is_registered();
                    if registers && matches!(by, Actor::Script { action: "add_target", .. }) {
                        history.targets[known].added_by_script = Some(*at);
                    }
                    history.target_of_change.insert(index, known);
                }
                Changed::Instance { instance, state, .. } => {
                    history.entry(instance).states.0.push((*at, state))
                }
                Changed::Lifecycle { instance, group, state, .. } => {
                    let instance = history.entry(instance);
                    instance.group = Some(group.clone());
                    instance.lifecycle.0.push((*at, *state));
                }
                Changed::Hook { instance, hook, on, step: HookStep::Opened, .. } => {
                    open_actions.insert((instance, hook), history.lifecycle_actions.len());
                    let (instance, hook) = (instance.clone(), hook.clone());
                    history.lifecycle_actions.push(LifecycleAction {
                        instance,
                        hook,
                        on: *on,
                        opened: *at,
                        end: None,
                    });
                }
                Changed::Hook { instance, hook, step, .. } if *step != HookStep::Heartbeat => {
                    if let Some(action) = open_actions.remove(&(instance, hook)) {
                        history.lifecycle_actions[action].end = Some((*at, *step, by.clone()));
                    }
                }
                Changed::Command {
                    command, instance, document, event: CommandEvent::Sent, ..
                } => {
                    let (id, instance, document) =
                        (command.clone(), instance.clone(), document.clone());
                    history.commands.push(Command {
                        id,
                        instance,
                        document,
                        by: by.clone(),
                        sent: *at,
                        started: None,
                        end: None,
                    });
                }
                Changed::Command { command, event, .. } => {
                    match history.commands.iter_mut().rfind(|it| it.id == *command) {
                        Some(known) if *event == CommandEvent::Started => known.started = Some(*at),
                        Some(known) => known.end = Some((*at, *event)),
                        None => {}
                    }
                }
                _ => {}
            }
        }
        history
    }

    fn entry(&mut self, instance: &str) -> &mut Instance {
        self.instances.entry(instance.into()).or_default()
    }

    fn add(
        &mut self,
        balancer: &str,
        name: &str,
        instance: Option<&String>,
        interface: usize,
    ) -> usize {
        let index = self.targets.len();
        let instance =
            instance.map_or(name.rsplit_once(':').map_or(name, |(id, _)| id), String::as_str);
        self.entry(instance).targets.push(index);
        self.targets.push(Target {
            balancer: balancer.into(),
            name: name.into(),
            instance: instance.into(),
            interface,
            states: Timeline(vec![(Duration::ZERO, TargetState::Absent)]),
            added_by_script: None,
        });
        index
    }

    /// Every target that the instance ever had.
    pub(super) fn targets_of(&self, instance: &str) -> impl Iterator<Item = &Target> {
        let indices = self.instances.get(instance).into_iter().flat_map(|it| &it.targets);
        indices.map(|index| &self.targets[*index])
    }

    pub(super) fn group_of(&self, instance: &str) -> Option<&str> {
        self.instances.get(instance)?.group.as_deref()
    }

    /// Whether the instance's EC2 state matched `is` at any moment in the period.
    pub(super) fn state_was(
        &self,
        instance: &str,
        (from, until): (Duration, Duration),
        is: impl Fn(&str) -> bool,
    ) -> bool {
        self.instances
            .get(instance)
            .is_some_and(|it| it.states.during(from, until).any(|it| is(it)))
    }

    /// Whether its lifecycle state in Auto Scaling matched `is` at any moment in the period.
    pub(super) fn lifecycle_was(
        &self,
        instance: &str,
        (from, until): (Duration, Duration),
        is: impl Fn(&str) -> bool,
    ) -> bool {
        let instance = self.instances.get(instance);
        instance.is_some_and(|it| it.lifecycle.during(from, until).flatten().any(|it| is(it)))
    }

    pub(super) fn was_down(&self, instance: &str, time: (Duration, Duration)) -> bool {
        self.state_was(instance, time, |state| state != "running")
    }

    pub(super) fn is_dead(&self, instance: &str, at: Duration) -> bool {
        self.state_was(instance, (at, at), |state| matches!(state, "shutting-down" | "terminated"))
    }
}

/// Removes `elb/` or `tg/` from a balancer's name.
pub(super) fn bare_name(balancer: &str) -> &str {
    balancer.split_once('/').map_or(balancer, |(_, name)| name)
}
