//! `usher_sim::spec`: balancers.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use usher_sim::spec::{
    ClassicSpec, HealthCheckSpec, ListenerSpec, LoadBalancerSpec, LoadBalancerType, Scheme, Span,
    TagsSpec, TargetGroupSpec, TargetType,
};

use crate::checks::{fields, implements, variants};

fields! {
    ClassicSpec {
        name: String,
        zones: Option<Vec<String>>,
        subnets: Option<Vec<String>>,
        scheme: Scheme,
        vpc: Option<String>,
        security_groups: Vec<String>,
        listeners: Option<Vec<ListenerSpec>>,
        tags: TagsSpec,
        instances: Vec<String>,
        health_check: HealthCheckSpec,
        registration_delay: Option<Span>,
        draining: Option<Span>,
        requests_finish_after: Option<Span>,
    }
}
implements! { ClassicSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    ListenerSpec {
        protocol: Option<String>,
        port: u16,
        instance_protocol: Option<String>,
        instance_port: Option<u16>,
        certificate: Option<String>,
    }
}
implements! { ListenerSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    LoadBalancerSpec {
        name: String,
        kind: LoadBalancerType,
        zones: Option<Vec<String>>,
        subnets: Option<Vec<String>>,
        scheme: Scheme,
        vpc: Option<String>,
        security_groups: Vec<String>,
        elastic_ips: bool,
        tags: TagsSpec,
    }
}
implements! {
    LoadBalancerSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync
}

variants! { LoadBalancerType { Application, Network, Gateway } }
implements! {
    LoadBalancerType: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema
        + PartialEq + Send + Sync
}

variants! { Scheme { InternetFacing, Internal } }
implements! {
    Scheme: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Sync
}

fields! {
    TargetGroupSpec {
        name: String,
        load_balancer: Option<String>,
        target_type: TargetType,
        port: Option<u16>,
        vpc: Option<String>,
        tags: TagsSpec,
        targets: Vec<String>,
        health_check: HealthCheckSpec,
        registration_delay: Option<Span>,
        draining: Option<Span>,
    }
}
implements! {
    TargetGroupSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync
}

variants! { TargetType { Instance, Ip } }
implements! {
    TargetType: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema + PartialEq
        + Send + Sync
}

fields! {
    HealthCheckSpec {
        interval: Option<Span>,
        healthy_threshold: Option<u32>,
        unhealthy_threshold: Option<u32>,
        port: Option<u16>,
    }
}
implements! {
    HealthCheckSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync
}
