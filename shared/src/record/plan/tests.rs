use super::claim::{Claim, claim};
use super::precedence::takeover;
use super::write_log::{Entry, is_contested, log_write};
use super::*;
use crate::execution::Ending;
use crate::execution::fixtures::*;
use crate::model::DesiredState::{self, In, Leaving, Out};
use crate::model::Trigger::{self, Hook, Manual, Spot, Sweep};
use crate::model::Workflow::{Deregister, Launch, Register, Terminate};
use crate::model::{Change, InstanceItem};

/// An execution that has been admitted, and finds the instance on the balancers that it is about.
struct Admitted {
    name: String,
    workflow: Workflow,
    request: Request,
    started: Time,
    resolved: Resolved,
    targets: Targets,
}

type Kind = (Workflow, Trigger, DesiredState, &'static [&'static str]);

impl Admitted {
    fn new(record: &InstanceItem, (workflow, trigger, desired, names): Kind, start: u64) -> Self {
        let mut request = request(trigger);
        request.balancers.extend(names.iter().map(|name| port(name).into()));
        let resolved = Resolved {
            desired_state: Some(desired),
            seen_generation: record.generation,
            seen_hold: record.hold.clone(),
            ..Resolved::default()
        };
        let mut targets = targets(Vec::from_iter(names.iter().map(|name| target(name))));
        targets.found_on.extend(names.iter().map(|name| port(name)));
        Self {
            name: format!("at {start}"),
            workflow,
            request,
            started: at(start),
            resolved,
            targets,
        }
    }

    fn claimed(record: &mut InstanceItem, kind: Kind, start: u64) -> Self {
        with(Self::new(record, kind, start), |it| assert_eq!(it.claim(record), "made"))
    }

    fn claim(&mut self, record: &mut InstanceItem) -> &'static str {
        let desired = self.resolved.desired_state.expect("admitted");
        match claim(record, &self.work(), desired, self.started) {
            Claim::Made { generation, .. } => {
                self.resolved.generation = Some(generation);
                "made"
            }
            Claim::Outdated => "outdated",
            Claim::Overruled(_, None) => "overruled",
            Claim::Overruled(_, Some(_)) => "partly overruled",
        }
    }

    fn work(&self) -> Work<'_> {
        let registers = self.workflow.registers();
        Work {
            execution: &self.name,
            workflow: self.workflow,
            direction: if registers { Direction::Register } else { Direction::Deregister },
            request: &self.request,
            started: self.started,
            group: None,
            delays_termination: self.workflow == Terminate,
            resolved: &self.resolved,
            targets: &self.targets,
        }
    }
}

const LAUNCH: Kind = (Launch, Hook, In, &["a", "b"]);
const TERMINATE: Kind = (Terminate, Hook, Leaving, &["a", "b"]);
const REGISTER: Kind = (Register, Manual, In, &["a", "b"]);
const DEREGISTER: Kind = (Deregister, Manual, Out, &["a", "b"]);
const DEREGISTER_B: Kind = (Deregister, Manual, Out, &["b"]);

#[test]
fn a_newer_execution_takes_over_only_the_targets_on_which_it_wants_something_else() {
    for (older, newer, lost) in [
        (LAUNCH, (Register, Sweep, In, &["a"][..]), vec![]),
        (LAUNCH, TERMINATE, vec![(0, true), (1, true)]),
        (LAUNCH, DEREGISTER_B, vec![(1, true)]),
        (DEREGISTER, REGISTER, vec![(0, true), (1, true)]),
        (DEREGISTER, TERMINATE, vec![(0, false), (1, false)]),
        ((Deregister, Spot, Leaving, &["a"]), REGISTER, vec![(0, true)]),
        (TERMINATE, REGISTER, vec![]),
        ((Terminate, Hook, Out, &["a"]), LAUNCH, vec![(0, true)]),
    ] {
        let mut record = InstanceItem::default();
        let first = Admitted::claimed(&mut record, older, 1);
        Admitted::claimed(&mut record, newer, 2);
        let found = takeover(&record, &first.work()).into_iter().flat_map(|it| it.targets);
        let found: Vec<_> = found.map(|it| (it.index, it.opposed)).collect();
        assert_eq!(found, lost, "{older:?}, then {newer:?}");
    }
}

#[test]
fn a_claim_fails_if_the_record_has_changed_or_a_later_request_has_decided() {
    for (ours, other, other_started, expected) in [
        (LAUNCH, TERMINATE, 9, "outdated"),
        (REGISTER, DEREGISTER, 1, "outdated"),
        (REGISTER, DEREGISTER, 9, "overruled"),
        (REGISTER, DEREGISTER_B, 9, "partly overruled"),
        (DEREGISTER, REGISTER, 9, "overruled"),
    ] {
        let mut record = InstanceItem::default();
        let mut admitted = Admitted::new(&record, ours, 5);
        Admitted::claimed(&mut record, other, other_started);
        assert_eq!(admitted.claim(&mut record), expected, "{ours:?} after {other:?}");
    }
}

#[test]
fn a_repeated_claim_changes_nothing() {
    let mut record = InstanceItem::default();
    let mut removal = Admitted::claimed(&mut record, DEREGISTER, 1);
    let once = record.clone();
    assert_eq!((removal.claim(&mut record), record), ("made", once));
}

#[test]
fn only_one_of_two_executions_sends_the_same_write_at_one_moment() {
    let changes = &[Change::Registered(target("a").reported(Some(80)))];
    for (now, last_chance, sends) in [(14, false, false), (14, true, true), (15, false, true)] {
        let mut record = InstanceItem::default();
        let [one, two] = [1, 2].map(|start| Admitted::claimed(&mut record, LAUNCH, start));
        let entry = Entry { serial: 1, changes, last_chance };
        assert!(log_write(&mut record, &one.work(), &entry, at(10)));
        assert_eq!(log_write(&mut record, &two.work(), &entry, at(now)), sends, "at {now}");
        assert_eq!(is_contested(&record, &one.work(), &changes[0]), sends, "at {now}");
    }
}

#[test]
fn a_removal_keeps_its_hold_unless_it_failed_before_it_began() {
    for (failed_unchanged, held) in [
        (None, true),
        (Some(Code::TimedOut), true),
        (Some(Code::AccessDenied), false),
        (Some(Code::NotApplied), false),
    ] {
        let mut record = InstanceItem::default();
        let removal = Admitted::claimed(&mut record, DEREGISTER, 1);
        close(&mut record, &removal.work(), Closing { failed_unchanged, ..Closing::default() });
        assert_eq!((record.hold.is_some(), record.runs.len()), (held, 0), "{failed_unchanged:?}");
    }
}

#[test]
fn a_termination_leaves_on_record_only_the_targets_that_it_could_not_remove() {
    let mut record = InstanceItem::default();
    Admitted::claimed(&mut record, (Launch, Hook, In, &["a"]), 1);
    let mut termination = Admitted::claimed(&mut record, TERMINATE, 2);
    termination.targets.planned[0].ending = Some(Ending::Succeeded);
    termination.targets.planned[1].ending = Some(Ending::Failed(failure(Code::AccessDenied)));
    close(&mut record, &termination.work(), Closing::default());
    assert_eq!(Vec::from_iter(record.memberships.iter().map(|it| &it.place)), [&port("b")]);
}
