//! Making an instance: its place, its address and what it runs.

use std::net::Ipv4Addr;
use std::time::Duration;

use super::{Account, Group, History, Instance, Subnet, Timer};
use crate::spec::{InstanceEntry, MachineSpec, Span, SpecError};

#[derive(Clone)]
pub(crate) struct Machine {
    pub image_id: String,
    pub key_name: Option<String>,
    pub instance_type: String,
}

impl Machine {
    pub(crate) fn of_spec(spec: &MachineSpec) -> Self {
        let image_id = spec.image_id.as_deref().unwrap_or("ami-0a0a0a0a");
        Self {
            image_id: image_id.into(),
            key_name: spec.key_name.clone(),
            instance_type: spec.instance_type.as_deref().unwrap_or("t3.micro").into(),
        }
    }
}

pub(crate) struct Template {
    pub id: String,
    pub versions: Vec<Machine>,
    pub default_version: usize,
}

impl Template {
    /// The number that `version` means now.
    pub(crate) fn resolve(&self, version: &str) -> Option<usize> {
        let number = match version {
            "$Latest" => self.versions.len(),
            "$Default" => self.default_version,
            number => number.parse().ok()?,
        };
        (1..=self.versions.len()).contains(&number).then_some(number)
    }
}

/// What a group launches from, or what a member was launched from.
#[derive(Clone)]
pub(crate) enum Source {
    Template { name: String, version: String },
    Configuration(String),
}

impl Account {
    /// Adds an instance that has not started yet, and returns its id.
    pub(crate) fn create_instance(&mut self, spec: &InstanceEntry) -> Result<String, SpecError> {
        let id = self.instance_id(spec)?;
        let group = spec.group.as_ref().map(|name| self.group(name));
        let group = group.transpose()?;
        let named = spec.address.as_ref().map(|text| {
            let cause = format!("{text} is not an IPv4 address");
            text.parse().map_err(|_| SpecError::new("address", cause))
        });
        let named = named.transpose()?;
        let (zone, subnet) = self.place(spec, group, named)?;
        let source = self.member_source(spec, group)?;
        let machine = self.machine(spec, group, source.as_ref());

        let instance_stores = self.instance_stores(spec, source.as_ref(), &machine);
        let outpost = subnet.as_ref().and_then(|subnet| self.outpost_arn(subnet));

        let mut tags = spec.tags.to_map();
        if let Some(group) = group {
            tags.extend(group.tags.clone().into_iter().filter(|(key, _)| group.propagates(key)));
            tags.insert("aws:autoscaling:groupName".into(), group.name.clone());
        }
        if let Some(Source::Template { name, version }) = &source {
            let template = self.templates[name].id.clone();
            tags.insert("aws:ec2launchtemplate:id".into(), template);
            tags.insert("aws:ec2launchtemplate:version".into(), version.clone());
        }
        let inherited = group.map(|group| group.security_groups.clone());
        let security_groups = spec.security_groups.clone().or(inherited);
        let boot = Span::or_seconds(spec.boot.or(group.and_then(|group| group.boot)), 30);
        let fails = spec.impaired.map(|_| crate::spec::Failure::Timeout).or(spec.fails);
        let fails = fails.or(group.and_then(|group| group.launches_fail));
        let instance = Instance {
            id: id.clone(),
            zone,
            address: self.claim_ipv4(named, subnet.as_ref())?,
            interfaces: Default::default(),
            vpc: subnet.as_ref().map(|subnet| subnet.vpc.clone()),
            subnet: subnet.map(|subnet| subnet.id),
            security_groups: security_groups.unwrap_or_default(),
            tags,
            machine,
            source,
            root_device: spec.root_device.as_deref().unwrap_or("/dev/xvda").into(),
            instance_stores,
            outpost,
            volumes: Vec::new(),
            state: History::new(None),
            state_timer: None,
            launched: Some(self.now),
            visible_at: self.make_visible_after(spec.visible_after),
            tagged_at: self.make_visible_after(spec.tags_after),
            boot,
            booted_at: Duration::ZERO,
            fails,
            impaired: spec.impaired,
            has_spot_warning: false,
            agent_up_at: Some(Duration::ZERO),
            group: spec.group.clone(),
            lifecycle: History::new(None),
            lifecycle_change: None,
            step_timer: None,
            open_actions: Default::default(),
            in_service_at: None,
            group_check: None,
        };
        self.network.declare_groups(&instance.security_groups);
        self.instances.insert(id.clone(), instance);
        self.add_interfaces(&id, &spec.interfaces)?;
        if let Some(group) = self.group_of_mut(&id) {
            group.members.insert(id.clone());
            group.launches += 1;
        }
        self.add_launch_volumes(&id, &spec.volumes);
        Ok(id)
    }

    /// Creates an instance and starts it.
    pub(crate) fn launch(&mut self, spec: &InstanceEntry, by: &str) -> Result<String, SpecError> {
        let id = self.create_instance(spec)?;
        self.note(by, format!("{id} launches in {}", self.instances[&id].zone));
        self.start(&id);
        if !spec.tags_after.0.is_zero() {
            self.after(spec.tags_after.0, Timer::Tagged(id.clone()));
        } else if self.facts.launch_tags_send_event {
            self.emit_launch_tags(&id);
        }
        Ok(id)
    }

    fn instance_id(&mut self, spec: &InstanceEntry) -> Result<String, SpecError> {
        match &spec.id {
            Some(id) if self.instances.contains_key(id) => Err(SpecError::taken("id", id)),
            Some(id) if id.starts_with("i-") => Ok(id.clone()),
            Some(id) => Err(SpecError::new("id", format!("{id} must begin with i-"))),
            None => loop {
                self.generated_instances += 1;
                let id = format!("i-0f{:015x}", self.generated_instances);
                if !self.instances.contains_key(&id) {
                    return Ok(id);
                }
            },
        }
    }

    fn make_visible_after(&mut self, Span(delay): Span) -> Duration {
        if delay.is_zero() {
            return Duration::ZERO;
        }
        self.after(delay, Timer::BecomesVisible).due
    }

    fn place(
        &self,
        spec: &InstanceEntry,
        group: Option<&Group>,
        address: Option<Ipv4Addr>,
    ) -> Result<(String, Option<Subnet>), SpecError> {
        let network = &self.network;
        let in_zone = |it: &&Subnet| spec.zone.as_ref().is_none_or(|zone| *zone == it.zone);
        if let Some(id) = &spec.subnet {
            let subnet = network.subnet(id);
            let subnet = subnet.ok_or_else(|| SpecError::missing("subnet", "subnet", id))?;
            if !in_zone(&subnet) {
                let cause = format!("{id} is in {}", subnet.zone);
                return Err(SpecError::new("zone", cause));
            }
            return Ok((subnet.zone.clone(), Some(subnet.clone())));
        }
        let holding = address.and_then(|address| network.subnet_holding(None, address));
        if let Some(subnet) = holding.filter(in_zone) {
            return Ok((subnet.zone.clone(), Some(subnet.clone())));
        }
        let zone = match (&spec.zone, group) {
            (Some(zone), _) if network.zones.contains(zone) => zone,
            (Some(zone), _) => return Err(SpecError::missing("zone", "zone", zone)),
            (None, Some(group)) => self.next_zone(group),
            (None, None) => &network.zones[0],
        };
        let Some(vpc) = network.vpcs.first() else {
            return Ok((zone.clone(), None));
        };
        let of_group = group.iter().flat_map(|group| &group.subnets);
        let mut of_group = of_group.filter_map(|id| network.subnet(id));
        let subnet = of_group.find(|subnet| subnet.zone == *zone);
        let subnet = subnet.or(network.pick_subnet(&vpc.id, zone, false));
        let cause = || format!("{} has no subnet in {zone}", vpc.id);
        let subnet = subnet.ok_or_else(|| SpecError::new("zone", cause()))?;
        Ok((zone.clone(), Some(subnet.clone())))
    }

    fn next_zone<'a>(&self, group: &'a Group) -> &'a String {
        let in_turn = &group.zones[group.launches % group.zones.len()];
        let members = |zone: &&String| {
            self.members_in_capacity(group).filter(|id| self.instances[*id].zone == **zone).count()
        };
        let emptiest = group
            .balances_launches
            .then(|| [in_turn].into_iter().chain(&group.zones).min_by_key(members));
        emptiest.flatten().unwrap_or(in_turn)
    }

    fn member_source(
        &self,
        spec: &InstanceEntry,
        group: Option<&Group>,
    ) -> Result<Option<Source>, SpecError> {
        if let Some(name) = &spec.launch_configuration {
            return self.configuration(name).map(Some);
        }
        let source = group.and_then(|group| group.source.clone());
        let wanted = spec.launch_template_version.map(|it| it.to_string());
        let problem = |cause| SpecError::new("launch_template_version", cause);
        match source {
            Some(Source::Template { name, version }) => {
                let version = wanted.unwrap_or(version);
                let number = self.templates[&name].resolve(&version);
                let number = number.ok_or(problem(format!("{name} has no version {version}")))?;
                let version = number.to_string();
                Ok(Some(Source::Template { name, version }))
            }
            _ if wanted.is_some() => Err(problem("needs a group with a launch template".into())),
            other => Ok(other),
        }
    }

    pub(crate) fn configuration(&self, name: &str) -> Result<Source, SpecError> {
        if self.configurations.contains_key(name) {
            return Ok(Source::Configuration(name.into()));
        }
        let kind = "launch configuration";
        Err(SpecError::missing("launch_configuration", kind, name))
    }

    pub(crate) fn outpost_arn(&self, subnet: &Subnet) -> Option<String> {
        subnet.outpost.as_ref().map(|id| self.arn("outposts", &format!("outpost/{id}")))
    }

    fn instance_stores(
        &self,
        spec: &InstanceEntry,
        source: Option<&Source>,
        machine: &Machine,
    ) -> Vec<String> {
        let of_source =
            source.and_then(|(Source::Template { name, .. } | Source::Configuration(name))| {
                self.device_mappings.get(name)
            });
        let of_image = self.device_mappings.get(&machine.image_id).into_iter();
        let of_image = of_image.flat_map(|it| &it.instance_stores);
        let kept =
            of_image.filter(|device| of_source.is_none_or(|it| !it.no_device.contains(device)));
        let added = of_source.into_iter().flat_map(|it| &it.instance_stores);
        kept.chain(added).chain(&spec.instance_stores).cloned().collect()
    }

    /// The device names of an image, template or configuration, each with its instance store, or
    /// with `None` if it is left out.
    pub(crate) fn mapped_devices(&self, of: &str) -> Vec<(&String, Option<String>)> {
        let Some(mapping) = self.device_mappings.get(of) else { return Vec::new() };
        let stores = mapping.instance_stores.iter().zip(0..);
        let stores = stores.map(|(device, number)| (device, Some(format!("ephemeral{number}"))));
        stores.chain(mapping.no_device.iter().map(|device| (device, None))).collect()
    }

    fn machine(
        &self,
        spec: &InstanceEntry,
        group: Option<&Group>,
        source: Option<&Source>,
    ) -> Machine {
        let base = source.and_then(|source| match source {
            Source::Configuration(name) => self.configurations.get(name),
            Source::Template { name, version } => {
                let template = &self.templates[name];
                template.versions.get(template.resolve(version)? - 1)
            }
        });
        let plain = Machine::of_spec(&MachineSpec::default());
        let base = base.cloned().unwrap_or(plain);
        let mixed = group.and_then(|group| group.instance_types.first());
        let instance_type = spec.instance_type.as_ref().or(mixed).cloned();
        Machine {
            image_id: spec.image_id.clone().unwrap_or(base.image_id),
            key_name: spec.key_name.clone().or(base.key_name),
            instance_type: instance_type.unwrap_or(base.instance_type),
        }
    }
}
