//! What `usher status` and `usher history` print. `tests/stack` runs them against a real table.

use elb_usher::show::records::{History, Status};
use insta::assert_snapshot;
use usher_scenario::{Played, Scenario, built_in, play};
use usher_shared::model::{
    HistoryEntry, InstanceRecord, Pauses, RunningExecution, Span, Time, Workflow,
};

fn played(name: &str) -> Played {
    play(&Scenario::read(built_in(name).expect("built in")).expect("valid")).expect("playable")
}

fn history(name: &str, instance: &str) -> String {
    let (played, id) = (played(name), instance.parse().expect("an id"));
    tokio::runtime::Builder::new_current_thread().build().expect("a runtime").block_on(async {
        let entries = played.store.all(&HistoryEntry::partition(&id)).await.expect("entries");
        let record = played.store.load::<InstanceRecord>(&id).await.expect("a record").item;
        History::new(&id, entries, record, played.now).render()
    })
}

#[test]
fn history_gives_decisions_writes_reasons_and_ignored_events() {
    assert_snapshot!(history("health-gate", "i-0b2b2b2b"));
}

#[test]
fn history_ends_with_the_hold() {
    assert_snapshot!(history("standby-refused", "i-0a1a1a1a"));
}

#[test]
fn history_of_a_stranger_says_that_there_is_none() {
    assert!(history("late-tags", "i-0b2b2b2b").starts_with("Usher has no history of i-0b2b2b2b."));
}

#[test]
fn status_lists_waits_and_holds_and_keeps_names_inert() {
    let Played { mut records, now, .. } = played("last-healthy");
    let activity = RunningExecution {
        workflow: Workflow::Terminate,
        generation: 1,
        since: now,
        seen: now,
        waiting_for: Some("i-0d4d4d4d to drain from web".into()),
        deadline: Some(now + Span::hours(1)),
        attempts: Vec::new(),
    };
    let runs =
        [("arn:aws:states:eu-west-1:111122223333:execution:usher-terminate:one".into(), activity)]
            .into();
    records.push((
        "i-0d4d4d4d".into(),
        InstanceRecord { group: Some("web\u{1b}[2J".into()), runs, ..Default::default() },
    ));
    let mut pauses = Pauses::default();
    pauses.pause(Some("api"), now);
    assert_snapshot!(Status::new(&records, now + Span::minutes(6)).with(&pauses).render());
    assert_eq!(Status::new(&[], now).render(), "No instance is waiting or held.");
}

#[test]
fn status_forgets_a_stopped_execution_once_a_later_request_has_come() {
    let Played { mut records, .. } = played("last-healthy");
    let request = records[0].1.intent.as_ref().expect("a request").at;
    let mut is_listed = |seen: Time, now: Time| {
        let activity = RunningExecution {
            workflow: Workflow::Register,
            generation: 0,
            since: seen,
            seen,
            waiting_for: None,
            deadline: None,
            attempts: Vec::new(),
        };
        records[0].1.runs = [("stopped-one".into(), activity)].into();
        Status::new(&records, now).render().contains("stopped-one")
    };
    let (before, later) = (Time(request.0 - 1), request + Span::hours(1));
    assert!(is_listed(before, request), "it may still be alive");
    assert!(is_listed(request, later), "nothing has come after it");
    assert!(!is_listed(before, later));
}
