//! The account as the AWS SDK's HTTP client.

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::http::StatusCode;
use aws_smithy_types::body::SdkBody;

use crate::Sim;

pub(crate) fn in_process(sim: Sim) -> SharedHttpClient {
    let connector = SharedHttpConnector::new(Connector(sim));
    http_client_fn(move |_, _| connector.clone())
}

#[derive(Debug)]
struct Connector(Sim);

impl Connector {
    fn answer(&self, request: &HttpRequest) -> Result<HttpResponse, ConnectorError> {
        let response = self.0.answer(&crate::api::Request {
            authorization: request.headers().get("authorization").unwrap_or_default(),
            target: request.headers().get("x-amz-target"),
            query: "",
            body: request.body().bytes().unwrap_or_default(),
        });
        let response = response.ok_or_else(|| ConnectorError::io(super::lost_reply().into()))?;
        let status = StatusCode::try_from(response.status);
        let status = status.map_err(|error| ConnectorError::other(error.into(), None))?;
        Ok(HttpResponse::new(status, SdkBody::from(response.body)))
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::ready(self.answer(&request))
    }
}
