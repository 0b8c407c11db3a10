//! AWS's protocols. A form comes in and XML goes out, except for SSM, which speaks JSON.

mod auto_scaling;
mod classic;
mod damage;
mod ec2;
mod elbv2;
mod error;
mod json;
mod paging;
mod params;
mod ssm;
mod subnets;
mod summary;
mod xml;

use serde_json::Value;

use crate::account::{Account, Injected, View};
use crate::spec::FaultKind;
use crate::{Actor, Call, Service};
use error::ApiError;
use params::Params;
use xml::Xml;

/// Each service's API version. All services share one endpoint, so the version tells them apart.
const VERSIONS: [(Service, &str); 4] = [
    (Service::Ec2, "2016-11-15"),
    (Service::AutoScaling, "2011-01-01"),
    (Service::Elb, "2012-06-01"),
    (Service::ElbV2, "2015-12-01"),
];

pub(crate) struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

type Result<T> = std::result::Result<T, ApiError>;

#[derive(Clone, Copy)]
enum Handler {
    Read(fn(&Account, &Params, View) -> Result<Xml>),
    Write(fn(&mut Account, &Params) -> Result<Written>),
    ReadJson(fn(&Account, &Params, View) -> Result<Value>),
    WriteJson(fn(&mut Account, &Params) -> Result<(bool, Value)>),
}

enum Reply {
    Xml(Xml),
    Json(Value),
}

pub(crate) struct Request<'a> {
    pub authorization: &'a str,
    /// The header `X-Amz-Target`.
    pub target: Option<&'a str>,
    pub query: &'a str,
    pub body: &'a [u8],
}

/// Whether a write changed anything, and its reply.
type Written = (bool, Xml);

fn route(service: Service, action: &str) -> Option<Handler> {
    match service {
        Service::Ec2 => ec2::route(action),
        Service::AutoScaling => auto_scaling::route(action),
        Service::Elb => classic::route(action),
        Service::ElbV2 => elbv2::route(action),
    }
}

/// Whether any service has the action.
pub(crate) fn knows(action: &str) -> bool {
    VERSIONS.iter().any(|it| route(it.0, action).is_some()) || is_of_systems_manager(action)
}

pub(crate) fn is_of_systems_manager(action: &str) -> bool {
    ssm::route(action).is_some()
}

/// Answers a request and records it. `None` means that the reply is lost.
pub(crate) fn answer(account: &mut Account, request: &Request<'_>) -> Option<Response> {
    if let Some(error) = request.target.and_then(no_stack) {
        return Some(json::respond(Err(error)));
    }
    let of_ssm = request.target.and_then(|target| target.strip_prefix("AmazonSSM."));
    let mut params = match of_ssm {
        Some(_) => json::params(request.body),
        None => Params::parse(&[request.query.as_bytes(), request.body].join(&b'&')),
    };
    let action = of_ssm.map(String::from).or_else(|| params.0.remove("Action")).unwrap_or_default();
    let version = params.0.remove("Version").unwrap_or_default();
    let caller = access_key(request.authorization);
    let request_id = format!("00000000-0000-4000-8000-{:012x}", account.calls.len());
    let service =
        of_ssm.map(|_| Service::Ec2).or(VERSIONS.iter().find(|it| it.1 == version).map(|it| it.0));
    let respond = |result: Result<Reply>| match (result, of_ssm) {
        (Ok(Reply::Json(reply)), _) => json::respond(Ok(reply)),
        (result, Some(_)) => json::respond(result.map(|_| serde_json::json!({}))),
        (Ok(Reply::Xml(reply)), None) => xml::respond(service, &action, &request_id, Ok(reply)),
        (Err(error), None) => xml::respond(service, &action, &request_id, Err(error)),
    };
    let Some(service) = service else {
        return Some(respond(match action.as_str() {
            "GetCallerIdentity" => Ok(Reply::Xml(identity(account, caller))),
            _ => Err(ApiError::invalid_action(&action, &version)),
        }));
    };

    let offered = service != Service::ElbV2 || !account.cloud.no_target_group_api;
    let handler = of_ssm.map_or_else(|| route(service, &action), ssm::route).filter(|_| offered);
    let mut call = Call {
        at: account.now,
        caller: caller.into(),
        service,
        summary: summary::of(account, &action, &params),
        action: action.clone(),
        params: Default::default(),
        write: matches!(handler, Some(Handler::Write(_) | Handler::WriteJson(_))),
        applied: false,
        changed: false,
        error: None,
    };
    let injected = handler.and_then(|_| match account.throttle.admits(&call) {
        true => account.faults.fault_for(&call),
        false => Some(Injected::Fault(FaultKind::Throttle)),
    });
    let (fault, scripted) = match injected {
        Some(Injected::Fault(kind)) => (Some(kind), None),
        Some(Injected::Error { status, code, message }) => {
            (None, Some(ApiError { status, code, message }))
        }
        None => (None, None),
    };
    let result = match (handler, fault) {
        (None, _) => Err(ApiError::invalid_action(&action, &version)),
        (_, Some(FaultKind::Throttle)) => Err(ApiError::throttled(account, &call)),
        (_, Some(FaultKind::Unavailable)) => Err(ApiError::unavailable(&call)),
        (_, Some(FaultKind::Denied)) => Err(ApiError::denied(account, &call)),
        (_, Some(FaultKind::Ignored | FaultKind::NotFound | FaultKind::NotFoundHtml)) => {
            Ok(Reply::Xml(Xml::new()))
        }
        (
            Some(handler),
            None | Some(FaultKind::LostReply | FaultKind::CutOff | FaultKind::EmptyBody),
        ) => scripted.map_or_else(|| run(account, handler, &params, &mut call), Err),
    };
    let code = result.as_ref().err().map(|error| error.code.as_str());
    call.error = code.or(fault.and_then(damage::name)).map(String::from);
    call.params = params.0;
    account.calls.push(call);
    damage::apply(fault, respond(result))
}

/// The account has no table and no state machine, as before a stack is deployed.
fn no_stack(target: &str) -> Option<ApiError> {
    match target.split_once('.')? {
        ("DynamoDB_20120810", _) => {
            Some(ApiError::new("ResourceNotFoundException", "Requested resource not found"))
        }
        ("AWSStepFunctions", "StartExecution") => {
            Some(ApiError::new("StateMachineDoesNotExist", "State Machine Does Not Exist"))
        }
        _ => None,
    }
}

fn run(account: &mut Account, handler: Handler, params: &Params, call: &mut Call) -> Result<Reply> {
    let mut view = View(Some(account.now));
    if call.write {
        account.caller = Some(call.caller.clone());
        let (caller, action) = (call.caller.clone(), call.action.clone());
        account.actor = Actor::Call { index: account.calls.len(), caller, action };
    } else {
        view = account.faults.view(account.now);
    }
    let answer = match handler {
        Handler::Read(read) => read(account, params, view).map(|it| (false, Reply::Xml(it))),
        Handler::ReadJson(read) => read(account, params, view).map(|it| (false, Reply::Json(it))),
        Handler::Write(write) => {
            write(account, params).map(|(changed, it)| (changed, Reply::Xml(it)))
        }
        Handler::WriteJson(write) => {
            write(account, params).map(|(changed, it)| (changed, Reply::Json(it)))
        }
    };
    account.caller = None;
    let (changed, reply) = answer?;
    (call.applied, call.changed) = (true, changed);
    Ok(reply)
}

fn access_key(authorization: &str) -> &str {
    let credential = authorization.split_once("Credential=");
    let key = credential.and_then(|(_, rest)| rest.split('/').next());
    key.unwrap_or_default()
}

fn user_arn(account: &Account, caller: &str) -> String {
    format!("arn:aws:iam::{}:user/{caller}", account.id)
}

fn identity(account: &Account, caller: &str) -> Xml {
    Xml::new()
        .text("Arn", user_arn(account, caller))
        .text("UserId", caller)
        .text("Account", &account.id)
}
