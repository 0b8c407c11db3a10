//! What a roll does next.

pub(super) mod batches;
pub(super) mod protection;
pub(super) mod record;
