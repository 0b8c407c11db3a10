//! Which documents may be run, and what they are told.

use std::collections::BTreeMap;

use crate::model::tags::{self, MANAGED_BY};
use crate::model::text::joined;
use crate::model::{
    Code, CommandKind, Document, Failure, Instance, Parameter, Request, Span, Stack, Trigger,
    document_name,
};

/// A document gets those of these that it declares. SSM refuses any other.
const PARAMETERS: [&str; 5] = ["InstanceId", "GroupName", "Reason", "TimeoutSeconds", VOLUMES];

pub(crate) const VOLUMES: &str = "Volumes";

/// What can be told without asking AWS.
pub(crate) fn check_tag(kind: CommandKind, name: &str, stack: &Stack) -> Result<(), Failure> {
    let tag = kind.tag();
    document_name(name).map_err(|cause| {
        Code::InvalidInput.because(format!("the tag {tag}: {cause}"), "Correct the tag.")
    })?;
    match stack.allows(Parameter::AllowCommands) {
        true => Ok(()),
        false => Err(Code::FeatureDisabled.because(
            format!("the stack {stack} may not run {name} ({tag}), because its parameter AllowCommands is false"),
            "Deploy the stack with AllowCommands=true, or remove the tag.",
        )),
    }
}

pub(crate) fn check(
    kind: CommandKind,
    name: &str,
    found: Option<&Document>,
    stack: &Stack,
) -> Result<(), Failure> {
    let what = format!("the SSM document {name} ({})", kind.tag());
    let invalid = |cause: String, next: String| {
        Err(Code::InvalidDocument.because(format!("{what} {cause}"), next))
    };
    let Some(found) = found else {
        return invalid(
            "does not exist in this account and region".into(),
            "Create it, or correct the tag.".into(),
        );
    };
    if !tags::grants_writes(&found.tags, stack) {
        return Err(Code::NotManaged.because(
            format!("{what} is not tagged {MANAGED_BY}={stack}"),
            "Tag the document, if any instance of this stack may run it.",
        ));
    }
    if found.kind != "Command" {
        return invalid(
            format!("is of the type {}", found.kind),
            "Name a document of the type Command.".into(),
        );
    }
    let required = found.parameters.iter().filter(|(_, has_default)| !**has_default);
    match joined(required.map(|(name, _)| name).filter(|name| !PARAMETERS.contains(&name.as_str())))
    {
        none if none.is_empty() => Ok(()),
        unknown => invalid(
            format!("has no default for {unknown}"),
            format!("Add a default. Usher passes only {}.", joined(PARAMETERS)),
        ),
    }
}

/// SSM's own refusal would look like that for an agent that is not up yet.
pub(crate) fn check_instance(instance: &Instance, stack: &Stack) -> Result<(), Failure> {
    match tags::grants_writes(&instance.tags, stack) {
        true => Ok(()),
        false => Err(Code::NotManaged.because(
            format!("{} is not itself tagged {MANAGED_BY}={stack}, so IAM will not let a command run there", instance.id),
            "Tag the instance, and set PropagateAtLaunch on its group's tag.",
        )),
    }
}

/// `volumes` has the id of the volume at each device.
pub(crate) fn parameters(
    document: &Document,
    (kind, request, is_for_a_roll): (CommandKind, &Request, bool),
    group: Option<&str>,
    time_left: Span,
    volumes: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let volumes = Vec::from_iter(volumes.iter().map(|(device, id)| format!("{device}={id}")));
    let values = [
        request.instance.to_string(),
        group.unwrap_or_default().into(),
        if is_for_a_roll { "roll" } else { reason(kind, request) }.into(),
        time_left.0.max(1).to_string(),
        volumes.join(" "),
    ];
    let all = PARAMETERS.into_iter().map(String::from).zip(values);
    all.filter(|(name, _)| document.parameters.contains_key(name)).collect()
}

pub(super) fn reason(kind: CommandKind, request: &Request) -> &'static str {
    let route =
        request.hook.as_ref().map(|hook| (hook.origin.as_deref(), hook.destination.as_deref()));
    match (kind, route, request.trigger) {
        (CommandKind::BeforeRegister, Some((Some("WarmPool"), _)), _) => "leave-warm-pool",
        (CommandKind::BeforeRegister, Some(_), _) => "launch",
        (CommandKind::BeforeRegister, None, Trigger::Manual) => "register",
        (CommandKind::BeforeRegister, None, _) => "start",
        (CommandKind::AfterDrain, Some((_, Some("WarmPool"))), _) => "enter-warm-pool",
        (CommandKind::AfterDrain, Some((_, Some("AutoScalingGroup"))), _) => "replace-root-volume",
        (CommandKind::AfterDrain, Some(_), _) => "terminate",
        (CommandKind::AfterDrain, None, Trigger::Spot) => "interruption",
        (CommandKind::AfterDrain, None, _) => "deregister",
    }
}
