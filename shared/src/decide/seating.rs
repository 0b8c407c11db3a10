//! What to do on a balancer that has been looked up: who writes there, when, and whether at all.

use crate::model::tags::{self, ENABLE_ZONE, MANAGED_BY, MEMBERS};
use crate::model::{
    BalancerFacts, BalancerPort, BalancerRef, Code, Failure, HookResult, Request, Stack,
    TargetType, Warning, WarningCode, Workflow, Writer, text,
};
use crate::run::{Plan, Progress, Seat, Source, Verdict, Wanted};

pub(crate) struct Seating<'a> {
    pub workflow: Workflow,
    pub request: &'a Request,
    /// `None` with `--direct`, where naming a resource is the opt-in.
    pub stack: Option<&'a Stack>,
    pub plan: &'a Plan,
}

impl Seating<'_> {
    pub(crate) fn seat(&self, wanted: &Wanted, facts: &BalancerFacts) -> Seat {
        let balancer = &facts.balancer;
        let joins = self.workflow.registers();
        let port = wanted.balancer.port.or(balancer.port.filter(|_| joins));
        let in_group =
            self.plan.group.as_ref().is_some_and(|group| group.attached.contains(&balancer.id));
        let attached = in_group && (port.is_none() || port == balancer.port);
        let launching = self.workflow == Workflow::Launch;
        let others_install =
            self.plan.group.as_ref().is_some_and(|group| group.other_hooks.is_some());
        let gated = self.plan.settings.health_gate && !others_install;
        let left_to_auto_scaling = launching && attached && !gated;
        let address = self.plan.instance.address.clone().or_else(|| wanted.address.clone());
        let tagged = |r: &BalancerRef| {
            r.name.name() == balancer.id.name() && r.port.or(balancer.port) == port
        };
        let mut seat = Seat {
            place: BalancerPort { balancer: balancer.id.clone(), port },
            address: address.filter(|_| balancer.target_type == TargetType::Ip),
            vpc: balancer.vpc.clone(),
            front: balancer.front.clone(),
            attached,
            default_port: balancer.port,
            by_hand: matches!(wanted.source, Source::Named | Source::Recorded)
                && !attached
                && !self.plan.settings.balancers.iter().any(tagged),
            writer: if left_to_auto_scaling { Writer::AutoScaling } else { Writer::Usher },
            after_hook: left_to_auto_scaling || (launching && others_install),
            barred: self.bar(wanted.source, in_group, facts),
            time_to_pass: balancer.check.time_to_pass(),
            draining: facts.draining.unwrap_or_default(),
            progress: Progress::default(),
            verdict: None,
        };
        seat.verdict =
            if joins { self.obstacle(&seat, facts) } else { nothing_to_look_for(&seat, facts) };
        seat
    }

    /// Why Usher may not write to this balancer.
    fn bar(&self, source: Source, in_group: bool, facts: &BalancerFacts) -> Option<Failure> {
        let stack = self.stack?;
        let name = facts.balancer.id.name();
        if !tags::grants_writes(&facts.tags, stack) {
            return Some(not_opted_in(name, stack));
        }
        let group = self.plan.group.as_ref().map(|group| group.name.as_str());
        let must_be_listed = !in_group && source == Source::Tagged && !self.request.is_manual();
        not_listed(name, &facts.tags, group, self.request.instance.as_str())
            .filter(|_| must_be_listed)
    }

    /// What no amount of waiting would cure.
    fn obstacle(&self, seat: &Seat, facts: &BalancerFacts) -> Option<Verdict> {
        let (name, id) = (seat.place.balancer.name(), &self.request.instance);
        let instance = &self.plan.instance;
        let held = self.plan.seen_hold.as_ref().filter(|hold| hold.covers(&seat.place));
        if let Some(hold) = held.filter(|_| !self.request.is_manual()) {
            return Some(Verdict::Skipped(format!(
                "{id} has been held out of {name} since {}",
                hold.since
            )));
        }
        let unusable = |message: String, next: &str| Code::BalancerNotInUse.because(message, next);
        let failure = match (&facts.balancer.target_type, &facts.front) {
            (TargetType::Other(kind), _) => unusable(
                format!("{name} takes {kind} targets"),
                "Use a target group of type instance or ip.",
            ),
            _ if seat.vpc != instance.vpc => {
                let vpc = |vpc: &Option<String>| vpc.clone().unwrap_or_else(|| "no VPC".into());
                let message = format!(
                    "{name} is in {} and {id} is in {}",
                    vpc(&seat.vpc),
                    vpc(&instance.vpc)
                );
                unusable(message, "Use a balancer in the instance's VPC.")
            }
            (TargetType::Ip, _) if seat.address.is_none() => unusable(
                format!("{name} takes addresses and {id} has no private IPv4 address"),
                "Use a target group of type instance.",
            ),
            _ if !seat.attached && seat.barred.is_some() => seat.barred.clone()?,
            (_, None) if self.request.wait => unusable(
                format!("no load balancer forwards to {name}, so it will never check {id}"),
                "Add a listener or rule that forwards to it, or register without waiting.",
            ),
            (_, Some(front)) if !front.serves(&instance.zone) && !self.may_enable_zone() => {
                let (zone, front) = (&instance.zone, front.id.name());
                Code::ZoneNotEnabled.because(
                    format!("{id} is in {zone}, which {front} does not serve, and enabling zones is off"),
                    format!("Add {zone} to {front}, or turn on {ENABLE_ZONE} (enable_availability_zone in a request)."),
                )
            }
            _ => return None,
        };
        Some(Verdict::Failed(failure))
    }

    fn may_enable_zone(&self) -> bool {
        self.request.enable_zone.unwrap_or(self.plan.settings.enable_zone)
    }

    /// Settings that were given and can have no effect here.
    pub(crate) fn idle_settings(&self) -> Vec<Warning> {
        let (settings, seats) = (&self.plan.settings, &self.plan.seats);
        let launching = self.workflow == Workflow::Launch && !seats.is_empty();
        let others_install =
            self.plan.group.as_ref().is_some_and(|group| group.other_hooks.is_some());
        let joins = self.workflow.registers();
        let idle = [
            (
                launching && settings.health_gate && others_install,
                "usher:health-gate has no effect while another launch hook may still be installing the instance",
            ),
            (
                launching
                    && settings.on_unhealthy == HookResult::Abandon
                    && seats.iter().all(|seat| seat.after_hook),
                "usher:on-unhealthy=abandon has no effect, because health is only known after the hook; \
                 it needs usher:health-gate and no other launch hook",
            ),
            (!joins && self.request.grace.is_some(), "grace has no effect on a removal"),
            (
                joins && self.request.min_healthy.is_some(),
                "min_healthy has no effect on a registration",
            ),
        ];
        let unused = seats.iter().filter(|seat| joins && seat.is_open() && seat.front.is_none());
        let unused =
            Some(text::joined(unused.map(|seat| &seat.place))).filter(|names| !names.is_empty());
        (idle.into_iter().filter(|(applies, _)| *applies))
            .map(|(_, message)| WarningCode::NoEffect.because(message))
            .chain(unused.map(|names| {
                WarningCode::BalancerNotInUse
                    .because(format!("no load balancer forwards to {names}"))
            }))
            .collect()
    }
}

/// An `ip` target group cannot be asked about an instance whose address is lost and unrecorded.
fn nothing_to_look_for(seat: &Seat, facts: &BalancerFacts) -> Option<Verdict> {
    let blind = facts.balancer.target_type == TargetType::Ip && seat.address.is_none();
    blind.then(|| {
        Verdict::Skipped(format!(
            "the instance has no address, and none was recorded for {}",
            seat.place
        ))
    })
}

/// The refusal, unless the balancer's own list of members admits the instance or its group.
pub(crate) fn not_listed(
    name: &str,
    tags: &tags::Tags,
    group: Option<&str>,
    id: &str,
) -> Option<Failure> {
    let listed =
        |member: &str| member.eq_ignore_ascii_case("any") || member == id || Some(member) == group;
    let who = group.unwrap_or(id);
    // A name with a space in it can only be the whole value.
    let whole = tags.get(MEMBERS).map(|value| value.trim());
    (!tags::list(tags, MEMBERS).chain(whole).any(listed)).then(|| {
        Code::NotManaged.because(
            format!("{name} does not list {who} in its {MEMBERS} tag"),
            format!("Add {who} to the {MEMBERS} tag on {name}."),
        )
    })
}

pub(crate) fn not_opted_in(name: &str, stack: &Stack) -> Failure {
    Code::NotManaged.because(
        format!("{name} is not tagged {MANAGED_BY}={stack}, so the stack may not write to it"),
        format!("Tag {name} with {MANAGED_BY}={stack}."),
    )
}

/// Adds `seat` unless one already stands for its place, and drops those that it stands for.
pub(crate) fn add(seats: &mut Vec<Seat>, seat: Seat) {
    let stands_for =
        |a: &Seat, b: &Seat| a.place.covers(&b.place) && (a.barred.is_none() || b.barred.is_some());
    if !seats.iter().any(|known| known.place == seat.place || stands_for(known, &seat)) {
        seats.retain(|known| !stands_for(&seat, known));
        seats.push(seat);
    }
}
