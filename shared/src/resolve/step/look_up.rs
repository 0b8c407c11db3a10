//! Looks up each wanted balancer, and plans the instance's target there.

use std::collections::BTreeMap;

use super::Resolver;
use crate::aws::{Aws, AwsError};
use crate::execution::{Context, MissingBalancer, StepError};
use crate::model::{
    Balancer, BalancerFacts, BalancerName, BalancerPort, BalancerRef, Code, Failure, HookResult,
    LoadBalancer, Request, Span, tags,
};
use crate::resolve::plan::targets;
use crate::resolve::{Planner, Source, Wanted};
use crate::{throttling, zones};

/// What a name turned out to mean.
pub(crate) enum Found {
    Nothing,
    /// The call that finds a Classic ELB also describes it as a load balancer, with its zones.
    One(Box<(Balancer, Option<LoadBalancer>)>),
    Ambiguous(Failure),
}

impl Found {
    pub(crate) fn unambiguous(self) -> Result<Option<(Balancer, Option<LoadBalancer>)>, Failure> {
        match self {
            Self::Nothing => Ok(None),
            Self::One(found) => Ok(Some(*found)),
            Self::Ambiguous(failure) => Err(failure),
        }
    }
}

pub(crate) async fn find_balancer(aws: &Aws, name: &BalancerName) -> Result<Found, AwsError> {
    let mut found = aws.balancers_named(name).await?;
    if found.len() > 1 {
        let name = name.name();
        return Ok(Found::Ambiguous(Code::InvalidInput.because(
            format!("{name} is the name of both a Classic ELB and a target group"),
            format!("Write elb/{name} or tg/{name}."),
        )));
    }
    Ok(found.pop().map_or(Found::Nothing, |found| Found::One(Box::new(found))))
}

/// The facts that cost a call of their own.
#[derive(Clone, Copy)]
struct Extras {
    zones: bool,
    draining_time: bool,
}

/// `None` when no balancer has this name.
async fn read_facts(
    cx: &Context,
    name: &BalancerName,
    extras: Extras,
) -> Result<Option<BalancerFacts>, StepError> {
    let Some((balancer, mut load_balancer)) = find_balancer(&cx.aws, name).await?.unambiguous()?
    else {
        return Ok(None);
    };
    if let Some(id) = balancer.front.as_ref().filter(|_| extras.zones && load_balancer.is_none()) {
        load_balancer = cx.aws.load_balancer(id).await?;
    }
    // Without a stack no opt-in is needed, and some AWS-compatible clouds have no tags.
    let tags = match cx.stack {
        Some(_) => cx.aws.balancer_tags(&balancer.id).await?,
        None => tags::Tags::new(),
    };
    let draining = match extras.draining_time {
        true => Some(match cx.aws.draining_time(&balancer.id).await {
            Err(error) if error.is_unsupported() => Span::ZERO,
            time => time?,
        }),
        false => None,
    };
    Ok(Some(BalancerFacts { balancer, tags, front: load_balancer, draining }))
}

impl Resolver<'_> {
    pub(super) async fn look_up_balancers(&mut self) -> Result<(), StepError> {
        let mut known: BTreeMap<BalancerName, BalancerFacts> = BTreeMap::new();
        while let Some(wanted) = self.progress.wanted.first().cloned() {
            let name = &wanted.balancer.name;
            let found = match known.get(name) {
                Some(facts) => Ok(Some(facts.clone())),
                None => self.look_up(&wanted).await,
            };
            match found {
                Ok(Some(facts)) => {
                    self.add_target(&wanted, &facts).await?;
                    known.insert(BalancerName::Exact(facts.balancer.id.clone()), facts.clone());
                    known.insert(name.clone(), facts);
                    self.execution.made_progress();
                }
                Ok(None) => self.not_found(&wanted)?,
                Err(error) if self.execution.will_retry(&error) => return Err(error),
                // This includes an outage that has lasted too long to hold up the other balancers.
                Err(error) => self.add_missing(&wanted, error.into())?,
            }
            self.progress.wanted.remove(0);
            if self.targets.planned.len() > Request::MAX_BALANCERS {
                self.targets.planned.clear();
                return Err(self.planner().too_many().into());
            }
        }
        self.execution.warn_all(self.planner().ineffective_settings(&self.targets.planned));
        Ok(())
    }

    async fn look_up(&mut self, wanted: &Wanted) -> Result<Option<BalancerFacts>, StepError> {
        let (cx, name, resolved) =
            (self.cx, &wanted.balancer.name, &self.execution.resolved.clone());
        let may_drain =
            resolved.settings.on_unhealthy == HookResult::Abandon || resolved.seen_hold.is_some();
        let extras =
            Extras { zones: self.registers(), draining_time: !self.registers() || may_drain };
        let key = format!(
            "balancer {}{}{}",
            BalancerRef { name: name.clone(), port: None },
            if extras.zones { " +zones" } else { "" },
            if extras.draining_time { " +draining" } else { "" },
        );
        let (workflow, request) = (self.execution.workflow, &self.request);
        let planner = Planner { workflow, request, stack: cx.stack.as_ref(), resolved };
        let may_write = |facts: &Option<BalancerFacts>| {
            let target = facts.as_ref().map(|facts| planner.target(wanted, facts));
            target.is_some_and(|target| target.attached || target.write_denied.is_none())
        };
        let read = async {
            match read_facts(cx, name, extras).await {
                Err(StepError::Aws(error)) if error.is_missing_balancer() => Ok(None),
                facts => facts,
            }
        };
        throttling::read_settings(cx, self.execution, &key, may_write, read).await
    }

    async fn add_target(
        &mut self,
        wanted: &Wanted,
        facts: &BalancerFacts,
    ) -> Result<(), StepError> {
        let target = self.planner().target(wanted, facts);
        self.execution.warn_all(tags::misspelt(&facts.tags, facts.balancer.id.name()));
        if let Some(load_balancer) = facts.front.as_ref().filter(|_| self.registers()) {
            if target.attached || target.write_denied.is_none() {
                zones::remember_zones(self.cx, self.execution, load_balancer).await?;
            }
            let (id, zone) = (&load_balancer.id, &self.execution.resolved.instance.zone);
            if target.is_open() && !load_balancer.serves(zone) && self.zones.add(id) {
                self.execution.saw(format!("{} does not serve {zone}", id.name()));
            }
        }
        targets::add(&mut self.targets.planned, target);
        Ok(())
    }

    fn not_found(&mut self, wanted: &Wanted) -> Result<(), Failure> {
        if let (Source::Recorded, BalancerName::Exact(id)) = (wanted.source, &wanted.balancer.name)
        {
            self.targets
                .deleted
                .push(BalancerPort { balancer: id.clone(), port: wanted.balancer.port });
        }
        match self.planner().not_found(wanted) {
            Ok(warning) => self.execution.warn(warning),
            Err(failure) => self.add_missing(wanted, failure)?,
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
