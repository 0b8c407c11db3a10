//! Values for unit tests to start from.

use super::tags::Tags;
use super::{
    BalancerId, BalancerPort, Build, DesiredState, DesiredStateChange, Instance, InstanceId,
    InstanceState, Membership, RunningExecution, Time, Trigger, Volume, VolumeState, Workflow,
};

pub(crate) fn id() -> InstanceId {
    "i-0abc1234".parse().expect("an id")
}

pub(crate) fn tags(pairs: &[(&str, &str)]) -> Tags {
    pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

/// Launched at time 0.
pub(crate) fn instance(state: InstanceState, tagged: &[(&str, &str)]) -> Instance {
    Instance {
        id: id(),
        state,
        zone: "eu-west-1a".into(),
        vpc: Some("vpc-1".into()),
        address: Some("10.0.0.7".into()),
        security_groups: Vec::new(),
        launched: Time(0),
        tags: tags(tagged),
        build: Build::default(),
    }
}

pub(crate) fn classic(name: &str) -> BalancerPort {
    BalancerPort { balancer: BalancerId::Classic(name.into()), port: None }
}

pub(crate) fn membership(name: &str, registered: bool) -> Membership {
    Membership { place: classic(name), address: None, by_hand: false, restored: false, registered }
}

/// Made at time 0.
pub(crate) fn desired(
    state: DesiredState,
    workflow: Workflow,
    trigger: Trigger,
) -> DesiredStateChange {
    DesiredStateChange { aim: state, at: Time(0), workflow, trigger, places: Vec::new() }
}

pub(crate) fn execution(workflow: Workflow, last_update: Time) -> RunningExecution {
    RunningExecution {
        workflow,
        generation: 1,
        since: Time(0),
        seen: last_update,
        waiting_for: None,
        deadline: None,
        attempts: Vec::new(),
    }
}

pub(crate) fn volume(id: &str, state: VolumeState) -> Volume {
    Volume {
        id: id.into(),
        state,
        created: Time(0),
        size: 1,
        kind: "gp3".into(),
        iops: 0,
        throughput: 0,
        snapshot: None,
        encrypted: true,
        kms_key: None,
        tags: Tags::new(),
        attachments: Vec::new(),
    }
}

/// A Multi-Attach volume of the pool kafka, which has opted in.
pub(crate) fn pool_volume(id: &str, zone: &str, holder: Option<&str>) -> super::DescribedVolume {
    let attachments = holder.map(|instance| super::Attachment {
        instance: instance.into(),
        device: "/dev/sdf".into(),
        complete: true,
        delete_on_termination: false,
    });
    let state = if holder.is_some() { VolumeState::InUse } else { VolumeState::Available };
    let volume = Volume {
        size: 8,
        tags: tags(&[("usher:pool", "kafka "), ("usher:managed-by", "usher")]),
        attachments: Vec::from_iter(attachments),
        ..volume(id, state)
    };
    super::DescribedVolume { volume, zone: zone.into(), outpost: None, multi_attach: true }
}
