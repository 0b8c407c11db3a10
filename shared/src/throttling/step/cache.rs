//! One execution calls AWS, and the others read its answer from the table.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::queue;
use crate::aws::ErrorKind;
use crate::execution::{Context, Execution, StepError, TimeLimit, Wait};
use crate::model::{CachedRead, GroupDetails, Settings, Span, Time};
use crate::store::Versioned;
use crate::throttling::plan::{self, OnMiss};

const MAX_SETTINGS_AGE: Span = Span(5);

/// In milliseconds. Together they last about as long as a slow call, and cost far less than a `Wait`
/// state.
const PAUSES_FOR_AN_ANSWER: [u64; 5] = [20, 60, 120, 200, 400];

pub(crate) enum Lookup<T> {
    /// Another execution's answer, and when it called AWS.
    Hit(Time, T),
    Miss(CacheFill<T>),
}

/// The execution is to call AWS itself, and then [`CacheFill::finish`].
pub(crate) struct CacheFill<T> {
    /// The last answer in the cache, however old.
    pub previous: Option<T>,
    /// The key and its item, if other executions are waiting for the answer.
    lease: Option<(String, Versioned<CachedRead>)>,
}

/// Looks under `key` for an answer that is `usable`. While another execution is fetching one, this
/// returns [`StepError::NotReady`]. Fetching one takes this many `elb_calls`.
pub(crate) async fn look_up<T: DeserializeOwned>(
    cx: &Context,
    execution: &mut Execution,
    (key, elb_calls): (&str, u64),
    usable: impl Fn(Time, &T) -> bool,
) -> Result<Lookup<T>, StepError> {
    let alone = |previous| Lookup::Miss(CacheFill { previous, lease: None });
    if !super::is_coordinated(cx, execution) {
        return Ok(alone(None));
    }
    let clock = execution.clock();
    let waited = execution.cache_waits.get(key).map_or(Span::ZERO, |since| clock.now - *since);
    let mut pauses = PAUSES_FOR_AN_ANSWER.into_iter();
    let found = loop {
        let mut stored = match cx.store.load::<CachedRead>(key).await {
            Err(error) if error.kind == ErrorKind::Unavailable => return Ok(alone(None)),
            stored => stored?,
        };
        let (at, now) = (stored.item.at, cx.aws.now());
        // An answer in another release's form counts as none.
        let previous = T::deserialize(&stored.item.answer).ok().filter(|_| at > Time::default());
        match (previous, plan::on_miss(&stored.item, &execution.id, now, waited)) {
            (Some(answer), _) if usable(at, &answer) => break Ok(Lookup::Hit(at, answer)),
            (_, OnMiss::Await) => {}
            (_, OnMiss::Wait) => break Err(None),
            (_, OnMiss::WaitUntil(slot)) => break Err(Some(slot - now)),
            (previous, OnMiss::ReadAlone) => break Ok(alone(previous)),
            (previous, next @ (OnMiss::Read { .. } | OnMiss::ReadInSlot)) => {
                let busy = execution.is_one_of_many();
                let fill = busy || next != OnMiss::Read { fill: false };
                let item = &mut stored.item;
                (item.reader, item.began, item.promised) = (execution.id.clone(), now, fill);
                if cx.store.save(key, &stored, now).await? {
                    let mut stored = stored.saved();
                    let calls = if busy && next != OnMiss::ReadInSlot { elb_calls } else { 0 };
                    let wait = queue::wait_to_read(cx, calls).await;
                    if wait == Span::ZERO {
                        let lease = fill.then(|| (key.to_owned(), stored));
                        break Ok(Lookup::Miss(CacheFill { previous, lease }));
                    }
                    // Whoever comes first at that time makes the call.
                    (stored.item.reader, stored.item.began) = (String::new(), now + wait);
                    cx.store.save(key, &stored, now).await?;
                    break Err(Some(wait));
                }
            }
        }
        let Some(pause) = pauses.next() else { break Err(None) };
        tokio::time::sleep(Duration::from_millis(pause)).await;
    };
    execution.advance_to(cx.aws.now());
    let until = match found {
        Ok(found) => {
            execution.cache_waits.remove(key);
            return Ok(found);
        }
        Err(Some(wait)) => {
            execution.add_queue_time(wait, TimeLimit::Default);
            execution.now() + wait
        }
        Err(None) => {
            execution.cache_waits.entry(key.into()).or_insert(clock.now);
            plan::next_cache_read(waited, execution.clock())
        }
    };
    Err(StepError::NotReady(Wait::new(until, format!("another execution to read {key}"))))
}

impl<T: Serialize> CacheFill<T> {
    /// When it took the lease, if others are waiting for its answer.
    pub(super) fn leased_at(&self) -> Option<Time> {
        self.lease.as_ref().map(|(_, stored)| stored.item.began)
    }

    /// Stores the answer, if others are waiting for it.
    pub(crate) async fn finish(self, cx: &Context, answer: Result<&T, &StepError>) {
        let Some((key, mut stored)) = self.lease else { return };
        match answer {
            Ok(answer) => (stored.item.at, stored.item.answer) = (stored.item.began, json!(answer)),
            // Keeping the lease stops the others from calling AWS for a few seconds.
            Err(StepError::Aws(error)) if error.is_transient() => return,
            Err(_) => {}
        }
        stored.item.promised = false;
        // If this fails, the others call AWS themselves.
        let _ = cx.store.save(key.as_str(), &stored, cx.aws.now()).await;
    }
}

/// Reads settings, which seldom change. A cached answer that is not as `expected` may be from just
/// before someone changed them, so it counts only if it is newer than the execution.
pub(crate) async fn read_settings<T: Serialize + DeserializeOwned>(
    cx: &Context,
    execution: &mut Execution,
    key: &str,
    expected: impl Fn(&T) -> bool,
    read: impl Future<Output = Result<T, StepError>>,
) -> Result<T, StepError> {
    read_balancer_settings(cx, execution, (key, 0), expected, read).await
}

/// As [`read_settings`], where the key comes with how many calls to ELB the read takes.
pub(crate) async fn read_balancer_settings<T: Serialize + DeserializeOwned>(
    cx: &Context,
    execution: &mut Execution,
    key: (&str, u64),
    expected: impl Fn(&T) -> bool,
    read: impl Future<Output = Result<T, StepError>>,
) -> Result<T, StepError> {
    let started = execution.clock().started;
    let usable = |at, answer: &T| {
        cx.aws.now() - at <= MAX_SETTINGS_AGE && (expected(answer) || at > started)
    };
    match look_up(cx, execution, key, usable).await? {
        Lookup::Hit(_, answer) => Ok(answer),
        Lookup::Miss(fill) => {
            let answer = read.await;
            fill.finish(cx, answer.as_ref()).await;
            answer
        }
    }
}

pub(crate) async fn read_group(
    cx: &Context,
    execution: &mut Execution,
    name: &str,
) -> Result<Option<GroupDetails>, StepError> {
    let read = async { Ok(cx.aws.group_details(name).await?) };
    let enforced = |found: &Option<GroupDetails>| {
        let settings = found.as_ref().map(|it| Settings::read(&it.group.tags, name).0);
        settings.is_some_and(|it| it.is_enforced())
    };
    read_settings(cx, execution, &format!("group {name}"), enforced, read).await
}
