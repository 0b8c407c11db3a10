//! Moving a member into Standby or out of it, once `Resolve` has decided that it must.

use crate::aws::ErrorKind;
use crate::execution::{Clock, FailedWrite, OnError, READ_LAG, TargetState, Targets, Wait, Write};
use crate::model::{Change, Code, Failure, InstanceId, Lifecycle, Member, Span, Time, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Enter,
    Leave,
}

impl Way {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Enter => "enter",
            Self::Leave => "leave",
        }
    }

    pub(crate) fn is_shown_by(self, lifecycle: &Lifecycle) -> bool {
        match self {
            Self::Enter => lifecycle.is_standby(),
            Self::Leave => lifecycle.is_active(),
        }
    }
}

/// A call to EnterStandby or ExitStandby.
pub(crate) struct StandbyCall<'a> {
    pub way: Way,
    pub member: &'a Member,
    /// When the stage last moved on.
    pub since: Time,
}

impl StandbyCall<'_> {
    pub(crate) fn change(&self) -> Change {
        let group = self.member.group.clone();
        match self.way {
            Way::Enter => Change::EnteredStandby { group },
            Way::Leave => Change::LeftStandby { group },
        }
    }
}

impl Write for StandbyCall<'_> {
    fn changes(&self) -> Vec<Change> {
        vec![self.change()]
    }

    fn on_error(
        &self,
        &FailedWrite { error, uncertain, earlier, clock }: &FailedWrite<'_>,
    ) -> OnError {
        if error.kind != ErrorKind::Rejected {
            return OnError::Return;
        }
        // The refusal may only mean that an earlier call worked and the read was stale.
        if (earlier.count > 0 || uncertain) && clock.now - self.since < READ_LAG + READ_LAG {
            return OnError::ReadAgainAt(clock.now + Span(2));
        }
        let (id, verb) = (&self.member.instance, self.way.verb());
        OnError::Fail(Code::StandbyRefused.because(
            format!("Auto Scaling would not let {id} {verb} Standby: {}", error.message),
            "Change the desired capacity so that the group's sizes allow it, then run this again.",
        ))
    }
}

pub(crate) fn still_a_member(id: &InstanceId, member: Option<Member>) -> Result<Member, Failure> {
    member.filter(|member| !member.lifecycle.is_terminating()).ok_or_else(|| {
        Code::Superseded.because(
            format!("{id} is being terminated or has left its group"),
            "Leave it out of the release; it is not coming back.",
        )
    })
}

/// When the stage began, or the last target's work ended.
pub(crate) fn last_progress(targets: &[TargetState], clock: Clock) -> Time {
    let ended = targets.iter().filter(|target| !target.is_open());
    ended.map(|target| target.progress.due).fold(clock.stage_began, Time::max)
}

/// Until a member has finished entering Standby, it can neither leave it nor be stopped safely.
pub(crate) fn wait_to_enter(id: &InstanceId, targets: &[TargetState], clock: Clock) -> Wait {
    let until = clock.poll_soon(clock.now - last_progress(targets, clock));
    Wait::new(until, format!("{id} to finish draining into Standby"))
}

/// Whether the member is registered and checked first, and leaves Standby after that.
pub(crate) fn is_checked_first(targets: &Targets) -> bool {
    targets.standby.is_some() && targets.planned.iter().all(|it| it.writer == Writer::Usher)
}

/// Whether the member has shown that it can leave Standby without being replaced. A balancer that
/// is not attached, and fails for a reason of its own, does not keep it there.
pub(crate) fn may_leave(targets: &[TargetState]) -> bool {
    !targets.iter().any(|target| {
        target.failure().is_some_and(|failure| {
            target.attached || matches!(failure.code, Code::InstanceUnhealthy | Code::TimedOut)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::Ending;
    use crate::execution::fixtures::*;

    #[test]
    fn a_member_stays_in_standby_if_auto_scaling_might_replace_it() {
        for (attached, code, leaves) in [
            (true, None, true),
            (true, Some(Code::AccessDenied), false),
            (false, Some(Code::AccessDenied), true),
            (false, Some(Code::InstanceUnhealthy), false),
            (false, Some(Code::TimedOut), false),
        ] {
            let ending = Some(code.map_or(Ending::Succeeded, |code| Ending::Failed(failure(code))));
            assert_eq!(may_leave(&[TargetState { attached, ending, ..target("web") }]), leaves);
        }
    }

    #[test]
    fn a_refusal_is_final_unless_an_earlier_call_may_have_worked() {
        let call = StandbyCall { way: Way::Enter, member: &member("InService"), since: START };
        for (kind, count, uncertain, now, expected) in [
            (ErrorKind::Rejected, 0, false, 0, "fail"),
            (ErrorKind::Rejected, 1, false, 119, "again"),
            (ErrorKind::Rejected, 0, true, 119, "again"),
            (ErrorKind::Rejected, 1, false, 120, "fail"),
            (ErrorKind::Throttled, 0, false, 0, "return"),
        ] {
            let (error, earlier) = (&aws_error(kind, "ValidationError"), sent(count, 0));
            let found = match call.on_error(&FailedWrite {
                error,
                uncertain,
                earlier,
                clock: clock(now),
            }) {
                OnError::Fail(_) => "fail",
                OnError::ReadAgainAt(_) => "again",
                OnError::Return | OnError::CountAsSent => "return",
            };
            assert_eq!(found, expected, "{kind:?} after {count} at {now}");
        }
    }
}
