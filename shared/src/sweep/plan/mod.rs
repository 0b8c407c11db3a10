//! What a sweep finds wrong, and how it repairs it. These are pure functions of what was read and
//! of the time.

pub(super) mod hooks;
pub(super) mod members;
pub(super) mod records;
pub(super) mod repairs;
pub(super) mod volumes;
