//! Scenarios: a simulated account, a script of what happens to it, and the expected result.
//!
//! | Module | Job |
//! |---|---|
//! | `file` | Reads a scenario file |
//! | `catalog` | The scenarios that are compiled in |
//! | `seeded` | Generates a random scenario from a seed |
//! | `play` | Runs the script on a virtual clock |
//! | `stack` | Simulates Lambda, Step Functions and DynamoDB around Usher's real code |
//! | `playback` | The record of what happened |
//! | `expect` | Compares that record with the file's `expect` |
//! | `invariants` | Checks the rules that hold in every scenario |

// The futures of a sweep nest deeper than the compiler allows by default.
#![recursion_limit = "256"]

mod catalog;
mod compat;
mod expect;
mod file;
mod invariants;
mod play;
mod playback;
mod seeded;
mod stack;

pub use catalog::{FIRST_DEMOS, all_built_in, built_in, is_demo, unknown_scenario};
#[doc(hidden)]
pub use compat::*;
pub use expect::Expectations;
pub use file::ScenarioFile;
pub use file::platform::PlatformSpec;
pub use file::rollouts::{ScriptedReplace, ScriptedRoll};
pub use file::script::{ScriptAction, ScriptEntry};
pub use play::without_usher::WithoutUsher;
pub use playback::rollouts::Rollout;
pub use playback::timeline::{TimelineEntry, TimelineEvent, format_elapsed};
pub use playback::usage::{Meters, Usage};
pub use playback::{Execution, Playback, Played};
pub use seeded::from_seed;
pub use stack::limits::FUNCTION_TIMEOUT;
pub use stack::sabotage::Sabotage;
