//! What is worth a notification, and how it is written.

pub(super) mod causes;
pub(super) mod notification;

#[cfg(test)]
mod tests;
