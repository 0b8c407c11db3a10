use std::collections::BTreeMap;

use super::sending::{self, Decision, Sender};
use super::{document, ending};
use crate::execution::fixtures::*;
use crate::execution::{Policy, Resolved};
use crate::model::CommandKind::{AfterDrain, BeforeRegister};
use crate::model::tags::{MANAGED_BY, Tags};
use crate::model::*;

fn command(kind: CommandKind, generation: u64, result: Option<CommandResult>) -> SentCommand {
    SentCommand {
        kind,
        generation,
        document: "work".into(),
        sender: "another".into(),
        comment: "one".into(),
        sent: Time(0),
        deadline: at(900),
        instance_started: Time(0),
        id: Some("id".into()),
        cancelled_by: None,
        result: result.map(|result| (Time(1), result)),
    }
}

fn resolved() -> Resolved {
    let mut resolved = Resolved { generation: Some(2), ..Resolved::default() };
    let commands = &mut resolved.tag_options.commands;
    (commands.before_register, commands.after_drain) = (Some("work".into()), Some("work".into()));
    resolved
}

fn sender(kind: CommandKind, trigger: Trigger, resolved: &Resolved) -> Sender<'_> {
    let policy = Policy::new(trigger, false, Mode::Enforce);
    Sender {
        kind,
        execution: "own",
        started: START,
        policy,
        resolved,
        delays_termination: false,
        over: None,
    }
}

fn record(owed: bool, last: Option<SentCommand>) -> InstanceItem {
    let mut record = InstanceItem::default();
    (record.generation, record.commands) = (2, CommandRecord { owed: owed.then_some(2), last });
    record
}

#[test]
fn a_command_is_sent_once_for_each_generation_and_never_beside_another() {
    use Trigger::*;
    let failed = Some(CommandResult::Failed {
        failure: failure(Code::CommandFailed),
        is_instances_fault: true,
    });
    let (succeeded, resolved) = (Some(CommandResult::Succeeded), resolved());
    for (kind, trigger, owed, last, expected) in [
        (BeforeRegister, Hook, true, None, "Send"),
        (BeforeRegister, Manual, false, None, "Needless"),
        (BeforeRegister, Sweep, true, None, "Missed"),
        (BeforeRegister, Sweep, false, None, "Needless"),
        (BeforeRegister, Hook, true, Some(command(BeforeRegister, 2, None)), "Watch"),
        (BeforeRegister, Manual, false, Some(command(AfterDrain, 1, None)), "Watch"),
        (BeforeRegister, Hook, true, Some(command(BeforeRegister, 2, failed.clone())), "Ended"),
        (BeforeRegister, Manual, true, Some(command(BeforeRegister, 2, failed.clone())), "Send"),
        (AfterDrain, Hook, false, Some(command(AfterDrain, 2, succeeded.clone())), "Needless"),
        (AfterDrain, Hook, false, Some(command(AfterDrain, 1, succeeded)), "Send"),
        (AfterDrain, Hook, false, Some(command(AfterDrain, 2, failed)), "Ended"),
        (AfterDrain, Hook, true, Some(command(BeforeRegister, 1, None)), "Watch"),
        (AfterDrain, Spot, true, Some(command(BeforeRegister, 1, None)), "Send"),
        (AfterDrain, Spot, true, Some(command(AfterDrain, 1, None)), "Watch"),
    ] {
        let decision =
            format!("{:?}", sender(kind, trigger, &resolved).decide(&record(owed, last.clone())));
        assert!(decision.starts_with(expected), "{kind:?} {trigger} {owed} {last:?}: {decision}");
    }
}

#[test]
fn a_removal_that_a_registration_has_overtaken_sends_nothing() {
    let (mut record, resolved) = (record(false, None), resolved());
    let (workflow, trigger) = (Workflow::Register, Trigger::Manual);
    record.intent = Some(DesiredStateChange {
        aim: DesiredState::In,
        at: START,
        workflow,
        trigger,
        places: Vec::new(),
    });
    record.generation = 3;
    assert_eq!(sender(AfterDrain, trigger, &resolved).decide(&record), Decision::Superseded);
}

#[test]
fn only_a_success_since_it_was_owed_settles_before_register() {
    for (generation, result, is_owed) in [
        (2, CommandResult::Succeeded, false),
        (1, CommandResult::Succeeded, true),
        (2, CommandResult::Interrupted, true),
    ] {
        let mut commands = record(true, Some(command(BeforeRegister, generation, None))).commands;
        sending::update(&mut commands, &command(BeforeRegister, generation, Some(result)));
        assert_eq!(commands.owed.is_some(), is_owed, "{generation}");
    }
}

fn document(parameters: &[(&str, bool)]) -> Document {
    Document {
        kind: "Command".into(),
        tags: Tags::from([(MANAGED_BY.into(), "usher".into())]),
        parameters: parameters
            .iter()
            .map(|(name, has_default)| (name.to_string(), *has_default))
            .collect(),
    }
}

#[test]
fn a_document_must_exist_have_opted_in_and_need_no_other_parameter() {
    let check = |found: Option<Document>| {
        document::check(AfterDrain, "work", found.as_ref(), &Stack::default())
    };
    assert_eq!(check(Some(document(&[("Reason", false), ("Service", true)]))), Ok(()));
    for (found, code, cause) in [
        (None, Code::InvalidDocument, "does not exist"),
        (Some(Document { tags: Tags::new(), ..document(&[]) }), Code::NotManaged, "is not tagged"),
        (
            Some(Document { kind: "Automation".into(), ..document(&[]) }),
            Code::InvalidDocument,
            "of the type Automation",
        ),
        (Some(document(&[("Service", false)])), Code::InvalidDocument, "no default for Service"),
    ] {
        let failure = check(found).expect_err(cause);
        assert!(failure.code == code && failure.message.contains(cause), "{failure}");
    }
}

#[test]
fn a_document_gets_only_the_parameters_that_it_declares() {
    let (found, request) = (
        document(&[("Reason", false), ("GroupName", false), ("Service", true)]),
        request(Trigger::Spot),
    );
    let parameters = document::parameters(
        &found,
        (AfterDrain, &request, false),
        None,
        Span(60),
        &BTreeMap::new(),
    );
    let expected = [("GroupName".into(), String::new()), ("Reason".into(), "interruption".into())];
    assert_eq!(parameters, BTreeMap::from(expected));
}

#[test]
fn a_failure_gives_the_exit_code_and_the_end_of_stderr_as_text() {
    let (id, long) =
        (ID.parse().expect("an id"), format!("{}\u{1b}[2Jdisk full\n", "x".repeat(9000)));
    for (status, code, stderr, says, is_its_fault) in [
        ("Failed", 32, Ok(&*long), "xx\\u{1b}[2Jdisk full", true),
        (
            "Failed",
            32,
            Err("Throttling"),
            "with exit code 32; its stderr could not be read (Throttling)",
            true,
        ),
        ("Failed", -1, Ok(""), "as Failed (Undeliverable); its stderr is empty", false),
        ("TimedOut", 137, Ok("killed"), "as TimedOut (Undeliverable); stderr: killed", true),
    ] {
        let invocation = Invocation {
            status: status.into(),
            details: "Undeliverable".into(),
            failed_step: Some(("run".into(), code)),
        };
        let CommandResult::Failed { failure, is_instances_fault } =
            ending::result(&command(AfterDrain, 1, None), &id, &invocation, stderr)
        else {
            panic!("{status} is a failure")
        };
        assert!(failure.message.ends_with(says) && is_instances_fault == is_its_fault, "{failure}");
    }
}
