//! `usher_sim::spec`: instances.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use usher_sim::spec::{
    Failure, InstanceSpec, InstanceState, LaunchConfigurationSpec, LaunchTemplateSpec, Lifecycle,
    MachineSpec, SnapshotSpec, Span, TagsSpec, VolumeSpec,
};

use crate::checks::{fields, implements, variants};

fields! {
    InstanceSpec {
        id: Option<String>,
        zone: Option<String>,
        subnet: Option<String>,
        group: Option<String>,
        lifecycle: Option<Lifecycle>,
        state: Option<InstanceState>,
        address: Option<String>,
        tags: TagsSpec,
        security_groups: Option<Vec<String>>,
        boot: Option<Span>,
        fails: Option<Failure>,
        tags_after: Span,
        visible_after: Span,
        image_id: Option<String>,
        key_name: Option<String>,
        instance_type: Option<String>,
        launch_template_version: Option<usize>,
        launch_configuration: Option<String>,
        root_device: Option<String>,
        volumes: Vec<VolumeSpec>,
        instance_stores: Vec<String>,
    }
}
implements! { InstanceSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

variants! { Failure { Timeout, Status } }
implements! {
    Failure: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Sync
}

variants! { InstanceState { Pending, Running, Stopping, Stopped, ShuttingDown, Terminated } }
implements! {
    InstanceState: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Sync
}

fields! {
    VolumeSpec {
        device: String,
        size: Option<u32>,
        volume_type: Option<String>,
        delete_on_termination: Option<bool>,
        tags: TagsSpec,
    }
}
implements! { VolumeSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! { SnapshotSpec { id: String, size: u32, encrypted: bool, tags: TagsSpec } }
implements! { SnapshotSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    LaunchTemplateSpec {
        name: String,
        versions: Vec<MachineSpec>,
        default_version: Option<usize>,
    }
}
implements! { LaunchTemplateSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    MachineSpec {
        image_id: Option<String>,
        key_name: Option<String>,
        instance_type: Option<String>,
    }
}
implements! { MachineSpec: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    LaunchConfigurationSpec {
        name: String,
        image_id: Option<String>,
        key_name: Option<String>,
        instance_type: Option<String>,
    }
}
implements! { LaunchConfigurationSpec: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }
