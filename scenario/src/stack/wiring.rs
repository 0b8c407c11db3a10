//! What stands between the functions and the account or the table: it notes who made each call,
//! and it is where a crash or an outage strikes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector,
    http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::platform::{Platform, delay};
use crate::Sabotage;
use crate::playback::usage::{Meters, timed};

tokio::task_local! {
    pub(crate) static INVOCATION: Arc<Invocation>;
}

pub(crate) struct Invocation {
    pub execution: usize,
    /// The process dies after this many more calls. 0 for never.
    pub fuse: AtomicU32,
    /// It dies sooner if it writes to the account, which is the worst moment.
    pub dies_after_write: bool,
    pub died: Notify,
}

/// Never returns if the call that was just made is the invocation's last.
pub(crate) async fn burn_fuse() {
    let last = INVOCATION.try_with(|it| {
        let last =
            it.fuse.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1))
                == Ok(1);
        last.then(|| it.died.notify_one())
    });
    if let Ok(Some(())) = last {
        std::future::pending().await
    }
}

#[derive(Clone)]
pub(crate) struct Wiring(Arc<(Mutex<Wires>, Platform, Option<Sabotage>)>);

#[derive(Default)]
pub(crate) struct Wires {
    /// The execution behind each of the account's calls.
    pub callers: Vec<Option<usize>>,
    /// Each function's calls to the table and to Step Functions, as IAM names them.
    pub other_calls: BTreeSet<(String, String)>,
    /// The longest body that was written for each kind of item.
    pub stored: BTreeMap<String, String>,
    pub meters: Meters,
    pub table_down_until: Option<Instant>,
    pub turmoil: Option<Turmoil>,
}

pub(crate) struct Turmoil {
    pub random: fastrand::Rng,
    pub until: Instant,
    pub crash: f64,
    pub table: f64,
}

impl Wires {
    pub(crate) fn turmoil(&mut self) -> Option<&mut Turmoil> {
        self.turmoil.as_mut().filter(|turmoil| Instant::now() < turmoil.until)
    }
}

impl Wiring {
    pub(crate) fn new(platform: Platform, sabotage: Option<Sabotage>) -> Self {
        Self(Arc::new((Mutex::default(), platform, sabotage)))
    }

    pub(crate) fn sabotage(&self) -> Option<Sabotage> {
        self.0.2
    }

    pub(crate) fn platform(&self) -> &Platform {
        &self.0.1
    }

    /// Runs one invocation of a function, and counts it.
    pub(crate) async fn metered<T>(&self, invocation: impl Future<Output = T>) -> T {
        let began = Instant::now();
        let (output, spent) = timed(invocation).await;
        let meters = &mut self.wires().meters;
        meters.invocations += 1;
        meters.invocation_ms += began.elapsed().as_millis() as u64;
        meters.in_functions += spent;
        output
    }

    pub(crate) fn wires(&self) -> MutexGuard<'_, Wires> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn http(&self, account: SharedHttpClient) -> SharedHttpClient {
        let wiring = self.clone();
        http_client_fn(move |settings, components| {
            SharedHttpConnector::new(Tap {
                account: account.http_connector(settings, components),
                wiring: wiring.clone(),
            })
        })
    }

    /// In turmoil, lets other executions get between any two calls of this one.
    pub(crate) async fn jostle(&self) {
        let turns = self.wires().turmoil().map_or(0, |turmoil| turmoil.random.u8(..4));
        for _ in 0..turns {
            tokio::task::yield_now().await;
        }
    }
}

struct Tap {
    account: SharedHttpConnector,
    wiring: Wiring,
}

impl std::fmt::Debug for Tap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Tap")
    }
}

impl HttpConnector for Tap {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let (account, wiring) = (self.account.clone(), self.wiring.clone());
        HttpConnectorFuture::new(async move {
            wiring.jostle().await;
            delay(wiring.platform().call_time / 2).await;
            wiring.wires().callers.push(INVOCATION.try_with(|it| it.execution).ok());
            let reads =
                request.body().bytes().is_some_and(|form| form.starts_with(b"Action=Describe"));
            let _ = INVOCATION.try_with(|it| {
                if it.dies_after_write && !reads {
                    it.fuse.store(1, Ordering::Relaxed);
                }
            });
            let (mut response, spent) = timed(async { account.call(request).await }).await;
            wiring.wires().meters.in_account += spent;
            if let (Some(Sabotage::Answer(rewrite)), Ok(response)) =
                (wiring.sabotage(), &mut response)
            {
                let xml = String::from_utf8_lossy(response.body().bytes().unwrap_or_default());
                *response.body_mut() = rewrite(&xml).into();
                response.headers_mut().remove("content-length");
            }
            delay(wiring.platform().call_time / 2).await;
            burn_fuse().await;
            response
        })
    }
}
