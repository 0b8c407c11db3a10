//! Opting in. The balancers come first and the hooks last, so that no hook fires for a group that is half set up.

use super::{BalancerTags, Facts, HEARTBEAT, Write};
use crate::model::tags::{self, BALANCERS, MANAGED_BY, MEMBERS, MODE, Tags};
use crate::model::text::{group_command, items, shell_word};
use crate::model::{
    BalancerChoice, BalancerId, Code, Failure, Group, HookResult, Mode, Settings, Stack,
    Transition, Warning, WarningCode, group_deleting,
};
use crate::resolve::not_listed;

/// AWS's limit on the value of a tag.
const MAX_VALUE: usize = 256;

pub(in crate::adopt) fn writes(
    facts: &Facts,
    balancers: &BalancerTags,
    stack: &Stack,
    enforces: bool,
) -> Result<Vec<Write>, Failure> {
    let group = &facts.group;
    if group.deleting {
        return Err(group_deleting(&group.name));
    }
    refuse_another_stack(&format!("group {}", group.name), &group.tags, stack)?;
    let mut writes = Vec::new();
    for id in &facts.balancers {
        let added = balancer_tags(id, &balancers[id], group, stack)?;
        writes.extend((!added.is_empty()).then(|| Write::TagBalancer(id.clone(), added)));
    }
    let mut added = group_tags(facts, stack)?;
    added.retain(|key, value| group.tags.get(key) != Some(value));
    writes.extend((!added.is_empty()).then(|| Write::TagGroup(added.clone())));
    for (name, on) in
        [(stack.launch_hook(), Transition::Launch), (stack.terminate_hook(), Transition::Terminate)]
    {
        let known = facts.hooks.iter().find(|it| it.name == name);
        if !known.is_some_and(|it| {
            it.transition == Some(on) && it.default_result == HookResult::Continue
        }) {
            writes.push(Write::PutHook(
                name,
                on,
                known.map_or(HEARTBEAT, |it| it.heartbeat_timeout),
            ));
        }
    }
    let mut after = group.tags.clone();
    after.extend(added);
    if enforces && Settings::read(&after, "").0.mode != Mode::Enforce {
        after.insert(MODE.into(), "enforce".into());
        let (settings, problems) = Settings::read(&after, &format!("group {}", group.name));
        // A key that is close to `usher:mode` keeps the group observing.
        if let Some(warning) = problems.warnings.first().filter(|_| settings.mode != Mode::Enforce)
        {
            return Err(Code::InvalidInput.because(&warning.message, "Remove that tag."));
        }
        problems.invalid.into_iter().next().map_or(Ok(()), Err)?;
        writes.push(Write::TagGroup(Tags::from([(MODE.into(), "enforce".into())])));
    }
    Ok(writes)
}

pub(super) fn refuse_another_stack(what: &str, all: &Tags, stack: &Stack) -> Result<(), Failure> {
    match tags::manager(all).filter(|it| *it != stack.as_str()) {
        None => Ok(()),
        Some(other) => Err(Code::CannotAdopt.because(
            format!("{what} is managed by the stack {other:?}"),
            format!("Add --stack {}, or take it out of that stack first.", shell_word(other)),
        )),
    }
}

/// Those that the balancer lacks.
fn balancer_tags(
    id: &BalancerId,
    known: &Tags,
    group: &Group,
    stack: &Stack,
) -> Result<Tags, Failure> {
    refuse_another_stack(id.name(), known, stack)?;
    let mut added = Tags::new();
    if !tags::grants_writes(known, stack) {
        added.insert(MANAGED_BY.into(), stack.to_string());
    }
    let is_admitted = |all: &Tags| not_listed(id.name(), all, Some(&group.name), "").is_none();
    if !group.attached.contains(id) && !is_admitted(known) {
        let members = format!("{} {}", known.get(MEMBERS).map_or("", |it| it.trim()), group.name)
            .trim()
            .to_owned();
        let is_legal = members.chars().count() <= MAX_VALUE
            && members.chars().all(|c| c.is_alphanumeric() || " _.:/=+-@".contains(c));
        added.insert(MEMBERS.into(), members);
        // A name such as `any`, or one with a space, would admit other groups too.
        let lower = group.name.to_lowercase();
        let is_one_name = !lower.contains(' ') && lower != "any" && !lower.starts_with("prefix:");
        if !is_legal || !is_one_name || !is_admitted(&added) {
            return Err(Code::CannotAdopt.because(
                format!("the {MEMBERS} tag of {} cannot take the name {:?}, because of its characters or its length", id.name(), group.name),
                format!("Add `prefix:START-OF-NAME` or `any` to that tag, or attach {} to the group.", id.name()),
            ));
        }
    }
    Ok(added)
}

/// A group that opts in now observes, whatever an old `usher:mode` says.
fn group_tags(Facts { group, added, .. }: &Facts, stack: &Stack) -> Result<Tags, Failure> {
    let mut wanted = Tags::from([(MANAGED_BY.into(), stack.to_string())]);
    if tags::manager(&group.tags).is_none() {
        wanted.insert(MODE.into(), "observe".into());
    }
    let mut list = Vec::from_iter(tags::list(&group.tags, BALANCERS).map(String::from));
    let known = list.len();
    for (choice, id) in added {
        let is_same = |it: BalancerChoice| {
            it.balancer.name.may_mean(id)
                && (it.balancer.port, it.interface) == (choice.balancer.port, choice.interface)
        };
        let is_attached = group.attached.contains(id)
            && choice.balancer.port.is_none()
            && choice.interface.is_none();
        if !is_attached && !list.iter().any(|it| it.parse().is_ok_and(is_same)) {
            // With its family, so that a later balancer of the same name cannot make it ambiguous.
            let family = if matches!(id, BalancerId::Classic(_)) { "elb" } else { "tg" };
            let name =
                crate::model::with_port(&format!("{family}/{}", id.name()), choice.balancer.port);
            list.push(
                name + &choice.interface.map(|index| format!("@{index}")).unwrap_or_default(),
            );
        }
    }
    if list.len() > known {
        let value = list.join(" ");
        if value.len() > MAX_VALUE {
            let message = format!(
                "{} balancers do not fit in the {MAX_VALUE} characters of {BALANCERS}",
                items(&value).count()
            );
            return Err(
                Code::CannotAdopt.because(message, "Attach some of them to the group instead.")
            );
        }
        wanted.insert(BALANCERS.into(), value);
    }
    Ok(wanted)
}

pub(in crate::adopt) fn owned_by_template(group: &Group) -> Option<Warning> {
    let owner = group.tags.get("aws:cloudformation:stack-name")?;
    Some(WarningCode::OwnedByTemplate.because(format!(
        "group {} belongs to the CloudFormation stack {owner}, whose next update may undo changes to its tags. \
         Make them in that template: `{}` has them",
        group.name,
        group_command("adopt", &group.name, " --print cloudformation")
    )))
}
