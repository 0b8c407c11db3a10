//! Usher never takes a zone off a load balancer, though `SetSubnets` replaces the whole list.

use std::collections::BTreeMap;

use usher_sim::Action;

use super::observed::Observed;
use crate::format_elapsed;

pub(super) fn none_is_lost(observed: &Observed) -> Vec<String> {
    if observed.script.has_action(|action| matches!(action, Action::RemoveZone { .. })) {
        return Vec::new();
    }
    let (playback, mut broken) = (observed.playback, Vec::new());
    let mut subnets: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for call in playback.calls.iter().filter(|call| call.action == "SetSubnets" && call.applied) {
        let summary = call.summary();
        let mut words = summary.split(' ').skip(1).map(str::to_owned);
        let (name, set) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
        let dropped =
            subnets.get(&name).into_iter().flatten().filter(|subnet| !set.contains(subnet));
        broken.extend(
            dropped.map(|it| {
                format!("at {}, SetSubnets took {it} off {name}", format_elapsed(call.at))
            }),
        );
        subnets.insert(name, set);
    }
    for (name, zones) in &playback.account.zones {
        let lost = playback
            .initial_account
            .zones
            .get(name)
            .into_iter()
            .flatten()
            .filter(|zone| !zones.contains(zone));
        broken.extend(lost.map(|zone| format!("{name} has lost {zone}")));
    }
    broken
}
