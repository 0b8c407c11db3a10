//! An HTTP client that keeps its calls to each of EC2, Auto Scaling and the two ELB APIs under a rate.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector,
    http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use tokio::time::Instant;

use super::rate_limit::{RateLimiter, Service};

/// Each API by the version in its requests, since they may share one endpoint.
const APIS: [(&str, Service); 4] = [
    ("Version=2016-11-15", Service::Ec2),
    ("Version=2011-01-01", Service::AutoScaling),
    ("Version=2012-06-01", Service::Elb),
    ("Version=2015-12-01", Service::Elb),
];

pub(super) fn paced(client: SharedHttpClient) -> SharedHttpClient {
    let (limiters, began) = (Arc::new(Mutex::default()), Instant::now());
    http_client_fn(move |settings, components| {
        let inner = client.http_connector(settings, components);
        SharedHttpConnector::new(Paced { inner, limiters: limiters.clone(), began })
    })
}

#[derive(Debug)]
struct Paced {
    inner: SharedHttpConnector,
    limiters: Arc<Mutex<BTreeMap<&'static str, RateLimiter>>>,
    began: Instant,
}

impl HttpConnector for Paced {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let form = String::from_utf8_lossy(request.body().bytes().unwrap_or_default());
        let api = APIS.into_iter().find(|(version, _)| form.split('&').any(|it| it == *version));
        let wait = api.map(|(version, service)| {
            let mut limiters = self.limiters.lock().unwrap_or_else(PoisonError::into_inner);
            limiters.entry(version).or_default().reserve(service, self.began.elapsed())
        });
        let inner = self.inner.clone();
        HttpConnectorFuture::new(async move {
            tokio::time::sleep(wait.unwrap_or_default()).await;
            inner.call(request).await
        })
    }
}
