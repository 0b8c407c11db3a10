//! What still depends on a stack, in the order in which to deal with it.

use crate::model::tags::Tags;
use serde::Serialize;
use serde_json::{Value, json};

use super::check::some_of;
use super::facts::{Dependants, Tagged};
use crate::model::text::{group_command, joined, shell_word};
use crate::model::{
    Balancer, BalancerId, BalancerName, BalancerPort, BalancerRef, CommandKind, Group, HealthState,
    Mode, Options, Report, Span, Stack, TargetType, Volume, VolumeRecord, VolumeState, tags,
};

#[derive(Debug, Serialize)]
pub struct UninstallReport {
    pub version: u32,
    pub stack: String,
    /// Whether the stack can be deleted now.
    pub ready: bool,
    /// What to do first comes first.
    pub dependants: Vec<Dependant>,
    /// What deleting the stack leaves as it is.
    pub stays: Vec<String>,
}

/// An [`UninstallReport`], with what it has no field for.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Uninstall {
    #[serde(flatten)]
    pub report: UninstallReport,
    pub stack_exists: bool,
    /// They do no harm once the stack is gone, but a new stack of the same name would obey them.
    pub tags: Vec<LeftoverTags>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LeftoverTags {
    /// Such as `group web`.
    pub on: String,
    pub keys: Vec<String>,
    pub command: String,
}

#[derive(Debug, Serialize)]
pub struct Dependant {
    pub kind: DependantKind,
    pub subject: String,
    pub message: String,
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DependantKind {
    Hold,
    Route,
    Wait,
    Hook,
    Volume,
}

impl DependantKind {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Hold => "Put held instances back, while Usher still can",
            Self::Route => "Replace what only Usher does",
            Self::Wait => {
                "Let the waits end: deleting a hook abandons the launches that wait on it"
            }
            Self::Hook => "Delete the hooks, in your templates too",
            Self::Volume => "Finish these volumes with `usher ensure`, or delete them",
        }
    }
}

pub(super) fn report(found: &Dependants, stack: &Stack) -> UninstallReport {
    let dependants: Vec<Dependant> = [holds, routes, waits, hooks, unfinished_volumes]
        .iter()
        .flat_map(|rule| rule(found, stack))
        .collect();
    let table = found
        .records
        .as_ref()
        .map(|_| format!("The table {stack}, with its record of who belongs where"));
    let unattached =
        found.volumes.iter().filter(|it| is_unattached(it) && !is_unfinished(found, it));
    let stays =
        [Some("Every registration, every zone that Usher enabled, and the logs".into()), table]
            .into_iter()
            .flatten();
    UninstallReport {
        version: Report::VERSION,
        stack: stack.to_string(),
        ready: dependants.is_empty(),
        dependants,
        stays: stays.chain(unattached.map(|it| describe(found, it))).collect(),
    }
}

pub(super) fn tags_to_remove(found: &Dependants) -> Vec<LeftoverTags> {
    let keys = |all: &Tags| {
        Vec::from_iter(all.keys().filter(|key| key.starts_with(tags::PREFIX)).cloned())
    };
    let words = |keys: &[String], write: &dyn Fn(&String) -> String| {
        Vec::from_iter(keys.iter().map(|it| shell_word(&write(it)))).join(" ")
    };
    let of_owner = |owner: &Tagged| {
        let (name, keys) = (&owner.name, keys(&owner.tags));
        match owner.group {
            Some(_) => {
                let tag = |key| json!({"ResourceId": name, "ResourceType": "auto-scaling-group", "Key": key});
                let command = format!(
                    "aws autoscaling delete-tags --tags {}",
                    shell_word(&Value::from_iter(keys.iter().map(tag)).to_string())
                );
                LeftoverTags { on: format!("group {name}"), keys, command }
            }
            None => {
                let command = format!(
                    "aws ec2 delete-tags --resources {name} --tags {}",
                    words(&keys, &|key| format!("Key={key}"))
                );
                LeftoverTags { on: name.clone(), keys, command }
            }
        }
    };
    let of_balancer = |(id, all): (&BalancerId, &Tags)| {
        let keys = keys(all);
        let listed = words(&keys, &Clone::clone);
        let command = match id {
            BalancerId::Classic(name) => {
                format!("aws elb remove-tags --load-balancer-names {name} --tags {listed}")
            }
            BalancerId::TargetGroup(arn) => {
                format!("aws elbv2 remove-tags --resource-arns {arn} --tag-keys {listed}")
            }
        };
        LeftoverTags {
            on: super::check::short_name(&BalancerName::Exact(id.clone())),
            keys,
            command,
        }
    };
    found
        .tagged
        .iter()
        .map(of_owner)
        .chain(found.tagged_balancers.iter().map(of_balancer))
        .collect()
}

fn holds(found: &Dependants, stack: &Stack) -> Vec<Dependant> {
    let held = found.records.iter().flatten().filter_map(|(id, record)| {
        let since = record.hold.as_ref()?.since;
        let paused = found.pauses.since(record.group.as_deref());
        let paused = paused.map_or("", |_| "; run `usher resume` first");
        Some(Dependant {
            kind: DependantKind::Hold,
            subject: id.clone(),
            message: format!("{id} has been held out since {since}{paused}"),
            command: Some(format!("usher register {id} --stack {stack}")),
        })
    });
    held.collect()
}

fn routes(found: &Dependants, _: &Stack) -> Vec<Dependant> {
    let mut routes = Vec::new();
    for owner in found.tagged.iter().filter(|owner| owner.settings.mode == Mode::Enforce) {
        for reference in &owner.settings.balancers {
            let named = found.balancers.get(&reference.name).into_iter().flatten();
            routes.extend(named.filter_map(|balancer| route(found, owner, reference, balancer)));
        }
        routes.extend(work_on_instances(owner));
        let devices = joined(owner.settings.volumes.iter().map(|volume| &volume.device));
        routes.extend((owner.group.is_some() && !devices.is_empty()).then(|| Dependant {
            kind: DependantKind::Route,
            subject: owner.name.clone(),
            message: format!(
                "group {} gets {devices} from Usher; move that to its launch template, and remove the tag",
                owner.name
            ),
            command: None,
        }));
    }
    routes
}

fn work_on_instances(owner: &Tagged) -> Option<Dependant> {
    let Options { commands, volumes, .. } = &owner.options;
    let pools = volumes
        .pools()
        .filter(|_| owner.group.is_some())
        .map(|name| format!("its volume from the pool {name}"));
    let documents = CommandKind::ALL
        .into_iter()
        .filter_map(|kind| Some(format!("{} ({})", commands.document(kind)?, kind.tag())));
    let linger = (commands.linger > Span::ZERO).then(|| tags::LINGER.to_owned());
    let work = joined(pools.chain(documents).chain(linger));
    (!work.is_empty()).then(|| Dependant {
        kind: DependantKind::Route,
        subject: owner.name.clone(),
        message: format!(
            "{} depends on Usher for {work}; arrange that another way, and remove the tags",
            owner.name
        ),
        command: None,
    })
}

/// `None` if Auto Scaling has it attached already.
fn route(
    found: &Dependants,
    owner: &Tagged,
    reference: &BalancerRef,
    balancer: &Balancer,
) -> Option<Dependant> {
    let (name, id) = (&owner.name, &balancer.id);
    let unsupported = match &owner.group {
        None => Some("an instance outside a group"),
        Some(_) if balancer.target_type != TargetType::Instance => Some("an ip target group"),
        Some(_) if reference.port.is_some_and(|port| Some(port) != balancer.port) => {
            Some("a port other than the target group's own")
        }
        Some(group) if group.attached.contains(id) => return None,
        Some(_) => None,
    };
    let who = if owner.group.is_some() { format!("group {name}") } else { name.clone() };
    let (verb, flag) = match id {
        BalancerId::Classic(_) => ("attach-load-balancers", "load-balancer-names"),
        BalancerId::TargetGroup(_) => ("attach-load-balancer-target-groups", "target-group-arns"),
    };
    let advice = unsupported.map(|what| {
        format!(
            ", and Auto Scaling cannot register {what}; register it another way, and take it out of {}",
            tags::BALANCERS
        )
    });
    let advice = advice.or_else(|| {
        let harm = harm_of_attaching(found, owner.group.as_ref()?, balancer)?;
        let explain = group_command("explain", name, "");
        Some(format!(". Do not attach it now, or Auto Scaling would {harm}. Run `{explain}`"))
    });
    Some(Dependant {
        kind: DependantKind::Route,
        subject: name.clone(),
        command: advice.is_none().then(|| {
            let (group, key) = (shell_word(name), shell_word(id.key()));
            format!("aws autoscaling {verb} --auto-scaling-group-name={group} --{flag} {key}")
        }),
        message: format!(
            "{who} reaches {} only through Usher{}",
            crate::model::with_port(id.name(), reference.port),
            advice.unwrap_or_default()
        ),
    })
}

/// Completes "Auto Scaling would ...". `None` if attaching `balancer` gets no member replaced.
fn harm_of_attaching(found: &Dependants, group: &Group, balancer: &Balancer) -> Option<String> {
    if !group.health_checks.includes_elb() {
        return None;
    }
    let on = BalancerPort { balancer: balancer.id.clone(), port: balancer.port };
    let mut all = found.health.get(&group.name).into_iter().flatten();
    let Some(health) = all.find(|it| it.on == on && it.states.is_some()) else {
        return Some(
            "replace any member that is unhealthy there, and their health could not be read".into(),
        );
    };
    let ids = health.members(|it| it != HealthState::Healthy);
    (!ids.is_empty()).then(|| {
        format!("replace those that fail its health check. Not healthy there: {}", some_of(&ids))
    })
}

fn waits(found: &Dependants, _: &Stack) -> Vec<Dependant> {
    let runs = found
        .records
        .iter()
        .flatten()
        .flat_map(|(id, it)| it.runs.iter().map(move |run| (id, run)));
    runs.filter(|(_, (_, run))| run.is_alive(found.now))
        .map(|(id, (execution, run))| Dependant {
            kind: DependantKind::Wait,
            subject: id.clone(),
            message: format!(
                "{} has waited {} for {}",
                run.workflow,
                found.now - run.since,
                run.waiting_for.as_ref().unwrap_or(id)
            ),
            command: Some(format!("usher follow {}", shell_word(execution))),
        })
        .collect()
}

fn hooks(found: &Dependants, _: &Stack) -> Vec<Dependant> {
    let hooks = found.hooks.iter().map(|(group, hook)| Dependant {
        kind: DependantKind::Hook,
        subject: group.clone(),
        message: format!(
            "group {group} has {}; without Usher each instance would wait {} there, then {}",
            hook.name, hook.heartbeat_timeout, hook.default_result
        ),
        command: Some(format!(
            "aws autoscaling delete-lifecycle-hook --auto-scaling-group-name={} --lifecycle-hook-name {}",
            shell_word(group),
            hook.name
        )),
    });
    hooks.collect()
}

fn unfinished_volumes(found: &Dependants, _: &Stack) -> Vec<Dependant> {
    let unfinished = found.volumes.iter().filter(|volume| is_unfinished(found, volume));
    let listed = unfinished.map(|volume| Dependant {
        kind: DependantKind::Volume,
        subject: volume.id.clone(),
        message: describe(found, volume) + ", and Usher never finished attaching it",
        command: is_unattached(volume)
            .then(|| format!("aws ec2 delete-volume --volume-id {}", volume.id)),
    });
    listed.collect()
}

fn is_unattached(volume: &Volume) -> bool {
    volume.attachments.is_empty() && volume.state != VolumeState::Gone
}

fn is_unfinished(found: &Dependants, volume: &Volume) -> bool {
    let record = volume.tags.get(Volume::TOKEN_TAG).and_then(|it| found.volume_records.get(it));
    volume.state != VolumeState::Gone && record.is_some_and(VolumeRecord::may_have_leaked)
}

fn describe(found: &Dependants, volume: &Volume) -> String {
    let instance = volume.attachments.first().map_or("nothing", |it| &it.instance);
    let age = found.now - volume.created;
    format!("{} ({} GiB, {age} old) is attached to {instance}", volume.id, volume.size)
}
