//! Closes the execution's books: the instance's record and its history.

use async_trait::async_trait;

use super::{Context, Flow, Step, Trouble, journal};
use crate::decide::bookkeeping;
use crate::model::{HistoryEntry, InstanceRecord};
use crate::run::Run;

pub struct Report;

#[async_trait]
impl Step for Report {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        let (Some(request), Some(stack)) = (run.request.clone(), &cx.stack) else {
            return Ok(Flow::Done);
        };
        // The table holds nothing about instances that never opted in.
        let managed = run.plan.settings.managed_by.as_deref() == Some(stack.as_str());
        if request.dry_run || !(managed || run.plan.aim.is_some() || run.hook.is_some()) {
            return Ok(Flow::Done);
        }
        journal::catch_up(cx, run).await?;
        let (clock, run) = (cx.aws.now(), &*run);
        if !run.is_dry() {
            let close = |record: &mut InstanceRecord| bookkeeping::close(record, run, &request);
            cx.store.update(&request.instance, clock, close).await?;
        }
        let entry = HistoryEntry {
            started: run.started,
            ended: run.now,
            trigger: request.trigger,
            notes: run.ledger.notes.clone(),
            report: run.report(),
        };
        cx.store
            .create(&(request.instance, run.started, run.execution.clone()), entry, clock)
            .await?;
        Ok(Flow::Done)
    }
}
