//! How a load balancer shares requests among its zones and targets. The rules are those of ELB's
//! guides on cross-zone load balancing, DNS failover and failing open.

use crate::spec::LoadBalancerType;

/// A target's health as the load balancer uses it for routing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RoutingHealth {
    Healthy,
    Unhealthy,
    Initial,
}

/// How many targets an enabled zone has in each state of health.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub healthy: usize,
    pub unhealthy: usize,
    pub initial: usize,
}

/// Where one zone's part of the requests goes, in fractions of all the balancer's requests.
#[derive(Clone, Copy, Default)]
pub(super) struct Shares {
    pub each_healthy: f64,
    pub each_unhealthy: f64,
    pub no_target: f64,
}

/// The shares of each zone, in order. `kind` is `None` for Classic.
pub(super) fn shares(
    kind: Option<LoadBalancerType>,
    cross_zone: bool,
    zones: &[Counts],
) -> Vec<Shares> {
    let all = zones.iter().fold(Counts::default(), |sum, zone| Counts {
        healthy: sum.healthy + zone.healthy,
        unhealthy: sum.unhealthy + zone.unhealthy,
        initial: sum.initial + zone.initial,
    });
    let fails_open = kind.is_some();
    if cross_zone {
        let shares = spread(1.0, all, fails_open);
        let no_target = shares.no_target / zones.len() as f64;
        return vec![Shares { no_target, ..shares }; zones.len()];
    }
    // An Application Load Balancer keeps an empty zone in DNS, and answers 503 there.
    let keeps_empty = kind == Some(LoadBalancerType::Application);
    let in_dns = |zone: &Counts| {
        zone.healthy > 0 || all.healthy == 0 || (keeps_empty && zone.unhealthy + zone.initial == 0)
    };
    let part = 1.0 / zones.iter().filter(|zone| in_dns(zone)).count() as f64;
    let of_zone = |zone: &Counts| spread(if in_dns(zone) { part } else { 0.0 }, *zone, fails_open);
    zones.iter().map(of_zone).collect()
}

fn spread(part: f64, targets: Counts, fails_open: bool) -> Shares {
    if targets.healthy > 0 {
        Shares { each_healthy: part / targets.healthy as f64, ..Shares::default() }
    } else if targets.unhealthy > 0 && fails_open {
        Shares { each_unhealthy: part / targets.unhealthy as f64, ..Shares::default() }
    } else {
        Shares { no_target: part, ..Shares::default() }
    }
}
