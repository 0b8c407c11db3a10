//! Every write of a sweep, so that a dry run can leave them all out in one place.

use super::calls::SweepError;
use super::{ProblemKind, Sweeper};
use crate::aws::AwsError;
use crate::aws::rate_limit::Service;
use crate::model::{InstanceId, Workflow};

/// What a call writes. Each is safe to repeat.
pub(super) enum Write<'a> {
    StartExecution(Workflow, &'a InstanceId),
    DeleteVolume(&'a str),
    InstanceRecord,
    VolumeRecord,
    Progress,
}

/// A write that was sent and has had no answer.
pub(super) struct UnconfirmedWrite {
    subject: String,
    /// What the report says if the answer never comes.
    message: String,
}

impl Sweeper<'_> {
    /// Makes `call` and returns its answer. In a dry run, it returns `None` instead.
    pub(super) async fn write<T, F: Future<Output = Result<T, AwsError>>>(
        &mut self,
        write: Write<'_>,
        call: impl Fn() -> F,
    ) -> Result<Option<T>, SweepError> {
        if self.sweep.dry_run {
            return Ok(None);
        }
        let answer = match write {
            Write::StartExecution(workflow, id) => {
                let message = format!("{workflow} may have been started");
                self.call_and_track(Service::StepFunctions, id.as_str(), message, call).await
            }
            Write::DeleteVolume(id) => {
                self.check_time()?;
                let message = "it may have been deleted".into();
                self.call_and_track(Service::Ec2, id, message, call).await
            }
            // It may count a repair that has just been started, so it cannot wait for the next sweep.
            Write::InstanceRecord => self.call_past_limit(Service::Table, call).await,
            Write::VolumeRecord => self.call(Service::Table, call).await,
            Write::Progress => self.calls.make_last(Service::Table, call).await,
        };
        answer.map(Some)
    }

    /// Leaves the write in `unconfirmed` unless AWS accepts or refuses it. It is noted before the
    /// call, because an interrupted sweep never returns here.
    async fn call_and_track<T, F: Future<Output = Result<T, AwsError>>>(
        &mut self,
        service: Service,
        subject: &str,
        message: String,
        call: impl Fn() -> F,
    ) -> Result<T, SweepError> {
        self.unconfirmed = Some(UnconfirmedWrite { subject: subject.into(), message });
        let answer = self.call_past_limit(service, call).await;
        if matches!(answer, Ok(_) | Err(SweepError::Permanent(_))) {
            self.unconfirmed = None;
        }
        answer
    }

    pub(super) fn report_unconfirmed_write(&mut self) {
        if let Some(UnconfirmedWrite { subject, message }) = self.unconfirmed.take() {
            let message =
                format!("{message}; AWS had not confirmed it when the sweep gave up waiting");
            self.report.note(ProblemKind::Postponed, &subject, message);
        }
    }
}
