//! A group's name may hold almost any character.

use serde_json::json;
use usher_shared::model::text::{escape_control, shell_word};
use usher_shared::model::{Outcome, WarningCode};

use crate::support::{member_and_standalone, play};

#[test]
fn any_legal_name_works_and_is_quoted_in_the_command_that_a_warning_suggests() {
    for name in ["a/b,c*\"d'$(reboot)`x`;", "--force", "grüße 組\u{202e}", &"x".repeat(255)] {
        let mut account = member_and_standalone(name);
        account["groups"][0]["tags"]["usher:health-check-type"] = "EBS".into();
        let script = json!([{"scale_out": {"group": name}}]);
        let played = play(json!({"account": account, "script": script, "expect": {}}));
        let report = &played.executions[0].report;

        let arn = report.execution.as_deref().expect("an execution");
        let execution = arn.rsplit(':').next().expect("its name");
        assert!(execution.len() <= 80, "{execution}");
        assert!(execution.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'), "{execution}");

        let warning = &report.warnings[0];
        assert_eq!(report.outcome, Outcome::Succeeded);
        assert_eq!(warning.code, WarningCode::HealthCheckTypeMismatch);
        let separator = if name.starts_with('-') { "-- " } else { "" };
        let command = format!("`usher check {separator}{}`", shell_word(name));
        assert!(warning.message.contains(&command), "{}", warning.message);
        assert_eq!(shlex::split(&shell_word(name)), Some(vec![escape_control(name)]));
    }
    assert_eq!(escape_control("a\u{1b}[2J\u{202e}"), "a\\u{1b}[2J\\u{202e}");
}

#[test]
fn a_group_whose_name_has_a_space_can_be_a_balancers_only_member() {
    let mut account = member_and_standalone("web tier");
    account["target_groups"][0]["tags"]["usher:members"] = "web tier".into();
    play(json!({
        "account": account,
        "script": [{"scale_out": {"group": "web tier"}}],
        "expect": {"reports": [{"operation": "launch", "changed": true}]},
    }));
}
