//! For `ensure`: creates a Classic ELB, or adds what it lacks.

mod plan;
mod step;

pub use step::EnsureBalancer;
