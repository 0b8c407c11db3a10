//! How a group's members are doing on each of its balancers, from one call for each.

use std::collections::BTreeMap;

use super::{Inventory, Unread};
use crate::aws::AwsError;
use crate::diagnose::facts::{BalancerReference, MemberHealth};
use crate::model::{BalancerPort, DescribedBalancer, HealthState, ZonalShift};
use crate::resolve::Source;

/// `in_service` has the members' ids.
pub(super) async fn of_members<'a>(
    cx: &Inventory<'_>,
    balancers: impl IntoIterator<Item = (&'a DescribedBalancer, &'a BalancerReference)>,
    in_service: &[String],
    unread: &mut Unread,
) -> Vec<MemberHealth> {
    let mut all: Vec<MemberHealth> = Vec::new();
    for (balancer, reference) in Vec::from_iter(balancers) {
        let on = BalancerPort {
            balancer: balancer.id.clone(),
            port: reference.balancer.port.or(balancer.port),
        };
        if all.iter().all(|known| known.on != on) {
            let read = states(cx, balancer, reference, on.port, in_service).await;
            let states =
                unread.keep(&format!("the health of the members on {}", balancer.id.name()), read);
            all.push(MemberHealth {
                on,
                is_attached: reference.source == Source::Attached,
                states,
            });
        }
    }
    all
}

async fn states(
    cx: &Inventory<'_>,
    balancer: &DescribedBalancer,
    reference: &BalancerReference,
    port: Option<u16>,
    ids: &[String],
) -> Result<BTreeMap<String, HealthState>, AwsError> {
    if ids.is_empty() {
        return Ok(BTreeMap::new());
    }
    let mut addresses = BTreeMap::new();
    if balancer.takes_addresses() {
        for it in cx.instances(ids).await? {
            let address =
                it.interfaces.primary(reference.interface.unwrap_or(0), balancer.ip_version);
            addresses.extend(address.map(|address| (it.id.to_string(), address.to_owned())));
        }
    }
    let listed = cx.targets(&balancer.id).await?;
    let listed =
        BTreeMap::from_iter(listed.iter().filter(|it| it.port == port).map(|it| (&it.target, it)));
    let state = |id: &String| match listed.get(addresses.get(id).unwrap_or(id)) {
        Some(it) if it.shift == ZonalShift::Active && it.standing == HealthState::Healthy => {
            HealthState::Unused
        }
        found => found.map_or(HealthState::Absent, |it| it.standing),
    };
    Ok(ids.iter().map(|id| (id.clone(), state(id))).collect())
}
