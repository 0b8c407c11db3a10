//! The commands that look at a whole account, with no stack.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::{Ran, Served, usher};

#[test]
fn the_accounts_flags_work_before_the_command() {
    let account = Served::start("fleet");
    let ran = Ran::of(&mut usher(&format!(
        "--endpoint-url {} --region us-east-2 --stack blue status",
        account.endpoint
    )));
    assert_eq!(ran.code, Some(3));
    assert!(
        ran.err.starts_with("StackNotFound: there is no stack named blue in us-east-2.")
            && ran.err.lines().count() == 1,
        "{}",
        ran.err
    );
}

#[test]
fn status_explain_and_check_agree_about_an_outage() {
    let account = Served::start("fleet");
    insta::assert_snapshot!(account.run("status --all").transcript());
    insta::assert_snapshot!(account.run("explain shop").transcript());
    assert_eq!(account.run("explain web --json").json()["serving"], 3);
    assert_eq!(account.run("check web shop-asg --min-severity error").code, Some(1));
    assert_eq!(account.run("check web --min-severity error").code, Some(0));
}

#[test]
fn watch_prints_again_when_something_has_changed() {
    let account = Served::start("fleet");
    let mut watch =
        account.usher("status --all --watch").stdout(Stdio::piped()).spawn().expect("it starts");
    let mut web = BufReader::new(watch.stdout.take().expect("piped"))
        .lines()
        .map_while(Result::ok)
        .filter(|it| it.starts_with("web "));
    let before = web.next();
    assert_eq!(account.run("adopt web --yes").code, Some(0));
    let after = web.next();
    watch.kill().and_then(|()| watch.wait()).expect("it ends");
    assert_eq!([before, after].map(|it| it.expect("a line").contains("observe")), [false, true]);
}

#[test]
fn adopt_asks_first_and_uninstall_check_lists_what_it_added() {
    let account = Served::start("fleet");
    assert_eq!(account.run("adopt web").code, Some(2));
    assert_eq!(
        account.run("uninstall-check").transcript(),
        "There is no stack named usher here, and nothing waits for one.\n[exit 0]"
    );
    assert_eq!(account.run("adopt web --balancer api --yes --json").json()["groups"][0]["done"], 5);
    let report = account.run("uninstall-check --json").json();
    assert_eq!(
        Vec::from_iter(report["tags"].as_array().expect("tags").iter().map(|it| &it["on"])),
        ["group web", "tg/api", "tg/web"]
    );
}

#[test]
fn a_groups_history_fails_if_a_part_of_it_could_not_be_read() {
    let folder = tempfile::tempdir().expect("a folder");
    let file = folder.path().join("denied.yaml");
    let fault = "fault: {kind: denied, action: DescribeScalingActivities, times: 1}";
    let scenario =
        format!("title: Denied\naccount: {{groups: [{{name: web}}]}}\nscript: [{{{fault}}}]");
    std::fs::write(&file, scenario).expect("written");
    let account = Served::start(&file.to_string_lossy());
    let ran = account.run("history web");
    assert!(
        ran.code == Some(1) && ran.out.contains("DescribeScalingActivities"),
        "{}",
        ran.transcript()
    );
    assert_eq!(account.run("history web").code, Some(0));
}
