//! Looks up each wanted balancer, and plans the instance's target there.

use std::collections::BTreeMap;

use super::Resolver;
use crate::aws::{Aws, AwsError};
use crate::execution::{Context, Ending, MissingBalancer, StepError, TargetState};
use crate::model::{
    BalancerDetails, BalancerId, BalancerName, BalancerPort, BalancerRef, Code, DescribedBalancer,
    Failure, Family, HookResult, ListedTarget, LoadBalancer, RemovedTarget, Request, WarningCode,
    tags,
};
use crate::resolve::plan::targets;
use crate::resolve::{Planner, Source, Wanted};
use crate::{throttling, zones};

/// What a name turned out to mean.
pub(crate) enum Found {
    Nothing,
    /// The call that finds a Classic ELB also describes it as a load balancer, with its zones.
    One(Box<(DescribedBalancer, Option<LoadBalancer>)>),
    Ambiguous(Failure),
}

impl Found {
    /// `found` are the balancers that `name` may mean.
    pub(crate) fn among(
        name: &BalancerName,
        mut found: Vec<(DescribedBalancer, Option<LoadBalancer>)>,
    ) -> Self {
        if found.len() > 1 {
            let name = name.name();
            return Self::Ambiguous(Code::InvalidInput.because(
                format!("{name} is the name of both a Classic ELB and a target group"),
                format!("Write elb/{name} or tg/{name}."),
            ));
        }
        found.pop().map_or(Self::Nothing, |found| Self::One(Box::new(found)))
    }

    pub(crate) fn unambiguous(
        self,
    ) -> Result<Option<(DescribedBalancer, Option<LoadBalancer>)>, Failure> {
        match self {
            Self::Nothing => Ok(None),
            Self::One(found) => Ok(Some(*found)),
            Self::Ambiguous(failure) => Err(failure),
        }
    }
}

pub(crate) async fn find_balancer(aws: &Aws, name: &BalancerName) -> Result<Found, AwsError> {
    Ok(Found::among(name, aws.balancers_named(name).await?))
}

/// The refusal for a name that a person gave, and that no balancer has.
pub(crate) async fn no_such_balancer(aws: &Aws, name: &BalancerName) -> Failure {
    mistaken_for_a_balancer(aws, name).await.unwrap_or_else(|| {
        let message = format!("there is no Classic ELB or target group named {}", name.name());
        Code::BalancerNotFound.because(message, "Check the spelling and the region.")
    })
}

/// The refusal for a name that no balancer has, if it is a load balancer's. It only makes a message
/// clearer, so a failed read is a no.
pub(crate) async fn mistaken_for_a_balancer(aws: &Aws, name: &BalancerName) -> Option<Failure> {
    if matches!(name, BalancerName::Exact(BalancerId::TargetGroup(_))) {
        return None;
    }
    let id = aws.load_balancer_named(name.name()).await.ok()??.id;
    let groups = aws.target_groups_of(id.key()).await.ok()?;
    let next = match crate::model::text::joined(groups.iter().map(|it| format!("tg/{}", it.name())))
    {
        none if none.is_empty() => {
            "It has no target group. Add a listener that forwards to one.".into()
        }
        names => format!("Name one of its target groups: {names}."),
    };
    let message = format!(
        "{} is {}, and instances are registered with target groups",
        id.name(),
        id.kind().in_words()
    );
    Some(Code::BalancerNotFound.because(message, next))
}

/// The facts that cost a call of their own.
#[derive(Clone, Copy)]
struct Extras {
    zones: bool,
    draining_time: bool,
    /// A repair must wait that long if a Classic ELB cannot say whether the instance is draining.
    classic_draining_time: bool,
}

impl Extras {
    /// For a target group, with the calls that find it and read its tags.
    fn calls(self) -> u64 {
        2 + u64::from(self.zones) + u64::from(self.draining_time)
    }
}

/// `None` when no balancer has this name.
async fn read_facts(
    cx: &Context,
    name: &BalancerName,
    extras: Extras,
) -> Result<Option<BalancerDetails>, StepError> {
    let Some((balancer, mut load_balancer)) = find_balancer(&cx.aws, name).await?.unambiguous()?
    else {
        return Ok(None);
    };
    if let Some(id) = balancer.front.as_ref().filter(|_| extras.zones && load_balancer.is_none()) {
        load_balancer = cx.aws.load_balancer(id).await?;
    }
    let mut facts = BalancerDetails::new(balancer, load_balancer);
    // Without a stack no opt-in is needed, and some AWS-compatible clouds have no tags.
    if cx.stack.is_some() {
        facts.tags = cx.aws.balancer_tags(&facts.balancer.id).await?;
    }
    let is_classic = facts.balancer.id.family() == Family::Classic;
    if extras.draining_time || (extras.classic_draining_time && is_classic) {
        let (draining, minimums) = match cx.aws.removal_settings(&facts.balancer).await {
            Err(error) if error.is_unsupported() => Default::default(),
            settings => settings?,
        };
        (facts.draining, facts.minimums) = (Some(draining), minimums);
    }
    Ok(Some(facts))
}

/// A balancer that has been looked up, with its targets if a removal needs them.
#[derive(Clone)]
struct LookedUp {
    facts: BalancerDetails,
    listed: Option<Vec<ListedTarget>>,
}

impl Resolver<'_> {
    pub(super) async fn look_up_balancers(&mut self) -> Result<(), StepError> {
        let mut known: BTreeMap<BalancerName, LookedUp> = BTreeMap::new();
        while let Some(wanted) = self.progress.wanted.first().cloned() {
            let name = &wanted.balancer.name;
            let found = match known.get(name) {
                Some(found) => Ok(Some(found.clone())),
                None => self.look_up(&wanted).await,
            };
            match found {
                Ok(Some(found)) => {
                    self.add_targets(&wanted, &found).await?;
                    known.insert(
                        BalancerName::Exact(found.facts.balancer.id.clone()),
                        found.clone(),
                    );
                    known.insert(name.clone(), found);
                    self.execution.made_progress();
                }
                Ok(None) => self.not_found(&wanted).await?,
                Err(error) if self.execution.will_retry(&error) => return Err(error),
                // This includes an outage that has lasted too long to hold up the other balancers.
                Err(error) => self.add_missing(&wanted, error.into())?,
            }
            self.progress.wanted.remove(0);
            // Nobody can start an automatic removal again with fewer, so it does what it can.
            if !self.registers() && !self.request.is_manual() {
                for on in targets::drop_surplus_addresses(&mut self.targets.planned) {
                    self.targets.found.0.truncate(Request::MAX_BALANCERS);
                    let (balancer, failure) = (on.into(), self.planner().too_many());
                    if self.targets.missing.iter().all(|known| known.balancer != balancer) {
                        self.targets.missing.push(MissingBalancer { balancer, failure });
                    }
                }
            }
            if self.targets.planned.len() > Request::MAX_BALANCERS {
                self.targets.planned.clear();
                self.targets.found.0.clear();
                return Err(self.planner().too_many().into());
            }
        }
        self.execution.warn_all(self.planner().ineffective_settings(&self.targets.planned));
        Ok(())
    }

    async fn look_up(&mut self, wanted: &Wanted) -> Result<Option<LookedUp>, StepError> {
        let Some(mut facts) = self.read_facts(wanted).await? else { return Ok(None) };
        let (cx, balancer) = (self.cx, &facts.balancer);
        if let Some(vpc) =
            balancer.vpc.as_ref().filter(|_| self.planner().may_be_outside_vpc(balancer))
        {
            let (key, read) =
                (format!("ranges {vpc}"), async { Ok(cx.aws.vpc_ranges(vpc).await?) });
            facts.vpc_ranges =
                Some(throttling::read_settings(cx, self.execution, &key, |_| true, read).await?);
            if self.registers() && facts.draining.is_none() {
                let key = format!("cross-zone {}", balancer.id.key());
                let read = async { Ok(cx.aws.turns_cross_zone_off(balancer.id.key()).await?) };
                facts.minimums.by_zone =
                    throttling::read_settings(cx, self.execution, &key, |_| true, read).await?;
            }
        }
        let listed = match self.planner().must_list_targets(balancer) {
            true => match cx.aws.listed_targets(&balancer.id, &[]).await {
                Err(error) if error.is_missing_balancer() => return Ok(None),
                listed => Some(listed?),
            },
            false => None,
        };
        Ok(Some(LookedUp { facts, listed }))
    }

    async fn read_facts(&mut self, wanted: &Wanted) -> Result<Option<BalancerDetails>, StepError> {
        let (cx, name, resolved) =
            (self.cx, &wanted.balancer.name, &self.execution.resolved.clone());
        let may_drain = resolved.settings.on_unhealthy == HookResult::Abandon
            || resolved.seen_hold.is_some()
            || self.progress.in_standby;
        let extras = Extras {
            zones: self.registers(),
            draining_time: !self.registers() || may_drain,
            classic_draining_time: self.registers() && resolved.is_repair(&self.request),
        };
        let key = format!(
            "balancer {}{}{}{}",
            BalancerRef { name: name.clone(), port: None },
            if extras.zones { " +zones" } else { "" },
            if extras.draining_time { " +draining" } else { "" },
            if extras.classic_draining_time { " +repair" } else { "" },
        );
        let (workflow, request) = (self.execution.workflow, &self.request);
        let planner = Planner { workflow, request, stack: cx.stack.as_ref(), resolved };
        let may_write = |facts: &Option<BalancerDetails>| {
            facts.as_ref().is_some_and(|facts| planner.may_write(wanted, facts))
        };
        let read = async {
            match read_facts(cx, name, extras).await {
                Err(StepError::Aws(error)) if error.is_missing_balancer() => Ok(None),
                facts => facts,
            }
        };
        throttling::read_balancer_settings(
            cx,
            self.execution,
            (&key, extras.calls()),
            may_write,
            read,
        )
        .await
    }

    async fn add_targets(&mut self, wanted: &Wanted, found: &LookedUp) -> Result<(), StepError> {
        let (facts, listed) = (&found.facts, found.listed.as_deref());
        let planned = self.planner().targets(wanted, facts, &self.progress.recorded, listed);
        self.execution.warn_all(tags::misspelt(&facts.tags, facts.balancer.id.name()));
        if let Some(load_balancer) = facts.front.as_ref().filter(|_| self.registers()) {
            if self.planner().may_write(wanted, facts) {
                zones::remember_zones(self.cx, self.execution, load_balancer).await?;
            }
            let (id, zone) = (&load_balancer.id, &self.execution.resolved.instance.zone);
            let lacks_zone = |it: &TargetState| it.is_open() && it.lacks_zone(load_balancer, zone);
            if planned.iter().any(lacks_zone) && self.zones.add(id) {
                self.execution.saw(format!("{} does not serve {zone}", id.name()));
            }
        }
        for target in planned {
            match &target.ending {
                Some(Ending::Skipped(reason)) if target.outside_vpc && !self.registers() => {
                    self.execution.warn(WarningCode::AddressInOtherVpc.because(reason));
                }
                None => self.note_found(&target, listed.unwrap_or_default()),
                Some(_) => {}
            }
            targets::add(&mut self.targets.planned, target);
        }
        Ok(())
    }

    /// Notes how `target` is registered, so that a later registration can restore it.
    pub(super) fn note_found(&mut self, target: &TargetState, listed: &[ListedTarget]) {
        let (planner, id) = (self.planner(), target.id(&self.request.instance));
        let is_it = |it: &&ListedTarget| {
            it.target == id && target.covers_port(it.port) && it.standing.is_registered()
        };
        let found = listed.iter().filter(is_it).filter(|_| planner.is_own(id)).filter_map(|it| {
            let on = BalancerPort { balancer: target.on.balancer.clone(), port: it.port };
            RemovedTarget::new(
                on,
                target.address.clone(),
                planner.fields_of(it, target.outside_vpc),
            )
        });
        let found: Vec<RemovedTarget> = found.collect();
        self.targets.found.add(found);
    }

    async fn not_found(&mut self, wanted: &Wanted) -> Result<(), Failure> {
        if let (Source::Recorded, BalancerName::Exact(id)) = (wanted.source, &wanted.balancer.name)
        {
            self.targets
                .deleted
                .push(BalancerPort { balancer: id.clone(), port: wanted.balancer.port });
        }
        match self.planner().not_found(wanted) {
            Ok(warning) => self.execution.warn(warning),
            Err(failure) => {
                // Automation makes no call for the sake of a message, since a storm would make it many times.
                let clearer = match self.request.is_manual() {
                    true => mistaken_for_a_balancer(&self.cx.aws, &wanted.balancer.name).await,
                    false => None,
                };
                self.add_missing(wanted, clearer.unwrap_or(failure))?
            }
        }
        Ok(())
    }

    /// A name that a person typed stops everything, so that a typo cannot pass for a drain. Any
    /// other fails alone.
    fn add_missing(&mut self, wanted: &Wanted, failure: Failure) -> Result<(), Failure> {
        if !self.targets.missing.iter().any(|missing| missing.failure == failure) {
            let balancer = wanted.balancer.clone();
            self.targets.missing.push(MissingBalancer { balancer, failure: failure.clone() });
        }
        if wanted.source == Source::Named { Err(failure) } else { Ok(()) }
    }
}
