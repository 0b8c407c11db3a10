//! Every public item of release 0.1.0, used as an outside program would use it. If this crate stops
//! compiling, such a program has too: restore the item, and leave this crate as it is.
//!
//! This library checks paths, signatures, fields, variants and trait implementations, and nothing
//! in it runs. `tests/outside` implements the public traits and runs the items.

#![allow(dead_code, reason = "these functions only have to compile")]
#![allow(clippy::type_complexity, reason = "signatures are written out as they were released")]

mod checks;
mod cli;
mod shared;
mod sim;
