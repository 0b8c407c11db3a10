//! Scenarios: an account, a script of what happens to it, and what should come of that.

mod catalog;
mod expect;
mod file;
mod invariants;
mod invoker;
mod play;
mod played;
mod seeded;
mod stack;
mod wiring;

pub use catalog::{all_built_in, built_in, unknown};
pub use expect::Expect;
pub use file::{Cue, Deed, Scenario};
pub use play::play;
pub use played::{Execution, Happening, Moment, Played};
pub use seeded::from_seed;
