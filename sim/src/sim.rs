//! The handle through which everything reaches the account.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aws_smithy_runtime_api::client::http::SharedHttpClient;
use chrono::{DateTime, Utc};
use tokio::sync::Notify;

use crate::account::{Account, Timer};
use crate::{
    AccountFile, Action, Call, Change, Clock, Event, GroupSettings, Note, Removal, Snapshot,
    SpecError, Traffic, api, transport,
};

/// A simulated account. Clones share it, and every method first runs the timers that are due.
#[derive(Clone)]
pub struct Sim(Arc<Shared>);

struct Shared {
    account: Mutex<Account>,
    clock: Arc<dyn Clock>,
    changed: Notify,
}

impl Sim {
    /// Builds the account. `epoch` is the date at which the clock reads zero.
    pub fn open(
        spec: &AccountFile,
        epoch: DateTime<Utc>,
        clock: Arc<dyn Clock>,
    ) -> Result<Sim, SpecError> {
        Ok(Sim(Arc::new(Shared {
            account: Mutex::new(Account::build(spec, epoch)?),
            clock,
            changed: Notify::new(),
        })))
    }

    /// Carries out an action now.
    pub fn apply(&self, action: &Action) -> Result<(), SpecError> {
        self.mutate(|account| account.apply(action))
    }

    /// Carries out an action later. A failure is kept in [`Sim::script_errors`].
    pub fn schedule(&self, at: Duration, action: Action) {
        self.mutate(|account| account.at(at, Timer::Script(Box::new(action))));
    }

    /// Why scheduled actions failed.
    pub fn script_errors(&self) -> Vec<SpecError> {
        self.account().script_errors.clone()
    }

    /// The earliest pending timer, scheduled action or undelivered event. `None` once settled.
    pub fn next_change(&self) -> Option<Duration> {
        let account = self.account();
        let pending = [account.timers.next_due(), account.outbox.next_due()];
        pending.into_iter().flatten().min()
    }

    /// Resolves after a call or action that may have moved [`Sim::next_change`]. One that came
    /// while nobody was waiting resolves the next wait at once.
    pub async fn changed(&self) {
        self.0.changed.notified().await;
    }

    /// The events that are due and have not been taken yet.
    pub fn take_events(&self) -> Vec<Event> {
        let mut account = self.account();
        let now = account.now;
        account.outbox.take_due(now)
    }

    /// Every call so far.
    pub fn calls(&self) -> Vec<Call> {
        self.calls_since(0)
    }

    /// The calls after the first `index`.
    pub fn calls_since(&self, index: usize) -> Vec<Call> {
        let account = self.account();
        account.calls.get(index..).unwrap_or_default().to_vec()
    }

    /// The account's notes so far.
    pub fn notes(&self) -> Vec<Note> {
        self.notes_since(0)
    }

    /// The notes from this index on.
    pub fn notes_since(&self, index: usize) -> Vec<Note> {
        self.account().notes.get(index..).unwrap_or_default().to_vec()
    }

    /// Every deregistration so far.
    pub fn removals(&self) -> Vec<Removal> {
        self.account().removals.clone()
    }

    /// What has become of the requests that clients sent to the balancers.
    pub fn traffic(&self) -> Traffic {
        self.account().traffic()
    }

    /// Every change to a target, an instance or a hook, beginning with the account file's state.
    pub fn changes(&self) -> Vec<Change> {
        self.changes_since(0)
    }

    /// The changes from this index on.
    pub fn changes_since(&self, index: usize) -> Vec<Change> {
        self.account().changes.get(index..).unwrap_or_default().to_vec()
    }

    /// Whether an instance is healthy on `elb/NAME` or `tg/NAME` now, and answers its requests.
    pub fn is_serving(&self, balancer: &str, instance: &str) -> bool {
        self.account().is_serving(balancer, instance)
    }

    /// What is true now, whatever stale reads say.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.account())
    }

    /// Each group's suspended processes, tags and refreshes.
    pub fn group_settings(&self) -> BTreeMap<String, GroupSettings> {
        GroupSettings::of_all(&self.account())
    }

    /// The time since the scenario began.
    pub fn now(&self) -> Duration {
        self.account().now
    }

    pub fn region(&self) -> String {
        self.account().region.clone()
    }

    pub fn account_id(&self) -> String {
        self.account().id.clone()
    }

    /// An HTTP client for the AWS SDK that answers from this account and opens no socket.
    pub fn http_client(&self) -> SharedHttpClient {
        transport::in_process(self.clone())
    }

    /// Answers a request. `None` means that the connection breaks instead.
    pub(crate) fn answer(&self, request: &api::Request<'_>) -> Option<api::Response> {
        self.mutate(|account| api::answer(account, request))
    }

    fn mutate<T>(&self, change: impl FnOnce(&mut Account) -> T) -> T {
        let result = change(&mut self.account());
        self.0.changed.notify_one();
        result
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        let account = self.0.account.lock();
        let mut account = account.unwrap_or_else(PoisonError::into_inner);
        account.advance_to(self.0.clock.elapsed());
        account
    }
}

impl fmt::Debug for Sim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sim").finish_non_exhaustive()
    }
}
