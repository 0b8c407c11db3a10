//! Rules about `usher:before-register` and `usher:after-drain`.

use crate::commands::check_document;
use crate::diagnose::FindingCode::{DocumentNotOptedIn, InvalidDocument, NoEffect};
use crate::diagnose::facts::GroupFacts;
use crate::diagnose::{Finding, Severity};
use crate::model::tags::{BEFORE_REGISTER, MANAGED_BY, ON_COMMAND_FAILURE};
use crate::model::{Code, CommandKind};

pub(super) fn documents(facts: &GroupFacts) -> Vec<Finding> {
    let stack = &facts.owner.stack;
    let finding = |kind| {
        let name = facts.owner.options.commands.document(kind)?;
        let refusal =
            check_document(kind, name, facts.documents.get(name)?.as_ref(), stack).err()?;
        Some(match refusal.code {
            Code::NotManaged => DocumentNotOptedIn.of(Severity::Error, refusal).run(format!(
                "aws ssm add-tags-to-resource --resource-type Document --resource-id={name} --tags Key={MANAGED_BY},Value={stack}"
            )),
            _ => InvalidDocument.of(Severity::Error, refusal),
        })
    };
    CommandKind::ALL.into_iter().filter_map(finding).collect()
}

pub(super) fn without_effect(facts: &GroupFacts) -> Vec<Finding> {
    let commands = &facts.owner.options.commands;
    let needless = (commands.abandons && commands.before_register.is_none()).then(|| {
        NoEffect.warning(
            format!("{ON_COMMAND_FAILURE}=abandon has no effect, because it applies only to {BEFORE_REGISTER}"),
            "Remove the tag.",
        )
    });
    let is_unguarded = commands.before_register.is_some()
        && !commands.abandons
        && !facts.group.attached.is_empty();
    let unguarded = is_unguarded.then(|| {
        NoEffect.note(
            format!("if {BEFORE_REGISTER} fails, Auto Scaling still registers the member with the attached balancers"),
            format!("Set {ON_COMMAND_FAILURE}=abandon, unless the member would then fail its health checks."),
        )
    });
    needless.into_iter().chain(unguarded).collect()
}
