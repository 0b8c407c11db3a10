//! `pause` and `resume`, and other commands against a table or a state machine that misbehaves.

use serde_json::json;

use crate::Ran;
use crate::fake_stack::FakeStack;
use crate::fake_stack::Fault::{EmptyBody, Ignore};

fn run(stack: &FakeStack, command: &str) -> Ran {
    Ran::of(&mut stack.usher(&format!("{command} --json")))
}

fn fails(ran: &Ran, exit: i32, code: &str, words: &str) {
    let error = &ran.json()["error"];
    assert_eq!((ran.code, &error["code"]), (Some(exit), &json!(code)), "{error}");
    assert!(error["message"].as_str().is_some_and(|it| it.contains(words)), "{error}");
}

#[test]
fn a_pause_is_set_and_lifted() {
    let stack = FakeStack::start("short-sweeps", &[]);
    for (command, pauses) in
        [("pause web", 1), ("pause web", 1), ("pause", 2), ("resume web", 1), ("resume", 0)]
    {
        let ran = run(&stack, command);
        let listed = ran.json()["paused"].as_array().map(Vec::len);
        assert_eq!((ran.code, listed), (Some(0), Some(pauses)), "{command}");
    }
}

#[test]
fn a_write_that_is_not_there_when_read_back_fails() {
    let stack = FakeStack::start("short-sweeps", &[("PutItem", 1, Ignore)]);
    assert_eq!(run(&stack, "pause web").code, Some(0));
    fails(&run(&stack, "pause"), 1, "NotApplied", "the pause is not there");
    fails(&run(&stack, "resume web"), 1, "NotApplied", "the pause is still there");
    fails(&run(&stack, "resume"), 1, "NotApplied", "the pause is still there");
}

#[test]
fn a_write_that_cannot_be_confirmed_is_in_doubt() {
    for faults in [&[("PutItem", 0, EmptyBody)], &[("GetItem", 1, EmptyBody)]] {
        let ran = run(&FakeStack::start("short-sweeps", faults), "pause");
        fails(&ran, 5, "AwsUnavailable", "may or may not have been set");
    }
}

#[test]
fn an_empty_answer_is_not_an_empty_table() {
    let stack =
        FakeStack::start("short-sweeps", &[("Query", 0, EmptyBody), ("GetItem", 0, EmptyBody)]);
    for command in ["status", "history i-0a1a1a1a", "resume", "sweep"] {
        fails(&run(&stack, command), 5, "AwsUnavailable", "the answer is empty");
    }
}

#[test]
fn a_start_whose_answer_is_lost_may_have_happened() {
    let stack = FakeStack::start("short-sweeps", &[("StartExecution", 0, EmptyBody)]);
    let ran = run(&stack, "register i-0a1a1a1a --detach");
    fails(&ran, 5, "AwsUnavailable", "the execution may have started");
}

#[test]
fn a_pause_has_its_reason_and_ends_by_itself() {
    let stack = FakeStack::start("fleet", &[]);
    let paused =
        |args: &str| Ran::of(&mut stack.usher(&format!("{args} --json"))).json()["paused"].clone();
    assert_eq!(paused("pause web --dry-run")[0]["group"], "web");
    assert_eq!(paused("status"), serde_json::json!([]));
    assert_eq!(paused("pause web --reason moving --for 1h")[0]["reason"], "moving");
    assert!(paused("status")[0]["until"].is_string());

    Ran::of(&mut stack.usher("pause web --for 1s"));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(paused("status"), serde_json::json!([]));
}
