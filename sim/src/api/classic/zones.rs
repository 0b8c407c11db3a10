//! The two ways to give a Classic load balancer another zone.

use std::collections::BTreeMap;

use super::{conflict, named};
use crate::account::{Account, Placement};
use crate::api::{ApiError, Params, Result, Written, Xml, subnets};
use crate::spec::Scheme;

type Zones = BTreeMap<String, Placement>;

pub(crate) fn enable(account: &mut Account, params: &Params) -> Result<Written> {
    let key = named(account, params)?;
    let load_balancer = &account.load_balancers[&key];
    let wanted = params.required_list("AvailabilityZones.member", usize::MAX)?;
    let mut zones = load_balancer.zones.now().clone();
    let vpc = load_balancer.vpc.as_ref().and_then(|id| account.network.vpc(id));
    if vpc.is_none_or(|vpc| vpc.default) {
        add_zones(account, load_balancer.vpc.as_deref(), &mut zones, &wanted)?;
    } else if account.facts.wrong_zone_call_fails {
        return Err(conflict(
            "Availability Zones cannot be enabled for a load balancer in a VPC. Attach a subnet.",
        ));
    }
    let reply = Xml::new().texts("AvailabilityZones", zones.keys());
    Ok((account.set_zones(&key, zones), reply))
}

pub(crate) fn attach(account: &mut Account, params: &Params) -> Result<Written> {
    let key = named(account, params)?;
    let load_balancer = &account.load_balancers[&key];
    let wanted = params.required_list("Subnets.member", usize::MAX)?;
    let mut zones = load_balancer.zones.now().clone();
    let vpc = load_balancer.vpc.as_deref();
    add_subnets(account, vpc, load_balancer.scheme, &mut zones, &wanted)?;
    let reply = Xml::new().texts("Subnets", zones.values().flat_map(|it| &it.subnet));
    Ok((account.set_zones(&key, zones), reply))
}

pub(crate) fn add_zones(
    account: &Account,
    vpc: Option<&str>,
    zones: &mut Zones,
    wanted: &[&str],
) -> Result<()> {
    let network = &account.network;
    for &zone in wanted {
        let subnet = vpc.and_then(|vpc| network.pick_subnet(vpc, zone, true));
        if !network.zones.iter().any(|it| it == zone) || (vpc.is_some() && subnet.is_none()) {
            let message = format!("{zone} is not a valid Availability Zone.");
            return Err(ApiError::validation(message));
        }
        let placement = subnet.map(|it| Placement::in_subnet(&it.id));
        let entry = zones.entry(zone.into());
        entry.or_insert(placement.unwrap_or_default());
    }
    Ok(())
}

pub(crate) fn add_subnets(
    account: &Account,
    vpc: Option<&str>,
    scheme: Scheme,
    zones: &mut Zones,
    wanted: &[&str],
) -> Result<()> {
    for &id in wanted {
        let subnet = subnets::find(account, id)?;
        if Some(subnet.vpc.as_str()) != vpc {
            return Err(conflict(format!("{id} is not in the load balancer's VPC.")));
        }
        let placement = Placement::in_subnet(id);
        match zones.get(&subnet.zone) {
            Some(present) if *present == placement => {}
            Some(_) => {
                let message = "ELB cannot be attached to multiple subnets in the same AZ.";
                return Err(conflict(message));
            }
            None => {
                subnets::check_room(account, subnet, scheme, None)?;
                zones.insert(subnet.zone.clone(), placement);
            }
        }
    }
    Ok(())
}
