//! Values with their history, so that a read can be stale.

use std::time::Duration;

/// The moment that a read describes. `None` is before the scenario began.
#[derive(Clone, Copy)]
pub(crate) struct View(pub Option<Duration>);

impl View {
    pub(crate) fn has_reached(self, time: Duration) -> bool {
        self.0.is_some_and(|moment| moment >= time)
    }
}

pub(crate) struct History<T> {
    first: T,
    changes: Vec<(Duration, T)>,
}

impl<T: PartialEq> History<T> {
    pub(crate) fn new(first: T) -> Self {
        Self { first, changes: Vec::new() }
    }

    pub(crate) fn now(&self) -> &T {
        self.changes.last().map_or(&self.first, |(_, value)| value)
    }

    pub(crate) fn seen(&self, view: View) -> &T {
        let known = self.changes.partition_point(|it| view.has_reached(it.0));
        let latest = self.changes[..known].last();
        latest.map_or(&self.first, |(_, value)| value)
    }

    /// Returns whether the value is new.
    pub(crate) fn set(&mut self, at: Duration, value: T) -> bool {
        let differs = *self.now() != value;
        if differs {
            self.changes.push((at, value));
        }
        differs
    }

    /// Makes the present value the one that has always held.
    pub(crate) fn forget_past(&mut self) {
        if let Some((_, value)) = self.changes.pop() {
            self.first = value;
            self.changes.clear();
        }
    }
}
