//! Which of an execution's work a newer one has taken over.

use crate::model::{Aim, Code, Failure, InstanceRecord, Intent, Workflow};
use crate::run::{Run, Seat};

#[derive(Debug)]
pub(crate) struct Takeover {
    pub failure: Failure,
    /// The open seats to give up, by index, each with whether a late write there must be undone.
    pub seats: Vec<(usize, bool)>,
    /// Whether nothing at all is left for the run to do.
    pub whole: bool,
}

pub(crate) fn takeover(record: &InstanceRecord, run: &Run) -> Option<Takeover> {
    let behind = usize::try_from(record.generation.saturating_sub(run.plan.generation?)).ok()?;
    // While Auto Scaling waits for this drain, the instance is leaving whatever else was recorded.
    if run.workflow == Workflow::Terminate && run.open_hook().is_some() {
        return None;
    }
    let newest = record.intent.as_ref().filter(|_| behind > 0)?;
    let newer: Vec<&Intent> =
        [newest].into_iter().chain(record.earlier_intents.iter().rev()).take(behind).collect();
    let joining = run.is_joining();
    // A person who is draining an instance must hear that it is not coming back.
    let opposes = |intent: &Intent| {
        (intent.aim == Aim::In) != joining || (intent.aim == Aim::Leaving && run.is_manual())
    };
    let verdict = |seat: &Seat| {
        let held = joining && !run.is_manual() && record.is_held_from(&seat.place);
        let about_it: Vec<&Intent> =
            newer.iter().copied().filter(|intent| concerns(intent, seat)).collect();
        let undo =
            held || about_it.first().is_some_and(|latest| (latest.aim == Aim::In) != joining);
        // What the forgotten intents were about cannot be known.
        (held || newer.len() < behind || about_it.iter().any(|intent| opposes(intent)))
            .then_some(undo)
    };
    let open: Vec<(usize, &Seat)> =
        run.seats().iter().enumerate().filter(|(_, seat)| seat.is_open()).collect();
    let seats: Vec<(usize, bool)> =
        open.iter().filter_map(|(index, seat)| Some((*index, verdict(seat)?))).collect();
    let leaving = newest.aim == Aim::Leaving && opposes(newest);
    let cause = newer.iter().copied().find(|intent| opposes(intent)).unwrap_or(newest);
    (leaving || !seats.is_empty()).then(|| Takeover {
        failure: Code::Superseded.because(
            format!("a newer {} ({}) took over {}", cause.workflow, cause.trigger, run.subject()),
            format!(
                "Nothing, unless that is a surprise: `usher history {}` shows both.",
                run.subject()
            ),
        ),
        whole: seats.len() == open.len(),
        seats,
    })
}

fn concerns(intent: &Intent, seat: &Seat) -> bool {
    intent.aim == Aim::Leaving || intent.places.iter().any(|place| place.overlaps(&seat.place))
}
