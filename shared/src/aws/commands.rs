//! Systems Manager's documents and commands.

use std::collections::BTreeMap;

use aws_sdk_ssm::types::{CommandFilter, CommandFilterKey, CommandPluginStatus};

use super::answer::required;
use super::{Aws, AwsError, Calling, owned, text};
use crate::model::{Document, InstanceId, Invocation, SentCommand, Span, Time};

/// How far this machine's clock may be ahead of AWS's. AWS refuses a signature beyond that.
const CLOCK_SKEW: Span = Span::minutes(5);

impl Aws {
    pub(crate) async fn document(&self, name: &str) -> Result<Option<Document>, AwsError> {
        let answer = self.ssm().describe_document().name(name).send().await;
        let found = answer.finding("ssm:DescribeDocument", &["InvalidDocument"])?;
        Ok(found.and_then(|answer| answer.document).map(|found| Document {
            kind: text(found.document_type().map(|kind| kind.as_str())),
            tags: found.tags().iter().map(|tag| (tag.key().into(), tag.value().into())).collect(),
            parameters: (found.parameters().iter())
                .map(|it| (text(it.name()), it.default_value().is_some()))
                .collect(),
        }))
    }

    /// Returns the command's id. SSM does not start the command after its deadline.
    pub(crate) async fn send_command(
        &self,
        id: &InstanceId,
        command: &SentCommand,
        parameters: BTreeMap<String, String>,
    ) -> Result<String, AwsError> {
        const ACTION: &str = "ssm:SendCommand";
        let to_start = (command.deadline - command.sent).0.max(30);
        let parameters = parameters.into_iter().map(|(name, value)| (name, vec![value]));
        let call = (self.ssm().send_command())
            .document_name(&command.document)
            .instance_ids(id.as_str())
            .comment(&command.comment)
            .timeout_seconds(to_start.try_into().unwrap_or(i32::MAX))
            .set_parameters(Some(parameters.collect()));
        let sent = call.send().await.calling(ACTION)?;
        required(ACTION, "CommandId", owned(sent.command().and_then(|it| it.command_id())))
    }

    /// The command's id. It is not asked for by instance, which may miss one that is still pending.
    pub(crate) async fn find_command(
        &self,
        command: &SentCommand,
    ) -> Result<Option<String>, AwsError> {
        let after = Time(command.sent.0.saturating_sub(CLOCK_SKEW.0));
        let filters = [
            (CommandFilterKey::DocumentName, command.document.clone()),
            (CommandFilterKey::InvokedAfter, after.to_string()),
        ];
        let filters =
            filters.map(|(key, value)| CommandFilter::builder().key(key).value(value).build().ok());
        let call = self.ssm().list_commands().set_filters(filters.into_iter().collect());
        let mut found = call.into_paginator().items().send();
        while let Some(found) = found.try_next().await.calling("ssm:ListCommands")? {
            if found.comment() == Some(&command.comment) {
                return Ok(found.command_id);
            }
        }
        Ok(None)
    }

    /// `None` while SSM does not list it yet.
    pub(crate) async fn invocation(&self, command: &str) -> Result<Option<Invocation>, AwsError> {
        let answer =
            self.ssm().list_command_invocations().command_id(command).details(true).send().await;
        let found = answer.finding("ssm:ListCommandInvocations", &["InvalidCommandId"])?;
        Ok(found.iter().flat_map(|it| it.command_invocations()).next().map(|found| {
            let mut steps = found.command_plugins().iter();
            let failed = steps.find(|step| {
                matches!(
                    step.status(),
                    Some(CommandPluginStatus::Failed | CommandPluginStatus::TimedOut)
                )
            });
            Invocation {
                status: text(found.status().map(|status| status.as_str())),
                details: text(found.status_details()),
                failed_step: failed.map(|step| (text(step.name()), step.response_code())),
            }
        }))
    }

    pub(crate) async fn stderr(
        &self,
        command: &str,
        id: &InstanceId,
        step: &str,
    ) -> Result<String, AwsError> {
        let call = self.ssm().get_command_invocation().command_id(command).instance_id(id.as_str());
        let found = call.plugin_name(step).send().await.calling("ssm:GetCommandInvocation")?;
        Ok(text(found.standard_error_content()))
    }

    pub(crate) async fn cancel_command(&self, command: &str) -> Result<(), AwsError> {
        self.ssm()
            .cancel_command()
            .command_id(command)
            .send()
            .await
            .calling("ssm:CancelCommand")
            .map(drop)
    }
}
