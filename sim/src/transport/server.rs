//! The account behind an HTTP socket.

use std::error::Error;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::control;
use crate::{ManualClock, Sim};

const BODY_LIMIT: usize = 1 << 20;

/// Serves the AWS APIs at `/` and the control API beneath `/_sim/`, until the future is dropped.
///
/// `manual_clock`, if given, must be the clock that `sim` reads; the control API can then move it.
pub async fn serve(
    sim: Sim,
    listener: TcpListener,
    manual_clock: Option<Arc<ManualClock>>,
) -> io::Result<()> {
    let mut connections = JoinSet::new();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
            Err(error) => return Err(error),
        };
        let (sim, clock) = (sim.clone(), manual_clock.clone());
        let service = service_fn(move |request| handle(sim.clone(), clock.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        // A connection's failure concerns only its client, and is how a reply gets lost.
        while connections.try_join_next().is_some() {}
    }
}

async fn handle(
    sim: Sim,
    clock: Option<Arc<ManualClock>>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Box<dyn Error + Send + Sync>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, BODY_LIMIT).collect().await?.to_bytes();
    let (status, content_type, body) = match head.uri.path().strip_prefix("/_sim/") {
        Some(path) => {
            let (status, json) = control::handle(&sim, clock.as_deref(), &head.method, path, &body);
            (status, "application/json", json.to_string())
        }
        None => {
            let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
            let response = sim.answer(&crate::api::Request {
                authorization: header(AUTHORIZATION.as_str()).unwrap_or_default(),
                target: header("x-amz-target"),
                query: head.uri.query().unwrap_or_default(),
                body: &body,
            });
            let response = response.ok_or_else(super::lost_reply)?;
            (response.status, response.content_type, response.body)
        }
    };
    let response = Response::builder().status(status);
    let response = response.header(CONTENT_TYPE, content_type);
    Ok(response.body(Full::from(body))?)
}
