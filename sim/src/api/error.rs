//! Errors, by the codes that they have on the wire.

use crate::account::Account;
use crate::{Call, Service};

pub(crate) struct ApiError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl ApiError {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { status: 400, code: code.into(), message: message.into() }
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn validation(message: impl Into<String>) -> Self {
        Self::new("ValidationError", message)
    }

    pub(crate) fn invalid_value(message: impl Into<String>) -> Self {
        Self::new("InvalidParameterValue", message)
    }

    pub(crate) fn invalid_action(action: &str, version: &str) -> Self {
        let message = format!("Could not find operation {action} for version {version}");
        Self::new("InvalidAction", message)
    }

    pub(crate) fn throttled(account: &Account, call: &Call) -> Self {
        match call.service {
            _ if call.is_to_systems_manager() => Self::new("ThrottlingException", "Rate exceeded"),
            Service::Ec2 => {
                Self::new("RequestLimitExceeded", "Request limit exceeded.").with_status(503)
            }
            Service::Elb | Service::ElbV2 if account.facts.throttling_exception_code => {
                Self::new("ThrottlingException", "Rate exceeded")
            }
            _ => Self::new("Throttling", "Rate exceeded"),
        }
    }

    pub(crate) fn unavailable(call: &Call) -> Self {
        let code = match call.service {
            _ if call.is_to_systems_manager() => "InternalServerError",
            Service::Ec2 => "Unavailable",
            _ => "ServiceUnavailable",
        };
        Self::new(code, "The service is unavailable. Please try again shortly.").with_status(503)
    }

    pub(crate) fn denied(account: &Account, call: &Call) -> Self {
        let (user, action) = (super::user_arn(account, &call.caller), call.iam_action());
        let reason = format!(
            "User: {user} is not authorized to perform: {action} \
             because no identity-based policy allows the {action} action"
        );
        let error = match call.service {
            _ if call.is_to_systems_manager() => return Self::new("AccessDeniedException", reason),
            Service::Ec2 => Self::new(
                "UnauthorizedOperation",
                format!("You are not authorized to perform this operation. {reason}"),
            ),
            _ => Self::new("AccessDenied", reason),
        };
        error.with_status(403)
    }
}
