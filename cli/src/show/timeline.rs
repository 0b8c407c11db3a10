//! A played scenario, as a story.

use console::{Style, style};
use usher_scenario::{
    Happening, Moment, Playback, Played, ScenarioFile, Usage, WithoutUsher, time_of,
};
use usher_shared::model::text::{escape_control, joined};
use usher_shared::model::{NoteKind, Span};
use usher_sim::Traffic;

use super::summary::summary;
use super::{report, wrapped};

/// The clock, the speaker and the gaps around them.
const MARGIN: usize = 26;
const SPEAKER: usize = 13;

/// With more executions than this, a summary takes the place of the story.
pub(crate) const LONGEST_STORY: usize = 50;

pub(crate) fn timeline(
    scenario: &ScenarioFile,
    playback: &Playback,
    alone: &WithoutUsher,
    problems: &[String],
) -> String {
    let (played, usage) = (&playback.played, Usage::of(playback));
    let mut lines = heading(scenario, "");
    if played.executions.len() > LONGEST_STORY && scenario.seed.is_none() {
        lines.extend([String::new(), summary(played, &usage)]);
    } else {
        lines.extend(story(played, &played.timeline));
    }
    lines.push(String::new());
    lines.push(format!(
        "{} of simulated time: {}, {} ({} to ELB), {}.",
        Span(played.timeline.last().map_or(0, |moment| moment.at.as_secs())),
        count(played.executions.len(), "execution"),
        count(played.calls.len(), "AWS call"),
        usage.elb_calls,
        count(usage.heartbeats, "heartbeat"),
    ));
    lines.push(failed_requests(&playback.traffic, &alone.traffic));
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
    alone: &WithoutUsher,
) -> String {
    let failures = alone.traffic.failures.iter().map(|failure| {
        let text = format!(
            "{} to {} fail: {}",
            count(failure.count as usize, "request"),
            failure.balancer,
            failure.cause
        );
        Moment { at: failure.at, what: Happening::Account { source: "Traffic".into(), text } }
    });
    let mut moments: Vec<Moment> = alone.timeline.iter().cloned().chain(failures).collect();
    moments.sort_by_key(|moment| moment.at);
    let mut lines = heading(scenario, ", with Auto Scaling alone");
    if playback.executions.len() <= LONGEST_STORY || scenario.seed.is_some() {
        lines.extend(story(playback, &moments));
    }
    lines.extend([String::new(), failed_requests(&playback.traffic, &alone.traffic)]);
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

fn story(played: &Played, moments: &[Moment]) -> Vec<String> {
    let narrated = matches!(moments.first(), Some(Moment { what: Happening::Narration(_), .. }));
    let lines = moments.iter().map(|moment| line(played, moment));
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

fn line(played: &Played, moment: &Moment) -> String {
    let row = |speaker: &str, look: Style, text: String| {
        let speaker = console::truncate_str(&escape_control(speaker), SPEAKER, "…").into_owned();
        format!(
            "  {}  {}  {text}",
            style(time_of(moment.at)).dim(),
            look.apply_to(format!("{speaker:<SPEAKER$}"))
        )
    };
    let usher = |text| row("Usher", Style::new().cyan().bold(), text);
    let said = |text: &str, look: Style| look.apply_to(wrapped(text, MARGIN)).to_string();
    let plain = Style::new();
    match &moment.what {
        Happening::Narration(text) => format!("\n{}", style(wrapped(text.trim(), 0)).bold()),
        Happening::Account { source, text } => {
            row(source, Style::new().dim(), said(text, plain.dim()))
        }
        Happening::Ignored(reason) => usher(said(&format!("ignores an event: {reason}"), plain)),
        Happening::Rejected(failure) => {
            usher(said(&format!("rejects an event: {failure}"), plain.red()))
        }
        Happening::Started(text) => usher(said(text, plain)),
        Happening::Note(NoteKind::Saw, text) => usher(said(&format!("sees that {text}"), plain)),
        Happening::Note(NoteKind::Did, text) => usher(said(text, plain.cyan())),
        Happening::Note(NoteKind::Warning, text) => usher(said(text, plain.yellow())),
        Happening::Swept(report) => {
            let actions = report
                .actions
                .iter()
                .map(|it| said(&format!("sweeps: {}", it.reason), Style::new()));
            let problems = report.problems.iter().map(|it| {
                let named = it.subject.is_empty() || it.message.contains(&it.subject);
                let subject = if named { String::new() } else { format!(" {}", it.subject) };
                said(&format!("sweeps{subject}: {}", it.message), Style::new().yellow())
            });
            let lines: Vec<String> = actions.chain(problems).map(usher).collect();
            if lines.is_empty() {
                let so_far = if report.complete { "" } else { " so far; the next sweep goes on" };
                usher(format!("sweeps, and finds nothing to repair{so_far}"))
            } else {
                lines.join("\n")
            }
        }
        Happening::Ended(index) => {
            let report = &played.executions[*index].report;
            let mut text = format!(
                "{} {}: {}",
                report.operation,
                escape_control(&report.subject),
                report::verdict(report)
            );
            let mut detail = |detail: String| text += &format!("\n{:MARGIN$}{detail}", "");
            report.reason.iter().for_each(|reason| detail(said(reason, Style::new())));
            if let Some(error) = &report.error {
                detail(said(&error.to_string(), Style::new().red()));
                detail(said(&format!("Next: {}", error.next), Style::new()));
            }
            usher(text)
        }
    }
}
