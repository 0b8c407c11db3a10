//! Released names of `model::text`.

pub use crate::model::text::escape_control as inert;
