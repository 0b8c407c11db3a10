//! Holds, which keep automation from registering an instance that was taken out on purpose.
//!
//! A manual removal adds a hold, and a manual registration lifts holds. Requests may reach the
//! table in any order, so both are stored with their start times, and the later request wins.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::{BalancerPort, CommandRecord, Hold, InstanceRecord, Options, RemovedTargets, Time};

/// More manual requests than are ever under way for one instance at once.
const MAX_REQUESTS_KEPT: usize = 8;

/// An instance's item in the table: its record, and each hold with its cause and owner.
///
/// [`InstanceRecord::hold`] is all the holds merged into one. Always write the item as this type.
/// Writing the record alone keeps the instance held, but loses the causes and owners.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct InstanceItem {
    #[serde(flatten)]
    record: InstanceRecord,
    /// Both lists are in the order in which their requests started.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holds: Vec<OwnedHold>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lifts: Vec<Lift>,
    #[serde(skip_serializing_if = "RemovedTargets::is_empty")]
    pub(crate) removed: RemovedTargets,
    #[serde(skip_serializing_if = "CommandRecord::is_empty")]
    pub(crate) commands: CommandRecord,
}

#[derive(Deserialize)]
struct Stored {
    #[serde(flatten)]
    record: InstanceRecord,
    #[serde(default)]
    holds: Vec<OwnedHold>,
    #[serde(default)]
    lifts: Vec<Lift>,
    #[serde(default)]
    removed: RemovedTargets,
    #[serde(default)]
    commands: CommandRecord,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OwnedHold {
    pub cause: HoldCause,
    /// The execution that made it.
    pub owner: String,
    /// When that execution started.
    pub since: Time,
    /// `None` for every balancer, including ones that the instance is given later.
    #[serde(rename = "places")]
    pub ports: Option<Vec<BalancerPort>>,
    /// Orders requests that started in the same second.
    serial: u64,
    /// The id of the roll that asked for the execution.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll: Option<String>,
    /// In the words of whoever asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum HoldCause {
    Deregister,
    /// A removal that put the member in Standby.
    Standby,
    /// A registration failed while the member was in Standby.
    FailedRegistration,
    /// The instance lacks a volume. This blocks its registration, but never deregisters it.
    FailedVolume,
    /// Its `usher:before-register` has not succeeded. This too only blocks its registration.
    FailedCommand,
}

impl HoldCause {
    /// Whether a request asked for the instance to be out. If not, it is only not to be put in.
    pub(crate) fn takes_out(self) -> bool {
        !matches!(self, Self::FailedVolume | Self::FailedCommand)
    }
}

/// A manual registration. It lifts the holds of requests that started before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Lift {
    owner: String,
    since: Time,
    serial: u64,
    /// `None` for every balancer.
    #[serde(rename = "places")]
    ports: Option<Vec<BalancerPort>>,
    through_standby: bool,
    /// The holds stay until the member is healthy and about to leave Standby.
    awaits_standby: bool,
}

impl InstanceItem {
    /// The holds that are in force, oldest first.
    pub fn holds(&self) -> Vec<OwnedHold> {
        let in_force = |hold: &OwnedHold| {
            let mut lifts = self.lifts.iter().filter(|lift| !lift.awaits_standby);
            lifts.try_fold(hold.clone(), |hold, lift| hold.after(lift, &self.taken_from))
        };
        self.holds.iter().filter_map(in_force).collect()
    }

    /// The holds that a registration would end or narrow, if it started at `since`.
    pub(crate) fn holds_lifted_by(
        &self,
        since: Time,
        ports: Option<Vec<BalancerPort>>,
    ) -> Vec<OwnedHold> {
        let lift = self.new_lift("", since, ports, false);
        let mut holds = self.holds();
        holds.retain(|hold| hold.clone().after(&lift, &self.taken_from).as_ref() != Some(hold));
        holds
    }

    /// Whether such a registration would end every hold for which Usher left it in Standby.
    pub(crate) fn ends_standby(&self, since: Time, ports: Option<Vec<BalancerPort>>) -> bool {
        let lift = self.new_lift("", since, ports, false);
        let mut holds = self.holds().into_iter().filter(OwnedHold::keeps_in_standby).peekable();
        holds.peek().is_some() && holds.all(|hold| hold.after(&lift, &self.taken_from).is_none())
    }

    /// Whether someone asked for the instance to be off `port`, so that a sweep may remove it.
    pub(crate) fn is_taken_out_of(&self, port: &BalancerPort) -> bool {
        self.holds().iter().any(|hold| hold.takes_out() && covers(&hold.ports, Some(port)))
    }

    /// Whether a manual registration is bringing it out of Standby.
    pub(crate) fn is_leaving_standby(&self) -> bool {
        self.lifts.iter().any(|lift| lift.through_standby && self.runs.contains_key(&lift.owner))
    }

    /// The execution of a removal that started after `since` and covers `port`. With no port, the
    /// removal must cover every balancer.
    pub(crate) fn later_removal(&self, since: Time, port: Option<&BalancerPort>) -> Option<String> {
        let later = |it: &OwnedHold| it.takes_out() && it.since > since && covers(&it.ports, port);
        self.holds().into_iter().find(later).map(|hold| hold.owner)
    }

    /// As [`Self::later_removal`], for a registration that no removal has followed.
    pub(crate) fn later_registration(
        &self,
        since: Time,
        port: Option<&BalancerPort>,
    ) -> Option<String> {
        let lift = self.lifts.iter().rfind(|it| it.since > since && covers(&it.ports, port))?;
        let follows = |hold: &OwnedHold| !hold.is_older_than(lift) && covers(&hold.ports, port);
        (!self.holds().iter().any(follows)).then(|| lift.owner.clone())
    }

    pub(crate) fn has_later_removal(&self, since: Time) -> bool {
        self.holds().iter().any(|hold| hold.takes_out() && hold.since > since)
    }

    pub(crate) fn has_later_registration(&self, since: Time) -> bool {
        self.lifts.iter().any(|lift| lift.since > since)
    }

    pub(crate) fn add_hold(
        &mut self,
        cause: HoldCause,
        owner: &str,
        since: Time,
        ports: Option<Vec<BalancerPort>>,
    ) {
        self.holds.retain(|hold| hold.owner != owner);
        let serial = self.next_serial();
        self.holds.push(OwnedHold {
            cause,
            owner: owner.into(),
            since,
            ports,
            serial,
            roll: None,
            reason: None,
        });
        self.holds.sort_by_key(|hold| (hold.since, hold.serial));
        if self.holds.len() > MAX_REQUESTS_KEPT {
            self.merge_oldest_holds();
        }
        self.sum_holds();
    }

    /// Adds the request's reason and roll to the hold of `owner`.
    pub(crate) fn label_hold(&mut self, owner: &str, request: &Options) {
        for hold in self.holds.iter_mut().filter(|hold| hold.owner == owner) {
            (hold.roll, hold.reason) = (request.roll.clone(), request.reason.clone());
        }
    }

    /// A hold in force that `roll` may not lift.
    pub(crate) fn hold_of_another(&self, roll: &str) -> Option<OwnedHold> {
        self.holds().into_iter().find(|hold| hold.roll.as_deref() != Some(roll))
    }

    pub(crate) fn add_lift(
        &mut self,
        owner: &str,
        since: Time,
        ports: Option<Vec<BalancerPort>>,
        through_standby: bool,
    ) {
        self.lifts.retain(|lift| lift.owner != owner);
        self.lifts.push(self.new_lift(owner, since, ports, through_standby));
        self.lifts.sort_by_key(|lift| (lift.since, lift.serial));
        if self.lifts.len() > MAX_REQUESTS_KEPT {
            let oldest = self.lifts[0].owner.clone();
            self.finish_lift(&oldest);
            self.lifts.remove(0);
        }
        self.sum_holds();
    }

    /// The member is leaving Standby, so the registration of `owner` now lifts its holds.
    pub(crate) fn end_standby(&mut self, owner: &str) {
        for lift in self.lifts.iter_mut().filter(|lift| lift.owner == owner) {
            lift.awaits_standby = false;
        }
        self.sum_holds();
    }

    /// Deletes the holds that `owner` has lifted. The lift stays listed, so that it also applies
    /// to an older removal that reaches the table late.
    pub(crate) fn finish_lift(&mut self, owner: &str) {
        if let Some(lift) = self.lifts.iter().find(|it| it.owner == owner && !it.awaits_standby) {
            let holds = std::mem::take(&mut self.holds).into_iter();
            self.holds = holds.filter_map(|it| it.after(lift, &self.record.taken_from)).collect();
        }
    }

    /// Takes back the hold or the lift of `owner`, and nobody else's.
    pub(crate) fn retract(&mut self, owner: &str) {
        self.holds.retain(|hold| hold.owner != owner);
        self.lifts.retain(|lift| lift.owner != owner);
        self.sum_holds();
    }

    /// Ends the holds whose cause is gone.
    pub(crate) fn drop_holds(&mut self, cause: HoldCause) {
        self.holds.retain(|hold| hold.cause != cause);
        self.sum_holds();
    }

    pub(crate) fn clear_holds(&mut self) {
        (self.holds, self.lifts) = (Vec::new(), Vec::new());
        self.sum_holds();
    }

    /// Recomputes [`InstanceRecord::hold`]. Call it after any change of `taken_from`, on which a
    /// partly lifted hold depends.
    pub(crate) fn sum_holds(&mut self) {
        self.record.hold = self.sum();
    }

    fn sum(&self) -> Option<Hold> {
        let sum = self.holds().into_iter().reduce(OwnedHold::merged)?;
        Some(Hold { since: sum.since, execution: sum.owner, places: sum.ports })
    }

    fn merge_oldest_holds(&mut self) {
        let same_cause = |(index, hold): (usize, &OwnedHold)| {
            Some((
                self.holds[..index]
                    .iter()
                    .position(|it| (it.cause, &it.roll) == (hold.cause, &hold.roll))?,
                index,
            ))
        };
        if let Some((older, newer)) = self.holds.iter().enumerate().find_map(same_cause) {
            let newer = self.holds.remove(newer);
            self.holds[older] = self.holds[older].clone().merged(newer);
        }
    }

    fn new_lift(
        &self,
        owner: &str,
        since: Time,
        ports: Option<Vec<BalancerPort>>,
        through_standby: bool,
    ) -> Lift {
        let (owner, serial) = (owner.into(), self.next_serial());
        Lift { owner, since, serial, ports, through_standby, awaits_standby: through_standby }
    }

    fn next_serial(&self) -> u64 {
        let holds = self.holds.iter().map(|hold| hold.serial);
        holds.chain(self.lifts.iter().map(|lift| lift.serial)).max().map_or(0, |last| last + 1)
    }
}

impl OwnedHold {
    /// The roll that made it, or else the execution.
    pub fn holder(&self) -> String {
        self.roll.as_ref().map_or_else(|| self.owner.clone(), |id| format!("roll {id}"))
    }

    /// Completes "i-0abc1234 is ...".
    pub(crate) fn describe(&self) -> String {
        let reason = self.reason.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        format!("held since {} by {}{reason}", self.since, self.holder())
    }

    /// Whether Usher has left the member in Standby, so that lifting this should end that.
    fn keeps_in_standby(&self) -> bool {
        matches!(self.cause, HoldCause::Standby | HoldCause::FailedRegistration)
    }

    fn takes_out(&self) -> bool {
        self.cause.takes_out()
    }

    fn is_older_than(&self, lift: &Lift) -> bool {
        match self.takes_out() {
            true => (self.since, self.serial) < (lift.since, lift.serial),
            // No request asked for this hold, so any registration that was recorded later lifts it.
            false => self.serial < lift.serial,
        }
    }

    /// What remains of the hold after `lift`. A hold on every balancer is first narrowed to those
    /// that the instance was taken from.
    fn after(self, lift: &Lift, taken_from: &[BalancerPort]) -> Option<Self> {
        if !self.is_older_than(lift) {
            return Some(self);
        }
        let mut ports = self.ports.unwrap_or_else(|| taken_from.to_vec());
        ports.retain(|port| !covers(&lift.ports, Some(port)));
        (!ports.is_empty()).then_some(Self { ports: Some(ports), ..self })
    }

    fn merged(self, newer: Self) -> Self {
        let ports = self.ports.zip(newer.ports).map(|(mut ports, more)| {
            add_ports(&mut ports, &more);
            ports
        });
        Self { ports, ..self }
    }
}

fn covers(ports: &Option<Vec<BalancerPort>>, port: Option<&BalancerPort>) -> bool {
    let Some(ports) = ports else { return true };
    port.is_some_and(|port| ports.iter().any(|it| it.overlaps(port)))
}

pub(crate) fn add_ports(ports: &mut Vec<BalancerPort>, more: &[BalancerPort]) {
    for port in more {
        if !ports.contains(port) {
            ports.push(port.clone());
        }
    }
}

impl From<Stored> for InstanceItem {
    fn from(Stored { record, holds, lifts, removed, commands }: Stored) -> Self {
        let item = Self { record, holds, lifts, removed, commands };
        // They differ if the record was last written without its holds.
        if item.sum() == item.record.hold {
            item
        } else {
            Self { removed: item.removed, commands: item.commands, ..item.record.into() }
        }
    }
}

/// A record that was stored without its list of holds names only the first owner, and no cause.
impl From<InstanceRecord> for InstanceItem {
    fn from(record: InstanceRecord) -> Self {
        let owned = |hold: Hold| {
            let machine = hold.execution.rsplit(':').nth(1).unwrap_or_default();
            let cause = match machine.ends_with("-launch") && record.taken_from.is_empty() {
                true => HoldCause::FailedVolume,
                false => HoldCause::Deregister,
            };
            let Hold { since, execution: owner, places: ports } = hold;
            OwnedHold { cause, owner, since, ports, serial: 0, roll: None, reason: None }
        };
        let holds = record.hold.clone().map(owned).into_iter().collect();
        Self { record, holds, ..Self::default() }
    }
}

impl Deref for InstanceItem {
    type Target = InstanceRecord;

    fn deref(&self) -> &InstanceRecord {
        &self.record
    }
}

impl DerefMut for InstanceItem {
    fn deref_mut(&mut self) -> &mut InstanceRecord {
        &mut self.record
    }
}

impl fmt::Display for HoldCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Deregister => "a deregister request",
            Self::Standby => "a deregister request, through Standby",
            Self::FailedRegistration => "a registration that failed in Standby",
            Self::FailedVolume => "a volume that failed",
            Self::FailedCommand => "a command that failed or did not run",
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::HoldCause::{Deregister, FailedVolume};
    use super::*;
    use crate::model::fixtures::classic;

    fn only(names: &[&str]) -> Option<Vec<BalancerPort>> {
        Some(names.iter().map(|name| classic(name)).collect())
    }

    fn held_from(item: &InstanceItem) -> Vec<&'static str> {
        ["a", "b", "c"].into_iter().filter(|name| item.is_held_from(&classic(name))).collect()
    }

    #[test]
    fn a_retraction_leaves_other_holds_and_brings_back_what_it_lifted() {
        let mut item = InstanceItem::default();
        item.add_hold(Deregister, "one", Time(1), only(&["a"]));
        item.add_hold(Deregister, "two", Time(2), only(&["b"]));
        item.retract("one");
        assert_eq!(held_from(&item), ["b"]);
        item.add_lift("three", Time(3), None, false);
        item.add_hold(Deregister, "four", Time(4), only(&["c"]));
        assert_eq!(held_from(&item), ["c"]);
        item.retract("three");
        assert_eq!(held_from(&item), ["b", "c"]);
    }

    #[test]
    fn the_request_that_started_later_wins_in_either_order_of_arrival() {
        let mut item = InstanceItem::default();
        item.add_hold(Deregister, "later", Time(9), only(&["a"]));
        item.add_lift("earlier", Time(5), None, false);
        assert_eq!(held_from(&item), ["a"]);
        assert_eq!(item.later_removal(Time(5), Some(&classic("a"))).as_deref(), Some("later"));
        assert_eq!(item.later_removal(Time(5), Some(&classic("b"))), None);
        assert_eq!(item.later_registration(Time(1), Some(&classic("a"))), None);
        assert_eq!(
            item.later_registration(Time(1), Some(&classic("b"))).as_deref(),
            Some("earlier")
        );
    }

    #[test]
    fn a_hold_lasts_until_the_member_has_left_standby() {
        let mut item = InstanceItem::default();
        item.add_hold(Deregister, "out", Time(1), None);
        item.add_lift("in", Time(1), None, true);
        assert_eq!(held_from(&item), ["a", "b", "c"]);
        item.end_standby("in");
        assert_eq!(item.hold, None);
    }

    #[test]
    fn many_requests_keep_the_item_small_and_lose_no_hold() {
        let mut item = InstanceItem::default();
        item.add_hold(Deregister, "first", Time(0), only(&["a"]));
        for at in 1..50 {
            item.add_hold(Deregister, &format!("out {at}"), Time(at), only(&["b"]));
        }
        for at in 50..99 {
            item.add_lift(&format!("in {at}"), Time(at), only(&["b"]), false);
        }
        assert_eq!(held_from(&item), ["a"]);
        assert_eq!(item.hold.as_ref().map(|hold| hold.execution.as_str()), Some("first"));
        assert!(item.holds.len() <= MAX_REQUESTS_KEPT && item.lifts.len() <= MAX_REQUESTS_KEPT);
    }

    #[test]
    fn a_bare_record_opens_with_its_hold_and_a_cause() {
        for (machine, cause) in [("usher-launch", FailedVolume), ("usher-deregister", Deregister)] {
            let execution = format!("arn:aws:states:eu-west-1:1:execution:{machine}:x-launch");
            let stored = json!({"hold": {"since": 7, "execution": execution, "places": null}});
            let item: InstanceItem = serde_json::from_value(stored).expect("readable");
            assert_eq!((item.holds()[0].cause, &item.holds()[0].owner), (cause, &execution));
            assert_eq!(item.is_taken_out_of(&classic("a")), cause == Deregister);
            assert_eq!(serde_json::from_value(json!(item)).ok(), Some(item));
        }
    }
}
