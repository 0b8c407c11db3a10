//! The executions that a sweep can start, its reasons, and the limit on repairing one instance.

use serde_json::{Value, json};

use crate::input::HookInput;
use crate::model::text::joined;
use crate::model::{
    BalancerPort, DesiredState, HookAction, InstanceId, InstanceRecord, InstanceState, Lifecycle,
    LoadBalancerId, Span, Time, Transition, Trigger, Workflow,
};

/// More repairs than this within [`REPAIR_WINDOW`] suggest that another tool is undoing them.
pub(crate) const MAX_REPAIRS: usize = 3;
const REPAIR_WINDOW: Span = Span::hours(6);

/// An execution to start.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Repair {
    Register,
    Deregister,
    /// `launch` or `terminate`, as the hook's event would have started it.
    Hook(Transition, HookAction),
}

impl Repair {
    pub(crate) fn workflow(&self) -> Workflow {
        match self {
            Self::Register => Workflow::Register,
            Self::Deregister => Workflow::Deregister,
            Self::Hook(transition, _) => (*transition).into(),
        }
    }

    pub(crate) fn input(&self, id: &InstanceId) -> Value {
        match self {
            Self::Register | Self::Deregister => {
                json!({"instance_id": id, "trigger": Trigger::Sweep})
            }
            Self::Hook(_, action) => {
                json!(HookInput { instance_id: id.clone(), hook: action.clone() })
            }
        }
    }
}

/// Why an instance needs a repair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    StuckOnHook(Lifecycle),
    MissingFrom(Vec<BalancerPort>),
    ZoneNotEnabled { zone: String, load_balancer: LoadBalancerId },
    Unprepared,
    NoLongerExists,
    NotRunning(InstanceState),
    HeldButRegistered,
    InStandby,
    Retained(Lifecycle),
}

impl Reason {
    pub(crate) fn about(&self, id: &InstanceId) -> String {
        match self {
            Self::StuckOnHook(state) => {
                format!("{id} is {state} and no execution is running for it")
            }
            Self::MissingFrom(ports) => format!("{id} is missing from {}", joined(ports)),
            Self::ZoneNotEnabled { zone, load_balancer } => {
                format!("{id} is in {zone}, which {} does not serve", load_balancer.name())
            }
            Self::Unprepared => format!("{id} has missed its volume or its usher:before-register"),
            Self::NoLongerExists => format!("{id} no longer exists"),
            Self::NotRunning(state) => format!("{id} is {state}"),
            Self::HeldButRegistered => format!("{id} is held out, and still registered"),
            Self::InStandby => {
                format!("{id} was put into Standby by another tool, and is still registered")
            }
            Self::Retained(state) => format!("{id} is {state}, and still registered"),
        }
    }
}

/// Whether the repair counts toward [`MAX_REPAIRS`]. Following a member into Standby and back does
/// not, since nothing was undone. Having to do either a second time does.
pub(crate) fn counts(reason: &Reason, record: &InstanceRecord) -> bool {
    let removal = record.intent.as_ref().filter(|it| it.aim == DesiredState::Out);
    match reason {
        Reason::InStandby => removal.is_some(),
        Reason::MissingFrom(_) => removal.is_none_or(|it| it.trigger != Trigger::Sweep),
        _ => true,
    }
}

pub(crate) fn has_had_too_many(record: &InstanceRecord, now: Time) -> bool {
    record.repairs.iter().filter(|at| is_recent(**at, now)).count() >= MAX_REPAIRS
}

/// Adds a repair to the record, and drops those that no longer count.
pub(crate) fn count(record: &mut InstanceRecord, now: Time) {
    record.repairs.retain(|at| is_recent(*at, now));
    record.repairs.insert(now);
}

fn is_recent(repair: Time, now: Time) -> bool {
    now - repair < REPAIR_WINDOW
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::read_request;
    use crate::model::fixtures::{desired, id};

    fn repaired_at(hours: &[u64]) -> InstanceRecord {
        let repairs = hours.iter().map(|hour| Time(hour * 3600)).collect();
        InstanceRecord { repairs, ..InstanceRecord::default() }
    }

    #[test]
    fn three_repairs_in_six_hours_are_the_limit() {
        for (hours, too_many) in
            [(&[][..], false), (&[8, 9], false), (&[5, 8, 9], true), (&[4, 8, 9], false)]
        {
            assert_eq!(
                has_had_too_many(&repaired_at(hours), Time(10 * 3600)),
                too_many,
                "{hours:?}"
            );
        }
    }

    #[test]
    fn following_a_member_into_standby_and_back_does_not_count() {
        let missing = || Reason::MissingFrom(Vec::new());
        for (reason, last, counted) in [
            (Reason::InStandby, None, false),
            (Reason::InStandby, Some((DesiredState::In, Trigger::Sweep)), false),
            (Reason::InStandby, Some((DesiredState::Out, Trigger::Sweep)), true),
            (missing(), Some((DesiredState::Out, Trigger::Sweep)), false),
            (missing(), Some((DesiredState::Out, Trigger::StateChange)), true),
            (missing(), Some((DesiredState::In, Trigger::Sweep)), true),
            (missing(), None, true),
            (Reason::HeldButRegistered, None, true),
        ] {
            let intent = last.map(|(aim, by)| desired(aim, Workflow::Deregister, by));
            let record = InstanceRecord { intent, ..InstanceRecord::default() };
            assert_eq!(counts(&reason, &record), counted, "{reason:?} after {last:?}");
        }
    }

    #[test]
    fn counting_a_repair_drops_old_ones_and_is_safe_to_repeat() {
        let mut record = repaired_at(&[1, 8]);
        for _ in 0..2 {
            count(&mut record, Time(10 * 3600));
            assert_eq!(record, repaired_at(&[8, 10]));
        }
    }

    #[test]
    fn each_repair_is_a_valid_input_of_its_workflow() {
        let action = HookAction {
            group: "web".into(),
            name: "usher-terminate".into(),
            token: None,
            origin: None,
            destination: None,
        };
        for (repair, workflow, trigger) in [
            (Repair::Register, Workflow::Register, Trigger::Sweep),
            (Repair::Deregister, Workflow::Deregister, Trigger::Sweep),
            (Repair::Hook(Transition::Terminate, action), Workflow::Terminate, Trigger::Hook),
        ] {
            let request = read_request(repair.workflow(), &repair.input(&id())).expect("valid");
            assert_eq!(
                (repair.workflow(), request.trigger, request.instance),
                (workflow, trigger, id())
            );
        }
    }
}
