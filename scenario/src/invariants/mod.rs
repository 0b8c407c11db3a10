//! Rules that must hold in every scenario. They are checked against the script, the account's
//! history and what users are told, and never against Usher's internal records.

mod abandon;
mod alarms;
mod calls;
mod commands;
mod history;
mod holds;
mod hooks;
mod min_healthy;
mod observed;
mod opt_in;
mod repairs;
mod reports;
mod requests;
mod rollouts;
mod routing;
mod script;
mod serving;
mod traffic;
mod volumes;
mod zones;

use observed::Observed;

use crate::{Playback, ScenarioFile};

type Invariant = fn(&Observed) -> Vec<String>;

const FOR_EVERY_SCENARIO: &[Invariant] = &[
    hooks::none_is_left_waiting,
    hooks::drains_end_first,
    serving::only_those_asked_or_leaving_go,
    serving::standby_is_left_when_healthy,
    holds::held_instances_stay_out,
    holds::status_lists_the_holds,
    min_healthy::is_kept,
    min_healthy::target_groups_own_is_kept,
    reports::changes_match_the_writes,
    reports::drained_and_healthy_are_true,
    abandon::is_asked_for_and_limited,
    alarms::lasting_crashes_raise_one,
    opt_in::writes_are_allowed,
    opt_in::nothing_foreign_is_touched,
    zones::none_is_lost,
    volumes::old_members_get_none,
    volumes::none_is_shared,
    volumes::none_is_lost,
    commands::hooks_wait_for_them,
    commands::are_cancelled_only_for_cause,
    commands::are_asked_for,
    commands::none_runs_twice,
    commands::come_before_traffic,
    commands::come_after_the_drain,
    commands::failures_are_reported,
    rollouts::commands_run_on_drained_members,
    rollouts::rolls_keep_min_healthy,
    rollouts::reports_are_true,
    rollouts::groups_are_restored,
    rollouts::rolls_cost_no_member,
];

/// These apply only to seeds, which state when their faults happen and end with fault-free sweeps.
const FOR_SEEDS: &[Invariant] = &[
    hooks::executions_release_theirs,
    hooks::are_completed_in_time,
    hooks::are_started_at_once,
    traffic::usher_fails_no_request,
    rollouts::commands_fail_no_request,
    rollouts::the_last_run_succeeds,
    zones::none_is_unreachable,
    alarms::spot_reclaims_raise_none,
    repairs::work_finishes_without_faults,
    repairs::sweeps_reach_the_end,
    repairs::instances_end_where_they_belong,
    repairs::no_dead_target_is_left,
    volumes::none_outlives_its_instance,
    volumes::replacements_get_theirs,
    commands::none_is_left_out,
];

/// Each invariant that was broken, as a sentence.
pub(crate) fn broken(scenario: &ScenarioFile, playback: &Playback) -> Vec<String> {
    // The player has already reported an execution that never finished.
    if playback.executions.len() != playback.details.len() {
        return Vec::new();
    }
    let observed = Observed::new(scenario, playback);
    let for_seeds = FOR_SEEDS.iter().filter(|_| scenario.seed.is_some());
    let mut broken: Vec<String> =
        FOR_EVERY_SCENARIO.iter().chain(for_seeds).flat_map(|check| check(&observed)).collect();
    broken.dedup();
    broken
}
