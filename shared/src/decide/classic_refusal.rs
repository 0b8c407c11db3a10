//! Why a Classic ELB cannot be made to match its input. All of it is known before the first write.

use super::admission::{not_found, not_running};
use crate::model::tags::MANAGED_BY;
use crate::model::text::joined;
use crate::model::{
    ClassicElb, ClassicSpec, ClassicWrite, Code, Difference, Failure, Instance, InstanceId,
    Listener, Stack, SubnetLocation,
};

/// What the planned writes name, as far as it exists.
#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    pub subnets: Vec<SubnetLocation>,
    pub instances: Vec<Instance>,
    /// Instances that were taken out on purpose.
    pub held: Vec<InstanceId>,
    /// The balancer is in a VPC that takes subnets and not zones.
    pub needs_subnets: bool,
}

pub(crate) struct Case<'a> {
    pub wanted: &'a ClassicSpec,
    pub found: Option<&'a ClassicElb>,
    pub around: &'a Surroundings,
}

/// `wanted` with the tag without which `stack` could never write to the balancer again.
pub(crate) fn managed(wanted: &ClassicSpec, stack: &Stack) -> Result<ClassicSpec, Failure> {
    let mut wanted = wanted.clone();
    match wanted.tags.insert(MANAGED_BY.into(), stack.to_string()) {
        Some(other) if other != stack.as_str() => Err(unfit(
            &format!("tags.{MANAGED_BY}"),
            format!("{other:?} would take the balancer away from the stack {stack}"),
            "Leave the tag out, name that stack with --stack, or use --direct.",
        )),
        _ => Ok(wanted),
    }
}

/// The refusal that [`Case::differences`] come to.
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

fn unfit(field: &str, cause: impl AsRef<str>, next: impl AsRef<str>) -> Failure {
    Code::InvalidInput.because(format!("{}.{field}: {}", ClassicSpec::FIELD, cause.as_ref()), next)
}

impl Case<'_> {
    /// The fields that are fixed at creation and differ.
    pub(crate) fn differences(&self) -> Vec<Difference> {
        let Some(elb) = self.found else { return Vec::new() };
        let scheme = self.wanted.scheme.map(|scheme| scheme.name());
        let mut vpcs = self.around.subnets.iter().map(|subnet| subnet.vpc.as_str());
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
            ClassicWrite::EnableZones(zones) if self.around.needs_subnets => {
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
            ClassicWrite::SetHealthCheck(check) if check.timeout >= check.interval => Err(unfit(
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
            Err(unfit(field, cause, "Check the name and the region, or add the field."))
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
        let (count, most) = (kept.count() + self.wanted.tags.len(), ClassicSpec::MAX_TAGS);
        if count > most {
            let cause = format!("the balancer would have {count}, over the limit of {most}");
            return Err(unfit("tags", cause, "Give fewer, or remove some from the balancer."));
        }
        Ok(())
    }

    fn subnets(&self, ids: &[String]) -> Result<(), Failure> {
        let (name, known) = (&self.wanted.name, &self.around.subnets);
        let refuse = |cause: String, next: &str| Err(unfit("subnets", cause, next));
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
        let (name, most) = (&self.wanted.name, ClassicSpec::MAX_SECURITY_GROUPS);
        let (cause, next) = match self.vpc() {
            None => (format!("{name} is in no VPC, so it takes none"), "Leave them out."),
            Some(_) if count > most => (
                format!("{name} would have {count}, over the limit of {most}"),
                "Usher removes nothing. Take some off the balancer first.",
            ),
            Some(_) => return Ok(()),
        };
        Err(unfit("security_groups", cause, next))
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
        let instance = self.around.instances.iter().find(|instance| instance.id == *id);
        let instance = instance.ok_or_else(|| not_found(id))?;
        if instance.state.is_down() {
            return Err(not_running(id, &instance.state));
        }
        if self.around.held.contains(id) {
            return Err(Code::InstanceHeld.because(
                format!("{id} is held out of {name}, and stays out until it is put back"),
                format!("Run `usher register {id}`, or leave it out of instances."),
            ));
        }
        if let Some(vpc) = self.vpc().filter(|vpc| Some(*vpc) != instance.vpc.as_deref()) {
            let cause = format!("{id} is not in {vpc}, the VPC of {name}");
            return Err(unfit("instances", cause, "Give instances of that VPC."));
        }
        let mut zones = (self.found.into_iter().flat_map(|elb| &elb.zones))
            .chain(&self.wanted.zones)
            .chain(self.around.subnets.iter().map(|subnet| &subnet.zone));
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
            None => self.around.subnets.first().map(|subnet| subnet.vpc.as_str()),
        }
    }
}
