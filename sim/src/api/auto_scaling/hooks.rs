//! Lifecycle hooks and their actions.

use super::{named_group, named_group_mut};
use crate::account::{Account, View};
use crate::api::{ApiError, Params, Result, Written, Xml};
use crate::spec::{Delivery, HookResult, HookSpec, Span, Transition};

pub(crate) fn describe(account: &Account, params: &Params, _: View) -> Result<Xml> {
    let group = named_group(account, params)?;
    let names = params.list("LifecycleHookNames.member");
    let hooks = group.hooks.iter();
    let hooks = hooks.filter(|hook| names.is_empty() || names.contains(&hook.name.as_str()));
    let hooks = hooks.map(|hook| {
        Xml::new()
            .text("LifecycleHookName", &hook.name)
            .text("AutoScalingGroupName", &group.name)
            .text("LifecycleTransition", hook.on.name())
            .optional("NotificationTargetARN", account.notification_target(hook))
            .optional("NotificationMetadata", hook.metadata.as_ref())
            .text("HeartbeatTimeout", hook.heartbeat_timeout().as_secs())
            .text("GlobalTimeout", hook.global_timeout().as_secs())
            .text("DefaultResult", hook.default_result.name())
    });
    Ok(Xml::new().members("LifecycleHooks", hooks))
}

/// What the call leaves out stays as it was, or for a new hook is AWS's default.
pub(crate) fn put(account: &mut Account, params: &Params) -> Result<Written> {
    let (name, group) = (params.required("LifecycleHookName")?, named_group_mut(account, params)?);
    let (known, transition) = (group.hook(name).cloned(), params.get("LifecycleTransition"));
    let on = [Transition::Launch, Transition::Terminate]
        .into_iter()
        .find(|it| Some(it.name()) == transition);
    let on = on.or(known.as_ref().map(|it| it.on).filter(|_| transition.is_none()));
    let on =
        on.ok_or_else(|| ApiError::validation("'LifecycleTransition' is missing or not valid"))?;
    let seconds = |seconds| Span(std::time::Duration::from_secs(seconds));
    let mut hook = known.clone().unwrap_or(HookSpec {
        name: name.into(),
        on,
        heartbeat: Some(seconds(3600)),
        default_result: HookResult::Abandon,
        delivery: Delivery::EventBridge,
        completes_after: None,
        metadata: None,
    });
    hook.on = on;
    hook.heartbeat = params.within("HeartbeatTimeout", 30..=7200)?.map(seconds).or(hook.heartbeat);
    hook.default_result = match params.get("DefaultResult") {
        None => hook.default_result,
        Some("CONTINUE") => HookResult::Continue,
        Some("ABANDON") => HookResult::Abandon,
        Some(_) => {
            return Err(ApiError::validation("'DefaultResult' must be one of: ABANDON, CONTINUE"));
        }
    };
    let changed = known.as_ref() != Some(&hook);
    group.hooks.retain(|it| it.name != name);
    group.hooks.push(hook);
    Ok((changed, Xml::new()))
}

pub(crate) fn delete(account: &mut Account, params: &Params) -> Result<Written> {
    let (name, group) =
        (params.required("LifecycleHookName")?, named_group_mut(account, params)?.name.clone());
    let missing = |_| {
        ApiError::validation(format!("No Lifecycle Hook found with name {name} for group {group}"))
    };
    account.delete_hook(&group, name).map_err(missing)?;
    Ok((true, Xml::new()))
}

pub(crate) fn complete(account: &mut Account, params: &Params) -> Result<Written> {
    let result = match params.required("LifecycleActionResult")? {
        "CONTINUE" => HookResult::Continue,
        "ABANDON" => HookResult::Abandon,
        _ => {
            let message = "'LifecycleActionResult' must be one of: ABANDON, CONTINUE";
            return Err(ApiError::validation(message));
        }
    };
    let instance = waiting_instance(account, params)?.ok_or_else(|| no_action(params))?;
    account.complete(&instance, params.required("LifecycleHookName")?, result);
    Ok((true, Xml::new()))
}

pub(crate) fn heartbeat(account: &mut Account, params: &Params) -> Result<Written> {
    match waiting_instance(account, params)? {
        Some(instance) => {
            account.heartbeat(&instance, params.required("LifecycleHookName")?);
            Ok((true, Xml::new()))
        }
        None if account.facts.late_heartbeat_fails => Err(no_action(params)),
        None => Ok((false, Xml::new())),
    }
}

/// The instance whose open action the request names, by token, by id or by both.
fn waiting_instance(account: &Account, params: &Params) -> Result<Option<String>> {
    let group = named_group(account, params)?;
    let hook = params.required("LifecycleHookName")?;
    let token = params.get("LifecycleActionToken");
    let id = match (params.get("InstanceId"), token) {
        (_, Some(token)) if token.len() != 36 => {
            let message = "'LifecycleActionToken' must have 36 characters";
            return Err(ApiError::validation(message));
        }
        (Some(id), _) => Some(id),
        (None, Some(token)) => account.tokens.get(token).map(String::as_str),
        (None, None) => {
            let message = "Either LifecycleActionToken or InstanceId must be given";
            return Err(ApiError::validation(message));
        }
    };
    let instance = id.and_then(|id| account.instances.get(id)).filter(|it| {
        let action = it.open_actions.get(hook);
        it.group.as_ref() == Some(&group.name)
            && action.is_some_and(|action| token.is_none_or(|token| token == action.token))
    });
    Ok(instance.map(|instance| instance.id.clone()))
}

fn no_action(params: &Params) -> ApiError {
    let named = match params.get("LifecycleActionToken") {
        Some(token) => format!("token {token}"),
        None => format!("instance ID {}", params.get("InstanceId").unwrap_or("")),
    };
    ApiError::validation(format!("No active Lifecycle Action found with {named}"))
}
