//! `usher_sim::spec`: groups.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use usher_sim::spec::{
    Delivery, GroupSpec, GroupTemplateSpec, HookResult, HookSpec, Lifecycle, PassingState, Span,
    TagsSpec, Text, Transition,
};

use crate::checks::{fields, implements, variants};

fields! {
    GroupSpec {
        name: String,
        min: u32,
        max: Option<u32>,
        zones: Option<Vec<String>>,
        subnets: Option<Vec<String>>,
        classic_load_balancers: Vec<String>,
        target_groups: Vec<String>,
        health_check_type: Option<String>,
        grace_period: Option<Span>,
        suspended: Vec<String>,
        tags: TagsSpec,
        propagate_tags: bool,
        security_groups: Vec<String>,
        boot: Option<Span>,
        hooks: Option<Vec<HookSpec>>,
        replaces: bool,
        deleting: bool,
        launch_template: Option<GroupTemplateSpec>,
        launch_configuration: Option<String>,
    }
}
implements! { GroupSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! { GroupTemplateSpec { name: String, version: Option<Text>, instance_types: Vec<String> } }
implements! { GroupTemplateSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    HookSpec {
        name: String,
        on: Transition,
        heartbeat: Option<Span>,
        default_result: HookResult,
        delivery: Delivery,
        completes_after: Option<Span>,
        metadata: Option<String>,
    }
}
implements! { HookSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

variants! { Transition { Launch, Terminate } }
implements! {
    Transition: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Sync
}

variants! { HookResult { Continue, Abandon } }
implements! {
    HookResult: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema + PartialEq
        + Send + Sync
}

variants! { Delivery { EventBridge, Sns, Sqs } }
implements! {
    Delivery: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Sync
}

variants! { Lifecycle { InService, Standby, WarmedStopped, WarmedRunning, Passing(PassingState) } }
implements! {
    Lifecycle: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Sync
}

implements! { PassingState: Clone + Copy + Debug + Eq + PartialEq + Send + Sync }
