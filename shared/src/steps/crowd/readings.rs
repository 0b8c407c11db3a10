//! One execution asks AWS, and the others read its answer from the table.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::aws::ErrorKind;
use crate::decide::sharing::{self, Role};
use crate::model::{CachedRead, Group, Mode, Settings, Span, Time};
use crate::run::Run;
use crate::steps::{Context, Trouble};
use crate::store::Versioned;

/// How old a shared reading of settings may be.
const SETTINGS_AGE: Span = Span(5);

pub(crate) enum Consulted<T> {
    /// Another execution's answer, and when it was asked for.
    Answer(Time, T),
    Ask(Asker<T>),
}

/// The execution is to ask AWS itself, and then [`Asker::finish`].
pub(crate) struct Asker<T> {
    /// The last answer that was published, however old.
    pub previous: Option<T>,
    promise: Option<(String, Versioned<CachedRead>)>,
}

/// Looks for an answer to `question` that is `usable`. While another execution is fetching one, the
/// step ends with [`Trouble::Later`].
pub(crate) async fn consult<T: DeserializeOwned>(
    cx: &Context,
    run: &mut Run,
    question: &str,
    usable: impl Fn(Time, &T) -> bool,
) -> Result<Consulted<T>, Trouble> {
    if !super::takes_part(cx, run) {
        return Ok(Consulted::Ask(Asker { previous: None, promise: None }));
    }
    let mut stored = match cx.store.load::<CachedRead>(question).await {
        Err(error) if error.kind == ErrorKind::Unavailable => {
            return Ok(Consulted::Ask(Asker { previous: None, promise: None }));
        }
        stored => stored?,
    };
    let (at, clock) = (stored.item.at, cx.aws.now());
    // An answer in another version's form is as good as none.
    let previous = T::deserialize(&stored.item.answer).ok().filter(|_| at > Time::default());
    let previous = match previous {
        Some(answer) if usable(at, &answer) => {
            run.awaiting.remove(question);
            return Ok(Consulted::Answer(at, answer));
        }
        previous => previous,
    };
    let waited = run.awaiting.get(question).map_or(Span::ZERO, |since| run.now - *since);
    let pause = match sharing::role(&stored.item, &run.execution, clock, waited, run.salt()) {
        Role::Wait(pause) => pause,
        Role::ReadAlone => {
            run.awaiting.remove(question);
            return Ok(Consulted::Ask(Asker { previous, promise: None }));
        }
        Role::Read { publish } => {
            let reading = &mut stored.item;
            (reading.reader, reading.began) = (run.execution.clone(), clock);
            reading.promised = publish;
            if cx.store.save(question, &stored, clock).await? {
                run.awaiting.remove(question);
                let promise = publish.then(|| (question.to_owned(), stored.saved()));
                return Ok(Consulted::Ask(Asker { previous, promise }));
            }
            sharing::pause(waited, run.salt())
        }
    };
    run.awaiting.entry(question.into()).or_insert(run.now);
    Err(Trouble::Later { until: run.now + pause, why: format!("a shared reading of {question}") })
}

impl<T: Serialize> Asker<T> {
    /// When it promised an answer, if others are waiting for one.
    pub(crate) fn promised(&self) -> Option<Time> {
        self.promise.as_ref().map(|(_, stored)| stored.item.began)
    }

    /// Publishes the answer, if it was promised.
    pub(crate) async fn finish(self, cx: &Context, answer: Result<&T, &Trouble>) {
        let Some((question, mut stored)) = self.promise else { return };
        match answer {
            Ok(answer) => (stored.item.at, stored.item.answer) = (stored.item.began, json!(answer)),
            // The promise stands, so that everyone gives AWS a rest.
            Err(Trouble::Aws(error)) if error.is_transient() => return,
            Err(_) => {}
        }
        stored.item.promised = false;
        // The others ask for themselves if this fails.
        let _ = cx.store.save(question.as_str(), &stored, cx.aws.now()).await;
    }
}

/// Reads settings, which seldom change. A shared answer that is not as `expected` may be from just
/// before they did, so it counts only if it is newer than the execution.
pub(crate) async fn settings<T: Serialize + DeserializeOwned>(
    cx: &Context,
    run: &mut Run,
    question: &str,
    expected: impl Fn(&T) -> bool,
    ask: impl Future<Output = Result<T, Trouble>>,
) -> Result<T, Trouble> {
    let started = run.started;
    let usable =
        |at, answer: &T| cx.aws.now() - at <= SETTINGS_AGE && (expected(answer) || at > started);
    match consult(cx, run, question, usable).await? {
        Consulted::Answer(_, answer) => Ok(answer),
        Consulted::Ask(asker) => {
            let answer = ask.await;
            asker.finish(cx, answer.as_ref()).await;
            answer
        }
    }
}

pub(crate) async fn group(
    cx: &Context,
    run: &mut Run,
    name: &str,
) -> Result<Option<Group>, Trouble> {
    let ask = async { Ok(cx.aws.group(name).await?) };
    let enforced = |group: &Option<Group>| {
        let settings = group.as_ref().map(|group| Settings::read(&group.tags, name).0);
        settings.is_some_and(|it| it.managed_by.is_some() && it.mode == Mode::Enforce)
    };
    settings(cx, run, &format!("group {name}"), enforced, ask).await
}
