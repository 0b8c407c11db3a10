//! The comparison of a scenario's expectations with how it ended.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::time::Duration;

use usher_shared::input::Count;
use usher_shared::model::text::joined;
use usher_shared::model::{HealthChecks, Span, Stack};
use usher_sim::{HookSnapshot, Snapshot, VolumeSnapshot};

use super::Expectations;
use crate::{Played, TimelineEvent};

impl Expectations {
    /// Each way in which `played` differs from what the file states.
    pub(crate) fn unmet(&self, played: &Played) -> Vec<String> {
        let mut unmet = Unmet::default();
        self.compare_work(played, &mut unmet);
        self.compare_account(&played.account, &mut unmet);
        unmet.0.extend(self.ending(played, true));
        unmet.0
    }

    /// Checks that there are no holds, rejected events or hook timeouts, unless the file lists
    /// some.
    pub(crate) fn unmet_by_default(&self, played: &Played) -> Vec<String> {
        self.ending(played, false)
    }

    fn compare_work(&self, played: &Played, unmet: &mut Unmet) {
        if let Some(expected) = &self.reports {
            let found = played.executions.iter().map(|it| it.report.operation);
            unmet.list("the executions", expected.iter().map(|it| it.operation), found);
            for (index, (expected, found)) in expected.iter().zip(&played.executions).enumerate() {
                unmet.0.extend(expected.unmet(index + 1, found));
            }
        }
        if let Some(writes) = &self.writes {
            unmet.list("the writes", writes, played.writes());
        }
        if let Some(alarms) = &self.alarms {
            let raised =
                played.metrics.iter().filter(|(metric, value)| metric.pages() && **value > 0);
            let raised = raised.map(|(metric, _)| name_of(metric));
            let stalled = sweeps_stalled(played).then(|| "SweepPasses".to_owned());
            unmet.set("the alarms", alarms, raised.chain(stalled));
        }
        let took = Span(played.done_after().as_secs());
        if let Some(limit) = self.done_within.filter(|limit| took > limit.0) {
            unmet.0.push(format!(
                "the last execution should end within {}, but it ended after {took}",
                limit.0
            ));
        }
        let calls = played.elb_calls();
        if let Some(Count(max)) = self.elb_calls.filter(|max| calls > max.0 as usize) {
            unmet.0.push(format!("it should take at most {max} calls to ELB, but it took {calls}"));
        }
    }

    fn compare_account(&self, account: &Snapshot, unmet: &mut Unmet) {
        let targets = |targets: &BTreeMap<String, String>| {
            let each = targets.iter().map(|(target, state)| format!("{target} {state}"));
            format!("with {}", listed(each))
        };
        for (name, expected) in &self.balancers {
            let found = account.balancers.get(name).map(|it| targets(&it.targets));
            unmet.end(name, targets(expected), found);
        }
        let counts = |healthy, all| format!("with {healthy} of {all} targets healthy");
        for (name, Count(count)) in &self.healthy {
            let found = account.balancers.get(name).map(|it| {
                counts(
                    it.targets.values().filter(|state| *state == "healthy").count(),
                    it.targets.len(),
                )
            });
            unmet.end(name, counts(*count as usize, *count as usize), found);
        }
        let zones = |zones: &Vec<String>| format!("with the zones {}", listed(zones));
        for (name, expected) in &self.zones {
            unmet.end(name, zones(expected), account.zones.get(name).map(zones));
        }
        for (id, state) in &self.instances {
            let found =
                account.instances.get(id).map(|it| it.lifecycle.as_ref().unwrap_or(&it.state));
            unmet.end(id, format!("as {state}"), found.map(|state| format!("as {state}")));
        }
        let sizes = |[min, desired, max]: [u32; 3]| {
            format!("with minimum {min}, desired capacity {desired} and maximum {max}")
        };
        for (name, expected) in &self.sizes {
            let found = account.groups.get(name).map(|it| sizes([it.min, it.desired, it.max]));
            unmet.end(name, sizes(*expected), found);
        }
        let checks =
            |kind: &str| format!("with the health checks {}", HealthChecks::reported(kind));
        for (name, expected) in &self.health_check_types {
            let found = account.groups.get(name).map(|it| checks(&it.health_check_type));
            unmet.end(name, checks(expected), found);
        }
        for (id, instance) in &self.attached {
            let found =
                account.volumes.get(id).map(|it| it.instance.as_deref().unwrap_or("nothing"));
            unmet.end(
                id,
                format!("attached to {instance}"),
                found.map(|it| format!("attached to {it}")),
            );
        }
        if let Some(volumes) = &self.volumes {
            unmet.set("the volumes", volumes, account.volumes.values().map(volume));
        }
    }

    /// Compares the holds, rejected events and hook timeouts: with `stated`, the kinds that the
    /// file lists, and otherwise the kinds that it leaves out.
    fn ending(&self, played: &Played, stated: bool) -> Vec<String> {
        let mut unmet = Unmet::default();
        if self.held.is_empty() != stated {
            let held = played.records.iter().filter(|(_, record)| record.hold.is_some());
            unmet.set("the held instances", &self.held, held.map(|(id, _)| id));
        }
        let rejected: Vec<&String> = played.rejections().map(|failure| &failure.message).collect();
        let as_expected = rejected.len() == self.rejected.len()
            && self.rejected.iter().all(|text| rejected.iter().any(|it| it.contains(text)));
        if self.rejected.is_empty() != stated && !as_expected {
            unmet.0.push(format!(
                "the errors of rejected events should say {}, but they say {}",
                listed(self.rejected.iter().map(|text| format!("`{text}`"))),
                listed(rejected.iter().map(|text| format!("`{text}`")))
            ));
        }
        let ours = |hook: &&HookSnapshot| Stack::default().owns_hook(&hook.hook);
        let timed_out = played.account.timed_out_hooks.iter().filter(ours).count();
        let expected = self.timed_out_hooks.map_or(0, |it| it.0 as usize);
        if self.timed_out_hooks.is_some() == stated && timed_out != expected {
            unmet
                .0
                .push(format!("{expected} of Usher's hooks should time out, but {timed_out} did"));
        }
        unmet.0
    }
}

/// Whether regular sweeps ran for an hour without completing a full pass. The hour starts again
/// after a long gap between sweeps, because the script chose that gap.
fn sweeps_stalled(played: &Played) -> bool {
    const MAX_GAP: Duration = Duration::from_secs(10 * 60);
    const HOUR: Duration = Duration::from_secs(3600);
    let (mut since, mut last) = (Duration::ZERO, Duration::ZERO);
    played.timeline.iter().any(|entry| match &entry.what {
        TimelineEvent::Swept(report) if !report.dry_run => {
            if report.complete || entry.at - last > MAX_GAP {
                since = entry.at;
            }
            last = entry.at;
            last - since >= HOUR
        }
        _ => false,
    })
}

fn volume(volume: &VolumeSnapshot) -> String {
    let what = format!("{}GiB {}", volume.size, volume.volume_type);
    let fate = if volume.delete_on_termination { "" } else { " kept" };
    match volume.instance.as_ref().zip(volume.device.as_ref()) {
        Some((instance, device)) => format!("{instance} {device} {what}{fate}"),
        None => format!("unattached {what}"),
    }
}

/// A code or a metric, as files and alarms spell it.
pub(super) fn name_of(variant: impl Debug) -> String {
    format!("{variant:?}")
}

pub(super) fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    Some(joined(items)).filter(|list| !list.is_empty()).unwrap_or_else(|| "nothing".into())
}

fn texts(items: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

#[derive(Default)]
pub(super) struct Unmet(pub Vec<String>);

impl Unmet {
    pub(super) fn list(
        &mut self,
        what: &str,
        expected: impl IntoIterator<Item = impl Display>,
        found: impl IntoIterator<Item = impl Display>,
    ) {
        let (expected, found) = (texts(expected), texts(found));
        if expected != found {
            let list =
                |items: Vec<String>| if items.is_empty() { "none".into() } else { joined(items) };
            self.0.push(format!(
                "{what} should be {}, but they are {}",
                list(expected),
                list(found)
            ));
        }
    }

    /// A list in any order.
    pub(super) fn set(
        &mut self,
        what: &str,
        expected: &[String],
        found: impl Iterator<Item = impl Display>,
    ) {
        let (mut expected, mut found) = (expected.to_vec(), texts(found));
        expected.sort();
        found.sort();
        self.list(what, expected, found);
    }

    /// `expected` and `found` both complete the sentence "it ends ...".
    pub(super) fn end(&mut self, name: &str, expected: String, found: Option<String>) {
        match found {
            Some(found) if found == expected => {}
            Some(found) => {
                self.0.push(format!("{name} should end {expected}, but it ends {found}"))
            }
            None => self.0.push(format!("{name} should end {expected}, but it does not exist")),
        }
    }
}
