//! Items that a release made public, and that the code no longer uses.

use std::collections::BTreeMap;

use crate::Sim;

impl Sim {
    /// For each balancer, the fewest healthy instances that a call's removal of a healthy target
    /// left on it.
    #[doc(hidden)]
    pub fn fewest_healthy(&self) -> BTreeMap<String, usize> {
        let mut fewest = BTreeMap::new();
        for removal in self.removals() {
            if removal.caller.is_some() && removal.was_healthy {
                let count = fewest.entry(removal.balancer).or_insert(usize::MAX);
                *count = removal.healthy_left.min(*count);
            }
        }
        fewest
    }
}
