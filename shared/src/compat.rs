//! Names that have been released and have since changed. They keep older programs compiling, and
//! nothing in Usher uses them. Each file is re-exported, hidden, by the module that it is named for.

pub(crate) mod aws;
pub(crate) mod diagnose;
pub(crate) mod model;
pub(crate) mod store;
pub(crate) mod text;
