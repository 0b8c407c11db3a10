//! `usher_shared::model`: balancers.

use std::fmt::{Debug, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::model;
use usher_shared::model::tags::Tags;
use usher_shared::model::{
    Balancer, BalancerFacts, BalancerId, BalancerName, BalancerRef, Block, Front, FrontId,
    HealthCheck, HealthChecks, Opening, Place, Sender, Span, Standing, Subnet, SubnetMapping,
    TargetHealth, TargetType, Time, ZoneCall,
};

use crate::checks::{fields, implements, variants};

const _: fn(&str, Option<u16>) -> String = model::with_port;
const _: fn(&str, &str, &str) -> String = model::evidence;

fields! {
    Balancer {
        id: BalancerId,
        vpc: Option<String>,
        port: Option<u16>,
        target_type: TargetType,
        check: HealthCheck,
        front: Option<FrontId>,
    }
}
implements! {
    Balancer: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

variants! { TargetType { Instance, Ip, Other(String) } }
implements! {
    TargetType: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { HealthCheck { interval: Span, healthy_threshold: u64, port: Option<u16> } }
implements! {
    HealthCheck: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

variants! { FrontId { Classic(String), V2(String) } }
implements! {
    FrontId: Clone + Debug + DeserializeOwned + Eq + Ord + PartialEq + PartialOrd + Send + Serialize
        + Sync
}
const _: fn(&FrontId) -> &str = FrontId::name;
const _: fn(&FrontId) -> &str = FrontId::key;

fields! {
    Front {
        id: FrontId,
        created: Time,
        vpc: Option<String>,
        internet_facing: bool,
        zones: Vec<String>,
        subnets: Vec<SubnetMapping>,
        security_groups: Vec<String>,
    }
}
implements! { Front: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }
const _: fn(&Front, &str) -> bool = Front::serves;

fields! {
    SubnetMapping {
        subnet: String,
        allocation: Option<String>,
        private_address: Option<String>,
        ipv6_address: Option<String>,
    }
}
implements! {
    SubnetMapping: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}

fields! {
    BalancerFacts {
        balancer: Balancer,
        tags: Tags,
        front: Option<Front>,
        draining: Option<Span>,
    }
}
implements! {
    BalancerFacts: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Subnet { id: String, prefix_length: u8, free_addresses: u32, public: bool } }
implements! { Subnet: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! { ZoneCall { EnableZone(String), AttachSubnet(String), SetSubnets(Vec<SubnetMapping>) } }
implements! { ZoneCall: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! { BalancerId { Classic(String), TargetGroup(String) } }
implements! {
    BalancerId: Clone + Debug + DeserializeOwned + Eq + Ord + PartialEq + PartialOrd + Send
        + Serialize + Sync
}
const _: fn(&BalancerId) -> &str = BalancerId::name;
const _: fn(&BalancerId) -> &str = BalancerId::key;

fields! { Place { balancer: BalancerId, port: Option<u16> } }
implements! {
    Place: Clone + Debug + DeserializeOwned + Display + Eq + Ord + PartialEq + PartialOrd + Send
        + Serialize + Sync
}
implements! { BalancerRef: From<Place> }

variants! { BalancerName { Either(String), TargetGroup(String), Exact(BalancerId) } }
implements! { BalancerName: Clone + Debug + Eq + Ord + PartialEq + PartialOrd + Send + Sync }
const _: fn(&BalancerName) -> &str = BalancerName::name;

fields! { BalancerRef { name: BalancerName, port: Option<u16> } }
implements! {
    BalancerRef: Clone + Debug + DeserializeOwned + Display + Eq + From<Place>
        + FromStr<Err = String> + PartialEq + Send + Serialize + Sync
}

fields! { Opening { ports: RangeInclusive<u16>, sender: Sender } }
implements! { Opening: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! { Sender { Group(String), Block(Block), Other } }
implements! { Sender: Clone + Debug + Eq + PartialEq + Send + Sync }

implements! { Block: Clone + Copy + Debug + Eq + PartialEq + Send + Sync }
const _: fn(&str) -> Option<Block> = Block::parse;

variants! { Standing { Absent, Undecided, Healthy, Failing, Draining, Unused, Unchecked, Down } }
implements! {
    Standing: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { TargetHealth { target: String, port: Option<u16>, standing: Standing, evidence: String } }
implements! {
    TargetHealth: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: fn(&str, Option<u16>) -> TargetHealth = TargetHealth::absent;

implements! {
    HealthChecks: Clone + Debug + Default + DeserializeOwned + Display + Eq + FromStr<Err = String>
        + PartialEq + Send + Serialize + Sync
}
const _: fn() -> HealthChecks = HealthChecks::elb;
const _: fn(&str) -> HealthChecks = HealthChecks::reported;
const _: fn(&HealthChecks, &HealthChecks) -> HealthChecks = HealthChecks::with;
