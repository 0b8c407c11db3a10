//! Ways to break Usher on purpose, with no change to its code, to test that the invariants notice.
//! The invariants still see the true script and account.

use serde_json::Value;
use usher_shared::execution::{StepInput, StepOutput};

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Sabotage {
    /// Rewrites each item that a function reads, if its partition key begins with this text.
    Item(&'static str, fn(&mut Value)),
    /// Hides the items whose partition key begins with this text, and accepts every write of one.
    Forget(&'static str),
    /// Rewrites the XML of each answer from the account.
    Answer(fn(&str) -> String),
    /// Rewrites what each step is given.
    Input(fn(&mut StepInput)),
    /// Rewrites what each step returns.
    Output(fn(&mut StepOutput)),
    /// Loses every metric, so that none of Usher's own alarms goes off.
    Metrics,
}
