use super::causes::Sender;
use crate::model::{Code, Report, Stack, Time, Workflow};
use crate::notify::Notification;

const HOSTILE: &str = "-`<!channel> *x*\n$(reboot)";

fn failed_launch(group: &str) -> Notification {
    let error =
        Code::InstanceUnhealthy.because(format!("{group} {}", "&".repeat(3000)), "&".repeat(400));
    let report = Report { error: Some(error), ..Report::empty(Workflow::Launch, "i-0a1a1a1a") };
    let sender = Sender { stack: &Stack::default(), region: "eu-west-1", now: Time(0) };
    assert_eq!(sender.of_report(&report, Some(group), false), []);
    sender.of_report(&report, Some(group), true).remove(0).0
}

#[test]
fn text_names_the_group_the_instance_the_cause_and_the_command() {
    let text = failed_launch("web").text();
    assert!(
        text.starts_with(
            "Group: web\nInstance: i-0a1a1a1a\nCause: InstanceUnhealthy: launch failed: web"
        ),
        "{text}"
    );
    assert!(text.contains("\nRun: usher --region eu-west-1 history web\n"), "{text}");
}

#[test]
fn a_groups_name_stays_text_and_every_field_keeps_its_limit() {
    let notification = failed_launch(&format!("{HOSTILE}é{}", "x".repeat(220)));
    let subject = notification.subject();
    assert!(subject.is_ascii() && subject.len() < 100 && !subject.contains('\n'), "{subject}");
    assert_eq!(notification.text().lines().count(), 8);
    assert_eq!(shlex::split(&notification.command).expect("words")[3..5], ["history", "--"]);

    let content = &notification.chat()["content"];
    let steps = content["nextSteps"].as_array().expect("a list").iter().map(|it| (it, 350));
    for (field, limit) in
        [(&content["title"], 250), (&content["description"], 8000)].into_iter().chain(steps)
    {
        let text = field.as_str().expect("text");
        let outside_code = String::from_iter(text.split('`').step_by(2));
        assert!(
            text.chars().count() <= limit && !text.contains('<') && !outside_code.contains('*'),
            "{text}"
        );
    }
}

#[test]
fn chat_never_gives_a_command_that_it_had_to_change() {
    let command = |group| {
        let chat = failed_launch(group).chat();
        chat["content"]["nextSteps"].as_array().and_then(|it| it.last().cloned()).expect("a step")
    };
    assert_eq!(command("web"), "Run `usher --region eu-west-1 history web`");
    let replaced = command("a`;echo hi;`b");
    assert!(replaced.as_str().is_some_and(|it| it.ends_with(" status --all`")), "{replaced}");
}
