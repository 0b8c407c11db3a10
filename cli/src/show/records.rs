//! What the table holds, as `usher status` and `usher history` show it.

use console::style;
use serde::Serialize;
use usher_shared::model::text::{escape_control, joined};
use usher_shared::model::{
    BalancerPort, HistoryEntry, HoldCause, InstanceId, InstanceItem, InstanceRecord, Note,
    OwnedHold, Pauses, Report, RollRecord, RunningExecution, Span, Time, Trigger, Workflow,
};

use super::controls::Paused;
use super::{columns, report};

#[derive(Serialize)]
pub struct Status {
    version: u32,
    paused: Vec<Paused>,
    waiting: Vec<Waiting>,
    held: Vec<Held>,
    /// Those that have not ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rolls: Vec<Roll>,
}

#[derive(Serialize)]
struct Roll {
    group: String,
    id: String,
    running: bool,
    done: usize,
    out: Vec<String>,
    suspended: Vec<String>,
    message: String,
    /// What to do about one that has stopped.
    next: Option<String>,
}

#[derive(Serialize)]
struct Waiting {
    instance: String,
    group: Option<String>,
    operation: Workflow,
    since: String,
    seconds: u64,
    waiting_for: Option<String>,
    deadline: Option<String>,
    /// The execution has not updated its record for so long that it was probably stopped.
    silent: bool,
    execution: String,
}

#[derive(Serialize)]
struct Held {
    instance: String,
    group: Option<String>,
    since: String,
    seconds: u64,
    /// `None` for every balancer.
    out_of: Option<Vec<String>>,
    returns_to: Vec<String>,
    execution: String,
    holds: Vec<Cause>,
}

#[derive(Serialize)]
struct Cause {
    cause: HoldCause,
    /// The roll that made it, or else the execution.
    owner: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    since: String,
    /// `None` for every balancer.
    out_of: Option<Vec<String>>,
}

fn names(places: &Option<Vec<BalancerPort>>) -> Option<Vec<String>> {
    places.as_ref().map(|places| places.iter().map(ToString::to_string).collect())
}

impl Status {
    pub fn new(records: &[(String, InstanceRecord)], now: Time) -> Self {
        let items = records.iter().map(|(id, record)| (id.clone(), record.clone().into()));
        Self::of_items(&items.collect::<Vec<_>>(), now)
    }

    pub(crate) fn of_items(records: &[(String, InstanceItem)], now: Time) -> Self {
        let (mut waiting, mut held) = (Vec::new(), Vec::new());
        for (instance, record) in records {
            // A stopped execution never removes its entry. Hide it once a later request has been
            // recorded.
            let replaced = |activity: &RunningExecution| {
                now - activity.seen > RunningExecution::SILENCE
                    && record.intent.as_ref().is_some_and(|intent| intent.at > activity.seen)
            };
            let runs = record.runs.iter().filter(|(_, activity)| !replaced(activity));
            waiting.extend(runs.map(|(execution, activity)| Waiting {
                instance: instance.clone(),
                group: record.group.clone(),
                operation: activity.workflow,
                since: activity.since.to_string(),
                seconds: (now - activity.since).0,
                waiting_for: activity.waiting_for.clone(),
                deadline: activity.deadline.map(|deadline| deadline.to_string()),
                silent: !activity.is_alive(now),
                execution: execution.clone(),
            }));
            let cause = |hold: OwnedHold| Cause {
                cause: hold.cause,
                since: hold.since.to_string(),
                out_of: names(&hold.ports),
                owner: hold.holder(),
                reason: hold.reason,
            };
            held.extend(record.hold.iter().map(|hold| Held {
                instance: instance.clone(),
                group: record.group.clone(),
                since: hold.since.to_string(),
                seconds: (now - hold.since).0,
                out_of: names(&hold.places),
                returns_to: record.taken_from.iter().map(ToString::to_string).collect(),
                execution: hold.execution.clone(),
                holds: record.holds().into_iter().map(cause).collect(),
            }));
        }
        waiting.sort_by(|a, b| a.since.cmp(&b.since));
        held.sort_by(|a, b| a.since.cmp(&b.since));
        Self { version: Report::VERSION, paused: Vec::new(), waiting, held, rolls: Vec::new() }
    }

    /// Each roll comes with its group.
    pub(crate) fn with_rolls(self, rolls: &[(String, RollRecord)], now: Time) -> Self {
        let rolls = rolls.iter().filter(|(_, roll)| !roll.has_ended()).map(|(group, roll)| Roll {
            group: group.clone(),
            id: roll.id.clone(),
            running: roll.is_running(now),
            done: roll.done.len(),
            out: roll.members_out().into_iter().map(Into::into).collect(),
            suspended: roll.suspended.iter().cloned().collect(),
            message: format!("roll {} {}", roll.id, roll.describe(now)),
            next: (!roll.is_running(now)).then(|| roll.ways_on(group, false)),
        });
        Self { rolls: rolls.collect(), ..self }
    }

    pub fn with(self, pauses: &Pauses) -> Self {
        Self { paused: Paused::of(pauses), ..self }
    }

    pub(crate) fn with_pauses(self, item: &usher_shared::model::PauseItem) -> Self {
        Self { paused: Paused::of_item(item), ..self }
    }

    pub fn render(&self) -> String {
        self.sections().unwrap_or_else(|| "No instance is waiting or held.".into())
    }

    fn sections(&self) -> Option<String> {
        let who = |instance: &str, group: &Option<String>| {
            escape_control(
                &group.as_ref().map_or(instance.into(), |group| format!("{instance} in {group}")),
            )
        };
        let age = |since: &str, seconds| format!("since {since} ({})", Span(seconds));
        let mut lines: Vec<String> = self.paused.iter().map(Paused::line).collect();
        for it in &self.rolls {
            let label = if it.running { style("roll").cyan() } else { style("roll").red() };
            let text = format!("group {}, {} done: {}", it.group, it.done, it.message);
            lines.push(format!("{label}     {}", escape_control(&text)));
            lines.extend(it.next.iter().map(|next| format!("         {}", escape_control(next))));
        }
        for it in &self.waiting {
            lines.push(format!(
                "{}  {}: {} {}",
                style("waiting").yellow(),
                who(&it.instance, &it.group),
                it.operation,
                age(&it.since, it.seconds)
            ));
            lines.extend(
                it.waiting_for.iter().map(|why| format!("         for {}", escape_control(why))),
            );
            lines.extend(
                it.deadline.iter().map(|deadline| format!("         gives up at {deadline}")),
            );
            if it.silent {
                lines.push(format!(
                    "         no sign of life for over {}; it was probably stopped",
                    RunningExecution::SILENCE
                ));
            }
            lines.push(format!("         {}", style(escape_control(&it.execution)).dim()));
        }
        for it in &self.held {
            let out_of = it.out_of.as_ref().map_or("every balancer".into(), joined);
            lines.push(format!(
                "{}     {}: out of {out_of} {}",
                style("held").cyan(),
                who(&it.instance, &it.group),
                age(&it.since, it.seconds)
            ));
            for Cause { cause, owner, reason, .. } in &it.holds {
                lines.push(format!("         for {cause}: {}", style(escape_control(owner)).dim()));
                lines.extend(
                    reason.iter().map(|it| format!("         reason: {}", escape_control(it))),
                );
            }
            let to = if it.returns_to.is_empty() {
                "lifts the hold".into()
            } else {
                format!("returns it to {}", joined(&it.returns_to))
            };
            lines.push(format!("         `usher register {}` {to}", escape_control(&it.instance)));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

#[derive(Serialize)]
pub struct History {
    version: u32,
    instance: InstanceId,
    entries: Vec<Entry>,
    now: Status,
}

#[derive(Serialize)]
struct Entry {
    started: String,
    seconds: u64,
    trigger: Trigger,
    /// Each with the seconds since the entry began.
    notes: Vec<Note>,
    report: Report,
}

impl History {
    pub fn new(
        id: &InstanceId,
        entries: Vec<(String, HistoryEntry)>,
        record: InstanceRecord,
        now: Time,
    ) -> Self {
        Self::of_item(id, entries, record.into(), now)
    }

    pub(crate) fn of_item(
        id: &InstanceId,
        entries: Vec<(String, HistoryEntry)>,
        record: InstanceItem,
        now: Time,
    ) -> Self {
        let entry = |(_, it): (String, HistoryEntry)| Entry {
            started: it.started.to_string(),
            seconds: (it.ended - it.started).0,
            trigger: it.trigger,
            notes: it
                .notes
                .into_iter()
                .map(|note| Note { at: Time((note.at - it.started).0), ..note })
                .collect(),
            report: it.report,
        };
        Self {
            version: Report::VERSION,
            instance: id.clone(),
            entries: entries.into_iter().map(entry).collect(),
            now: Status::of_items(&[(id.to_string(), record)], now),
        }
    }

    pub fn render(&self) -> String {
        let blocks: Vec<String> =
            self.entries.iter().map(Entry::render).chain(self.now.sections()).collect();
        if blocks.is_empty() {
            return format!(
                "Usher has no history of {}. It keeps 30 days, for managed instances only.",
                self.instance
            );
        }
        blocks.join("\n\n")
    }
}

impl Entry {
    fn render(&self) -> String {
        let it = &self.report;
        let when = style(&self.started).bold();
        if let Some(reason) = it.reason.as_ref().filter(|_| it.execution.is_none()) {
            return format!("{when}  {} ignored: {}", self.trigger, escape_control(reason));
        }
        let head = format!(
            "{when}  {} ({}): {}, after {}",
            it.operation,
            self.trigger,
            report::outcome_text(it),
            Span(self.seconds)
        );
        let row = |label: &str, text: &str| {
            vec![format!("  {}", style(label).dim()), escape_control(text)]
        };
        let rows =
            (self.notes.iter().map(|note| row(&format!("+{}", Span(note.at.0)), &note.text)))
                .chain(it.reason.iter().map(|reason| row("reason", reason)))
                .chain(
                    it.error.iter().flat_map(|error| {
                        [row("error", &error.to_string()), row("next", &error.next)]
                    }),
                )
                .chain(it.execution.iter().map(|execution| row("run", execution)));
        format!("{head}\n{}", columns(rows))
    }
}
