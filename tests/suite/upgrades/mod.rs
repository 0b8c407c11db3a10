//! An upgrade in mid-execution. Each sample holds what an earlier version left at one moment: the
//! state of its executions, its table, and its writes to the account. This version goes on from
//! there. Some tests go on with an empty table too, to show that the old rows made the difference.

mod record;
mod resume;
mod sample;

pub(crate) use record::write_samples;
use resume::{Upgraded, samples};
use serde_json::json;
use usher_shared::model::{Code, InstanceRecord, Outcome, Report, Workflow};
use usher_sim::Call;

const MEMBER: &str = "i-0a1a1a1a";
const OTHER: &str = "i-0b2b2b2b";
const NEW: &str = "i-0c3c3c3c";

const LAUNCH_CHANGES: [&str; 6] = [
    "volume_created",
    "volume_attached",
    "delete_on_termination_set",
    "zone_enabled",
    "registered",
    "registered",
];
const COMPLETE_LAUNCH: &str = "CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE";

fn writes(stack: &Upgraded) -> Vec<String> {
    stack.writes().iter().map(Call::summary).collect()
}

/// The instance's state on the target group and on the Classic ELB.
fn states(stack: &Upgraded, instance: &str) -> [String; 2] {
    let account = stack.sim.snapshot();
    [("tg/web", format!("{instance}:80")), ("elb/old", instance.into())].map(|(name, target)| {
        account.balancers[name].targets.get(&target).cloned().unwrap_or("absent".into())
    })
}

/// When the last of the balancers came to the state that `change` words.
fn time_of(stack: &Upgraded, instance: &str, change: &str) -> std::time::Duration {
    let notes = stack.sim.notes().into_iter();
    let changes =
        notes.filter(|note| note.text.starts_with(instance) && note.text.ends_with(change));
    changes.map(|note| note.at).max().expect(change)
}

fn changes(report: &Report) -> Vec<String> {
    let kind = |change| json!(change)["kind"].as_str().expect("a kind").to_owned();
    report.changes.iter().map(kind).collect()
}

fn code(report: &Report) -> Option<Code> {
    report.error.as_ref().map(|error| error.code)
}

fn assert_succeeded(report: &Report, expected: &[&str]) {
    assert_eq!((report.outcome, &report.warnings[..]), (Outcome::Succeeded, &[][..]), "{report:?}");
    assert_eq!(changes(report), expected);
}

async fn record_of(stack: &Upgraded, instance: &str) -> InstanceRecord {
    let found = stack.cx.store.find(&instance.parse().expect("an id")).await;
    found.expect("a readable record").expect("a record")
}

#[tokio::test(start_paused = true)]
async fn a_drain_is_waited_for_and_reported_even_if_only_the_table_knew_of_its_writes() {
    for sample in samples("drain").chain(samples("drain-crashed")) {
        let stack = Upgraded::finish(&sample).await;
        assert_eq!(writes(&stack), ["CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE"]);
        assert!(stack.writes()[0].at >= time_of(&stack, MEMBER, "is out"));
        assert_eq!(states(&stack, MEMBER), ["absent"; 2]);
        assert_eq!(states(&stack, OTHER), ["healthy"; 2]);
        assert_eq!(stack.sim.snapshot().timed_out_hooks, []);
        assert_succeeded(&stack.reports[0], &["deregistered"; 2]);
        assert_eq!(stack.reports[0].hook.as_ref().map(|hook| hook.released), Some(true));
        assert_eq!(record_of(&stack, MEMBER).await.runs, [].into());
    }
    for mut sample in samples("drain-crashed") {
        sample.rows.clear();
        assert!(!Upgraded::finish(&sample).await.reports[0].changed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_launch_waits_for_health_and_reports_writes_that_only_the_table_knew_of() {
    for sample in samples("launch").chain(samples("launch-crashed")) {
        let stack = Upgraded::finish(&sample).await;
        assert_eq!(writes(&stack), [COMPLETE_LAUNCH]);
        assert!(stack.writes()[0].at >= time_of(&stack, NEW, "is healthy"));
        assert_eq!(states(&stack, NEW), ["healthy"; 2]);
        assert_eq!(stack.sim.snapshot().timed_out_hooks, []);
        assert_succeeded(&stack.reports[0], &LAUNCH_CHANGES);
        let record = record_of(&stack, NEW).await;
        assert_eq!((record.generation, record.memberships.len(), record.runs.len()), (1, 2, 0));
    }
    for mut sample in samples("launch-crashed") {
        sample.rows.clear();
        assert_eq!(changes(&Upgraded::finish(&sample).await.reports[0]), LAUNCH_CHANGES[..4]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_launch_attaches_the_volume_that_the_earlier_version_created() {
    for sample in samples("launch-crashed-on-volume") {
        let stack = Upgraded::finish(&sample).await;
        let volumes = stack.sim.snapshot().volumes.into_values();
        let volumes: Vec<_> = volumes.map(|it| (it.instance, it.delete_on_termination)).collect();
        assert_eq!(volumes, [(Some(NEW.into()), true)]);
        assert_eq!(states(&stack, NEW), ["healthy"; 2]);
        assert_succeeded(&stack.reports[0], &LAUNCH_CHANGES);
    }
}

#[tokio::test(start_paused = true)]
async fn a_launch_leaves_out_an_instance_that_a_later_removal_took_out() {
    for sample in samples("launch-then-removal") {
        let stack = Upgraded::finish(&sample).await;
        assert_eq!(writes(&stack), [COMPLETE_LAUNCH]);
        assert_eq!(states(&stack, NEW), ["absent"; 2]);
        assert_eq!(code(&stack.reports[0]), Some(Code::Superseded));
        assert_eq!(changes(&stack.reports[0]), LAUNCH_CHANGES);
        assert_succeeded(&stack.reports[1], &["deregistered"; 2]);
        assert!(record_of(&stack, NEW).await.hold.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn a_removal_ends_and_its_hold_lasts_until_a_person_registers_the_instance() {
    for sample in samples("removal") {
        let stack = Upgraded::finish(&sample).await;
        assert_succeeded(&stack.reports[0], &["deregistered"; 2]);

        let repair = json!({"instance_id": MEMBER, "trigger": "sweep"});
        let report = stack.run(Workflow::Register, "repair", repair).await;
        assert_eq!((report.outcome, writes(&stack)), (Outcome::Skipped, vec![]));
        assert_eq!(states(&stack, MEMBER), ["absent"; 2]);

        let report = stack.run(Workflow::Register, "manual", json!({"instance_id": MEMBER})).await;
        assert_succeeded(&report, &["registered"; 2]);
        assert_eq!(states(&stack, MEMBER), ["healthy"; 2]);
        assert_eq!(record_of(&stack, MEMBER).await.hold, None);
    }
    for mut sample in samples("removal") {
        sample.rows.clear();
        let stack = Upgraded::finish(&sample).await;
        let repair = json!({"instance_id": MEMBER, "trigger": "sweep"});
        assert!(stack.run(Workflow::Register, "repair", repair).await.changed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_removal_yields_to_the_registration_that_holds_a_later_generation() {
    for sample in samples("removal-then-registration") {
        let stack = Upgraded::finish(&sample).await;
        assert_eq!(code(&stack.reports[0]), Some(Code::Superseded));
        assert_succeeded(&stack.reports[1], &["registered"; 2]);
        assert!(writes(&stack).iter().all(|write| write.starts_with("Register")));
        assert_eq!(states(&stack, MEMBER), ["healthy"; 2]);
        let record = record_of(&stack, MEMBER).await;
        assert_eq!((record.generation, record.hold, record.runs.len()), (2, None, 0));
    }
}
