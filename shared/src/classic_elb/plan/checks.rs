//! Why a Classic ELB cannot be made to match its input. All of it is known before the first write.

use crate::model::tags::MANAGED_BY;
use crate::model::text::joined;
use crate::model::{
    ClassicElb, ClassicSpec, ClassicWrite, Code, Difference, Failure, Instance, InstanceId,
    Listener, Stack, SubnetLocation, not_found, not_running,
};

/// What the planned writes name, as far as it exists.
#[derive(Debug, Default)]
pub(crate) struct Referenced {
    pub subnets: Vec<SubnetLocation>,
    pub instances: Vec<Instance>,
    /// Instances that were taken out on purpose.
    pub held: Vec<InstanceId>,
    /// The balancer is in a VPC that takes subnets and not zones.
    pub needs_subnets: bool,
}

pub(crate) struct Checks<'a> {
    pub wanted: &'a ClassicSpec,
    pub found: Option<&'a ClassicElb>,
    pub referenced: &'a Referenced,
}

/// `wanted` with the tag without which `stack` could never write to the balancer again.
pub(crate) fn managed(wanted: &ClassicSpec, stack: &Stack) -> Result<ClassicSpec, Failure> {
    let mut wanted = wanted.clone();
    match wanted.tags.insert(MANAGED_BY.into(), stack.to_string()) {
        Some(other) if other != stack.as_str() => Err(invalid(
            &format!("tags.{MANAGED_BY}"),
            format!("{other:?} would take the balancer away from the stack {stack}"),
            "Leave the tag out, name that stack with --stack, or use --direct.",
        )),
        _ => Ok(wanted),
    }
}

/// The refusal for [`Checks::differences`].
pub(crate) fn replacement(name: &str, differences: &[Difference]) -> Failure {
    Code::RequiresReplacement.because(
        format!("{name} must be replaced, so nothing was applied: {}", joined(differences)),
        format!(
            "Run `usher ensure` with another name to create the new balancer, put the instances in \
             with `usher register` or attach it to their group, wait until they are healthy, point \
             DNS at it, and delete {name} only once its traffic has ended."
        ),
    )
}

fn invalid(field: &str, cause: impl AsRef<str>, next: impl AsRef<str>) -> Failure {
    Code::InvalidInput.because(format!("{}.{field}: {}", ClassicSpec::FIELD, cause.as_ref()), next)
}

impl Checks<'_> {
    /// The fields that are fixed at creation and differ.
    pub(crate) fn differences(&self) -> Vec<Difference> {
        let Some(elb) = self.found else { return Vec::new() };
        let scheme = self.wanted.scheme.map(|scheme| scheme.name());
        let mut vpcs = self.referenced.subnets.iter().map(|subnet| subnet.vpc.as_str());
        let vpc = vpcs.find(|vpc| Some(*vpc) != elb.vpc.as_deref());
        let differences = [
            Difference::between("scheme", Some(elb.scheme.name()), scheme),
            Difference::between("vpc_id", elb.vpc.as_deref(), vpc),
        ];
        differences.into_iter().flatten().collect()
    }

    pub(crate) fn check(&self, write: &ClassicWrite) -> Result<(), Failure> {
        let name = &self.wanted.name;
        match write {
            ClassicWrite::Create(_) => self.creation(),
            ClassicWrite::AddTags(_) => self.tags(),
            ClassicWrite::EnableZones(zones) if self.referenced.needs_subnets => {
                Err(Code::ZoneNotEnabled.because(
                    format!("{name} lacks {}, and its VPC is not a default one", joined(zones)),
                    "Give subnets in place of availability_zones.",
                ))
            }
            ClassicWrite::AttachSubnets(subnets) => self.subnets(subnets),
            ClassicWrite::AddSecurityGroups { kept, added } => {
                self.security_groups(kept.len() + added.len())
            }
            ClassicWrite::AddListeners(listeners) => self.listeners(listeners),
            ClassicWrite::SetHealthCheck(check) if check.timeout >= check.interval => Err(invalid(
                "health_check",
                format!(
                    "the timeout must be less than the interval, and {name} would have {check}"
                ),
                "Give both interval and timeout.",
            )),
            ClassicWrite::Register(ids) => ids.iter().try_for_each(|id| self.instance(id)),
            ClassicWrite::EnableZones(_)
            | ClassicWrite::SetHealthCheck(_)
            | ClassicWrite::SetAttributes(_) => Ok(()),
        }
    }

    fn creation(&self) -> Result<(), Failure> {
        let wanted = self.wanted;
        let needs = |field: &str, what: &str| {
            let cause = format!("{} does not exist, and creating it needs {what}", wanted.name);
            Err(invalid(field, cause, "Check the name and the region, or add the field."))
        };
        if wanted.listeners.is_empty() {
            return needs("listeners", "a listener");
        }
        if wanted.zones.is_empty() && wanted.subnets.is_empty() {
            return needs("subnets", "subnets or availability_zones");
        }
        self.tags()?;
        self.subnets(&wanted.subnets)
    }

    fn tags(&self) -> Result<(), Failure> {
        let present = self.found.into_iter().flat_map(|elb| elb.tags.keys());
        let kept =
            present.filter(|key| !key.starts_with("aws:") && !self.wanted.tags.contains_key(*key));
        let (count, limit) = (kept.count() + self.wanted.tags.len(), ClassicSpec::MAX_TAGS);
        if count > limit {
            let cause = format!("the balancer would have {count}, over the limit of {limit}");
            return Err(invalid("tags", cause, "Give fewer, or remove some from the balancer."));
        }
        Ok(())
    }

    fn subnets(&self, ids: &[String]) -> Result<(), Failure> {
        let (name, known) = (&self.wanted.name, &self.referenced.subnets);
        let refuse = |cause: String, next: &str| Err(invalid("subnets", cause, next));
        for id in ids {
            let Some(subnet) = known.iter().find(|subnet| subnet.id == *id) else {
                return refuse(format!("{id} does not exist"), "Check the id and the region.");
            };
            let clashes = |it: &&SubnetLocation| {
                it.id != *id && (it.vpc != subnet.vpc || it.zone == subnet.zone)
            };
            if let Some(other) = known.iter().find(clashes) {
                let how = if other.vpc == subnet.vpc { "the same zone" } else { "different VPCs" };
                return refuse(
                    format!("{id} and {} are in {how}", other.id),
                    "Give subnets of one VPC, one for each zone.",
                );
            }
            if self.found.is_some_and(|elb| elb.zones.contains(&subnet.zone)) {
                return refuse(
                    format!(
                        "{name} already has another subnet in {}, the zone of {id}",
                        subnet.zone
                    ),
                    "Usher removes nothing. Give the subnet that it has, or detach that one while \
                     another zone serves, and run this again.",
                );
            }
        }
        Ok(())
    }

    fn security_groups(&self, count: usize) -> Result<(), Failure> {
        let (name, limit) = (&self.wanted.name, ClassicSpec::MAX_SECURITY_GROUPS);
        let (cause, next) = match self.vpc() {
            None => (format!("{name} is in no VPC, so it takes none"), "Leave them out."),
            Some(_) if count > limit => (
                format!("{name} would have {count}, over the limit of {limit}"),
                "Usher removes nothing. Take some off the balancer first.",
            ),
            Some(_) => return Ok(()),
        };
        Err(invalid("security_groups", cause, next))
    }

    fn listeners(&self, lacking: &[Listener]) -> Result<(), Failure> {
        let full = |listener: &Listener| match &listener.certificate {
            Some(certificate) => format!("{listener} with {certificate}"),
            None => listener.to_string(),
        };
        let conflict = |wanted: &Listener| {
            let actual = self.found?.listeners.iter().find(|it| it.port == wanted.port)?;
            Some(format!(
                "port {} has {} and should have {}",
                wanted.port,
                full(actual),
                full(wanted)
            ))
        };
        let conflicts: Vec<String> = lacking.iter().filter_map(conflict).collect();
        if conflicts.is_empty() {
            return Ok(());
        }
        Err(Code::ListenerConflict.because(
            format!("on {}, {}", self.wanted.name, conflicts.join("; ")),
            "Usher never replaces a listener, since that cuts its connections. Make the input match \
             it, use another port, or change the listener yourself and run this again.",
        ))
    }

    fn instance(&self, id: &InstanceId) -> Result<(), Failure> {
        let name = &self.wanted.name;
        let instance = self.referenced.instances.iter().find(|instance| instance.id == *id);
        let instance = instance.ok_or_else(|| not_found(id))?;
        if instance.state.is_down() {
            return Err(not_running(id, &instance.state));
        }
        if self.referenced.held.contains(id) {
            return Err(Code::InstanceHeld.because(
                format!("{id} is held out of {name}, and stays out until it is put back"),
                format!("Run `usher register {id}`, or leave it out of instances."),
            ));
        }
        if let Some(vpc) = self.vpc().filter(|vpc| Some(*vpc) != instance.vpc.as_deref()) {
            let cause = format!("{id} is not in {vpc}, the VPC of {name}");
            return Err(invalid("instances", cause, "Give instances of that VPC."));
        }
        let mut zones = (self.found.into_iter().flat_map(|elb| &elb.zones))
            .chain(&self.wanted.zones)
            .chain(self.referenced.subnets.iter().map(|subnet| &subnet.zone));
        if !zones.any(|zone| *zone == instance.zone) {
            return Err(Code::ZoneNotEnabled.because(
                format!("{id} is in {}, where {name} would send no traffic", instance.zone),
                "Add that zone to availability_zones, or a subnet in it to subnets.",
            ));
        }
        Ok(())
    }

    /// `None` also for a balancer that is yet to be created from zones.
    fn vpc(&self) -> Option<&str> {
        match self.found {
            Some(elb) => elb.vpc.as_deref(),
            None => self.referenced.subnets.first().map(|subnet| subnet.vpc.as_str()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::classic_elb::plan::missing;
    use crate::classic_elb::plan::tests::{existing, spec};
    use crate::execution::fixtures::{ID, id, instance};

    #[test]
    fn what_cannot_be_applied_is_refused_before_the_first_write() {
        let found = |state, zone: &str| Referenced {
            instances: vec![Instance { zone: zone.into(), ..instance(state) }],
            ..Referenced::default()
        };
        let register = || json!({"instances": [ID]});
        let other_port =
            json!({"listeners": [{"protocol": "HTTP", "port": 80, "instance_port": 81}]});
        for (fields, referenced, expected) in [
            (register(), found("running", "eu-west-1a"), None),
            (register(), Referenced::default(), Some(Code::InstanceNotFound)),
            (register(), found("stopped", "eu-west-1a"), Some(Code::InstanceNotRunning)),
            (register(), found("running", "eu-west-1b"), Some(Code::ZoneNotEnabled)),
            (
                register(),
                Referenced { held: vec![id()], ..found("running", "eu-west-1a") },
                Some(Code::InstanceHeld),
            ),
            (other_port, Referenced::default(), Some(Code::ListenerConflict)),
        ] {
            let (wanted, elb) = (spec(fields), existing());
            let checks = Checks { wanted: &wanted, found: Some(&elb), referenced: &referenced };
            let checked = missing(&wanted, Some(&elb)).iter().try_for_each(|it| checks.check(it));
            assert_eq!(checked.err().map(|it| it.code), expected, "{referenced:?}");
        }
    }
}
