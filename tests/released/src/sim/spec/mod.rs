//! `usher_sim::spec`.

mod actions;
mod balancers;
mod groups;
mod instances;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use usher_sim::spec::{
    AccountSpec, ClassicSpec, CloudSpec, Facts, GroupSpec, IngressSpec, InstanceSpec,
    LaunchConfigurationSpec, LaunchTemplateSpec, Limits, LoadBalancerSpec, Rate, SecurityGroupSpec,
    SnapshotSpec, Span, SpecError, SubnetSpec, TagsSpec, TargetGroupSpec, Text, VpcSpec,
};

use crate::checks::{fields, implements};

fields! {
    Facts {
        running_at_launch_hook: bool,
        terminate_hook_after_abandon: bool,
        terminate_hook_for_dead_instance: bool,
        launch_hook_on_exit_standby: bool,
        late_heartbeat_fails: bool,
        attachments_mirrored: bool,
        ec2_allowed_in_check_list: bool,
        check_list_keeps_order: bool,
        classic_blames_registering_instance: bool,
        classic_stranger_is_error: bool,
        classic_one_check_suffices: bool,
        classic_lists_draining: bool,
        classic_forgets_terminated: bool,
        classic_hidden_while_starting: bool,
        register_cancels_drain: bool,
        register_again_restarts_checks: bool,
        wrong_zone_call_fails: bool,
        private_subnet_refused: bool,
        plain_subnets_keep_addresses: bool,
        throttling_exception_code: bool,
        terminated_keeps_tags: bool,
        device_aliases_clash: bool,
        client_token_outlives_volume: bool,
    }
}
implements! {
    Facts: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Sync
}
const _: fn(u64) -> Facts = Facts::from_seed;

fields! {
    AccountSpec {
        region: Option<String>,
        zones: Option<Vec<String>>,
        vpcs: Option<Vec<VpcSpec>>,
        security_groups: Vec<SecurityGroupSpec>,
        classic_load_balancers: Vec<ClassicSpec>,
        load_balancers: Vec<LoadBalancerSpec>,
        target_groups: Vec<TargetGroupSpec>,
        unrelated_balancers: u16,
        launch_templates: Vec<LaunchTemplateSpec>,
        launch_configurations: Vec<LaunchConfigurationSpec>,
        groups: Vec<GroupSpec>,
        instances: Vec<InstanceSpec>,
        snapshots: Vec<SnapshotSpec>,
        kms_keys: Vec<String>,
        cloud: CloudSpec,
        facts: Facts,
        limits: Limits,
    }
}
implements! { AccountSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! { CloudSpec { classic_startup: Span, no_target_group_api: bool } }
implements! { CloudSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! { Limits { elb: bool, ec2: Option<Rate>, auto_scaling: Option<Rate> } }
implements! { Limits: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! { Rate { burst: u32, per_second: f64 } }
implements! { Rate: Clone + Copy + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! { SpecError { path: String, cause: String } }
implements! { SpecError: Clone + Debug + Display + Eq + Error + PartialEq + Send + Sync }
const _: fn(SpecError, &str) -> SpecError = SpecError::within;

fields! { VpcSpec { id: String, default: bool, cidr: Option<String>, subnets: Vec<SubnetSpec> } }
implements! { VpcSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    SubnetSpec {
        id: String,
        zone: String,
        cidr: Option<String>,
        public: bool,
        free_addresses: Option<u32>,
    }
}
implements! { SubnetSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! { SecurityGroupSpec { id: String, ingress: Vec<IngressSpec> } }
implements! { SecurityGroupSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! { IngressSpec { port: Option<u16>, to_port: Option<u16>, from: String } }
implements! { IngressSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

const _: fn(Duration) -> Span = Span;
implements! {
    Span: Clone + Copy + Debug + Default + DeserializeOwned + Eq + JsonSchema + Ord + PartialEq
        + PartialOrd + Send + Sync
}

const _: fn(String) -> Text = Text;
implements! {
    Text: Clone + Debug + Default + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Sync
}

const _: fn(BTreeMap<String, Text>) -> TagsSpec = TagsSpec;
implements! { TagsSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }
