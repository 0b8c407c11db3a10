//! The rules that `explain` and `check` share.

use super::FindingCode::*;
use super::facts::{BalancerInfo, Cause, MissingZone, Owner, UnresolvedReference};
use super::{Finding, Severity};
use crate::model::tags::{self, BALANCERS, ENABLE_ZONE, MANAGED_BY, MODE};
use crate::model::{LoadBalancer, Mode, TargetType, TrafficSources, WarningCode};
use crate::resolve::Source;
use crate::{model, resolve, zones};

pub(super) fn not_resolved(unresolved: &UnresolvedReference) -> Finding {
    let name = unresolved.reference.balancer.name.name();
    let (how, fix) = match (&unresolved.cause, unresolved.reference.source) {
        (Cause::Unread(finding), _) => return finding.clone(),
        (Cause::Ambiguous(failure), _) => {
            return AmbiguousBalancer.of(Severity::Error, failure.clone());
        }
        (Cause::Mistaken(failure), _) => {
            return BalancerNotFound.of(Severity::Error, failure.clone());
        }
        (_, Source::Recorded | Source::Found) => {
            return BalancerNotFound.note(
                format!("the instance was on {name}, which has been deleted"),
                "Nothing, if it was deleted on purpose.",
            );
        }
        (_, Source::Attached) => {
            ("is attached to the group but".into(), "Detach it from the group.".into())
        }
        (_, Source::Tagged) => {
            (format!("is named in {BALANCERS} but"), format!("Correct the {BALANCERS} tag."))
        }
        (_, Source::Named) => {
            return BalancerNotFound.error(
                format!("there is no Classic ELB or target group named {name}"),
                "Check the spelling and the region.",
            );
        }
    };
    BalancerNotFound.error(format!("{name} {how} does not exist"), fix)
}

pub(super) fn bad_tags(owner: &Owner) -> Vec<Finding> {
    let invalid = owner
        .problems
        .invalid
        .iter()
        .map(|failure| InvalidTag.of(Severity::Error, failure.clone()));
    let doubtful = owner.problems.warnings.iter().map(|warning| match warning.code {
        WarningCode::MisspeltTag => misspelt(&warning.message),
        _ => InvalidTag.warning(&warning.message, "Correct the tag."),
    });
    invalid.chain(doubtful).collect()
}

pub(super) fn misspelt(message: &str) -> Finding {
    MisspeltTag.warning(message, "Rename the tag, or remove it.")
}

/// Why the stack does nothing for the owner. `if_untagged` is the severity if it has not opted in.
pub(super) fn left_alone(owner: &Owner, if_untagged: Severity) -> Option<Finding> {
    let Owner { label, stack, settings, .. } = owner;
    let idle = |mode| {
        NotEnforcing.note(
            format!("{label} is in {mode} mode, so Usher changes nothing for it"),
            match label.strip_prefix("group ") {
                Some(group) => format!(
                    "When Usher should act, run `{}`.",
                    crate::model::text::group_command("adopt", group, " --enforce")
                ),
                None => format!("Set {MODE} to enforce when Usher should act."),
            },
        )
    };
    Some(match (&settings.managed_by, settings.mode) {
        (None, _) => NotOptedIn.at(
            if_untagged,
            format!("{label} is not tagged {MANAGED_BY}={stack}, so Usher leaves it alone"),
            match label.strip_prefix("group ") {
                Some(group) => format!("To opt in, run `{}`. Usher then only observes.", crate::model::text::group_command("adopt", group, "")),
                None => format!("To opt in, tag it {MANAGED_BY}={stack}. With {MODE}=observe, Usher only reports."),
            },
        ),
        (Some(other), _) if !owner.is_managed() => OtherStack.note(
            format!("{label} is managed by the stack {other:?}, not by {stack}"),
            "Name that stack with --stack to see what concerns it.",
        ),
        (_, Mode::Observe) => idle("observe"),
        (_, Mode::Off) => idle("off"),
        (_, Mode::Enforce) => return None,
    })
}

pub(super) fn not_opted_in(
    info: &BalancerInfo,
    owner: &Owner,
    severity: Severity,
) -> Option<Finding> {
    (!tags::grants_writes(info.tags.as_ref()?, &owner.stack))
        .then(|| BalancerNotOptedIn.of(severity, model::not_opted_in(info.name(), &owner.stack)))
}

pub(super) fn not_a_member(
    info: &BalancerInfo,
    group: Option<&str>,
    id: &str,
    severity: Severity,
) -> Option<Finding> {
    let refusal = resolve::not_listed(info.name(), info.tags.as_ref()?, group, id)?;
    Some(NotAMember.of(severity, refusal))
}

pub(super) fn no_listener(info: &BalancerInfo) -> Option<Finding> {
    info.balancer.front.is_none().then(|| {
        NoListener.error(
            format!(
                "no load balancer forwards to {}, so it checks nothing and gets no traffic",
                info.name()
            ),
            "Add a listener or a rule that forwards to it.",
        )
    })
}

pub(super) fn other_sources(sources: &TrafficSources) -> Option<Finding> {
    (!sources.is_empty()).then(|| {
        UnsupportedTrafficSource.warning(
            format!("the group has {sources}, where Usher can neither see nor drain a member"),
            "Take members out with `usher deregister --standby`, so that Auto Scaling deregisters them there.",
        )
    })
}

pub(super) fn wrong_target_type(info: &BalancerInfo) -> Option<Finding> {
    let TargetType::Other(kind) = &info.balancer.target_type else { return None };
    Some(WrongTargetType.error(
        format!("{} takes {kind} targets", info.name()),
        "Use a target group of type instance or ip.",
    ))
}

/// A missing zone, and whether Usher would enable it. `if_fixable` is the severity if it would.
pub(super) fn missing_zone(
    load_balancer: &LoadBalancer,
    missing: &MissingZone,
    owner: &Owner,
    if_fixable: Severity,
) -> Finding {
    let (name, zone) = (load_balancer.id.name(), &missing.zone);
    let lacks = format!("{name} does not serve {zone}");
    let add_manually = format!("Add {zone} to {name}.");
    if missing.was_removed == Some(true) {
        return ZoneNotEnabled.of(Severity::Error, zones::evacuated(load_balancer, zone));
    }
    let MissingZone {
        load_balancer_tags: Some(tags),
        by_name: Some(by_name),
        settings: Some(settings),
        subnets: Some(subnets),
        empty_target_groups: Some(empty),
        ..
    } = missing
    else {
        return ZoneNotEnabled
            .error(format!("{lacks}, and whether Usher could enable it is unknown"), add_manually);
    };
    let new = zones::NewZone { load_balancer, settings, tags, zone, subnets };
    let subnet = (!by_name).then(|| new.choose_subnet()).transpose();
    let (label, stack) = (&owner.label, &owner.stack);
    let needs = [
        (!owner.is_managed()).then(|| format!("Tag {label} with {MANAGED_BY}={stack}.")),
        (owner.settings.mode != Mode::Enforce).then(|| format!("Set {MODE} to enforce.")),
        (!owner.settings.enable_zone).then(|| format!("Turn on {ENABLE_ZONE}.")),
        (!tags::grants_writes(tags, stack)).then(|| model::not_opted_in(name, stack).next),
        subnet.as_ref().err().map(|refusal| refusal.next.clone()),
    ];
    let needs: Vec<String> = needs.into_iter().flatten().collect();
    let either = format!("{add_manually} Or, for Usher to add it: {}", needs.join(" "));
    if let Some(refusal) = zones::would_answer_503(&load_balancer.id, zone, empty) {
        // Adding the zone manually is no way round this.
        let next = [refusal.next].into_iter().chain(needs).collect::<Vec<_>>().join(" ");
        let others = subnet.err().map(|it| format!("; also, {}", it.message)).unwrap_or_default();
        return ZoneNotEnabled.error(refusal.message + &others, next);
    }
    match subnet {
        Err(refusal) => ZoneNotEnabled.error(refusal.message, either),
        Ok(_) if !needs.is_empty() => {
            ZoneNotEnabled.error(format!("{lacks}, and Usher may not enable it"), either)
        }
        Ok(subnet) => {
            let with = subnet.map(|it| format!(", with {}", it.subnet)).unwrap_or_default();
            let unless = match missing.was_removed {
                None => {
                    ", unless someone removed it on purpose (the stack's table could not be read)"
                }
                Some(_) => "",
            };
            ZoneNotEnabled.at(
                if_fixable,
                format!("{lacks}. Usher enables it when it next registers an instance there{with}{unless}"),
                format!("Let Usher do it, or add {zone} wherever {name} is defined, so that nothing drifts."),
            )
        }
    }
}

pub(super) fn all_targets_unhealthy(name: &str) -> Finding {
    AllTargetsUnhealthy.warning(
        format!("every target of {name} is unhealthy, so the load balancer sends requests to all of them anyway"),
        "If clients still get answers, suspect the health check. Once one target is healthy, it gets all the requests.",
    )
}
