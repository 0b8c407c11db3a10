//! Systems Manager: documents, and commands for one instance each.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::error::ApiError;
use super::params::Params;
use super::{Handler, Result, paging};
use crate::account::{Account, Command, CommandStatus, History, View};
use crate::spec::DocumentEntry;

/// The name of every document's only step.
const STEP: &str = "run";

/// The most of stderr that GetCommandInvocation returns, from its beginning.
const MAX_STDERR: usize = 8_000;

/// An invocation does not exist just after its command was sent.
const LISTED_AFTER: Duration = Duration::from_secs(1);

pub(super) fn route(action: &str) -> Option<Handler> {
    use Handler::{ReadJson, WriteJson};
    Some(match action {
        "DescribeDocument" => ReadJson(describe_document),
        "ListCommands" => ReadJson(list_commands),
        "ListCommandInvocations" => ReadJson(list_invocations),
        "GetCommandInvocation" => ReadJson(get_invocation),
        "SendCommand" => WriteJson(send),
        "CancelCommand" => WriteJson(cancel),
        _ => return None,
    })
}

fn document<'a>(account: &'a Account, name: &str) -> Result<&'a DocumentEntry> {
    let missing =
        || ApiError::new("InvalidDocument", format!("Document with name {name} does not exist."));
    account.commands.documents.get(name).ok_or_else(missing)
}

fn declared(document: &DocumentEntry) -> BTreeSet<&str> {
    match &document.parameters {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => ["InstanceId", "GroupName", "Reason"].into(),
    }
}

fn describe_document(account: &Account, params: &Params, _: View) -> Result<Value> {
    let found = document(account, params.required("Name")?)?;
    let parameters =
        declared(found).into_iter().map(|name| json!({"Name": name, "Type": "String"}));
    let tags =
        found.tags.to_map().into_iter().map(|(key, value)| json!({"Key": key, "Value": value}));
    Ok(json!({"Document": {
        "Name": found.name, "Owner": account.id, "Status": "Active", "DocumentType": "Command",
        "Parameters": Vec::from_iter(parameters), "Tags": Vec::from_iter(tags),
    }}))
}

fn send(account: &mut Account, params: &Params) -> Result<(bool, Value)> {
    params.allow_only(&[
        "DocumentName",
        "InstanceIds.1",
        "Parameters.",
        "Comment",
        "TimeoutSeconds",
    ])?;
    let (found, instance) =
        (document(account, params.required("DocumentName")?)?, params.required("InstanceIds.1")?);
    let comment = params.get("Comment").unwrap_or_default();
    if comment.chars().count() > 100 {
        return Err(ApiError::new(
            "ValidationException",
            "The comment must have up to 100 characters",
        ));
    }
    let given = params
        .0
        .keys()
        .filter_map(|key| Some(key.strip_prefix("Parameters.")?.rsplit_once('.')?.0));
    if BTreeSet::from_iter(given) != declared(found) {
        return Err(ApiError::new(
            "InvalidParameters",
            "The parameters are not those of the document",
        ));
    }
    let time_to_start = params.within("TimeoutSeconds", 30..=2_592_000)?.unwrap_or(3600);
    let time_to_run = params.within("Parameters.TimeoutSeconds.1", 1..=172_800)?.unwrap_or(3600);
    if !account.has_agent(instance) {
        let message =
            format!("Instances [[{instance}]] not in a valid state for account {}", account.id);
        return Err(ApiError::new("InvalidInstanceId", message));
    }
    let command = Command {
        document: found.clone(),
        instance: instance.into(),
        comment: comment.into(),
        requested: account.now,
        time_to_start: Duration::from_secs(time_to_start),
        time_to_run: Duration::from_secs(time_to_run),
        status: History::new(None),
        has_started: false,
        has_ended: false,
        timer: None,
    };
    let id = account.send_command(command);
    Ok((true, json!({"Command": summary(&id, &account.commands.sent[&id], "Pending")})))
}

fn summary(id: &str, command: &Command, status: &str) -> Value {
    json!({
        "CommandId": id, "DocumentName": command.document.name, "Comment": command.comment,
        "InstanceIds": [command.instance], "Status": status,
    })
}

fn cancel(account: &mut Account, params: &Params) -> Result<(bool, Value)> {
    let (id, _) = named(account, params)?;
    Ok((account.cancel_command(id), json!({})))
}

fn named<'a, 'p>(account: &'a Account, params: &'p Params) -> Result<(&'p str, &'a Command)> {
    let id = params.required("CommandId")?;
    let command = account.commands.sent.get(id);
    Ok((
        id,
        command.ok_or_else(|| ApiError::new("InvalidCommandId", "The command does not exist"))?,
    ))
}

fn seen(command: &Command, view: View) -> Option<CommandStatus> {
    command.status.seen(view).filter(|_| view.has_reached(command.requested + LISTED_AFTER))
}

fn list_commands(account: &Account, params: &Params, view: View) -> Result<Value> {
    params.allow_only(&["Filters.", "NextToken", "MaxResults"])?;
    let mut found = Vec::from_iter(paging::from(&account.commands.sent, params.get("NextToken")));
    for filter in params.structs("Filters") {
        let value = filter.required("value")?;
        match filter.required("key")? {
            "DocumentName" => found.retain(|(_, it)| it.document.name == value),
            // Both are in UTC, and begin alike.
            "InvokedAfter" => found.retain(|(_, it)| {
                account.date(it.requested).as_str() >= value.trim_end_matches('Z')
            }),
            other => {
                return Err(ApiError::new("InvalidFilterKey", format!("{other} is not simulated")));
            }
        }
    }
    let found =
        found.into_iter().filter_map(|(id, it)| Some((id, summary(id, it, seen(it, view)?.0))));
    let (page, next) = paging::page(found, params.within("MaxResults", 1..=50)?.unwrap_or(50));
    Ok(json!({"Commands": page, "NextToken": next}))
}

fn list_invocations(account: &Account, params: &Params, view: View) -> Result<Value> {
    params.allow_only(&["CommandId", "Details"])?;
    let ((id, command), with_steps) =
        (named(account, params)?, params.value("Details")?.unwrap_or(false));
    let invocation = seen(command, view).map(|CommandStatus(status, details, code)| {
        let step = json!({"Name": STEP, "Status": status, "StatusDetails": details, "ResponseCode": code});
        json!({
            "CommandId": id, "InstanceId": command.instance, "Comment": command.comment, "Status": status,
            "StatusDetails": details, "CommandPlugins": Vec::from_iter(with_steps.then_some(step)),
        })
    });
    Ok(json!({"CommandInvocations": Vec::from_iter(invocation)}))
}

fn get_invocation(account: &Account, params: &Params, view: View) -> Result<Value> {
    let (id, command) = named(account, params)?;
    if params.get("PluginName").is_some_and(|name| name != STEP) {
        return Err(ApiError::new("InvalidPluginName", "The document has no such step"));
    }
    let found = seen(command, view).filter(|_| params.get("InstanceId") == Some(&command.instance));
    let found = found
        .ok_or_else(|| ApiError::new("InvocationDoesNotExist", "The invocation does not exist"))?;
    let CommandStatus(status, details, code) = found;
    let stderr = command.document.stderr.chars().take(if found.is_final() && code != -1 {
        MAX_STDERR
    } else {
        0
    });
    Ok(json!({
        "CommandId": id, "InstanceId": command.instance, "PluginName": STEP, "Status": status,
        "StatusDetails": details, "ResponseCode": code, "StandardOutputContent": "",
        "StandardErrorContent": String::from_iter(stderr),
    }))
}
