//! Paths that a release made public, and that the code no longer uses.

pub use usher_scenario as scenario;
