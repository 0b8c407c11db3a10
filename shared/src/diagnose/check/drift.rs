//! Rules about members that the group would no longer launch as they are.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::some_of;
use crate::diagnose::Finding;
use crate::diagnose::FindingCode::*;
use crate::diagnose::facts::{GroupFacts, Launches};
use crate::model::text::{group_command, joined};
use crate::model::{
    Instance, LaunchChoice, LaunchSource, LaunchedMember, TemplateRef, TemplateVersion, TypeChoice,
};

/// How many different kinds of drift the message lists.
const MAX_KINDS: usize = 4;

pub(super) fn missing_template(facts: &GroupFacts) -> Vec<Finding> {
    let templates = facts.launches.iter().flat_map(|launches| &launches.templates);
    let finding = |template| {
        LaunchTemplateNotFound.error(
            format!("{template} does not exist, so launches from it fail"),
            "Give the group a template and a version that exist.",
        )
    };
    templates.filter(|(_, found)| found.is_none()).map(|(template, _)| finding(template)).collect()
}

/// Each member that differs, with how.
pub(in crate::diagnose) fn drifted(
    launches: &Launches,
    zones: &[String],
) -> Vec<(String, Vec<Drift>)> {
    let settings = &launches.settings;
    // A member may match any choice, so if one is unknown, only its zone or subnet can be judged.
    let resolved: Option<Vec<ResolvedChoice>> =
        settings.choices.iter().map(|choice| ResolvedChoice::of(choice, launches)).collect();
    let resolved = resolved.unwrap_or_default();
    let of_member = |member: &LaunchedMember| {
        let instance = launches.instances.get(&member.instance);
        let location = match settings.subnets.is_empty() {
            true => Drift::unless_among("zone", Some(&member.zone), zones),
            false => {
                let subnet = instance.and_then(|instance| instance.build.subnet.as_deref());
                Drift::unless_among("subnet", subnet, &settings.subnets)
            }
        };
        let drifts =
            Vec::from_iter(location.into_iter().chain(nearest(&resolved, member, instance)));
        (!drifts.is_empty()).then(|| (member.instance.clone(), drifts))
    };
    settings.members.iter().filter_map(of_member).collect()
}

/// Completes "i-0abc1234 has ...".
pub(in crate::diagnose) fn describe(drifts: &[Drift]) -> String {
    let (has, now) = (drifts.iter().map(|drift| &drift.has), drifts.iter().map(|drift| &drift.now));
    format!("{}; a new one would have {}", joined(has), joined(now))
}

pub(super) fn members(facts: &GroupFacts) -> Vec<Finding> {
    let Some(launches) = &facts.launches else { return Vec::new() };
    let (settings, mut ids) = (&launches.settings, Vec::new());
    let mut kinds: BTreeMap<Vec<Drift>, Vec<String>> = BTreeMap::new();
    for (id, drifts) in drifted(launches, &facts.group.zones) {
        ids.push(id.clone());
        kinds.entry(drifts).or_default().push(id);
    }
    if ids.is_empty() {
        return Vec::new();
    }
    let message = format!(
        "the group would no longer launch {} of its {} members as they are. {}",
        ids.len(),
        settings.members.len(),
        summary(kinds)
    );
    let fix = "Nothing changes a running instance. Replace them, new ones first.";
    let command = group_command("replace", &facts.group.name, " --drifted");
    let harm = facts
        .has_outage()
        .then(|| "launch members from settings that may be the cause of the outage".into());
    vec![MembersDrifted.warning(message, fix).run_unless(harm, command).about(ids)]
}

/// The commonest kinds first.
fn summary(kinds: BTreeMap<Vec<Drift>, Vec<String>>) -> String {
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|(_, ids)| (Reverse(ids.len()), ids.first().cloned()));
    let listed = kinds.iter().take(MAX_KINDS).map(|(drifts, ids)| {
        format!(
            "{} {} {}",
            some_of(ids),
            if ids.len() == 1 { "has" } else { "have" },
            describe(drifts)
        )
    });
    let others: usize = kinds.iter().skip(MAX_KINDS).map(|(_, ids)| ids.len()).sum();
    let rest = (others > 0).then(|| format!("Other differences account for {others} more"));
    Vec::from_iter(listed.chain(rest)).join(". ")
}

/// How a member differs from the launch choice that it is most like.
fn nearest(
    resolved: &[ResolvedChoice],
    member: &LaunchedMember,
    instance: Option<&Instance>,
) -> Vec<Drift> {
    let kind = instance.and_then(|instance| instance.build.instance_type.as_deref());
    // An override ties a type to its template, so only those for the member's type count.
    let fits = |choice: &ResolvedChoice| {
        kind.zip(choice.instance_type).is_none_or(|(has, now)| has == now)
    };
    let any_fits = resolved.iter().any(fits);
    let candidates = resolved.iter().filter(|choice| !any_fits || fits(choice));
    let drifts = candidates.map(|choice| choice.drifts(member, instance)).min_by_key(Vec::len);
    let mut drifts = drifts.unwrap_or_default();
    if !any_fits {
        let kinds: BTreeSet<&str> =
            resolved.iter().filter_map(|choice| choice.instance_type).collect();
        let kinds: Vec<String> = kinds.into_iter().map(Into::into).collect();
        drifts.extend(Drift::unless_among("type", kind, &kinds));
    }
    drifts
}

/// One difference: what a member has, and what a new member would have now.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::diagnose) struct Drift {
    has: String,
    now: String,
}

impl Drift {
    fn unless_among(field: &str, has: Option<&str>, allowed: &[String]) -> Option<Self> {
        let has = has.filter(|has| !allowed.is_empty() && !allowed.iter().any(|it| it == has))?;
        let now = match allowed {
            [only] => format!("{field} {only}"),
            _ => format!("a {field} from ({})", some_of(allowed)),
        };
        Some(Self { has: format!("{field} {has}"), now })
    }

    fn unless_equal(field: &str, has: Option<&str>, now: Option<&str>) -> Option<Self> {
        let words = |value: Option<&str>| {
            value.map_or_else(|| format!("no {field}"), |value| format!("{field} {value}"))
        };
        (has != now).then(|| Self { has: words(has), now: words(now) })
    }
}

/// One of the group's launch choices, with its template looked up. `None` allows any value.
struct ResolvedChoice<'a> {
    source: &'a LaunchSource,
    version: Option<&'a TemplateVersion>,
    instance_type: Option<&'a str>,
    image: Option<&'a str>,
}

impl<'a> ResolvedChoice<'a> {
    fn of(choice: &'a LaunchChoice, launches: &'a Launches) -> Option<Self> {
        let version = match &choice.source {
            LaunchSource::Template(template) => Some(launches.templates.get(template)?.as_ref()?),
            LaunchSource::Configuration(_) => None,
        };
        let instance_type = match &choice.instance_type {
            TypeChoice::OfSource => version.and_then(|version| version.instance_type.as_deref()),
            TypeChoice::Named(name) => Some(name.as_str()),
            TypeChoice::ByAttributes => None,
        };
        let image = choice.image.as_deref().or_else(|| version?.image.as_deref());
        // A Systems Manager parameter stands for an image, and never equals one.
        let image = image.filter(|image| !image.starts_with("resolve:"));
        Some(Self { source: &choice.source, version, instance_type, image })
    }

    fn drifts(&self, member: &LaunchedMember, instance: Option<&Instance>) -> Vec<Drift> {
        let build = instance.map(|instance| &instance.build);
        let image = build.zip(self.image).and_then(|(build, image)| {
            Drift::unless_equal("image", build.image.as_deref(), Some(image))
        });
        let key = build.zip(self.version).and_then(|(build, version)| {
            Drift::unless_equal("key", build.key.as_deref(), version.key.as_deref())
        });
        [self.other_source(origin(member, instance)), image, key].into_iter().flatten().collect()
    }

    fn other_source(&self, origin: Option<LaunchSource>) -> Option<Drift> {
        let has = origin
            .as_ref()
            .map_or_else(|| "no launch template or configuration".into(), ToString::to_string);
        let (LaunchSource::Template(wanted), Some(version)) = (self.source, self.version) else {
            let now = self.source.to_string();
            return (origin.as_ref() != Some(self.source)).then_some(Drift { has, now });
        };
        let pinned = TemplateRef { version: version.number.clone(), ..wanted.clone() };
        let remark = match &origin {
            Some(LaunchSource::Template(used)) if used.is_same_template(wanted) => {
                if !used.is_pinned() || used.version == pinned.version {
                    return None;
                }
                ""
            }
            Some(LaunchSource::Template(used)) if used.name == wanted.name => {
                " (a new template of that name)"
            }
            _ => "",
        };
        let alias =
            if wanted.is_pinned() { String::new() } else { format!(" ({})", wanted.version) };
        Some(Drift { has, now: format!("{pinned}{alias}{remark}") })
    }
}

/// What a member was launched from. EC2 tags it with the number that an alias meant at the time.
fn origin(member: &LaunchedMember, instance: Option<&Instance>) -> Option<LaunchSource> {
    let number = instance.and_then(|instance| instance.tags.get("aws:ec2launchtemplate:version"));
    match (member.source.clone()?, number) {
        (LaunchSource::Template(used), Some(number)) if !used.is_pinned() => {
            Some(LaunchSource::Template(TemplateRef { version: number.clone(), ..used }))
        }
        (source, _) => Some(source),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Build, InstanceState, Lifecycle, Time};

    fn template(name: &str, version: &str) -> LaunchSource {
        let (id, name) = (Some(format!("lt-{name}")), Some(name.into()));
        LaunchSource::Template(TemplateRef { id, name, version: version.into() })
    }

    /// For a member of this type and source, when each choice's template is at version 2.
    fn drift(choices: &[(&str, Option<&str>)], kind: &str, source: LaunchSource) -> String {
        let version = TemplateVersion {
            number: "2".into(),
            image: None,
            key: None,
            instance_type: None,
            instance_tags: Default::default(),
        };
        let sources: Vec<_> = choices.iter().map(|(name, _)| template(name, "2")).collect();
        let resolved =
            sources.iter().zip(choices).map(|(source, (_, instance_type))| ResolvedChoice {
                source,
                version: Some(&version),
                instance_type: *instance_type,
                image: None,
            });
        let member = LaunchedMember {
            instance: "i-0a1a1a1a".into(),
            lifecycle: Lifecycle("InService".into()),
            zone: "a".into(),
            source: Some(source),
        };
        let instance = Instance {
            id: member.instance.parse().expect("an id"),
            state: InstanceState::Running,
            zone: member.zone.clone(),
            vpc: None,
            address: None,
            security_groups: Vec::new(),
            launched: Time(0),
            tags: [("aws:ec2launchtemplate:version".into(), "1".into())].into(),
            build: Build { instance_type: Some(kind.into()), ..Build::default() },
        };
        let drifts = nearest(&Vec::from_iter(resolved), &member, Some(&instance));
        joined(drifts.iter().map(|drift| format!("{} > {}", drift.has, drift.now)))
    }

    #[test]
    fn an_override_ties_its_type_to_its_own_template() {
        let choices = [("intel", Some("m5.large")), ("arm", Some("m6g.large"))];
        assert_eq!(drift(&choices, "m6g.large", template("arm", "2")), "");
        assert_eq!(
            drift(&choices, "m6g.large", template("intel", "2")),
            "launch template intel version 2 > launch template arm version 2"
        );
    }

    #[test]
    fn any_type_may_have_been_picked_by_its_attributes() {
        assert_eq!(drift(&[("web", None)], "c7i.large", template("web", "2")), "");
    }

    #[test]
    fn a_members_alias_means_the_version_that_it_was_launched_from() {
        assert_eq!(
            drift(&[("web", None)], "t3.micro", template("web", "$Latest")),
            "launch template web version 1 > launch template web version 2"
        );
    }
}
