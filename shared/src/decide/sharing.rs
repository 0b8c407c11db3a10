//! Who asks AWS when several executions have the same question, and how its answer is stored.

use std::collections::BTreeMap;

use crate::model::text::hash;
use crate::model::{CachedRead, HealthPart, SharedHealth, Span, TargetHealth, Time};

/// Longer than the gap between two polls, so that two executions notice each other.
const COMPANY: Span = Span(20);

/// How long others wait for a promised answer. When AWS throttles the reader, they all rest.
const PROMISE: Span = Span(5);

/// After this long without an answer an execution asks for itself, and so learns what is wrong.
const LONGEST_WAIT: Span = Span::minutes(2);

/// A part of this many fits in one of DynamoDB's 4 KB read units.
const PART: usize = 64;

/// What an execution does when the published answer will not serve it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Wait(Span),
    /// It asks AWS, and leaves word that it did. If it has company, it publishes the answer.
    Read {
        publish: bool,
    },
    /// It asks AWS and tells nobody.
    ReadAlone,
}

pub(crate) fn role(reading: &CachedRead, me: &str, clock: Time, waited: Span, salt: u64) -> Role {
    let age = clock - reading.began;
    let company = reading.reader != me && age < COMPANY;
    // One shared reading a second is enough, however many are waiting.
    let taken = if reading.promised { age < PROMISE } else { reading.at >= clock };
    match company && taken {
        true if waited >= LONGEST_WAIT => Role::ReadAlone,
        true => Role::Wait(pause(waited, salt)),
        false => Role::Read { publish: company },
    }
}

/// A second or two at first, and longer while no answer comes.
pub(crate) fn pause(waited: Span, salt: u64) -> Span {
    let least = (waited.0 / 4).clamp(1, 10);
    Span(least + salt % (least + 1))
}

pub(crate) fn part_of(target: &str, parts: u64) -> u64 {
    hash(target) % parts.max(1)
}

/// Splits a reading, so that each of n executions need not read all n entries.
pub(crate) fn split(health: &[TargetHealth], at: Time) -> Vec<HealthPart> {
    let of = health.len().div_ceil(PART).max(1) as u64;
    let mut parts: BTreeMap<u64, HealthPart> =
        (0..of).map(|index| (index, HealthPart { at, of, verdicts: Vec::new() })).collect();
    for TargetHealth { target, port, standing, evidence } in health {
        let verdicts = &mut parts.entry(part_of(target, of)).or_default().verdicts;
        let entry = (target.clone(), *port);
        match verdicts.iter_mut().find(|it| it.standing == *standing && it.evidence == *evidence) {
            Some(verdict) => verdict.targets.push(entry),
            None => verdicts.push(SharedHealth {
                standing: *standing,
                evidence: evidence.clone(),
                targets: vec![entry],
            }),
        }
    }
    parts.into_values().collect()
}

/// What a part says about `target`.
pub(crate) fn entries(part: &HealthPart, target: &str) -> Vec<TargetHealth> {
    let of_verdict = |verdict: &SharedHealth| {
        let ports = verdict.targets.iter().filter(|(id, _)| id == target);
        let health = ports.map(|(_, port)| TargetHealth {
            target: target.into(),
            port: *port,
            standing: verdict.standing,
            evidence: verdict.evidence.clone(),
        });
        health.collect::<Vec<_>>()
    };
    part.verdicts.iter().flat_map(of_verdict).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::HealthState;

    #[test]
    fn an_answer_is_published_only_for_company_and_awaited_only_for_a_while() {
        let theirs = |began, promised, at| CachedRead {
            reader: "them".into(),
            began: Time(began),
            promised,
            at: Time(at),
            ..CachedRead::default()
        };
        for (reading, me, waited, expected) in [
            (CachedRead::default(), "me", 0, Role::Read { publish: false }),
            (theirs(99, false, 0), "them", 0, Role::Read { publish: false }),
            (theirs(70, false, 70), "me", 0, Role::Read { publish: false }),
            (theirs(90, false, 90), "me", 0, Role::Read { publish: true }),
            (theirs(100, false, 100), "me", 0, Role::Wait(Span(1))),
            (theirs(96, true, 0), "me", 40, Role::Wait(Span(10))),
            (theirs(95, true, 0), "me", 0, Role::Read { publish: true }),
            (theirs(99, true, 0), "me", 120, Role::ReadAlone),
        ] {
            assert_eq!(role(&reading, me, Time(100), Span(waited), 0), expected, "{reading:?}");
        }
    }

    #[test]
    fn each_of_a_thousand_targets_is_found_in_one_small_part() {
        let health = |number: u16| TargetHealth {
            standing: if number.is_multiple_of(3) {
                HealthState::Healthy
            } else {
                HealthState::Failing
            },
            ..TargetHealth::absent(&format!("i-{number:017x}"), Some(80))
        };
        let all: Vec<TargetHealth> = (0..1000).map(health).collect();
        let parts = split(&all, Time(1));
        for one in &all {
            let part = &parts[part_of(&one.target, parts[0].of) as usize];
            assert_eq!(entries(part, &one.target), std::slice::from_ref(one));
            assert!(serde_json::json!(part).to_string().len() < 4096);
        }
    }
}
