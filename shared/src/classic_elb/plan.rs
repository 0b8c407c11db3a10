//! What a Classic ELB lacks. Lists add, and nothing is removed.

pub(super) mod checks;
pub(super) mod groups;

use crate::aws::AwsError;
use crate::execution::{FailedWrite, OnError, READ_LAG, Write};
use crate::model::tags::Tags;
use crate::model::{
    Attributes, Change, ClassicCheck, ClassicElb, ClassicSpec, ClassicWrite, Span, Time,
};

/// Each says that what the call asked for, or something in its place, is already there.
const DUPLICATE: [&str; 3] =
    ["DuplicateLoadBalancerName", "DuplicateAccessPointName", "DuplicateListener"];

/// How long ELB may not know a resource that is new. It gives a wrong id the same error, so only
/// time tells them apart.
pub(super) fn time_to_appear(error: &AwsError) -> Option<Span> {
    match error.code.as_str() {
        "CertificateNotFound" => Some(Span::minutes(2)),
        // `InvalidSubnet` is for a VPC that has no internet gateway.
        "InvalidSecurityGroup" | "SubnetNotFound" | "InvalidSubnet" | "InvalidInstance" => {
            Some(READ_LAG)
        }
        _ => None,
    }
}

/// One of the [`missing`] writes, to the Classic ELB of this name.
pub(super) struct Update<'a> {
    pub name: &'a str,
    pub write: &'a ClassicWrite,
    /// When ELB first did not know a resource that the write names.
    pub unknown_since: Option<Time>,
}

impl Write for Update<'_> {
    fn changes(&self) -> Vec<Change> {
        changes(self.name, self.write)
    }

    fn on_error(&self, &FailedWrite { error, clock, .. }: &FailedWrite<'_>) -> OnError {
        let waited = clock.now - self.unknown_since.unwrap_or(clock.now);
        if time_to_appear(error).is_some_and(|longest| waited < longest) {
            return OnError::ReadAgainAt(clock.poll_soon(waited));
        }
        // The next reads tell whether what is there is what was wanted.
        match error.is(&DUPLICATE) || error.is_missing_balancer() {
            true => OnError::ReadAgainAt(self.read_back_at(clock)),
            false => OnError::Return,
        }
    }
}

/// The writes that complete the balancer, in order. Instances come last, so that none takes
/// traffic under the wrong health check.
pub(super) fn missing(wanted: &ClassicSpec, found: Option<&ClassicElb>) -> Vec<ClassicWrite> {
    use ClassicWrite::*;

    let Some(elb) = found else {
        let rest = missing(wanted, Some(&as_created(wanted)));
        return std::iter::once(Create(Box::new(wanted.clone()))).chain(rest).collect();
    };
    let mut tags: Tags = wanted.tags.clone();
    tags.retain(|key, value| elb.tags.get(key) != Some(value));
    let check = wanted.health_check.over(&elb.check);
    let (asked, actual) = (wanted.attributes, elb.attributes);
    let attributes = Attributes {
        cross_zone: asked.cross_zone.filter(|it| Some(*it) != actual.cross_zone),
        idle_timeout: asked.idle_timeout.filter(|it| Some(*it) != actual.idle_timeout),
        draining_timeout: asked.draining_timeout.filter(|it| Some(*it) != actual.draining_timeout),
    };
    let writes = [
        (!tags.is_empty()).then_some(AddTags(tags)),
        lacking(&wanted.zones, |zone| elb.zones.contains(zone)).map(EnableZones),
        lacking(&wanted.subnets, |subnet| elb.subnets.contains(subnet)).map(AttachSubnets),
        lacking(&wanted.security_groups, |group| elb.security_groups.contains(group))
            .map(|added| AddSecurityGroups { kept: elb.security_groups.clone(), added }),
        lacking(&wanted.listeners, |listener| elb.listeners.contains(listener)).map(AddListeners),
        (check != elb.check).then_some(SetHealthCheck(check)),
        (!attributes.is_empty()).then_some(SetAttributes(attributes)),
        lacking(&wanted.instances, |id| elb.instances.iter().any(|it| it == id.as_str()))
            .map(Register),
    ];
    writes.into_iter().flatten().collect()
}

fn lacking<T: Clone>(wanted: &[T], present: impl Fn(&T) -> bool) -> Option<Vec<T>> {
    let lacking: Vec<T> = wanted.iter().filter(|item| !present(item)).cloned().collect();
    (!lacking.is_empty()).then_some(lacking)
}

/// What the creation alone would leave.
fn as_created(wanted: &ClassicSpec) -> ClassicElb {
    ClassicElb {
        ready: true,
        scheme: wanted.scheme.unwrap_or_default(),
        vpc: None,
        zones: wanted.zones.clone(),
        subnets: wanted.subnets.clone(),
        security_groups: wanted.security_groups.clone(),
        listeners: wanted.listeners.clone(),
        check: ClassicCheck::initial(&wanted.listeners),
        instances: Vec::new(),
        attributes: Attributes::INITIAL,
        tags: wanted.tags.clone(),
    }
}

/// What `write` changes, under the names that the fields have in an input.
pub(super) fn changes(name: &str, write: &ClassicWrite) -> Vec<Change> {
    fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
        items.into_iter().map(|item| item.to_string()).collect()
    }
    let added = |field: &str, items| {
        vec![Change::BalancerExtended { balancer: name.into(), field: field.into(), added: items }]
    };
    let set =
        |field: &str, to| Change::BalancerSet { balancer: name.into(), field: field.into(), to };
    match write {
        ClassicWrite::Create(_) => vec![Change::BalancerCreated { balancer: name.into() }],
        ClassicWrite::AddTags(tags) => added("tags", texts(tags.keys())),
        ClassicWrite::EnableZones(zones) => added("availability_zones", zones.clone()),
        ClassicWrite::AttachSubnets(subnets) => added("subnets", subnets.clone()),
        ClassicWrite::AddSecurityGroups { added: new, .. } => added("security_groups", new.clone()),
        ClassicWrite::AddListeners(listeners) => added("listeners", texts(listeners)),
        ClassicWrite::Register(instances) => added("instances", texts(instances)),
        ClassicWrite::SetHealthCheck(check) => vec![set("health_check", check.to_string())],
        ClassicWrite::SetAttributes(attributes) => [
            attributes.cross_zone.map(|on| set("cross_zone", on.to_string())),
            attributes.idle_timeout.map(|time| set("idle_timeout", time.to_string())),
            attributes.draining_timeout.map(|time| set("draining_timeout", time.to_string())),
        ]
        .into_iter()
        .flatten()
        .collect(),
    }
}

/// Whether a change that was sent now shows, given those that are still `pending`. It goes by the
/// field, since someone else may have supplied a part of the same list meanwhile.
pub(super) fn shows(change: &Change, pending: &[Change]) -> bool {
    fn field(change: &Change) -> Option<&str> {
        match change {
            Change::BalancerExtended { field, .. } | Change::BalancerSet { field, .. } => {
                Some(field)
            }
            _ => None,
        }
    }
    pending.iter().all(|other| field(other) != field(change))
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::input::read_ensure;
    use crate::model::Subject;

    /// A balancer with one listener in zone `a`, and `fields` on top of that.
    pub(crate) fn spec(fields: Value) -> ClassicSpec {
        let listener = json!({"protocol": "HTTP", "port": 80, "instance_port": 80});
        let mut all =
            json!({"name": "web", "listeners": [listener], "availability_zones": ["eu-west-1a"]});
        fields.as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
        match read_ensure(&json!({ClassicSpec::FIELD: all})).expect("valid").subject {
            Subject::ClassicLoadBalancer(spec) => *spec,
            other => panic!("{other:?}"),
        }
    }

    pub(crate) fn existing() -> ClassicElb {
        as_created(&spec(json!({})))
    }

    #[test]
    fn only_what_is_lacking_is_written_and_instances_come_last() {
        let more = json!({"instances": ["i-0abc1234"], "tags": {"a": "b"}, "idle_timeout": 90});
        for (fields, exists, expected) in [
            (json!({}), true, &[][..]),
            (json!({}), false, &["Create"]),
            (json!({"availability_zones": ["eu-west-1b"]}), true, &["EnableZones"]),
            (more.clone(), true, &["AddTags", "SetAttributes", "Register"]),
            (more, false, &["Create", "SetAttributes", "Register"]),
        ] {
            let writes = missing(&spec(fields), exists.then(existing).as_ref());
            let named =
                |(write, name): (&ClassicWrite, &&str)| format!("{write:?}").starts_with(name);
            assert!(
                writes.len() == expected.len() && writes.iter().zip(expected).all(named),
                "{writes:?}"
            );
        }
    }
}
