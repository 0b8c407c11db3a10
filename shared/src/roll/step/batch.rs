//! One batch: its checks, its members side by side, and what follows a failure.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::join_all;

use super::checks::ids;
use super::member::Attempt;
use super::{Roller, Survey};
use crate::model::text::joined;
use crate::model::{
    Assumptions, Code, Failure, Phase, RollRecord, Unfinished, Warning, WarningCode,
};
use crate::roll::plan::protection::Protection;
use crate::rollout::{Fleet, FleetMember, MemberOutcome, Place, Preview, preview_removal};

/// A tag's value has 256 characters, and the phase takes some.
const MAX_NAMES_IN_A_TAG: usize = 240;

/// A batch that has passed its checks.
pub(super) struct Prepared<'a> {
    members: Vec<(&'a FleetMember, Unfinished)>,
    pub protection: Protection,
    pub warnings: Vec<Warning>,
}

impl Roller<'_> {
    /// Only reads.
    pub(super) async fn prepare<'a>(
        &self,
        survey: &'a Survey,
        batch: &[&'a FleetMember],
    ) -> Result<Prepared<'a>, Failure> {
        let record = self.journal.record();
        let mut members = Vec::from_iter(batch.iter().map(|member| {
            let phase = survey.observe(member).phase(&record).unwrap_or(Phase::Removing);
            let balancers = record.unfinished.get(member.id()).map(|it| it.balancers.clone());
            (*member, Unfinished { phase, balancers: balancers.unwrap_or_default() })
        }));
        let leaving = Vec::from_iter(
            members.iter().filter(|(_, it)| it.phase.needs_command()).map(|it| it.0),
        );
        let protection = match leaving[..] {
            [] => Protection::default(),
            _ => self.protection(&survey.fleet, &leaving).await?,
        };
        let mut warnings = Vec::new();
        for (member, unfinished) in members.iter_mut().filter(|(_, it)| it.phase.needs_command()) {
            let also_removed =
                Vec::from_iter(ids(&leaving).into_iter().filter(|id| id != member.id()));
            let assumptions =
                Assumptions { also_removed, is_not_replaced: protection.stops_replacement() };
            let input = self.removal(member.id(), protection.standby, None);
            let Preview { report, targets } = preview_removal(self.cx, input, assumptions).await;
            if let Some(refusal) = report.error {
                return Err(refusal_of_batch(refusal, batch));
            }
            let is_settled = |it: &Warning| {
                it.code == WarningCode::ApplicationStatusCheck && protection.stops_replacement()
            };
            warnings.extend(report.warnings.into_iter().filter(|it| !is_settled(it)));
            if self.is_direct() {
                add_targets(member.id(), &mut unfinished.balancers, targets)?;
            }
        }
        Ok(Prepared { members, protection, warnings })
    }

    pub(super) async fn release_batch(
        &self,
        places: &[Place],
        Prepared { members, protection, .. }: Prepared<'_>,
    ) -> Result<(), Failure> {
        let batch = Vec::from_iter(members.iter().map(|it| it.0));
        self.log.report().batches.push(ids(&batch));
        batch.iter().for_each(|it| self.log.set(it.id(), MemberOutcome::Unfinished, None));
        self.suspend(&protection.suspend).await?;
        let entries =
            Vec::from_iter(members.iter().map(|(member, it)| (member.id().to_owned(), it.clone())));
        self.journal.update(|it| it.unfinished.extend(entries)).await?;

        let has_failed = AtomicBool::new(false);
        let update = async |member| {
            let attempt = self.update_member(member, protection.standby, &has_failed).await;
            has_failed.fetch_or(
                !matches!(attempt, Ok(Attempt::Back(_) | Attempt::Over)),
                Ordering::Relaxed,
            );
            attempt
        };
        let attempts = join_all(batch.iter().copied().map(update)).await;
        let (mut back, mut broken, mut stop) = (Vec::new(), Vec::new(), None);
        for (member, attempt) in batch.iter().copied().zip(attempts) {
            match attempt {
                Ok(Attempt::Back(report)) => back.push((member, report)),
                Ok(Attempt::Broken(failure)) => broken.push((member, failure)),
                Ok(Attempt::Over) => {}
                Err(failure) => stop = stop.or(Some(failure)),
            }
        }
        let first = broken.first().map(|(_, failure)| failure.clone()).or(stop);
        self.hold_broken(broken).await?;
        self.resume_if_none_is_out().await?;

        // Members that came back beside a broken one are verified too, since they take traffic.
        let (passed, broken) = self.verify(places, back, first.is_none()).await?;
        let first = first.or(broken.first().map(|(_, failure)| failure.clone()));
        self.hold_broken(broken).await?;
        let finish = |it: &mut RollRecord| {
            it.unfinished.retain(|id, _| !passed.contains(id));
            it.done.extend(passed.clone());
        };
        self.journal.update(finish).await?;
        passed.iter().for_each(|id| self.log.set(id, MemberOutcome::Released, None));
        first.map_or(Ok(()), Err)
    }

    /// Takes the members out, unless they are, with the cause as the reason of their holds.
    async fn hold_broken(&self, broken: Vec<(&FleetMember, Failure)>) -> Result<(), Failure> {
        if broken.is_empty() {
            return Ok(());
        }
        for (member, failure) in &broken {
            self.log.set(member.id(), MemberOutcome::Failed, failure.message.clone());
            self.set_phase(member.id(), Phase::Broken).await?;
        }
        let fleet = Fleet::read(&self.cx.aws, self.group()).await?;
        let staying =
            Vec::from_iter(broken.iter().filter_map(|(member, _)| fleet.staying(member.id())));
        let protection = self.protection(&fleet, &staying).await?;
        self.suspend(&protection.suspend).await?;
        let hold = async |(member, cause): &(&FleetMember, Failure)| {
            let id = member.id();
            match self.take_out(id, protection.standby, Some(&cause.message)).await.error {
                Some(error) if error.code != Code::InstanceHeld => self.log.warn(WarningCode::NotTakenOut.because(format!(
                    "{id} failed, and may still get requests, because its removal failed too: {}",
                    error.message
                ))),
                _ => self.log.note(Some(id), "is out of its balancers, and stays out"),
            }
        };
        join_all(broken.iter().map(hold)).await;
        Ok(())
    }
}

fn refusal_of_batch(refusal: Failure, batch: &[&FleetMember]) -> Failure {
    if refusal.code != Code::BelowMinHealthy {
        return refusal;
    }
    let (size, smaller) = (batch.len(), if batch.len() > 1 { "--batch or " } else { "" });
    refusal.code.because(
        format!("a batch of {size} ({}) does not fit: {}", joined(ids(batch)), refusal.message),
        format!("Lower {smaller}--min-healthy, or wait until more members are healthy."),
    )
}

/// With `--direct`, these names are all that another process has to put the member back.
fn add_targets(
    id: &str,
    known: &mut Vec<String>,
    found: Vec<Result<String, String>>,
) -> Result<(), Failure> {
    let refusal = |what: &str| {
        let message =
            format!("with --direct nothing could remember {what}, so {id} could not be put back");
        Code::NeedsStack.because(message, "Roll through the stack.")
    };
    for target in found {
        known.push(target.map_err(|what| refusal(&what))?);
    }
    known.sort();
    known.dedup();
    match known.join(" ").len() > MAX_NAMES_IN_A_TAG {
        true => Err(refusal(&format!("all {} of its balancers and ports", known.len()))),
        false => Ok(()),
    }
}
