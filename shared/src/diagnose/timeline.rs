//! One timeline of Usher's work on a group, and of Auto Scaling's.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt};
use serde::Serialize;

use super::{AT_ONCE, Diagnosis, Finding, observe};
use crate::aws::AwsError;
use crate::model::{
    Failure, HistoryEntry, InstanceId, InstanceRecord, Report, ScalingActivity, Span, Time,
    Trigger, Workflow, group_not_found,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    pub version: u32,
    pub group: String,
    pub since: String,
    /// `None` if its table could not be read.
    pub stack_exists: Option<bool>,
    /// Oldest first.
    pub entries: Vec<TimelineEntry>,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TimelineEntry {
    pub started: String,
    /// `None` while it goes on.
    pub seconds: Option<u64>,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Work {
    /// Auto Scaling's, in its own words.
    #[non_exhaustive]
    Activity { description: String, status: String, status_message: Option<String>, cause: String },
    #[non_exhaustive]
    Execution { trigger: Trigger, report: Box<Report> },
    #[non_exhaustive]
    Running { operation: Workflow, instance: String, waiting_for: Option<String> },
}

/// No execution lasts longer, and the history is kept in the order of their starts.
const LONGEST: Span = Span::hours(25);

impl Diagnosis {
    pub async fn timeline(&self, group: &str, span: Span) -> Result<Timeline, Failure> {
        let (now, mut findings) = (self.aws.now(), Vec::new());
        let since = Time(now.0.saturating_sub(span.0));
        let (_, members) =
            self.aws.group_with_members(group).await?.ok_or_else(|| group_not_found(group))?;
        let activities = self.aws.activities(group, since).await;
        let activities = activities
            .map_err(|it| findings.push(observe::unreadable("the group's activities", it)))
            .unwrap_or_default();
        let members = members.iter().filter_map(|it| it.member.instance.parse().ok());
        let ids = members.chain(activities.iter().flat_map(ScalingActivity::instances)).collect();
        let (stack_exists, own) = match self.own_work(group, ids, since, now).await {
            Ok(own) => (Some(true), own),
            Err(error) if error.is(&["ResourceNotFoundException"]) => (Some(false), Vec::new()),
            Err(error) => {
                findings.push(observe::unreadable("the stack's table", error));
                (None, Vec::new())
            }
        };
        let activities = activities.into_iter().rev().map(|it| {
            let ScalingActivity { started, ended, description, cause, status, status_message } = it;
            entry(started, ended, Work::Activity { description, status, status_message, cause })
        });
        let mut entries = Vec::from_iter(activities.chain(own));
        entries.sort_by(|a, b| a.started.cmp(&b.started));
        Ok(Timeline {
            version: Report::VERSION,
            group: group.into(),
            since: since.to_string(),
            stack_exists,
            entries,
            findings,
        })
    }

    async fn own_work(
        &self,
        group: &str,
        mut ids: BTreeSet<InstanceId>,
        since: Time,
        now: Time,
    ) -> Result<Vec<TimelineEntry>, AwsError> {
        let mut entries = Vec::new();
        for (id, record) in self.store.all::<InstanceRecord>(InstanceRecord::PARTITION).await? {
            if record.group.as_deref() == Some(group) {
                ids.extend(id.parse::<InstanceId>());
                entries.extend(record.runs.into_values().filter(|it| it.is_alive(now)).map(
                    |run| {
                        entry(
                            run.since,
                            None,
                            Work::Running {
                                operation: run.workflow,
                                instance: id.clone(),
                                waiting_for: run.waiting_for,
                            },
                        )
                    },
                ));
            }
        }
        let after = Time(since.0.saturating_sub(LONGEST.0)).to_string();
        let partitions = Vec::from_iter(ids.iter().map(HistoryEntry::partition));
        let each = Vec::from_iter(
            partitions
                .iter()
                .map(|it| self.store.page::<HistoryEntry>(it, Some(&after), usize::MAX)),
        );
        let ended: Vec<_> = futures::stream::iter(each).buffered(AT_ONCE).try_concat().await?;
        entries.extend(ended.into_iter().map(|(_, it)| it).filter(|it| it.ended >= since).map(
            |it| {
                entry(
                    it.started,
                    Some(it.ended),
                    Work::Execution { trigger: it.trigger, report: Box::new(it.report) },
                )
            },
        ));
        Ok(entries)
    }
}

fn entry(started: Time, ended: Option<Time>, work: Work) -> TimelineEntry {
    TimelineEntry { started: started.to_string(), seconds: ended.map(|at| (at - started).0), work }
}
