//! What both ELB APIs ask of a subnet.

use super::{ApiError, Result};
use crate::account::{Account, Subnet};
use crate::spec::{LoadBalancerType, Scheme};

pub(crate) fn find<'a>(account: &'a Account, id: &str) -> Result<&'a Subnet> {
    let message = || format!("The subnet ID '{id}' is not valid");
    let subnet = account.network.subnet(id);
    subnet.ok_or_else(|| ApiError::new("SubnetNotFound", message()))
}

/// Checks a subnet that a load balancer is about to move into. A Classic ELB has no `kind`.
pub(crate) fn check_room(
    account: &Account,
    subnet: &Subnet,
    scheme: Scheme,
    kind: Option<LoadBalancerType>,
) -> Result<()> {
    let id = &subnet.id;
    let needs_route = scheme == Scheme::InternetFacing
        && kind != Some(LoadBalancerType::Gateway)
        && account.facts.private_subnet_refused;
    let needs_27 = matches!(kind, None | Some(LoadBalancerType::Application));
    let message = if (needs_27 && subnet.cidr.prefix_len() > 27) || subnet.free_addresses < 8 {
        format!(
            "Not enough IP space available in {id}. \
             ELB requires at least 8 free IP addresses in each subnet."
        )
    } else if needs_route && !subnet.public {
        format!("Subnet {id} has no route to an internet gateway")
    } else {
        return Ok(());
    };
    Err(ApiError::new("InvalidSubnet", message))
}
