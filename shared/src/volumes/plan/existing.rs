//! Which volume an instance gets from a pool, or why it gets none. A `volume_id` is a pool of one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::tags::{self, MANAGED_BY, POOL};
use crate::model::text::{joined, shell_word};
use crate::model::{
    Code, DescribedInstance, DescribedVolume, ExistingVolume, Failure, Stack, Time, VolumeClaim,
    VolumeClaims, VolumeSource, VolumeState,
};

/// How many volumes a message names.
const MAX_NAMED: usize = 4;

pub(crate) struct Pool<'a> {
    pub wanted: &'a ExistingVolume,
    pub instance: &'a DescribedInstance,
    /// It may include volumes of other pools.
    pub listed: &'a [DescribedVolume],
    pub stack: Option<&'a Stack>,
}

/// What keeps a member's volumes together, and each at its device.
#[derive(Default)]
pub(crate) struct OtherVolumes {
    /// The slots at which the instance wants another volume of the same pool.
    pub slots: Vec<String>,
    /// Who last had a volume that has been chosen for the instance already.
    pub predecessor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice<'a> {
    Free(&'a DescribedVolume),
    /// An instance that is being terminated still has it.
    Held(&'a DescribedVolume),
    /// Other launches have claimed all of those.
    AllClaimed,
    None,
}

impl<'a> Pool<'a> {
    fn all(&self) -> impl Iterator<Item = &'a DescribedVolume> {
        let is_in_it = |it: &&DescribedVolume| {
            self.wanted.source.includes(it) && it.state != VolumeState::Gone
        };
        self.listed.iter().filter(is_in_it)
    }

    /// Completes "vol-0abc1234 ...", for a volume that the instance could never be given.
    fn obstacle(&self, volume: &DescribedVolume) -> Option<String> {
        let is_from_a_pool = matches!(self.wanted.source, VolumeSource::Pool(_));
        match self.stack {
            _ if volume.zone != self.instance.zone => Some(format!("is in {}", volume.zone)),
            _ if volume.outpost != self.instance.outpost => {
                Some("and the instance are not on the same Outpost".into())
            }
            _ if volume.state == VolumeState::Error => Some("is in the state error".into()),
            Some(stack) if !tags::grants_writes(&volume.tags, stack) => {
                Some(format!("is not tagged {MANAGED_BY}={stack}"))
            }
            None if volume.multi_attach && is_from_a_pool => {
                Some("is Multi-Attach, which --direct cannot claim".into())
            }
            _ => None,
        }
    }

    fn usable(&self) -> impl Iterator<Item = &'a DescribedVolume> {
        self.all().filter(|it| self.obstacle(it).is_none())
    }

    /// The volume that the instance has, or is being given, at the device.
    pub(crate) fn attached(&self) -> Option<&'a DescribedVolume> {
        let is_there = |volume: &&DescribedVolume| {
            volume
                .attachment_to(&self.instance.id)
                .is_some_and(|at| self.wanted.device.shares_slot_with(&at.device))
        };
        self.all().find(is_there)
    }

    /// The other instances that have a volume which this one could use.
    pub(crate) fn holders(&self) -> Vec<String> {
        let holders = self.usable().flat_map(|it| &it.attachments).map(|it| it.instance.clone());
        BTreeSet::from_iter(holders.filter(|it| it != self.instance.id.as_str()))
            .into_iter()
            .collect()
    }

    /// Where the claims are stored. A volume that is named by its id may be in a pool too.
    pub(crate) fn claims_id(&self) -> (String, String) {
        let name = match &self.wanted.source {
            VolumeSource::Pool(name) => name,
            VolumeSource::Id(id) => self.all().find_map(|it| it.volume.pool()).unwrap_or(id),
        };
        (name.into(), self.instance.zone.clone())
    }

    /// Chooses a volume and claims it. A replacement is to get its predecessor's data. So while there
    /// is time, a volume that a `leaving` instance has comes before a free one, and of the free ones
    /// the one that was used last.
    pub(crate) fn claim(
        &self,
        claims: &mut VolumeClaims,
        (leaving, others): (&BTreeSet<String>, &OtherVolumes),
        has_time: bool,
        now: Time,
    ) -> Choice<'a> {
        let (instance, slot) = (self.instance.id.as_str(), self.wanted.device.slot());
        let is_own = |claim: &VolumeClaim| claim.instance == instance && claim.slot == slot;
        let is_held = |it: &DescribedVolume| {
            !it.attachments.is_empty()
                && it.attachments.iter().all(|at| leaving.contains(&at.instance))
        };
        let obtainable = || self.usable().filter(|it| it.is_free() || is_held(it));
        let claim_on = |volume: &DescribedVolume| claims.claims.get(&volume.id);
        let unclaimed = obtainable()
            .filter(|it| claim_on(it).is_none_or(|claim| is_own(claim) || !claim.is_in_force(now)));
        let chosen = unclaimed.max_by_key(|it| {
            let (claim, (holder, slot)) = (claim_on(it), claims.last_use(it, instance).unzip());
            (
                has_time || it.is_free(),
                claim.is_some_and(is_own),
                slot.is_none_or(|it| !others.slots.contains(&it)),
                holder.is_some() && holder == others.predecessor,
                is_held(it),
                claim.map(|it| it.renewed),
                Reverse(&it.id),
            )
        });
        let Some(chosen) = chosen else {
            return if obtainable().next().is_some() { Choice::AllClaimed } else { Choice::None };
        };
        if !claim_on(chosen).is_some_and(|it| is_own(it) && now - it.renewed < VolumeClaim::RENEWAL)
        {
            let before = claims.last_use(chosen, instance);
            let claim =
                VolumeClaim { instance: instance.into(), slot: slot.into(), renewed: now, before };
            claims.claims.insert(chosen.id.clone(), claim);
            // A read by id does not show the rest of the volume's pool.
            if matches!(self.wanted.source, VolumeSource::Pool(_)) {
                claims.claims.retain(|id, claim| {
                    claim.is_in_force(now) || self.all().any(|it| it.id == *id)
                });
            }
        }
        if chosen.is_free() { Choice::Free(chosen) } else { Choice::Held(chosen) }
    }

    /// `launches_first` says that the instance's group is above its desired capacity.
    pub(crate) fn none_free(&self, launches_first: bool) -> Failure {
        let (id, zone, source) = (&self.instance.id, &self.instance.zone, &self.wanted.source);
        let state = |volume: &DescribedVolume| {
            let state = self.obstacle(volume).unwrap_or_else(|| match &volume.attachments[..] {
                [] if volume.is_free() => "is claimed for another instance".into(),
                [] => "is not available".into(),
                all => format!("is attached to {}", joined(all.iter().map(|at| &at.instance))),
            });
            format!("{} {state}", volume.id)
        };
        let (name, found) = match (source, self.all().next()) {
            (VolumeSource::Pool(name), found) => (name, found),
            (VolumeSource::Id(_), None) => {
                return Failure::invalid(format!("{source} does not exist in this region"));
            }
            (VolumeSource::Id(_), Some(volume)) => {
                let message = format!(
                    "{id}, in {zone}, cannot have {} because {}",
                    self.wanted.device,
                    state(volume)
                );
                return Code::NoFreeVolume.because(
                    message,
                    "Correct that, or name another volume. Usher detaches none.",
                );
            }
        };
        if found.is_none() {
            let message = format!("no volume is tagged {POOL}={name}, so {id} gets none");
            return Code::NoFreeVolume
                .because(message, "Check the pool's name, or tag its volumes.");
        }
        let here = Vec::from_iter(self.all().filter(|it| it.zone == *zone).map(state));
        let mut parts = vec![format!("{source} has no free volume in {zone} for {id}")];
        if launches_first {
            parts.push("the group is launching first, so the member that it replaces keeps its volume until this launch has ended".into());
        }
        parts.extend(here.iter().take(MAX_NAMED).cloned());
        parts.extend(
            (here.len() > MAX_NAMED)
                .then(|| format!("{} more are not free", here.len() - MAX_NAMED)),
        );
        parts.push(self.free_elsewhere());
        let next = match self.instance.group_name().map(shell_word) {
            Some(group) if launches_first => format!(
                "Replace members with `usher replace {group}`, which terminates first. `usher check {group}` shows what \
                 makes the group launch first."
            ),
            _ => format!("Add a volume in {zone} to the pool."),
        };
        let way_on = " Unless the launch is abandoned, `usher ensure` can then attach it, before `usher register`.";
        Code::NoFreeVolume.because(parts.join("; "), next + way_on)
    }

    fn free_elsewhere(&self) -> String {
        let mut counts = BTreeMap::<&str, usize>::new();
        for volume in self.all().filter(|it| it.is_free() && it.zone != self.instance.zone) {
            *counts.entry(&volume.zone).or_default() += 1;
        }
        match joined(counts.iter().map(|(zone, count)| format!("{count} in {zone}"))) {
            none if none.is_empty() => "no other zone has a free one".into(),
            some => format!("free in other zones: {some}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::{self, at};
    use crate::model::Instance;
    use crate::model::fixtures::pool_volume as volume;

    fn with_pool<T>(
        listed: &[DescribedVolume],
        instance: &str,
        read: impl FnOnce(Pool<'_>) -> T,
    ) -> T {
        let instance = Instance {
            id: instance.parse().expect("an id"),
            zone: "a".into(),
            ..fixtures::instance("running")
        };
        let instance =
            &DescribedInstance { instance, interfaces: Default::default(), outpost: None };
        let wanted = &ExistingVolume {
            device: "sdf".parse().expect("a device"),
            source: VolumeSource::Pool("kafka".into()),
        };
        read(Pool { wanted, instance, listed, stack: Some(&Stack::default()) })
    }

    fn choose(
        listed: &[DescribedVolume],
        claims: &mut VolumeClaims,
        instance: &str,
        has_time: bool,
        now: u64,
    ) -> String {
        let leaving = BTreeSet::from(["i-leaving".to_owned()]);
        with_pool(listed, instance, |pool| {
            match pool.claim(claims, (&leaving, &OtherVolumes::default()), has_time, at(now)) {
                Choice::Free(it) => it.id.clone(),
                Choice::Held(it) => format!("wait for {}", it.id),
                other => format!("{other:?}"),
            }
        })
    }

    #[test]
    fn each_launch_claims_another_volume_and_keeps_it() {
        let listed = [
            volume("free", "a", None),
            volume("held", "a", Some("i-leaving")),
            volume("serving", "a", Some("i-staying")),
            volume("elsewhere", "b", None),
        ];
        let claims = &mut VolumeClaims::default();
        for (instance, now, expected) in [
            ("i-00000001", 0, "wait for held"),
            ("i-00000002", 0, "free"),
            ("i-00000003", 0, "AllClaimed"),
            ("i-00000001", 100, "wait for held"),
            ("i-00000003", 149, "AllClaimed"),
            ("i-00000003", 150, "free"),
        ] {
            assert_eq!(
                choose(&listed, claims, instance, true, now),
                expected,
                "{instance} at {now}"
            );
        }
        assert_eq!(choose(&listed[2..], claims, "i-00000004", true, 0), "None");
    }

    #[test]
    fn a_spare_volume_is_taken_only_when_there_is_no_time_left_to_wait() {
        let listed = [volume("free", "a", None), volume("held", "a", Some("i-leaving"))];
        let claims = &mut VolumeClaims::default();
        assert_eq!(choose(&listed, claims, "i-00000001", true, 0), "wait for held");
        assert_eq!(choose(&listed, claims, "i-00000001", false, 9), "free");
    }

    #[test]
    fn of_the_free_volumes_the_one_that_was_used_last_is_taken() {
        let listed = [volume("a-spare", "a", None), volume("used", "a", None)];
        let claims = &mut VolumeClaims::default();
        assert_eq!(choose(&listed[1..], claims, "i-00000001", true, 0), "used");
        assert_eq!(choose(&listed, claims, "i-00000002", true, 900), "used");
    }

    #[test]
    fn a_zone_with_no_free_volume_is_named_with_where_the_free_ones_are() {
        let mut untagged = volume("vol-2", "a", None);
        untagged.volume.tags.remove(MANAGED_BY);
        let listed =
            [volume("vol-1", "a", Some("i-staying")), untagged, volume("vol-3", "b", None)];
        assert_eq!(
            with_pool(&listed, "i-00000001", |pool| pool.none_free(false).message),
            "pool kafka has no free volume in a for i-00000001; vol-1 is attached to i-staying; \
             vol-2 is not tagged usher:managed-by=usher; free in other zones: 1 in b"
        );
    }
}
