//! Rules about tags that one of the stack's IAM policies needs and a resource lacks.

use serde_json::json;

use super::some_of;
use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::{GroupFacts, Launches};
use crate::diagnose::{Finding, Severity};
use crate::model::tags::{self, MANAGED_BY, VOLUME};
use crate::model::text::shell_word;
use crate::model::{Code, LaunchSource, Stack, VolumeSpec};
use crate::volumes;

/// How many instances one printed command tags.
const MAX_TAGGED: usize = 20;

pub(super) fn stray_spaces(facts: &GroupFacts) -> Vec<Finding> {
    let (tags, stack) = (&facts.group.tags, &facts.owner.stack);
    let padded = facts.owner.is_managed() && !tags::grants_writes(tags, stack);
    let Some(value) = tags.get(MANAGED_BY).filter(|_| padded) else { return Vec::new() };
    let finding = StraySpaces.warning(
        format!(
            "{MANAGED_BY} is {value:?}. Usher ignores the spaces and IAM does not, so it denies \
             Standby, the health check fix, and volumes for members that inherit the tag"
        ),
        format!("Set it to exactly {stack}."),
    );
    // The call also sets whether the tag propagates, so there is no command while that is unknown.
    let command = facts.launches.as_ref().map(|launches| {
        tag_group(
            facts,
            needs_tagged_members(facts) || launches.settings.propagated.contains(MANAGED_BY),
        )
    });
    vec![Finding { command, ..finding }]
}

pub(super) fn not_propagated(facts: &GroupFacts) -> Vec<Finding> {
    let untagged = |launches: &Launches| {
        !launches.settings.propagated.contains(MANAGED_BY)
            && !templates_tag_instances(launches, &facts.owner.stack)
    };
    if !needs_tagged_members(facts) || !facts.launches.as_ref().is_some_and(untagged) {
        return Vec::new();
    }
    let effect = match wants_volumes(facts) {
        true => {
            format!("new members have the volumes in {VOLUME}*, and Usher will not register them")
        }
        false => "a command run on new members".into(),
    };
    let finding = TagNotPropagated.error(
        format!("{MANAGED_BY} does not propagate at launch, so IAM will not let {effect}"),
        "Set PropagateAtLaunch on the group's tag.",
    );
    vec![finding.run(tag_group(facts, true))]
}

pub(super) fn untagged_members(facts: &GroupFacts) -> Vec<Finding> {
    let stack = &facts.owner.stack;
    let ids: Vec<String> = (facts.launches.iter().flat_map(|launches| &launches.instances))
        .filter(|(_, instance)| !tags::grants_writes(&instance.tags, stack))
        .map(|(id, _)| id.clone())
        .collect();
    if !needs_tagged_members(facts) || ids.is_empty() {
        return Vec::new();
    }
    let rest = match ids.len() > MAX_TAGGED {
        true => format!(" The command tags the first {MAX_TAGGED}, and --json lists them all."),
        false => String::new(),
    };
    let denied = if facts.owner.options.commands.has_document() {
        "a command run"
    } else {
        "a volume be attached"
    };
    let finding = MembersNotOptedIn.warning(
        format!(
            "{MANAGED_BY}={stack} is missing from {}, so IAM will not let {denied} there",
            some_of(&ids)
        ),
        format!("Tag each one: a group's tag never reaches a running instance.{rest}"),
    );
    let command = tag_resources(ids.iter().take(MAX_TAGGED), stack);
    vec![finding.run(command).about(ids)]
}

pub(super) fn snapshots(facts: &GroupFacts) -> Vec<Finding> {
    let stack = &facts.owner.stack;
    let finding = |volume: &VolumeSpec| {
        let id = volume.snapshot.as_ref()?;
        let found = facts.snapshots.get(id)?.as_ref();
        let refusal = volumes::check_snapshot(volume, id, found, Some(stack)).err()?;
        Some(match refusal.code {
            Code::NotManaged => {
                SnapshotNotOptedIn.of(Severity::Error, refusal).run(tag_resources([id], stack))
            }
            _ => InvalidTag.error(refusal.message, format!("Correct its {VOLUME}* tag.")),
        })
    };
    facts.owner.settings.volumes.iter().filter_map(finding).collect()
}

pub(super) fn parameters(facts: &GroupFacts) -> Vec<Finding> {
    let Some(allowed) = facts.allowed else { return Vec::new() };
    let needs = [
        (
            "AllowVolumes",
            wants_volumes(facts) && !allowed.volumes,
            "no new member gets its volumes",
        ),
        (
            "AllowCommands",
            facts.owner.options.commands.has_document() && !allowed.commands,
            "every command fails",
        ),
    ];
    let finding = |(name, _, effect): (&str, bool, &str)| {
        crate::diagnose::FindingCode::FeatureDisabled.error(
            format!(
                "at its last sweep the stack {} had {name}=false, so {effect}",
                facts.owner.stack
            ),
            format!("Deploy the stack with {name}=true, or remove the tags."),
        )
    };
    needs.into_iter().filter(|(_, is_missing, _)| *is_missing).map(finding).collect()
}

fn needs_tagged_members(facts: &GroupFacts) -> bool {
    wants_volumes(facts)
        || (facts.owner.is_managed() && facts.owner.options.commands.has_document())
}

fn wants_volumes(facts: &GroupFacts) -> bool {
    facts.owner.is_managed() && facts.group.tags.keys().any(|key| key.starts_with(VOLUME))
}

/// Whether every template that the group launches from opts its instances in by itself.
fn templates_tag_instances(launches: &Launches, stack: &Stack) -> bool {
    let choices = &launches.settings.choices;
    !choices.is_empty()
        && choices.iter().all(|choice| match &choice.source {
            LaunchSource::Template(template) => (launches.templates.get(template))
                .and_then(Option::as_ref)
                .is_some_and(|version| tags::grants_writes(&version.instance_tags, stack)),
            LaunchSource::Configuration(_) => false,
        })
}

fn tag_group(facts: &GroupFacts, propagate: bool) -> String {
    // JSON, because the AWS CLI's shorthand would split a name at a comma.
    let tag = json!([{
        "Key": MANAGED_BY,
        "PropagateAtLaunch": propagate,
        "ResourceId": facts.group.name,
        "ResourceType": "auto-scaling-group",
        "Value": facts.owner.stack.as_str(),
    }]);
    format!("aws autoscaling create-or-update-tags --tags {}", shell_word(&tag.to_string()))
}

pub(super) fn tag_resources<'a>(
    ids: impl IntoIterator<Item = &'a String>,
    stack: &Stack,
) -> String {
    let ids: Vec<String> = ids.into_iter().map(|id| shell_word(id)).collect();
    let tag = shell_word(&format!("Key={MANAGED_BY},Value={stack}"));
    format!("aws ec2 create-tags --resources {} --tags {tag}", ids.join(" "))
}
