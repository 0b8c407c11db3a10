//! API rate limits, as token buckets.

use std::collections::BTreeMap;

use crate::spec::{Limits, Rate};
use crate::{Bucket, Call, Service};

/// The rates on ELB's page about API throttling. Where it gives two, this is the lower.
const ELB_ALL: (&str, Rate) = ("all", rate(40, 10.0));
const ELB_ZONES: (&str, Rate) = ("zones", rate(10, 0.2));
const ELB_REGISTRATION: (&str, Rate) = ("registration", rate(20, 4.0));

const fn rate(burst: u32, per_second: f64) -> Rate {
    Rate { burst, per_second }
}

pub(crate) struct Throttle {
    limits: Limits,
    buckets: BTreeMap<(Service, &'static str), Bucket>,
}

impl Throttle {
    pub(crate) fn new(limits: Limits) -> Self {
        let buckets = BTreeMap::new();
        Self { limits, buckets }
    }

    /// Takes a token from each of the call's buckets, unless one of them is empty.
    pub(crate) fn admits(&mut self, call: &Call) -> bool {
        let rates = self.rates(call);
        let mut admitted = true;
        for (name, rate) in &rates {
            let bucket = self.buckets.entry((call.service, name)).or_insert(Bucket::new(*rate));
            admitted &= bucket.has_token(call.at);
        }
        for (name, _) in rates.iter().filter(|_| admitted) {
            let bucket = self.buckets.entry((call.service, name));
            bucket.and_modify(|bucket| _ = bucket.take(1));
        }
        admitted
    }

    fn rates(&self, call: &Call) -> Vec<(&'static str, Rate)> {
        let single = |rate: Option<Rate>| rate.map(|rate| ("all", rate)).into_iter().collect();
        match call.service {
            _ if call.is_to_systems_manager() => Vec::new(),
            Service::Ec2 => single(self.limits.ec2),
            Service::AutoScaling => single(self.limits.auto_scaling),
            _ if !self.limits.elb => Vec::new(),
            Service::Elb | Service::ElbV2 => match call.action.as_str() {
                "SetSubnets"
                | "AttachLoadBalancerToSubnets"
                | "EnableAvailabilityZonesForLoadBalancer" => vec![ELB_ALL, ELB_ZONES],
                "RegisterTargets"
                | "DeregisterTargets"
                | "RegisterInstancesWithLoadBalancer"
                | "DeregisterInstancesFromLoadBalancer" => vec![ELB_ALL, ELB_REGISTRATION],
                _ => vec![ELB_ALL],
            },
        }
    }
}
