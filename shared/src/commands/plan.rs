//! Whether a command is to be sent, with which parameters, and what its end means.

pub(super) mod document;
pub(super) mod ending;
pub(super) mod sending;

#[cfg(test)]
mod tests;
