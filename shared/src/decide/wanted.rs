//! Which balancers a request is about, before any of them is looked up.

use crate::model::{
    BalancerId, BalancerName, BalancerPort, BalancerRef, InstanceRecord, Request, Trigger, Workflow,
};
use crate::run::{Plan, Source, Wanted};

/// Whether a sweep is taking out a running instance, which it does only to honour a hold.
pub(crate) fn finishes_hold(workflow: Workflow, request: &Request, plan: &Plan) -> bool {
    workflow == Workflow::Deregister && request.trigger == Trigger::Sweep && !plan.instance.down
}

pub(crate) fn attached(plan: &Plan) -> Vec<Wanted> {
    let want = |id: &BalancerId| Wanted {
        balancer: BalancerRef { name: BalancerName::Exact(id.clone()), port: None },
        source: Source::Attached,
        address: None,
    };
    plan.group.iter().flat_map(|group| &group.attached).map(want).collect()
}

pub(crate) fn wanted(
    workflow: Workflow,
    request: &Request,
    plan: &Plan,
    record: &InstanceRecord,
) -> Vec<Wanted> {
    let named = |refs: &[BalancerRef], source| all_of(record, refs, source);
    let recorded = |place: &BalancerPort| want(record, place.clone().into(), Source::Recorded);
    let joins = workflow.registers();

    if !request.balancers.is_empty() && joins && request.is_manual() {
        // A name with no port means the ports that a removal took it from, also on a repeat.
        let restore = |it: &BalancerRef| {
            let restored = record.memberships.iter().filter(|it| it.restored).map(|it| &it.place);
            let taken = record
                .taken_from
                .iter()
                .chain(restored)
                .filter(|place| it.port.is_none() && it.name.may_mean(&place.balancer));
            let places: Vec<BalancerRef> = taken.map(|place| place.clone().into()).collect();
            named(if places.is_empty() { std::slice::from_ref(it) } else { &places }, Source::Named)
        };
        return request.balancers.iter().flat_map(restore).collect();
    }
    if !request.balancers.is_empty() {
        // Only a person's word stands in for the balancer's own list of members.
        return named(
            &request.balancers,
            if request.is_manual() { Source::Named } else { Source::Tagged },
        );
    }
    if finishes_hold(workflow, request, plan) {
        return record.held_ports().iter().map(recorded).collect();
    }
    if joins && request.is_manual() && !record.taken_from.is_empty() {
        return record.taken_from.iter().map(recorded).collect();
    }
    usual(workflow, request, plan, record)
}

/// The attached, recorded and tagged balancers.
pub(crate) fn usual(
    workflow: Workflow,
    request: &Request,
    plan: &Plan,
    record: &InstanceRecord,
) -> Vec<Wanted> {
    // Auto Scaling minds its own attachments when a member stops or starts.
    let attached = attached(plan).into_iter().filter(|_| request.trigger != Trigger::StateChange);
    let attached = attached.map(|it| want(record, it.balancer, it.source));
    let remembered = (record.memberships.iter())
        .filter(|it| if workflow.registers() { it.by_hand } else { it.registered })
        .map(|it| want(record, it.place.clone().into(), Source::Recorded));
    // A held instance may have been on its way back when it died.
    let held = record.taken_from.iter().filter(|_| plan.instance.finished);
    let remembered =
        remembered.chain(held.map(|it| want(record, it.clone().into(), Source::Recorded)));
    // What was recorded comes before the tags, because it stays removable whatever they now say.
    attached
        .chain(remembered)
        .chain(all_of(record, &plan.settings.balancers, Source::Tagged))
        .collect()
}

fn all_of(record: &InstanceRecord, balancers: &[BalancerRef], source: Source) -> Vec<Wanted> {
    balancers.iter().map(|it| want(record, it.clone(), source)).collect()
}

fn want(record: &InstanceRecord, balancer: BalancerRef, source: Source) -> Wanted {
    let recorded =
        record.memberships.iter().find(|it| it.place.balancer.name() == balancer.name.name());
    let address = recorded.into_iter().chain(&record.memberships).find_map(|it| it.address.clone());
    Wanted { address, balancer, source }
}
