//! Whether and how to extend a load balancer into a zone.

use super::schedule::READ_LAG;
use crate::model::tags::{self, SUBNETS, Tags};
use crate::model::{
    Code, Failure, LoadBalancer, LoadBalancerId, Subnet, SubnetMapping, Time, ZoneCall, ZoneRecord,
    text,
};

/// ELB asks for a /27 or larger, with 8 free addresses.
const LONGEST_PREFIX: u8 = 27;
const FEWEST_FREE: u32 = 8;

/// Whether `front` lacks a zone that was there a moment ago, so that the read may be stale.
pub(crate) fn may_be_stale(front: &LoadBalancer, record: &ZoneRecord, clock: Time) -> bool {
    record.seen.iter().any(|(zone, seen)| !front.serves(zone) && clock - *seen < READ_LAG)
}

pub(crate) fn evacuated(front: &LoadBalancer, zone: &str) -> Failure {
    let name = front.id.name();
    Code::ZoneNotEnabled.because(
        format!("{name} served {zone} until someone removed it, so automation leaves it off"),
        format!("When the evacuation is over, add {zone} to {name} or register an instance there by hand."),
    )
}

/// Whether, in a default VPC, the zone can be named with no subnet. That call serves only a Classic
/// ELB, and it leaves the choice of subnet to AWS.
pub(crate) fn can_name_zone(front: &LoadBalancer, tags: &Tags) -> bool {
    matches!(front.id, LoadBalancerId::Classic(_)) && tags::list(tags, SUBNETS).next().is_none()
}

pub(crate) fn call_with(front: &LoadBalancer, subnet: &str) -> ZoneCall {
    match front.id {
        LoadBalancerId::Classic(_) => ZoneCall::AttachSubnet(subnet.into()),
        LoadBalancerId::V2(_) => {
            let added = SubnetMapping { subnet: subnet.into(), ..Default::default() };
            ZoneCall::SetSubnets(front.subnets.iter().cloned().chain([added]).collect())
        }
    }
}

/// Chooses among `subnets`, which are those of the zone in the load balancer's VPC.
pub(crate) fn choose_subnet(
    front: &LoadBalancer,
    tags: &Tags,
    zone: &str,
    subnets: &[Subnet],
) -> Result<String, Failure> {
    let name = front.id.name();
    let refuse = |cause: String| {
        let candidates = subnets.iter().map(|subnet| match flaw(front, subnet) {
            Some(flaw) => format!("{} ({flaw})", subnet.id),
            None => subnet.id.clone(),
        });
        let candidates = if subnets.is_empty() { "none".into() } else { text::joined(candidates) };
        Code::ZoneNotEnabled.because(
            format!("{name} does not serve {zone}, and {cause}. Subnets there: {candidates}"),
            format!("Name a subnet of {zone} in the {SUBNETS} tag on {name}."),
        )
    };
    let listed: Vec<&str> = tags::list(tags, SUBNETS).collect();
    if !listed.is_empty() {
        let chosen = listed.into_iter().find(|id| subnets.iter().any(|subnet| subnet.id == *id));
        return chosen
            .map(str::to_owned)
            .ok_or_else(|| refuse(format!("its {SUBNETS} tag names no subnet in that zone")));
    }
    match subnets.iter().filter(|subnet| flaw(front, subnet).is_none()).collect::<Vec<_>>()[..] {
        [only] => Ok(only.id.clone()),
        [] => Err(refuse("no subnet qualifies".into())),
        _ => Err(refuse("more than one subnet qualifies".into())),
    }
}

fn flaw(front: &LoadBalancer, subnet: &Subnet) -> Option<String> {
    if front.internet_facing && !subnet.public {
        Some("not public".into())
    } else if subnet.prefix_length > LONGEST_PREFIX {
        Some(format!("smaller than a /{LONGEST_PREFIX}"))
    } else if subnet.free_addresses < FEWEST_FREE {
        Some(format!("fewer than {FEWEST_FREE} free addresses"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(tag: &str, subnets: &[(&str, bool, u8, u32)]) -> Result<String, String> {
        let front = LoadBalancer {
            id: LoadBalancerId::Classic("web".into()),
            created: Time(0),
            vpc: Some("vpc-1".into()),
            internet_facing: true,
            zones: vec![],
            subnets: vec![],
            security_groups: vec![],
        };
        let subnet = |&(id, public, prefix_length, free_addresses): &(&str, _, _, _)| Subnet {
            id: id.into(),
            public,
            prefix_length,
            free_addresses,
        };
        let subnets: Vec<Subnet> = subnets.iter().map(subnet).collect();
        choose_subnet(&front, &Tags::from([(SUBNETS.into(), tag.into())]), "c", &subnets)
            .map_err(|f| f.message)
    }

    #[test]
    fn the_only_qualifying_subnet_is_chosen() {
        let subnets = [
            ("private", false, 24, 99),
            ("tiny", true, 28, 9),
            ("full", true, 24, 7),
            ("fit", true, 27, 8),
        ];
        assert_eq!(choose("", &subnets), Ok("fit".into()));
        assert_eq!(
            choose("", &subnets[..3]).expect_err("none qualifies"),
            "web does not serve c, and no subnet qualifies. Subnets there: private (not public), \
             tiny (smaller than a /27), full (fewer than 8 free addresses)"
        );
    }

    #[test]
    fn only_the_tag_chooses_between_two() {
        let subnets = [("one", true, 24, 99), ("two", true, 24, 99)];
        assert!(
            choose("", &subnets).is_err_and(|message| message.ends_with("Subnets there: one, two"))
        );
        assert_eq!(choose("elsewhere two", &subnets), Ok("two".into()));
        assert!(
            choose("elsewhere", &subnets[..1])
                .is_err_and(|message| message.contains("names no subnet"))
        );
    }
}
