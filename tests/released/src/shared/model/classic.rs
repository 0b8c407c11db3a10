//! `usher_shared::model`: Classic ELBs.

use std::fmt::{Debug, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::model::tags::Tags;
use usher_shared::model::{
    Attributes, CheckSpec, ClassicCheck, ClassicElb, ClassicSpec, ClassicWrite, InstanceId,
    Listener, Scheme, Span, SubnetPlace,
};

use crate::checks::{fields, implements, variants};

fields! {
    ClassicSpec {
        name: String,
        scheme: Option<Scheme>,
        zones: Vec<String>,
        subnets: Vec<String>,
        security_groups: Vec<String>,
        listeners: Vec<Listener>,
        health_check: CheckSpec,
        attributes: Attributes,
        instances: Vec<InstanceId>,
        tags: Tags,
    }
}
implements! {
    ClassicSpec: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}
const _: &str = ClassicSpec::FIELD;
const _: usize = ClassicSpec::MOST_SECURITY_GROUPS;
const _: usize = ClassicSpec::MOST_TAGS;

variants! { Scheme { InternetFacing, Internal } }
implements! {
    Scheme: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync
}
const _: fn(Scheme) -> &'static str = Scheme::name;

fields! {
    Listener {
        protocol: String,
        port: u16,
        instance_protocol: String,
        instance_port: u16,
        certificate: Option<String>,
    }
}
implements! {
    Listener: Clone + Debug + DeserializeOwned + Display + Eq + PartialEq + Send + Serialize + Sync
}
const _: fn(&str) -> &'static str = Listener::plain;

fields! {
    CheckSpec {
        target: Option<String>,
        interval: Option<Span>,
        timeout: Option<Span>,
        healthy_threshold: Option<u64>,
        unhealthy_threshold: Option<u64>,
    }
}
implements! {
    CheckSpec: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
const _: fn(&CheckSpec, &ClassicCheck) -> ClassicCheck = CheckSpec::over;

fields! {
    ClassicCheck {
        target: String,
        interval: Span,
        timeout: Span,
        healthy_threshold: u64,
        unhealthy_threshold: u64,
    }
}
implements! { ClassicCheck: Clone + Debug + Display + Eq + PartialEq + Send + Sync }

fields! {
    Attributes {
        cross_zone: Option<bool>,
        idle_timeout: Option<Span>,
        draining_timeout: Option<Span>,
    }
}
implements! {
    Attributes: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send
        + Serialize + Sync
}
const _: Attributes = Attributes::INITIAL;
const _: fn(&Attributes) -> bool = Attributes::is_empty;

fields! {
    ClassicElb {
        ready: bool,
        scheme: Scheme,
        vpc: Option<String>,
        zones: Vec<String>,
        subnets: Vec<String>,
        security_groups: Vec<String>,
        listeners: Vec<Listener>,
        check: ClassicCheck,
        instances: Vec<String>,
        attributes: Attributes,
        tags: Tags,
    }
}
implements! { ClassicElb: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! { SubnetPlace { id: String, vpc: String, zone: String } }
implements! { SubnetPlace: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! {
    ClassicWrite {
        Create(Box<ClassicSpec>),
        AddTags(Tags),
        EnableZones(Vec<String>),
        AttachSubnets(Vec<String>),
        AddSecurityGroups { kept: Vec<String>, added: Vec<String> },
        AddListeners(Vec<Listener>),
        SetHealthCheck(ClassicCheck),
        SetAttributes(Attributes),
        Register(Vec<InstanceId>),
    }
}
implements! { ClassicWrite: Clone + Debug + Eq + PartialEq + Send + Sync }
const _: fn(&ClassicWrite) -> &'static str = ClassicWrite::part;
