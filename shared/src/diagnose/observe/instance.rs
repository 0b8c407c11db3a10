//! Everything that bears on whether one instance serves.

use super::{Inventory, Unread, balancers, configured, path};
use crate::aws::{Aws, AwsError};
use crate::diagnose::FindingCode;
use crate::diagnose::facts::{
    BalancerInfo, BalancerReference, InstanceFacts, NetworkPath, Owner, TargetInfo,
};
use crate::model::tags::Tags;
use crate::model::{
    BalancerPort, BalancerRef, DescribedInstance, Family, Group, HealthState, Instance,
    InstanceRecord, InstanceState, Interfaces, ListedTarget, RollRecord, is_in_ranges,
};
use crate::resolve::{Search, Sightings, Sought, Source};

/// With no `references`, it looks at every balancer that the instance is on or should be on.
pub(in crate::diagnose) async fn instance(
    cx: &Inventory<'_>,
    DescribedInstance { instance, interfaces, .. }: DescribedInstance,
    references: Option<Vec<BalancerReference>>,
) -> InstanceFacts {
    let mut unread = Unread::default();
    let member = unread.keep("its state in Auto Scaling", cx.member(&instance.id).await).flatten();
    let group_name = member.as_ref().map(|member| member.group.as_str());
    let group_name = group_name.or(instance.group_name()).map(str::to_owned);
    let lifecycle = member.map(|member| member.lifecycle);
    let (mut group, mut other_sources, mut hooks) = Default::default();
    let owner = match &group_name {
        None => Owner::new(instance.id.to_string(), &instance.tags, &cx.stack),
        Some(name) => {
            let label = format!("group {name}");
            if let Some(found) = unread.keep(&label, cx.group(name).await).flatten() {
                (group, other_sources) = (Some(found.group), found.other_sources);
            }
            if lifecycle.as_ref().is_some_and(|state| state.is_waiting()) {
                hooks = unread.keep("the group's hooks", cx.hooks(name).await).unwrap_or_default();
            }
            Owner::new(label, group.as_ref().map_or(&Tags::new(), |group| &group.tags), &cx.stack)
        }
    };
    let record = record(cx, &instance, &mut unread).await;

    let reference =
        |port: BalancerPort, source| BalancerReference::new(BalancerRef::from(port), source);
    let sought = Sought { id: &instance.id, vpc: instance.vpc.as_ref(), interfaces: &interfaces };
    let (searches, mut references) = (references.is_none(), references.unwrap_or_default());
    if searches {
        references = configured(group.as_ref(), &owner);
        let recorded = record.iter().flat_map(recorded_ports);
        references.extend(recorded.map(|port| reference(port.clone(), Source::Recorded)));
        let mut found = Vec::new();
        // A failure in one family must not hide the other.
        let (classic, groups) = (Search::FIRST, Search::FIRST_TARGET_GROUPS);
        let searched = search(&cx.aws, sought, classic, Some(&groups), &mut found).await;
        unread.keep("all of the account's Classic ELBs", searched);
        let searched = search(&cx.aws, sought, groups, None, &mut found).await;
        unread.keep("all of the account's target groups", searched);
        for Sightings { balancers, in_other_vpc } in found {
            let is_known = |id| references.iter().any(|it| it.balancer.name.may_mean(id));
            if let Some((group, message)) = in_other_vpc.as_ref().filter(|it| !is_known(&it.0)) {
                let fix = format!(
                    "Address ranges can overlap. If the VPCs are peered, add --balancer {}.",
                    group.name()
                );
                unread.0.push(FindingCode::AddressInOtherVpc.note(message, fix));
            }
            let ports = balancers.into_iter().map(|balancer| BalancerPort { balancer, port: None });
            references.extend(ports.map(|port| reference(port, Source::Found)));
        }
    }
    let zones = std::slice::from_ref(&instance.zone);
    let (all, unresolved) = balancers::look_up(cx, references, zones, &mut unread).await;
    let mut balancers = Vec::new();
    for info in all {
        balancers.push(target_info(cx, &instance, &interfaces, info, &mut unread).await);
    }
    let (mut failed_checks, mut has_spot_warning) = (Vec::new(), false);
    if instance.state == InstanceState::Running
        && let Some(found) = cx.impairments(&instance.id).await
    {
        failed_checks =
            unread.keep_quietly("EC2's status checks", found.failed_checks).unwrap_or_default();
        has_spot_warning =
            unread.keep_quietly("Spot requests", found.has_spot_warning).unwrap_or_default();
    }
    let roll = roll(cx, group.as_ref(), &instance, record.as_ref()).await;
    let pauses = cx.pauses().await.unwrap_or_default();
    let (now, unread) = (cx.aws.now(), unread.0);
    InstanceFacts {
        now,
        instance,
        interfaces,
        group_name,
        lifecycle,
        group,
        other_sources,
        owner,
        hooks,
        record,
        roll,
        pauses,
        failed_checks,
        has_spot_warning,
        balancers,
        unresolved,
        unread,
    }
}

async fn roll(
    cx: &Inventory<'_>,
    group: Option<&Group>,
    instance: &Instance,
    record: Option<&InstanceRecord>,
) -> Option<(RollRecord, bool)> {
    let group = group?;
    let mut rolls = Vec::from_iter(RollRecord::of_tags(&group.tags).map(|it| (it, true)));
    // A roll through the stack holds the members that it takes out.
    if record.is_some_and(|it| it.hold.is_some())
        && let Ok(Some(stored)) = cx.store.find::<RollRecord>(&group.name).await
    {
        rolls.push((stored, false));
    }
    rolls
        .into_iter()
        .find(|(it, _)| !it.has_ended() && it.members_out().contains(&instance.id.as_str()))
}

async fn record(
    cx: &Inventory<'_>,
    instance: &Instance,
    unread: &mut Unread,
) -> Option<InstanceRecord> {
    let read = cx.record(&instance.id).await.map(|item| (*item).clone());
    let unknown = |error: AwsError| {
        let why = match error.is(&["ResourceNotFoundException"]) {
            true => format!("there is no stack named {}", cx.stack),
            false => format!(
                "the table of the stack {} could not be read ({}: {})",
                cx.stack, error.action, error.code
            ),
        };
        FindingCode::HoldsUnknown.note(
            format!("holds and pauses are unknown, because {why}"),
            "Nothing, if you use no stack. Otherwise check --stack, and that you may read its table.",
        )
    };
    read.map_err(|error| unread.0.push(unknown(error))).ok()
}

fn recorded_ports(record: &InstanceRecord) -> impl Iterator<Item = &BalancerPort> {
    let held = record.hold.iter().flat_map(|hold| hold.places.iter().flatten());
    record
        .memberships
        .iter()
        .map(|membership| &membership.place)
        .chain(&record.taken_from)
        .chain(held)
}

/// Searches as a removal does, from `first` until `end`. What was found before a failure stays in
/// `found`.
async fn search(
    aws: &Aws,
    sought: Sought<'_>,
    first: Search,
    end: Option<&Search>,
    found: &mut Vec<Sightings>,
) -> Result<(), AwsError> {
    let mut rest = Some(first);
    while let Some(search) = rest.filter(|rest| Some(rest) != end) {
        let lists_a_page = matches!(search, Search::TargetGroups { .. });
        let (more, next) = search.advance(aws, sought).await?;
        found.push(more);
        rest = next;
        // A search asks from the end of a page, and findings are shown in AWS's order.
        if let (true, Some(Search::Asking { candidates, .. })) = (lists_a_page, &mut rest) {
            candidates.reverse();
        }
    }
    Ok(())
}

async fn target_info(
    cx: &Inventory<'_>,
    instance: &Instance,
    interfaces: &Interfaces,
    info: BalancerInfo,
    unread: &mut Unread,
) -> TargetInfo {
    let (id, what) = (&info.balancer.id, format!("its health on {}", info.name()));
    let health = unread.keep(&what, own_targets(cx, instance, interfaces, &info).await);
    let any = |is: fn(HealthState) -> bool| health.iter().flatten().any(|port| is(port.standing));
    let (mut are_all_unhealthy, mut check_request) = (false, None);
    if any(|state| state == HealthState::Failing) {
        let what = format!("the health check of {}", info.name());
        check_request = unread.keep_quietly(&what, cx.check_request(id).await).flatten();
        are_all_unhealthy = id.family() == Family::TargetGroup
            && cx.targets(id).await.is_ok_and(|all| are_all_failing(&all));
    }
    let in_doubt =
        health.as_ref().is_some_and(Vec::is_empty) || any(|state| state != HealthState::Healthy);
    let path = match info.load_balancer.as_ref().filter(|_| in_doubt) {
        Some(load_balancer) => path::between(cx, load_balancer, instance, unread).await,
        None => NetworkPath::default(),
    };
    TargetInfo { info, health, are_all_unhealthy, check_request, path }
}

/// A target that is draining or unused gets no requests either way.
pub(super) fn are_all_failing(targets: &[ListedTarget]) -> bool {
    let any = |is: fn(HealthState) -> bool| targets.iter().any(|it| is(it.standing));
    any(|it| it == HealthState::Failing)
        && !any(|it| matches!(it, HealthState::Healthy | HealthState::Undecided))
}

async fn own_targets(
    cx: &Inventory<'_>,
    instance: &Instance,
    interfaces: &Interfaces,
    info: &BalancerInfo,
) -> Result<Vec<ListedTarget>, AwsError> {
    let (balancer, id) = (&info.balancer, instance.id.as_str());
    // Asked by id, a Classic ELB also shows a drain that its list may leave out. That takes a call for each.
    if balancer.id.family() == Family::Classic && !cx.has_listed_balancers() {
        return Ok(cx.aws.health_of(&balancer.id, id).await?.into_iter().map(Into::into).collect());
    }
    let ranges = match balancer
        .vpc
        .as_ref()
        .filter(|_| balancer.takes_addresses() && !interfaces.is_empty())
    {
        Some(vpc) if !interfaces.are_all_in(Some(vpc)) => cx.aws.vpc_ranges(vpc).await?,
        _ => Vec::new(),
    };
    // An address in the range of the target group's own VPC belongs to a machine there.
    let is_own = |target: &str| match interfaces.with_address(target) {
        Some(interface) => interface.vpc == balancer.vpc || !is_in_ranges(target, &ranges),
        None => target == id,
    };
    let mut listed = cx.targets(&balancer.id).await?;
    listed.retain(|it| it.is_present() && is_own(&it.target));
    Ok(listed)
}
