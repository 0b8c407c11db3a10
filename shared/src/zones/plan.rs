//! Whether and how to extend a load balancer into a zone.

use crate::aws::ErrorKind;
use crate::execution::{FailedWrite, OnError, READ_LAG, Write};
use crate::model::tags::{self, SUBNETS, Tags};
use crate::model::{
    Change, Code, Failure, LoadBalancer, LoadBalancerId, LoadBalancerKind, Subnet, SubnetMapping,
    Time, ZoneCall, ZoneRecord, text,
};

/// Only ALBs and Classic ELBs need a subnet this large.
const MAX_PREFIX_LENGTH: u8 = 27;
const MIN_FREE_ADDRESSES: u32 = 8;

/// A call that adds `zone`, through `subnet` or else by its name.
pub(super) struct AddZone<'a> {
    pub load_balancer: &'a LoadBalancerId,
    pub zone: &'a str,
    pub subnet: Option<String>,
}

impl AddZone<'_> {
    /// SetSubnets replaces the whole list, so `current` must be as fresh as can be.
    pub(super) fn call(&self, current: &LoadBalancer) -> ZoneCall {
        match (self.subnet.clone(), self.load_balancer) {
            (None, _) => ZoneCall::EnableZone(self.zone.into()),
            (Some(subnet), LoadBalancerId::Classic(_)) => ZoneCall::AttachSubnet(subnet),
            (Some(subnet), LoadBalancerId::V2(_)) => {
                let added = SubnetMapping { subnet, ..Default::default() };
                ZoneCall::SetSubnets(current.subnets.iter().cloned().chain([added]).collect())
            }
        }
    }
}

impl Write for AddZone<'_> {
    fn changes(&self) -> Vec<Change> {
        let (balancer, zone) = (self.load_balancer.name().into(), self.zone.into());
        vec![Change::ZoneEnabled { balancer, zone, subnet: self.subnet.clone() }]
    }

    fn on_error(
        &self,
        &FailedWrite { error, uncertain, earlier, clock }: &FailedWrite<'_>,
    ) -> OnError {
        if error.is(&["CapacityReservationPending"]) {
            return OnError::ReadAgainAt(clock.poll(clock.in_stage()));
        }
        // The call may have worked, or another launch may have added a subnet first.
        if uncertain || (error.is(&["InvalidConfigurationRequest"]) && earlier.count == 0) {
            return OnError::CountAsSent;
        }
        if error.kind != ErrorKind::Rejected {
            return OnError::Return;
        }
        OnError::Fail(Code::ZoneNotEnabled.because(
            format!("AWS would not add {} to {} ({error})", self.zone, self.load_balancer.name()),
            "Choose another subnet with the usher:subnets tag, or take the zone out of the group.",
        ))
    }
}

pub(super) fn is_zone_of(change: &Change, load_balancer: &LoadBalancerId) -> bool {
    matches!(change, Change::ZoneEnabled { balancer, .. } if balancer == load_balancer.name())
}

/// Whether it is too early to write: another execution has the lease, or the read lacks a zone that
/// was there a moment ago and so may be stale.
pub(super) fn must_wait(
    load_balancer: &LoadBalancer,
    record: &ZoneRecord,
    execution: &str,
    now: Time,
) -> bool {
    let leased = record.lease.as_ref().is_some_and(|it| it.holder != execution && it.until > now);
    let just_lost =
        |(zone, seen): (&String, &Time)| !load_balancer.serves(zone) && now - *seen < READ_LAG;
    leased || record.seen.iter().any(just_lost)
}

/// For a zone that the load balancer lacks: whether it had it once, so that someone has removed it.
pub(crate) fn was_removed(record: &ZoneRecord, zone: &str) -> bool {
    record.seen.contains_key(zone)
}

/// The failure, if the load balancer has lost any of the zones that it had `before` the write.
pub(super) fn lost_zones(before: &[String], load_balancer: &LoadBalancer) -> Option<Failure> {
    let lost = text::joined(before.iter().filter(|zone| !load_balancer.serves(zone)));
    (!lost.is_empty()).then(|| {
        Code::NotApplied.because(
            format!(
                "{} no longer serves {lost}: something else changed its subnets at the same moment",
                load_balancer.id.name()
            ),
            format!("Add {lost} again, unless it was removed on purpose."),
        )
    })
}

pub(crate) fn evacuated(load_balancer: &LoadBalancer, zone: &str) -> Failure {
    let name = load_balancer.id.name();
    Code::ZoneNotEnabled.because(
        format!("{name} served {zone} until someone removed it, so automation leaves it off"),
        format!("When the zone may take traffic again, add {zone} to {name}, or run `usher register` for an instance there."),
    )
}

/// Whether, in a default VPC, the zone can be named with no subnet. That call serves only a Classic
/// ELB, and it leaves the choice of subnet to AWS.
pub(crate) fn can_name_zone(load_balancer: &LoadBalancer, tags: &Tags) -> bool {
    matches!(load_balancer.id, LoadBalancerId::Classic(_))
        && tags::list(tags, SUBNETS).next().is_none()
}

/// Chooses among `subnets`, which are those of the zone in the load balancer's VPC.
pub(crate) fn choose_subnet(
    load_balancer: &LoadBalancer,
    tags: &Tags,
    zone: &str,
    subnets: &[Subnet],
) -> Result<String, Failure> {
    let name = load_balancer.id.name();
    let refuse = |cause: String| {
        let candidates = subnets.iter().map(|subnet| match unsuitable(load_balancer, subnet) {
            Some(unsuitable) => format!("{} ({unsuitable})", subnet.id),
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
    if load_balancer.id.kind() == LoadBalancerKind::Gateway {
        let cause = "a Gateway Load Balancer's subnet can never be removed, so Usher chooses none";
        return Err(refuse(cause.into()));
    }
    match subnets
        .iter()
        .filter(|subnet| unsuitable(load_balancer, subnet).is_none())
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only.id.clone()),
        [] => Err(refuse("no subnet qualifies".into())),
        _ => Err(refuse("more than one subnet qualifies".into())),
    }
}

fn unsuitable(load_balancer: &LoadBalancer, subnet: &Subnet) -> Option<String> {
    let has_minimum_size = matches!(
        load_balancer.id.kind(),
        LoadBalancerKind::Classic | LoadBalancerKind::Application
    );
    if load_balancer.internet_facing && !subnet.public {
        Some("not public".into())
    } else if has_minimum_size && subnet.prefix_length > MAX_PREFIX_LENGTH {
        Some(format!("smaller than a /{MAX_PREFIX_LENGTH}"))
    } else if subnet.free_addresses < MIN_FREE_ADDRESSES {
        Some(format!("fewer than {MIN_FREE_ADDRESSES} free addresses"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::{self, aws_error, clock, sent};
    use crate::model::Lease;

    fn choose(tag: &str, subnets: &[(&str, bool, u8, u32)]) -> Result<String, String> {
        choose_for(LoadBalancerId::Classic("web".into()), tag, subnets)
    }

    fn choose_for(
        id: LoadBalancerId,
        tag: &str,
        subnets: &[(&str, bool, u8, u32)],
    ) -> Result<String, String> {
        let load_balancer = LoadBalancer {
            id,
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
        choose_subnet(&load_balancer, &Tags::from([(SUBNETS.into(), tag.into())]), "c", &subnets)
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
    fn each_type_of_load_balancer_has_its_own_rules() {
        for (kind, tag, free, refusal) in [
            ("app", "", 8, Some("small (smaller than a /27)")),
            ("net", "", 8, None),
            ("net", "", 7, Some("small (fewer than 8 free addresses)")),
            ("gwy", "", 8, Some("can never be removed")),
            ("gwy", "small", 8, None),
        ] {
            let arn = format!("arn:aws:elasticloadbalancing:eu-west-1:1:loadbalancer/{kind}/net/1");
            let chosen = choose_for(LoadBalancerId::V2(arn), tag, &[("small", true, 28, free)]);
            match refusal {
                Some(cause) => assert!(chosen.is_err_and(|it| it.contains(cause)), "{kind}"),
                None => assert_eq!(chosen, Ok("small".into()), "{kind}"),
            }
        }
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

    #[test]
    fn a_write_waits_for_another_executions_lease_and_for_a_read_that_may_be_stale() {
        for (seen, lease, waits) in [
            (("a", 99), None, false),
            (("b", 41), None, true),
            (("b", 40), None, false),
            (("a", 0), Some(("me", 101)), false),
            (("a", 0), Some(("other", 101)), true),
            (("a", 0), Some(("other", 100)), false),
        ] {
            let record = ZoneRecord {
                seen: [(seen.0.to_owned(), Time(seen.1))].into(),
                lease: lease.map(|(holder, until): (&str, _)| Lease {
                    holder: holder.into(),
                    until: Time(until),
                }),
            };
            assert_eq!(
                must_wait(&fixtures::load_balancer(), &record, "me", Time(100)),
                waits,
                "{record:?}"
            );
        }
    }

    #[test]
    fn a_refused_call_is_read_back_if_it_or_another_may_have_added_the_zone() {
        let id = fixtures::load_balancer().id;
        let write = AddZone { load_balancer: &id, zone: "b", subnet: None };
        for (kind, code, uncertain, count, expected) in [
            (ErrorKind::Unavailable, "Timeout", true, 0, "read back"),
            (ErrorKind::Rejected, "InvalidConfigurationRequest", false, 0, "read back"),
            (ErrorKind::Rejected, "InvalidConfigurationRequest", false, 1, "fail"),
            (ErrorKind::Rejected, "InvalidSubnet", false, 0, "fail"),
            (ErrorKind::Rejected, "CapacityReservationPending", false, 0, "again"),
            (ErrorKind::Rejected, "CapacityReservationPending", true, 2, "again"),
            (ErrorKind::Throttled, "Throttling", false, 0, "return"),
        ] {
            let (error, earlier) = (&aws_error(kind, code), sent(count, 0));
            let found =
                match write.on_error(&FailedWrite { error, uncertain, earlier, clock: clock(0) }) {
                    OnError::CountAsSent => "read back",
                    OnError::Fail(_) => "fail",
                    OnError::ReadAgainAt(_) => "again",
                    OnError::Return => "return",
                };
            assert_eq!(found, expected, "{code} after {count}");
        }
    }
}
