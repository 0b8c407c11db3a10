//! Sums up what Usher would have done while it observed a group.

use std::collections::BTreeMap;

use crate::adopt::Observed;
use crate::diagnose::{Finding, FindingCode};
use crate::model::{Change, Report};

/// `findings` are those of `usher check`, as if the group were enforced.
pub(in crate::adopt) fn summary(reports: &[&Report], findings: &[Finding]) -> Observed {
    let mut results = BTreeMap::<String, usize>::new();
    let observed = Vec::from_iter(reports.iter().filter(|it| it.dry_run));
    for report in &observed {
        let changes = report.changes.iter().map(|change| match change {
            // Without the volume's id, so that equal work is counted together.
            Change::VolumeAttached { device, .. } => format!("would attach a volume as {device}"),
            change => change.describe(true),
        });
        let failure = report.error.iter().map(|it| {
            format!(
                "would fail with {}: {}",
                it.code,
                it.message.replace(&report.subject, "the instance")
            )
        });
        changes.chain(failure).for_each(|text| *results.entry(text).or_default() += 1);
    }
    let missing = findings.iter().filter(|it| it.code == FindingCode::NotRegistered);
    let next = missing.filter_map(|it| {
        let (_, balancer) = it.message.rsplit_once(" with ")?;
        Some(format!("the next sweep registers {} of the running members with {balancer}, which then sends them requests", it.instances.len()))
    });
    Observed {
        executions: observed.len(),
        results: results.into_iter().collect(),
        next: next.collect(),
    }
}
