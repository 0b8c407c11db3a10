//! Commands that need no account.

use insta::assert_snapshot;

use crate::{Ran, usher};

fn run(args: &str) -> Ran {
    Ran::of(&mut usher(args))
}

fn transcripts(commands: &[&str]) -> String {
    commands.iter().map(|args| format!("$ usher {args}\n{}\n\n", run(args).transcript())).collect()
}

#[test]
fn the_demo_tells_its_story_with_no_aws_settings_at_all() {
    assert_snapshot!(Ran::of(usher("demo").env_clear()).transcript());
}

#[test]
fn the_demo_gives_its_reports_as_json() {
    let ran = run("demo never-healthy --json");
    assert_eq!(ran.code, Some(0));
    assert_snapshot!(format!("{:#}", ran.json()["reports"]));
}

#[test]
fn a_copied_scenario_can_be_edited_and_fails_when_it_ends_otherwise() {
    let folder = tempfile::tempdir().expect("a folder");
    let file = folder.path().join("mine.yaml");
    let source = run("demo slow-boot --print").out;
    for (boot, code) in [("boot: 2m", 0), ("boot: 20m", 1), ("boots: 2m", 2)] {
        std::fs::write(&file, source.replace("boot: 2m", boot)).expect("a file");
        let ran = Ran::of(usher("demo").arg(&file));
        assert_eq!(ran.code, Some(code), "{}", ran.transcript());
        assert_eq!(
            ran.err
                .contains("script[0].scale_out.boots: unknown field \"boots\"; did you mean boot?"),
            code == 2
        );
    }
}

#[test]
fn every_sample_is_understood() {
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../events")).expect("the samples");
    let mut files: Vec<String> = folder
        .map(|entry| format!("events/{}", entry.expect("a sample").file_name().display()))
        .collect();
    files.sort();
    let ran = run(&format!("validate {}", files.join(" ")));
    assert_eq!(ran.code, Some(0), "{}", ran.out);
    assert_snapshot!(ran.out);
}

#[test]
fn help_has_examples() {
    assert_snapshot!(transcripts(&["--help", "register --help", "deregister --help"]));
}

#[test]
fn mistakes_get_one_clear_sentence() {
    assert_snapshot!(transcripts(&[
        "demo long-drian",
        "validate events/none.json Cargo.toml",
        "register web",
        "register i-0a1a1a1a --grace soon",
        "register i-0a1a1a1a --balancer elb/web:80",
        "register i-0a1a1a1a --endpoint-url localhost",
        "register --input events/ansible-absent.yaml",
        "deregister i-0a1a1a1a --timeout 2d",
        "follow i-0a1a1a1a",
    ]));
}

#[test]
fn missing_settings_are_named() {
    for mode in ["", "--direct"] {
        let args = format!("register i-0a1a1a1a {mode}");
        let ran = Ran::of(usher(&args).env_remove("AWS_REGION"));
        assert_eq!(
            ran.transcript(),
            "InvalidInput: no AWS region is set. Pass --region, or set AWS_REGION.\n[exit 2]"
        );
        let ran = Ran::of(
            usher(&args).env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY"),
        );
        assert!(ran.err.starts_with("AccessDenied: no AWS credentials"), "{}", ran.transcript());
        assert_eq!((ran.code, ran.err.lines().count()), (Some(5), 1));
    }
}

#[test]
fn with_json_a_failure_is_one_document_too() {
    for args in [
        "register web --json",
        "register --json",
        "deregister i-0a1a1a1a --frce --json",
        "demo none --json",
    ] {
        let ran = run(args);
        assert_eq!(
            (ran.code, &ran.json()["error"]["code"]),
            (Some(2), &"InvalidInput".into()),
            "{args}"
        );
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&format!("completions {shell}")).out.contains("min-healthy"), "{shell}");
    }
}

#[test]
fn oversized_input_is_refused_by_its_limit_under_a_memory_cap() {
    let bomb = (1..14).fold("a0: &a0 [1]\n".to_owned(), |text, level| {
        format!("{text}a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(","))
    });
    let folder = tempfile::tempdir().expect("a folder");
    let file = folder.path().join("input.yaml");
    for (text, limit) in [
        (bomb, "limit of 1 MiB"),
        (format!("a: {}", "[".repeat(400_000)), "limit of 32 levels"),
        ("a".repeat(9 << 20), "limit of 1 MiB"),
    ] {
        std::fs::write(&file, text).expect("a file");
        let mut capped = std::process::Command::new("/bin/sh");
        capped
            .args([
                "-c",
                "ulimit -v 262144 && exec \"$0\" validate \"$1\"",
                env!("CARGO_BIN_EXE_usher"),
            ])
            .arg(&file)
            .env_clear();
        let ran = Ran::of(&mut capped);
        assert!(ran.code == Some(2) && ran.out.contains(limit), "{}", ran.transcript());
    }
}
