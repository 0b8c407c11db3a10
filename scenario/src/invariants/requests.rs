//! What people's requests say about where an instance should be. Of two, the one that started
//! later wins.

use std::time::Duration;

use usher_shared::model::{Class, Outcome, Request, Workflow};
use usher_sim::spec::Transition;

use super::evidence::{Evidence, Execution};
use super::history::{Target, Wait, plain};
use super::script::asks_for_volumes;
use crate::playback::StartedBy;

/// A write that was already on its way may land this long after a newer request has ended.
const IN_FLIGHT: Duration = Duration::from_secs(3);

/// Requests that start in the same second are concurrent, and either may win.
fn is_later(one: &Execution, other: &Execution) -> bool {
    one.started.as_secs() > other.started.as_secs()
}

/// `None` stands for every balancer.
fn covers(request: &Request, target: Option<&Target>) -> bool {
    request.balancers.is_empty()
        || target.is_some_and(|target| {
            request.balancers.iter().any(|it| {
                it.name.name() == plain(&target.balancer)
                    && it.port.is_none_or(|port| Some(port) == target.port())
            })
        })
}

impl<'a> Evidence<'a> {
    /// The real requests of one kind about the instance, but for those refused outright by `at`.
    fn requests(
        &self,
        workflow: Workflow,
        instance: &str,
        at: Duration,
    ) -> impl DoubleEndedIterator<Item = (&Execution<'a>, &Request)> {
        self.about(instance).filter_map(move |execution| {
            let request = execution.manual().filter(|request| !request.dry_run)?;
            let error = execution.report.error.as_ref();
            let refused = error.is_some_and(|it| matches!(it.code.class(), Class::Refused | Class::BadInput))
                && execution.ended + IN_FLIGHT < at
                && execution.writes.iter().all(|call| !call.applied)
                // The step that would have withdrawn it may be the one that crashed.
                && !execution.details.crashed;
            let counts = execution.report.operation == workflow && execution.started <= at && !refused;
            counts.then_some((execution, request))
        })
    }

    /// The same, if they had succeeded by `at`.
    fn successes(
        &self,
        workflow: Workflow,
        instance: &str,
        at: Duration,
    ) -> impl DoubleEndedIterator<Item = (&Execution<'a>, &Request)> {
        self.requests(workflow, instance, at).filter(move |(execution, _)| {
            execution.report.outcome == Outcome::Succeeded && execution.ended + IN_FLIGHT < at
        })
    }

    /// The request that certainly holds the instance out of `target`, or with `None` out of any
    /// balancer at all.
    pub(super) fn holder(
        &self,
        instance: &str,
        target: Option<&Target>,
        at: Duration,
    ) -> Option<&Execution<'a>> {
        let (removal, _) = (self.successes(Workflow::Deregister, instance, at))
            .rfind(|(_, request)| target.is_none() || covers(request, target))?;
        // Registering with some balancers leaves it held only where it was taken from.
        let taken_from = target.is_some_and(|it| {
            it.states.during(removal.started, removal.started).all(|state| state.is_registered())
        });
        let mut returns = self.requests(Workflow::Register, instance, at);
        let lifted = returns.any(|(it, request)| {
            !is_later(removal, it) && (covers(request, target) || !taken_from)
        });
        (!lifted).then_some(removal)
    }

    /// Whether any request may still be holding the instance out of `target`, or with `None` out
    /// of any balancer at all. One that failed half way may be.
    pub(super) fn may_be_asked_out(
        &self,
        instance: &str,
        target: Option<&Target>,
        at: Duration,
    ) -> bool {
        let lifted_after = |removal: &Execution, asked: &Request| {
            self.successes(Workflow::Register, instance, at).any(|(it, request)| {
                let same = !asked.balancers.is_empty() && request.balancers == asked.balancers;
                is_later(it, removal) && (covers(request, target) || same)
            })
        };
        self.requests(Workflow::Deregister, instance, at).any(|(removal, request)| {
            // Standby takes a member out of every attached balancer.
            let standby = removal.writes.iter().any(|call| call.action == "EnterStandby");
            (target.is_none() || standby || covers(request, target))
                && !lifted_after(removal, request)
        })
    }

    /// Whether a launch that should have attached volumes failed, which holds its instance too.
    pub(super) fn may_be_held_for_a_volume(&self, instance: &str) -> bool {
        self.about(instance).any(|launch| {
            let waits = || {
                let launching = |it: &&Wait| it.instance == instance && it.on == Transition::Launch;
                let mut waits = self.account.waits.iter().filter(launching);
                waits.any(|wait| wait.end.as_ref().is_none_or(|(at, ..)| *at >= launch.started))
            };
            let tags = self.script.tags(self.owner(instance), self.until(launch, launch.ended));
            let mut returns = self.successes(Workflow::Register, instance, self.end());
            launch.report.operation == Workflow::Launch
                && launch.report.outcome != Outcome::Succeeded
                && (launch.details.started_by != StartedBy::Sweep || waits())
                && tags.into_iter().any(asks_for_volumes)
                && !returns
                    .any(|(it, request)| it.started > launch.ended && request.balancers.is_empty())
        })
    }

    /// A time after everything that happened.
    pub(super) fn end(&self) -> Duration {
        self.playback.lasted + IN_FLIGHT * 2
    }

    /// Whether `usher status` lists the instance as held at the end.
    pub(super) fn is_listed_as_held(&self, instance: &str) -> bool {
        self.playback.records.iter().any(|(id, record)| id == instance && record.hold.is_some())
    }
}
