//! Members for the planners' tests.

use super::FleetMember;
use crate::model::{
    Build, DescribedInstance, Instance, InstanceState, Interfaces, Lifecycle, Member,
    MemberDetails, Time,
};

/// It is running, its id ends in `number`, and it was launched at that time.
pub(crate) fn member(number: u64, zone: &str, state: &str) -> FleetMember {
    let id = format!("i-{number:08}");
    let instance = Instance {
        id: id.parse().expect("an id"),
        state: InstanceState::Running,
        zone: zone.into(),
        vpc: None,
        address: None,
        security_groups: Vec::new(),
        launched: Time(number),
        tags: Default::default(),
        build: Build::default(),
    };
    let member = Member { instance: id, group: "web".into(), lifecycle: Lifecycle(state.into()) };
    FleetMember {
        details: MemberDetails { member, zone: zone.into(), weight: 1, is_unhealthy: false },
        instance: Some(DescribedInstance {
            instance,
            interfaces: Interfaces::default(),
            outpost: None,
        }),
    }
}
