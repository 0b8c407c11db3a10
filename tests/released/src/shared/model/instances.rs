//! `usher_shared::model`: instances.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::model::tags::Tags;
use usher_shared::model::{
    AddressOwner, BalancerId, Build, Group, HealthChecks, Hook, HookAction, HookResult, Instance,
    InstanceId, InstanceState, LaunchChoice, LaunchSettings, LaunchSource, LaunchedMember,
    Lifecycle, Member, Span, TemplateRef, TemplateVersion, Time, Transition, TypeChoice, Workflow,
};

use crate::checks::{fields, implements, variants};

fields! {
    Group {
        name: String,
        min: i32,
        max: i32,
        desired: i32,
        zones: Vec<String>,
        attached: Vec<BalancerId>,
        health_checks: HealthChecks,
        grace_period: Span,
        deleting: bool,
        has_warm_pool: bool,
        suspended: BTreeSet<String>,
        tags: Tags,
    }
}
implements! {
    Group: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! { Member { instance: String, group: String, lifecycle: Lifecycle } }
implements! { Member: Clone + Debug + Eq + PartialEq + Send + Sync }

const _: fn(String) -> Lifecycle = Lifecycle;
implements! { Lifecycle: Clone + Debug + Display + Eq + PartialEq + Send + Sync }

variants! { Transition { Launch, Terminate } }
implements! {
    Transition: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}
implements! { Workflow: From<Transition> }

fields! {
    Hook {
        name: String,
        transition: Option<Transition>,
        heartbeat_timeout: Span,
        global_timeout: Span,
        default_result: HookResult,
    }
}
implements! { Hook: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync }

variants! { HookResult { Continue, Abandon } }
implements! {
    HookResult: Clone + Copy + Debug + DeserializeOwned + Display + Eq + JsonSchema + PartialEq
        + Send + Serialize + Sync
}

fields! {
    HookAction {
        group: String,
        name: String,
        token: Option<String>,
        origin: Option<String>,
        destination: Option<String>,
    }
}
implements! {
    HookAction: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync
}

fields! {
    Instance {
        id: InstanceId,
        state: InstanceState,
        zone: String,
        vpc: Option<String>,
        address: Option<String>,
        security_groups: Vec<String>,
        launched: Time,
        tags: Tags,
        build: Build,
    }
}
implements! { Instance: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! {
    Build {
        subnet: Option<String>,
        image: Option<String>,
        key: Option<String>,
        instance_type: Option<String>,
        instance_store_root: bool,
        root_device: Option<String>,
    }
}
implements! { Build: Clone + Debug + Default + Eq + PartialEq + Send + Sync }

variants! {
    InstanceState {
        Pending,
        Running,
        Stopping,
        Stopped,
        ShuttingDown,
        Terminated,
        Other(String),
    }
}
implements! {
    InstanceState: Clone + Debug + Display + Eq + From<&'static str> + PartialEq + Send + Sync
}

fields! { AddressOwner { address: String, interface: String, instance: Option<String> } }
implements! { AddressOwner: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! {
    LaunchSettings {
        subnets: Vec<String>,
        choices: Vec<LaunchChoice>,
        propagated: BTreeSet<String>,
        members: Vec<LaunchedMember>,
    }
}
implements! { LaunchSettings: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! { LaunchChoice { source: LaunchSource, instance_type: TypeChoice, image: Option<String> } }
implements! { LaunchChoice: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! { TypeChoice { OfSource, Named(String), ByAttributes } }
implements! { TypeChoice: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! { LaunchSource { Template(TemplateRef), Configuration(String) } }
implements! { LaunchSource: Clone + Debug + Display + Eq + PartialEq + Send + Sync }

fields! { TemplateRef { id: Option<String>, name: Option<String>, version: String } }
implements! {
    TemplateRef: Clone + Debug + Display + Eq + Ord + PartialEq + PartialOrd + Send + Sync
}

fields! {
    TemplateVersion {
        number: String,
        image: Option<String>,
        key: Option<String>,
        instance_type: Option<String>,
        instance_tags: Tags,
    }
}
implements! { TemplateVersion: Clone + Debug + Eq + PartialEq + Send + Sync }

fields! {
    LaunchedMember {
        instance: String,
        lifecycle: Lifecycle,
        zone: String,
        source: Option<LaunchSource>,
    }
}
implements! { LaunchedMember: Clone + Debug + Eq + PartialEq + Send + Sync }
