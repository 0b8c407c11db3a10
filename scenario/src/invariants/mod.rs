//! What must hold whatever a scenario expects. It is judged from the script, from the account's
//! own history and from what users are told, and never from what Usher keeps for itself.

mod abandon;
mod alarms;
mod evidence;
mod history;
mod holds;
mod hooks;
mod min_healthy;
mod opt_in;
mod repairs;
mod reports;
mod requests;
mod script;
mod serving;
mod traffic;
mod volumes;
mod zones;

use evidence::Evidence;

use crate::{Playback, ScenarioFile};

type Invariant = fn(&Evidence) -> Vec<String>;

const FOR_EVERY_SCENARIO: &[Invariant] = &[
    hooks::none_is_left_waiting,
    hooks::drains_end_first,
    serving::only_those_asked_or_leaving_go,
    serving::standby_is_left_when_healthy,
    holds::held_instances_stay_out,
    holds::status_lists_the_holds,
    min_healthy::is_kept,
    reports::changes_match_the_writes,
    reports::drained_and_healthy_are_true,
    abandon::is_asked_for_and_limited,
    alarms::lasting_crashes_raise_one,
    opt_in::writes_are_allowed,
    opt_in::nothing_foreign_is_touched,
    zones::none_is_lost,
    volumes::old_members_get_none,
];

/// These rest on how a seed is made: it states its faults, and it ends with calm and sweeps.
const FOR_SEEDS: &[Invariant] = &[
    hooks::executions_release_theirs,
    hooks::are_completed_in_time,
    hooks::are_taken_up_at_once,
    traffic::usher_fails_no_request,
    alarms::spot_reclaims_raise_none,
    repairs::work_finishes_without_faults,
    repairs::sweeps_reach_the_end,
    repairs::instances_end_where_they_belong,
    repairs::no_dead_target_is_left,
    volumes::none_outlives_its_instance,
];

/// Each invariant that was broken, as a sentence.
pub(crate) fn broken(scenario: &ScenarioFile, playback: &Playback) -> Vec<String> {
    // The player has said so already if an execution never finished.
    if playback.executions.len() != playback.details.len() {
        return Vec::new();
    }
    let evidence = Evidence::new(scenario, playback);
    let for_seeds = FOR_SEEDS.iter().filter(|_| scenario.seed.is_some());
    let mut broken: Vec<String> =
        FOR_EVERY_SCENARIO.iter().chain(for_seeds).flat_map(|check| check(&evidence)).collect();
    broken.dedup();
    broken
}
