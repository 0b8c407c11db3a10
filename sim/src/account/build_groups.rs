//! Building Auto Scaling groups and what they launch from.

use std::collections::BTreeMap;

use super::group::Attached;
use super::{Account, Checks, Group, History, Machine, PROCESSES, Source, Template, check_list};
use crate::spec::{
    AccountFile, Delivery, GroupEntry, HookSpec, LaunchTemplateSpec, MachineSpec, Span, SpecError,
    TargetType, Transition, each,
};

impl Account {
    pub(crate) fn add_groups(&mut self, spec: &AccountFile) -> Result<(), SpecError> {
        let templates = &spec.launch_templates;
        each("launch_templates", templates, |it| self.add_template(it))?;
        for it in spec.launch_configurations.iter().cloned() {
            let machine = Machine::of_spec(&MachineSpec {
                image_id: it.image_id,
                key_name: it.key_name,
                instance_type: it.instance_type,
            });
            self.configurations.insert(it.name, machine);
        }
        each("groups", &spec.groups, |it| self.add_group(it)).map(drop)
    }

    fn add_template(&mut self, spec: &LaunchTemplateSpec) -> Result<(), SpecError> {
        let template = Template {
            id: self.new_id("lt"),
            versions: spec.versions.iter().map(Machine::of_spec).collect(),
            default_version: spec.default_version.unwrap_or(1),
        };
        if template.resolve("$Default").is_none() {
            let cause = format!("there is no version {}", template.default_version);
            return Err(SpecError::new("versions", cause));
        }
        match self.templates.insert(spec.name.clone(), template) {
            Some(_) => Err(SpecError::taken("name", &spec.name)),
            None => Ok(()),
        }
    }

    fn add_group(&mut self, spec: &GroupEntry) -> Result<(), SpecError> {
        if self.groups.contains_key(&spec.name) {
            return Err(SpecError::taken("name", &spec.name));
        }
        let max = spec.max.unwrap_or(10_000);
        if spec.min > max {
            return Err(SpecError::new("min", format!("is more than max, {max}")));
        }
        each("suspended", &spec.suspended, |name| {
            let known = PROCESSES.iter().find(|process| *process == name);
            known.ok_or_else(|| SpecError::missing("", "process", name))
        })?;
        let mut attached = self.attachments(spec)?;
        let implied = if attached.is_empty() { "EC2" } else { "ELB" };
        let kind = spec.health_check_type.as_deref().unwrap_or(implied);
        if check_list(kind).is_none() {
            let cause = "must list EC2, EBS, ELB or VPC_LATTICE, with commas between";
            return Err(SpecError::new("health_check_type", cause));
        }
        let sources = &spec.traffic_sources;
        attached.extend(each("traffic_sources", sources, |it| self.add_traffic_source(it))?);
        let (_, places) = self.places(None, &spec.zones, &spec.subnets, false)?;
        let mut zones: Vec<_> = places.iter().map(|(zone, _)| zone.clone()).collect();
        zones.sort();
        zones.dedup();
        let id = self.uuid();
        let resource = format!("autoScalingGroup:{id}:autoScalingGroupName/{}", spec.name);
        let template = spec.launch_template.as_ref();
        let group = Group {
            name: spec.name.clone(),
            arn: self.arn("autoscaling", &resource),
            min: spec.min,
            max,
            desired: spec.min,
            zones,
            subnets: places.into_iter().filter_map(|it| it.1.subnet).collect(),
            attached,
            checks: History::new(Checks {
                kind: kind.into(),
                grace: Span::or_seconds(spec.grace_period, 300),
            }),
            suspended: History::new(spec.suspended.clone()),
            tag_writes: Vec::new(),
            propagation: BTreeMap::new(),
            launches_fail: None,
            refreshes: Vec::new(),
            tags: spec.tags.to_map(),
            propagate_tags: spec.propagate_tags,
            security_groups: spec.security_groups.clone(),
            boot: spec.boot,
            hooks: hooks(spec)?,
            replaces: spec.replaces,
            deleting: spec.deleting,
            source: self.group_source(spec)?,
            instance_types: template.map_or(Vec::new(), |it| it.instance_types.clone()),
            weights: weights(spec)?,
            rebalancing: spec.rebalances.then(Default::default),
            balances_launches: spec.balances_launches,
            policy_launches_first: spec.policy_launches_first,
            capacity_rebalance: spec.capacity_rebalance,
            retains: spec.retains,
            application_check: spec.application_check,
            failing_since: Default::default(),
            operator: spec.operator.clone(),
            members: Default::default(),
            capacity: 0,
            being_replaced: Default::default(),
            launches: 0,
        };
        for hook in &group.hooks {
            if hook.delivery != Delivery::EventBridge {
                self.emit_test_notification(hook, &group.name, &group.arn);
            }
        }
        self.groups.insert(spec.name.clone(), group);
        Ok(())
    }

    fn attachments(&self, spec: &GroupEntry) -> Result<Vec<Attached>, SpecError> {
        let attach = |family: &str, kind: &str, name: &String| {
            let key = format!("{family}/{name}");
            let balancer = self.balancers.get(&key);
            let balancer = balancer.ok_or_else(|| SpecError::missing("", kind, name))?;
            if balancer.target_type != TargetType::Instance {
                let cause = format!("{name} takes addresses, so it cannot be attached");
                return Err(SpecError::new("", cause));
            }
            let classic = balancer.is_classic();
            Ok(Attached {
                balancer: key,
                identifier: if classic { name } else { &balancer.arn }.clone(),
                kind: if classic { "elb" } else { "elbv2" }.into(),
            })
        };
        let names = &spec.classic_load_balancers;
        let mut attached = each("classic_load_balancers", names, |name| {
            attach("elb", "Classic load balancer", name)
        })?;
        attached.extend(each("target_groups", &spec.target_groups, |name| {
            attach("tg", "target group", name)
        })?);
        Ok(attached)
    }

    fn group_source(&self, spec: &GroupEntry) -> Result<Option<Source>, SpecError> {
        let used = match (&spec.launch_template, &spec.launch_configuration) {
            (None, None) => return Ok(None),
            (None, Some(name)) => return self.configuration(name).map(Some),
            (Some(used), None) => used,
            (Some(_), Some(_)) => {
                let cause = "cannot go with `launch_template`";
                return Err(SpecError::new("launch_configuration", cause));
            }
        };
        let name = used.name.clone();
        let missing = || SpecError::missing("launch_template.name", "launch template", &name);
        let template = self.templates.get(&name).ok_or_else(missing)?;
        let version = used.version.clone().map_or("$Default".into(), |it| it.0);
        if template.resolve(&version).is_none() {
            let cause = format!("{name} has no version {version}");
            return Err(SpecError::new("launch_template.version", cause));
        }
        Ok(Some(Source::Template { name, version }))
    }
}

fn weights(spec: &GroupEntry) -> Result<BTreeMap<String, u32>, SpecError> {
    let types = spec.launch_template.as_ref().map_or(&[][..], |it| &it.instance_types);
    let weights = &spec.weights;
    if let Some(unlisted) = weights.keys().find(|name| !types.contains(name)) {
        let cause = format!("{unlisted} is not in launch_template.instance_types");
        return Err(SpecError::new("weights", cause));
    }
    let is_valid = |name: &String| weights.get(name).is_some_and(|it| (1..=999).contains(it));
    match types.iter().find(|name| !weights.is_empty() && !is_valid(name)) {
        Some(name) => Err(SpecError::new("weights", format!("{name} needs one from 1 to 999"))),
        None => Ok(weights.clone()),
    }
}

fn hooks(spec: &GroupEntry) -> Result<Vec<HookSpec>, SpecError> {
    let usual = |name: &str, on| HookSpec {
        name: name.into(),
        on,
        heartbeat: None,
        default_result: Default::default(),
        delivery: Default::default(),
        completes_after: None,
        metadata: None,
    };
    let usual = [
        usual("usher-launch", Transition::Launch),
        usual("usher-terminate", Transition::Terminate),
    ];
    let mut names = std::collections::BTreeSet::new();
    each("hooks", spec.hooks.as_deref().unwrap_or(&usual), |hook| {
        if !names.insert(hook.name.clone()) {
            return Err(SpecError::taken("name", &hook.name));
        }
        if !(30..=7200).contains(&hook.heartbeat_timeout().as_secs()) {
            return Err(SpecError::new("heartbeat", "must be from 30s to 2h"));
        }
        Ok(hook.clone())
    })
}
