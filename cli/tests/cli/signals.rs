//! Ctrl-C and SIGTERM at each moment of a command.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::fake_stack::FakeStack;
use crate::fake_stack::Fault::Hang;
use crate::{Ran, Served, usher};

const SIGNALS: [(&str, &str, i32); 2] = [("INT", "Ctrl-C", 130), ("TERM", "SIGTERM", 143)];

fn start(mut command: Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().expect("usher starts")
}

fn signal(child: &Child, name: &str) {
    let kill = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status();
    assert!(kill.expect("kill runs").success());
}

pub(crate) fn stop(mut child: Child, name: &str) -> Ran {
    // Kept open, so that the end of its input is not what ends the command.
    let _input = child.stdin.take();
    signal(&child, name);
    child.wait_with_output().expect("usher ends").into()
}

fn says(report: &Value, field: &str, words: &str) {
    let text = report["error"][field].as_str().unwrap_or_default();
    assert!(text.contains(words), "{report:#}");
    assert_eq!(report["error"]["code"], "Interrupted");
}

#[test]
fn while_the_input_is_read_nothing_has_changed() {
    for (command, (name, words, code)) in ["ensure -", "validate -"].into_iter().zip(SIGNALS) {
        let child = start(usher(&format!("{command} --json")));
        while !is_caught(&child) {
            std::thread::yield_now();
        }
        let ran = stop(child, name);
        assert_eq!(ran.code, Some(code), "{}", ran.transcript());
        says(&ran.json(), "message", &format!("stopped by {words}; nothing was changed"));
    }
}

/// Whether the process has its handler for SIGTERM, which it installs last.
fn is_caught(child: &Child) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).expect("Linux");
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).expect("a mask");
    u64::from_str_radix(mask.trim(), 16).expect("hexadecimal") & (1 << 14) != 0
}

#[test]
fn before_the_start_nothing_has_changed() {
    let stack = FakeStack::start("short-sweeps", &[("GetCallerIdentity", 0, Hang)]);
    for (name, _, code) in SIGNALS {
        let child = start(stack.also_serves(&["STS"], stack.usher("register i-0a1a1a1a --json")));
        stack.next_call("GetCallerIdentity");
        let ran = stop(child, name);
        let report = ran.json();
        assert_eq!((ran.code, &report["subject"]), (Some(code), &json!("i-0a1a1a1a")));
        says(&report, "message", "nothing was changed");
    }
}

#[test]
fn during_the_start_it_names_the_execution_that_may_be_running() {
    let stack = FakeStack::start("short-sweeps", &[("StartExecution", 0, Hang)]);
    let commands = ["deregister i-0a1a1a1a", "ensure events/ensure-group.yaml"];
    for (command, (name, _, code)) in commands.into_iter().zip(SIGNALS) {
        let child = start(stack.usher(&format!("{command} --json")));
        let started = stack.next_call("StartExecution");
        let ran = stop(child, name);
        assert_eq!(ran.code, Some(code));
        says(&ran.json(), "message", "the execution may have started");
        says(&ran.json(), "next", started["name"].as_str().expect("a name"));
    }
}

#[test]
fn while_following_the_work_goes_on() {
    let stack = FakeStack::start("short-sweeps", &[("GetExecutionHistory", 0, Hang)]);
    let mut command = "deregister i-0a1a1a1a".to_owned();
    for (name, _, code) in SIGNALS {
        let child = start(stack.usher(&format!("{command} --json")));
        let followed = stack.next_call("GetExecutionHistory");
        let ran = stop(child, name);
        let said = ran.json();
        assert_eq!(
            (ran.code, &said["outcome"], &said["execution"]),
            (Some(code), &json!("running"), &followed["executionArn"])
        );
        command = said["follow"].as_str().expect("a command").replacen("usher ", "", 1);
    }
}

#[test]
fn with_direct_the_report_has_the_changes() {
    for (name, words, code) in SIGNALS {
        let account = Served::start("long-drain");
        let mut child =
            start(account.usher("deregister i-0b2b2b2b --direct --force --min-healthy 0 --json"));
        let mut progress = BufReader::new(child.stderr.take().expect("piped")).lines();
        assert!(progress.any(|line| line.expect("text").contains("waiting for")));
        let ran = stop(child, name);
        let report = ran.json();
        assert_eq!((ran.code, &report["changed"]), (Some(code), &json!(true)));
        says(&report, "message", &format!("stopped by {words}"));
    }
}

#[test]
fn with_direct_a_call_that_hangs_does_not_keep_it_from_reporting() {
    let stack = FakeStack::start("short-sweeps", &[("DescribeInstances", 0, Hang)]);
    let command = stack.usher("deregister i-0b2b2b2b --direct --json");
    let child = start(stack.also_serves(&["EC2"], command));
    stack.next_call("DescribeInstances");
    let ran = stop(child, "TERM");
    assert_eq!(ran.code, Some(143));
    says(&ran.json(), "message", "nothing was changed");
}

#[test]
fn a_pause_that_is_being_written_is_in_doubt() {
    let stack = FakeStack::start("short-sweeps", &[("PutItem", 1, Hang)]);
    assert_eq!(Ran::of(&mut stack.usher("pause web")).code, Some(0));
    stack.next_call("PutItem");
    let commands = [("pause", "set"), ("resume", "lifted")];
    for ((command, done), (name, words, code)) in commands.into_iter().zip(SIGNALS) {
        let child = start(stack.usher(command));
        stack.next_call("PutItem");
        assert_eq!(
            stop(child, name).transcript(),
            format!(
                "Interrupted: stopped by {words}; the pause may or may not have been {done}. \
                 `usher status` shows what is paused. Running it again is safe.\n[exit {code}]"
            )
        );
    }
}

#[test]
fn a_sweep_reports_what_it_had_started() {
    for (name, words, code) in SIGNALS {
        let stack = FakeStack::start("short-sweeps", &[("StartExecution", 1, Hang)]);
        let child = start(stack.usher("sweep --json"));
        stack.next_call("StartExecution");
        stack.next_call("StartExecution");
        let ran = stop(child, name);
        let report = ran.json();
        assert_eq!((ran.code, &report["complete"]), (Some(code), &json!(false)));
        assert_eq!(report["actions"].as_array().map(Vec::len), Some(1));
        assert_eq!(report["actions"][0]["subject"], "i-0a1a1a1a");
        assert_eq!(report["problems"][0]["subject"], "i-0b2b2b2b");
        assert!(ran.out.contains("register may have been started"), "{}", ran.out);
        assert!(ran.err.contains(words) && ran.err.contains("Run it again"), "{}", ran.err);
    }
}
