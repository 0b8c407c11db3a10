//! The timeline of a played scenario.

use console::{Style, style};
use usher_scenario::{
    Playback, Played, ScenarioFile, TimelineEntry, TimelineEvent, Usage, WithoutUsher,
    format_elapsed,
};
use usher_shared::model::text::{escape_control, joined};
use usher_shared::model::{NoteKind, Span};
use usher_sim::Traffic;

use super::summary::summary;
use super::{report, wrapped};

/// The width of the time and source columns, with their gaps.
const MARGIN: usize = 26;
const SOURCE_WIDTH: usize = 13;

/// With more executions than this, a summary replaces the timeline.
pub(crate) const MAX_TIMELINE_EXECUTIONS: usize = 50;

pub(crate) fn timeline(
    scenario: &ScenarioFile,
    playback: &Playback,
    without_usher: &WithoutUsher,
    problems: &[String],
) -> String {
    let (played, usage) = (&playback.played, Usage::of(playback));
    let mut lines = heading(scenario, "");
    if played.executions.len() > MAX_TIMELINE_EXECUTIONS && scenario.seed.is_none() {
        lines.extend([String::new(), summary(played, &usage)]);
    } else {
        lines.extend(timeline_lines(played, &played.timeline));
    }
    lines.push(String::new());
    lines.push(format!(
        "{} of simulated time: {}, {} ({} to ELB), {}.",
        Span(played.timeline.last().map_or(0, |entry| entry.at.as_secs())),
        count(played.executions.len(), "execution"),
        count(played.calls.len(), "AWS call"),
        usage.elb_calls,
        count(usage.heartbeats, "heartbeat"),
    ));
    lines.push(failed_requests(&playback.traffic, &without_usher.traffic));
    if problems.is_empty() {
        lines.push(result(scenario, playback));
    }
    lines.extend(
        problems.iter().map(|problem| format!("{} {}", style("✗").red(), wrapped(problem, 2))),
    );
    lines.join("\n")
}

pub(crate) fn timeline_without_usher(
    scenario: &ScenarioFile,
    playback: &Playback,
    without_usher: &WithoutUsher,
) -> String {
    let failures = without_usher.traffic.failures.iter().map(|failure| {
        let text = format!(
            "{} to {} fail: {}",
            count(failure.count as usize, "request"),
            failure.balancer,
            failure.cause
        );
        TimelineEntry {
            at: failure.at,
            what: TimelineEvent::Account { source: "Traffic".into(), text },
        }
    });
    let mut entries: Vec<TimelineEntry> =
        without_usher.timeline.iter().cloned().chain(failures).collect();
    entries.sort_by_key(|entry| entry.at);
    let mut lines = heading(scenario, ", with Auto Scaling alone");
    if playback.executions.len() <= MAX_TIMELINE_EXECUTIONS || scenario.seed.is_some() {
        lines.extend(timeline_lines(playback, &entries));
    }
    lines.extend([String::new(), failed_requests(&playback.traffic, &without_usher.traffic)]);
    lines.join("\n")
}

fn heading(scenario: &ScenarioFile, suffix: &str) -> Vec<String> {
    let about = scenario
        .about
        .iter()
        .map(|about| wrapped(&about.split_whitespace().collect::<Vec<_>>().join(" "), 0));
    std::iter::once(style(escape_control(&scenario.title) + suffix).bold().to_string())
        .chain(about)
        .collect()
}

fn timeline_lines(played: &Played, entries: &[TimelineEntry]) -> Vec<String> {
    let narrated =
        matches!(entries.first(), Some(TimelineEntry { what: TimelineEvent::Narration(_), .. }));
    let lines = entries.iter().map(|entry| line(played, entry));
    (!narrated).then(String::new).into_iter().chain(lines).collect()
}

fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

fn failed_requests(with_usher: &Traffic, without: &Traffic) -> String {
    let row = |label: &str, traffic: &Traffic| {
        let causes = traffic.failed_by_cause();
        let causes = joined(causes.iter().map(|(cause, count)| format!("{count} {cause}")));
        let causes = if causes.is_empty() {
            causes
        } else {
            format!("\n  {}", style(wrapped(&causes, 2)).dim())
        };
        format!(
            "Failed requests {label}: {} of {}{causes}",
            style(traffic.failed).bold(),
            traffic.sent
        )
    };
    [row("with Usher", with_usher), row("without it", without)].join("\n")
}

/// The last line of a scenario that met its expectations.
fn result(scenario: &ScenarioFile, playback: &Playback) -> String {
    let (tick, failed) = (style("✓").green(), scenario.unexpected_failures(playback));
    if scenario.seed.is_some() {
        return format!("{tick} It kept every invariant, and one more sweep changed nothing.");
    }
    let Some(first) = failed.first().map(|execution| &execution.report) else {
        return format!("{tick} It ended as it should, and running it all again changed nothing.");
    };
    let text = format!(
        "{} failed, and the scenario does not say that any should. The first was {} {}{}. If that is right, list it in expect.reports.",
        count(failed.len(), "execution"),
        first.operation,
        first.subject,
        first.error.as_ref().map(|error| format!(", with {}", error.code)).unwrap_or_default(),
    );
    format!("{} {}", style("!").yellow(), wrapped(&text, 2))
}

fn line(played: &Played, entry: &TimelineEntry) -> String {
    let row = |source: &str, color: Style, text: String| {
        let source = console::truncate_str(&escape_control(source), SOURCE_WIDTH, "…").into_owned();
        format!(
            "  {}  {}  {text}",
            style(format_elapsed(entry.at)).dim(),
            color.apply_to(format!("{source:<SOURCE_WIDTH$}"))
        )
    };
    let usher = |text| row("Usher", Style::new().cyan().bold(), text);
    let styled = |text: &str, color: Style| color.apply_to(wrapped(text, MARGIN)).to_string();
    let plain = Style::new();
    match &entry.what {
        TimelineEvent::Narration(text) => format!("\n{}", style(wrapped(text.trim(), 0)).bold()),
        TimelineEvent::Account { source, text } => {
            row(source, Style::new().dim(), styled(text, plain.dim()))
        }
        TimelineEvent::Ignored(reason) => {
            usher(styled(&format!("ignores an event: {reason}"), plain))
        }
        TimelineEvent::Rejected(failure) => {
            usher(styled(&format!("rejects an event: {failure}"), plain.red()))
        }
        TimelineEvent::Started(text) => usher(styled(text, plain)),
        TimelineEvent::Note(NoteKind::Saw, text) => {
            usher(styled(&format!("sees that {text}"), plain))
        }
        TimelineEvent::Note(NoteKind::Did, text) => usher(styled(text, plain.cyan())),
        TimelineEvent::Note(NoteKind::Warning, text) => usher(styled(text, plain.yellow())),
        TimelineEvent::Swept(report) => {
            let actions = report
                .actions
                .iter()
                .map(|it| styled(&format!("sweeps: {}", it.reason), Style::new()));
            let problems = report.problems.iter().map(|it| {
                let named = it.subject.is_empty() || it.message.contains(&it.subject);
                let subject = if named { String::new() } else { format!(" {}", it.subject) };
                styled(&format!("sweeps{subject}: {}", it.message), Style::new().yellow())
            });
            let rolls = report.left_suspended.iter().map(|group| {
                let text = format!(
                    "sweeps: a roll has stopped, and group {group} still has processes suspended"
                );
                styled(&text, Style::new().yellow())
            });
            let lines: Vec<String> = actions.chain(problems).chain(rolls).map(usher).collect();
            if lines.is_empty() {
                let so_far = if report.complete { "" } else { " so far; the next sweep goes on" };
                usher(format!("sweeps, and finds nothing to repair{so_far}"))
            } else {
                lines.join("\n")
            }
        }
        TimelineEvent::Ended(index) => {
            let report = &played.executions[*index].report;
            let mut text = format!(
                "{} {}: {}",
                report.operation,
                escape_control(&report.subject),
                report::outcome_text(report)
            );
            let mut detail = |detail: String| text += &format!("\n{:MARGIN$}{detail}", "");
            report.reason.iter().for_each(|reason| detail(styled(reason, Style::new())));
            if let Some(error) = &report.error {
                detail(styled(&error.to_string(), Style::new().red()));
                detail(styled(&format!("Next: {}", error.next), Style::new()));
            }
            usher(text)
        }
    }
}
