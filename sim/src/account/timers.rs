//! The queue of what is going to happen.

use std::collections::BTreeMap;
use std::time::Duration;

use super::TargetKey;
use super::commands::CommandStep;
use super::lifecycle::Step;
use super::volume::VolumeStep;
use crate::Actor;
use crate::spec::{Action, InstanceState};

pub(crate) enum Timer {
    Script(Box<Action>),
    InstanceState(String, InstanceState),
    SpotReclaim(String),
    /// The tags of an instance arrive after its launch.
    Tagged(String),
    Lifecycle(String, Step),
    HookTimeout {
        instance: String,
        hook: String,
    },
    HookOwner {
        instance: String,
        hook: String,
    },
    GroupCheck(String),
    Rebalancing(String),
    Refresh(String),
    HealthCheck(String, TargetKey),
    Drained(String, TargetKey),
    Volume(String, VolumeStep),
    Command(String, CommandStep),
    /// A new resource becomes visible to reads. The timer does nothing, but keeps the account from
    /// counting as settled until then.
    BecomesVisible,
    /// A target's traffic changes. No API shows that, so the account can settle before it.
    Reroute(String, TargetKey),
}

/// Timers that are due together fire in the order they were set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimerId {
    pub due: Duration,
    serial: u64,
}

#[derive(Default)]
pub(crate) struct Timers {
    /// Each with the actor that set it.
    queue: BTreeMap<TimerId, (Timer, Actor)>,
    /// Timers that `next_due` leaves out, because no API shows their effect.
    background: BTreeMap<TimerId, (Timer, Actor)>,
    serial: u64,
}

impl Timers {
    pub(crate) fn add(&mut self, due: Duration, timer: Timer, actor: Actor) -> TimerId {
        self.serial += 1;
        let serial = self.serial;
        let id = TimerId { due, serial };
        match timer {
            Timer::Reroute(..) => self.background.insert(id, (timer, actor)),
            _ => self.queue.insert(id, (timer, actor)),
        };
        id
    }

    /// Returns who set the timer, if it was pending.
    pub(crate) fn cancel(&mut self, id: Option<TimerId>) -> Option<Actor> {
        self.queue.remove(&id?).map(|(_, actor)| actor)
    }

    pub(crate) fn is_pending(&self, id: Option<TimerId>) -> bool {
        id.is_some_and(|id| self.queue.contains_key(&id))
    }

    pub(crate) fn next_due(&self) -> Option<Duration> {
        self.queue.keys().next().map(|id| id.due)
    }

    pub(crate) fn pop_due(&mut self, time: Duration) -> Option<(Duration, (Timer, Actor))> {
        let firsts = [self.queue.first_entry(), self.background.first_entry()];
        let first = firsts.into_iter().flatten().min_by_key(|entry| *entry.key())?;
        let due = first.key().due;
        (due <= time).then(|| (due, first.remove()))
    }
}
