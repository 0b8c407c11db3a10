//! What stands between the functions and the account or the table: it notes who made each call,
//! and it is where a crash or an outage strikes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector,
    http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use tokio::sync::Notify;
use tokio::time::Instant;
use usher_shared::aws::{AwsError, ErrorKind};
use usher_shared::store::{Key, MemoryTable, Row, Table};

tokio::task_local! {
    pub(super) static INVOCATION: Arc<Invocation>;
}

pub(super) struct Invocation {
    pub execution: usize,
    /// The process dies after this many more calls. 0 for never.
    pub fuse: AtomicU32,
    pub died: Notify,
}

/// Never returns if the call that was just made is the invocation's last.
async fn burn_fuse() {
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

#[derive(Clone, Default)]
pub(super) struct Wiring(Arc<Mutex<Wires>>);

#[derive(Default)]
pub(super) struct Wires {
    /// The execution behind each of the account's calls.
    pub callers: Vec<Option<usize>>,
    /// Each function's calls to the table and to Step Functions, as IAM names them.
    pub other_calls: BTreeSet<(String, String)>,
    /// The longest body that was written for each kind of item.
    pub stored: BTreeMap<String, String>,
    pub table_down_until: Option<Instant>,
    pub turmoil: Option<Turmoil>,
}

pub(super) struct Turmoil {
    pub random: fastrand::Rng,
    pub until: Instant,
    pub crash: f64,
    pub table: f64,
}

impl Wires {
    pub(super) fn turmoil(&mut self) -> Option<&mut Turmoil> {
        self.turmoil.as_mut().filter(|turmoil| Instant::now() < turmoil.until)
    }
}

impl Wiring {
    pub(super) fn wires(&self) -> MutexGuard<'_, Wires> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn http(&self, account: SharedHttpClient) -> SharedHttpClient {
        let wiring = self.clone();
        http_client_fn(move |settings, components| {
            SharedHttpConnector::new(Tap {
                account: account.http_connector(settings, components),
                wiring: wiring.clone(),
            })
        })
    }

    pub(super) fn table(&self, table: MemoryTable, function: &'static str) -> impl Table + use<> {
        TappedTable { table, function, wiring: self.clone() }
    }

    /// In turmoil, lets other executions get between any two calls of this one.
    async fn jostle(&self) {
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
            wiring.wires().callers.push(INVOCATION.try_with(|it| it.execution).ok());
            let response = account.call(request).await;
            burn_fuse().await;
            response
        })
    }
}

struct TappedTable {
    table: MemoryTable,
    function: &'static str,
    wiring: Wiring,
}

impl TappedTable {
    async fn through<T>(
        &self,
        action: &'static str,
        call: impl Future<Output = Result<T, AwsError>>,
    ) -> Result<T, AwsError> {
        self.wiring.jostle().await;
        // `Some(true)` loses the reply, and `Some(false)` the request.
        let loss = {
            let mut wires = self.wiring.wires();
            wires.other_calls.insert((self.function.into(), action.into()));
            let down = wires.table_down_until.is_some_and(|until| Instant::now() < until);
            down.then_some(false).or_else(|| {
                wires
                    .turmoil()
                    .and_then(|it| (it.random.f64() < it.table).then(|| it.random.bool()))
            })
        };
        let lost = AwsError {
            action,
            kind: ErrorKind::Unavailable,
            code: "no answer".into(),
            message: "the table is unavailable".into(),
        };
        if loss == Some(false) {
            return Err(lost);
        }
        let answer = call.await;
        burn_fuse().await;
        if loss.is_some() { Err(lost) } else { answer }
    }
}

#[async_trait]
impl Table for TappedTable {
    async fn get(&self, key: &Key) -> Result<Option<Row>, AwsError> {
        self.through("dynamodb:GetItem", self.table.get(key)).await
    }

    async fn put(&self, row: &Row, expected: Option<u64>) -> Result<bool, AwsError> {
        let kind = row.key.partition.split('#').next().unwrap_or_default();
        if self.wiring.wires().stored.get(kind).is_none_or(|longest| longest.len() < row.body.len())
        {
            self.wiring.wires().stored.insert(kind.into(), row.body.clone());
        }
        self.through("dynamodb:PutItem", self.table.put(row, expected)).await
    }

    async fn query(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Row>, AwsError> {
        self.through("dynamodb:Query", self.table.query(partition, after, limit)).await
    }
}
