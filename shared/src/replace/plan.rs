//! Whether a replacement may begin, and whether a new member serves.

pub(super) mod admission;
pub(super) mod judge;
pub(super) mod pools;
