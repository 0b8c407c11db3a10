//! Checks that a new member can get its volumes and its commands, before an old one is lost to find out.

use super::Replacer;
use crate::commands::check_document;
use crate::execution::READ_LAG;
use crate::model::{Code, CommandKind, Failure, InstanceId, WarningCode, document_name};
use crate::replace::plan::pools;
use crate::rollout::{MemberOutcome, POLL, persist, persist_briefly, sleep};

impl Replacer<'_> {
    pub(super) async fn check_preparation(&self) -> Result<(), Failure> {
        let Some((stack, table)) = &self.stack else { return Ok(()) };
        self.settings.unreadable_volume.clone().map_or(Ok(()), Err)?;
        for kind in CommandKind::ALL {
            let Some(name) = self.options.commands.document(kind) else { continue };
            document_name(name).map_err(|cause| {
                Code::InvalidInput
                    .because(format!("the tag {}: {cause}", kind.tag()), "Correct the tag.")
            })?;
            match persist_briefly(|| self.cx.aws.document(name)).await {
                Ok(found) => check_document(kind, name, found.as_ref(), stack)?,
                Err(error) => self.log.warn(WarningCode::Unconfirmed.because(format!(
                    "the SSM document {name} could not be read ({}), so it may not run",
                    error.code
                ))),
            }
        }
        if !self.prepares_members() {
            return Ok(());
        }
        // With no record of the parameters, the first replacement finds out.
        let Ok(Some(allowed)) = crate::sweep::allowed(table).await else { return Ok(()) };
        let wants_volumes = !self.settings.volumes.is_empty() || self.options.volumes.has_pool();
        let parameter = match () {
            () if wants_volumes && !allowed.volumes => "AllowVolumes",
            () if self.options.commands.has_document() && !allowed.commands => "AllowCommands",
            () => return Ok(()),
        };
        Err(Code::FeatureDisabled.because(
            format!("the tags of group {} need {parameter}, which was false at the last sweep of the stack {stack}", self.group),
            format!("Deploy the stack with {parameter}=true, and wait for a sweep."),
        ))
    }

    /// The ids of its volumes, if they would outlive it and its replacement could have them.
    pub(super) async fn volumes_to_pass_on(
        &self,
        old: &InstanceId,
    ) -> Result<Vec<String>, Failure> {
        let Some((stack, _)) = &self.stack else { return Ok(Vec::new()) };
        let listed = persist(|| self.cx.aws.pool_volumes()).await?;
        let volumes = pools::of_member(old, &self.options.volumes.existing, &listed);
        pools::check_old((&self.group, old), &volumes, stack)?;
        Ok(volumes.iter().map(|it| it.id.clone()).collect())
    }

    /// For a member in service. The table cannot tell: a pause ends a launch and records no failure.
    pub(super) async fn check_volumes(
        &self,
        old: &InstanceId,
        new: &str,
        expected: &[String],
    ) -> Result<(), Failure> {
        let (id, wanted) =
            (&new.parse().map_err(Failure::internal)?, &self.options.volumes.existing);
        let began = self.cx.aws.now();
        loop {
            let listed = persist(|| self.cx.aws.pool_volumes()).await?;
            let volumes = pools::of_member(id, wanted, &listed);
            let Err(failure) = pools::check_new((old, id), wanted, &volumes, expected) else {
                return Ok(());
            };
            if volumes.len() >= wanted.len() || self.cx.aws.now() - began > READ_LAG {
                self.log.set(new, MemberOutcome::Failed, failure.message.clone());
                return Err(failure);
            }
            sleep(POLL).await;
        }
    }
}
