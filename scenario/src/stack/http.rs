//! The HTTP client through which the functions call the simulated account.

use std::sync::atomic::Ordering;

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector,
    http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;

use super::faults::{INVOCATION, crash_if_due};
use super::interceptor::Interceptor;
use super::platform::delay;
use crate::Sabotage;
use crate::playback::usage::timed;

pub(super) fn intercepted(account: SharedHttpClient, interceptor: Interceptor) -> SharedHttpClient {
    http_client_fn(move |settings, components| {
        SharedHttpConnector::new(InterceptedConnector {
            account: account.http_connector(settings, components),
            interceptor: interceptor.clone(),
        })
    })
}

struct InterceptedConnector {
    account: SharedHttpConnector,
    interceptor: Interceptor,
}

impl std::fmt::Debug for InterceptedConnector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("InterceptedConnector")
    }
}

impl HttpConnector for InterceptedConnector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let (account, interceptor) = (self.account.clone(), self.interceptor.clone());
        HttpConnectorFuture::new(async move {
            interceptor.interleave().await;
            delay(interceptor.platform().call_time / 2).await;
            interceptor.recorder().callers.push(INVOCATION.try_with(|it| it.execution).ok());
            let reads = match request.headers().get("x-amz-target") {
                Some(target) => !target.ends_with("Command"),
                None => {
                    request.body().bytes().is_some_and(|form| form.starts_with(b"Action=Describe"))
                }
            };
            let _ = INVOCATION.try_with(|it| {
                if it.crashes_after_write && !reads {
                    it.calls_until_crash.store(1, Ordering::Relaxed);
                }
            });
            let (mut response, spent) = timed(async { account.call(request).await }).await;
            interceptor.recorder().meters.in_account += spent;
            if let (Some(Sabotage::Answer(rewrite)), Ok(response)) =
                (interceptor.sabotage(), &mut response)
            {
                let xml = String::from_utf8_lossy(response.body().bytes().unwrap_or_default());
                *response.body_mut() = rewrite(&xml).into();
                response.headers_mut().remove("content-length");
            }
            delay(interceptor.platform().call_time / 2).await;
            crash_if_due().await;
            response
        })
    }
}
