//! `usher roll` with real programs, and the question that `usher replace` asks.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{Ran, Served, signals};

fn account() -> Served {
    Served::start("cli/tests/cli/quick-group.yaml")
}

fn roll(account: &Served, flags: &str, command: &[&str]) -> Command {
    let mut roll = account.usher(&format!("roll web --direct {flags}"));
    roll.env("PATH", "/usr/bin:/bin").arg("--").args(command);
    roll
}

fn outcomes(report: &Value) -> Vec<&str> {
    let members = report["members"].as_array().expect("a list");
    members.iter().filter_map(|member| member["outcome"].as_str()).collect()
}

#[test]
fn the_command_gets_its_arguments_as_they_are_and_json_keeps_standard_output_clean() {
    let script = r#"echo "$1|$2|$USHER_INSTANCE_ID|$USHER_ZONE|$USHER_PRIVATE_IP"; exit 7"#;
    let account = account();
    let ran =
        Ran::of(&mut roll(&account, "--json", &["sh", "-c", script, "sh", "host-{}", "$(id); *"]));
    let (report, line) =
        (ran.json(), "i-0a1a1a1a | host-i-0a1a1a1a|$(id); *|i-0a1a1a1a|eu-west-1a|10.0.0.11\n");
    assert!(ran.err.contains(line) && !ran.err.contains(['\r', '\x1b']), "{}", ran.transcript());
    assert_eq!((ran.code, outcomes(&report)), (Some(1), vec!["failed", "not_attempted"]));
    assert_eq!(report["error"]["message"], "the command for i-0a1a1a1a exited with code 7");
    assert_eq!(report["suspended"], json!(["HealthCheck", "ReplaceUnhealthy"]));

    let checked = account.run("check web").out;
    assert!(
        checked.contains("RollUnfinished") && !checked.contains("resume-processes"),
        "{checked}"
    );
    let explained = account.run("explain web").out;
    assert!(explained.contains("took it out") && !explained.contains("run: "), "{explained}");
    let aborted = account.run("roll web --direct --abort");
    let (warning, resumed) =
        (aborted.err.find("WillBeReplaced"), aborted.err.find("resumed HealthCheck"));
    assert!(
        aborted.code == Some(0) && warning.is_some() && warning < resumed,
        "{}",
        aborted.transcript()
    );
    assert!(!account.run("check web").out.contains("RollUnfinished"));
}

#[test]
fn ctrl_c_ends_the_command_with_its_children_and_the_same_id_goes_on() {
    let (account, folder) = (account(), tempfile::tempdir().expect("a folder"));
    let command =
        ["sh", "-c", "[ -e fast ] || [ {} = i-0a1a1a1a ] || { sleep 600 & echo pid $!; wait; }"];
    let mut first = roll(&account, "--id v2 --json", &command);
    let first = first.current_dir(&folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut first = first.spawn().expect("usher starts");
    let mut lines =
        BufReader::new(first.stderr.take().expect("piped")).lines().map_while(Result::ok);
    let pid = lines
        .find_map(|line| Some(line.strip_prefix("i-0b2b2b2b | pid ")?.to_owned()))
        .expect("a command");
    let ran = signals::stop(first, "INT");
    assert_eq!((ran.code, outcomes(&ran.json())), (Some(130), vec!["released", "unfinished"]));
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    assert!(!status.contains("sleeping"), "{status}");

    std::fs::write(folder.path().join("fast"), "").expect("a writable folder");
    let ran = Ran::of(roll(&account, "--id v2 --json", &command).current_dir(&folder));
    assert_eq!((ran.code, outcomes(&ran.json())), (Some(0), vec!["already_released", "released"]));
}

#[test]
fn a_failed_verification_gives_its_exit_code() {
    let account = account();
    let mut command = account.usher("roll web --direct");
    command.env("PATH", "/usr/bin:/bin").args([
        "--verify",
        "echo $USHER_ZONE; exit 4",
        "--",
        "true",
    ]);
    let ran = Ran::of(&mut command);
    let says = [
        "i-0a1a1a1a | eu-west-1a",
        "VerificationFailed: the verification of i-0a1a1a1a exited with code 4",
    ];
    assert!(
        ran.code == Some(1) && says.iter().all(|it| ran.out.contains(it)),
        "{}",
        ran.transcript()
    );
}

#[test]
fn bad_input_is_refused_with_its_field() {
    let account = account();
    for (flags, program, says) in [
        ("--batch 0", "true", "batch"),
        ("--batch lots", "true", "batch"),
        ("--bake soon", "true", "bake"),
        ("--id $(id)", "true", "id"),
        ("", "./no-such-script", "no-such-script"),
    ] {
        let ran = Ran::of(&mut roll(&account, &format!("{flags} --json"), &[program]));
        let report = ran.json();
        let message = report["error"]["message"].as_str().unwrap_or_default();
        assert!(
            ran.code == Some(2) && report["changed"] == false && message.contains(says),
            "{}",
            ran.transcript()
        );
    }
}

#[test]
fn replace_shows_its_plan_and_needs_yes_where_there_is_no_terminal() {
    let account = account();
    let ran = account.run("replace web --json");
    assert_eq!((ran.code, &ran.json()["changed"]), (Some(2), &json!(false)));
    assert!(ran.err.contains("i-0b2b2b2b") && ran.out.contains("--yes"), "{}", ran.transcript());
    assert_eq!(
        account.run("replace i-0a1a1a1a --yes --json").json()["error"]["code"],
        "GroupAtMaximum"
    );
}
