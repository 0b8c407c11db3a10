//! Where each kind of item lives in the table, and for how long.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Key;
use crate::model::{
    Abandons, BalancerId, BatchAnswers, BatchId, BatchRequest, CachedRead, HealthPart,
    HistoryEntry, InstanceId, InstanceItem, InstanceRecord, LastNotification, LoadBalancer,
    PauseItem, Pauses, RecentlyListed, Reservations, RollRecord, Span, Time, VolumeClaims,
    VolumeRecord, WriteLog, ZoneRecord,
};

pub trait Item: Serialize + DeserializeOwned + Send + Sync {
    type Id: Sync + ?Sized;

    fn key(id: &Self::Id) -> Key;

    /// How long after this write the table may drop it. `None` means that it never expires.
    fn lifetime(&self) -> Option<Span>;
}

impl InstanceRecord {
    pub const PARTITION: &str = "instance";
}

impl Item for InstanceRecord {
    type Id = InstanceId;

    fn key(id: &InstanceId) -> Key {
        Key::new(Self::PARTITION, id.as_str())
    }

    fn lifetime(&self) -> Option<Span> {
        // Longer than any execution that could still depend on its generation.
        (!self.must_be_kept()).then_some(Span::days(3))
    }
}

impl Item for InstanceItem {
    type Id = InstanceId;

    fn key(id: &InstanceId) -> Key {
        InstanceRecord::key(id)
    }

    fn lifetime(&self) -> Option<Span> {
        InstanceRecord::lifetime(self)
    }
}

impl HistoryEntry {
    pub fn partition(instance: &InstanceId) -> String {
        format!("history#{instance}")
    }
}

impl Item for HistoryEntry {
    /// The instance, when the entry began, and its execution or event.
    type Id = (InstanceId, Time, String);

    fn key((instance, started, source): &Self::Id) -> Key {
        Key::new(Self::partition(instance), format!("{started}#{source}"))
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::days(30))
    }
}

impl Item for WriteLog {
    /// The execution.
    type Id = str;

    fn key(execution: &str) -> Key {
        Key::new("journal", execution)
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::days(3))
    }
}

impl VolumeRecord {
    pub const PARTITION: &str = "volume";
}

impl Item for VolumeRecord {
    /// The client token.
    type Id = str;

    fn key(token: &str) -> Key {
        Key::new(Self::PARTITION, token)
    }

    /// Until the volume is attached, this is the only proof that Usher may delete it.
    fn lifetime(&self) -> Option<Span> {
        (self.handed_over || self.gone).then_some(Span::days(30))
    }
}

impl Item for VolumeClaims {
    /// The pool, or the volume if it is in none, and the zone.
    type Id = (String, String);

    fn key((pool, zone): &Self::Id) -> Key {
        Key::new(format!("pool#{pool}"), zone)
    }

    /// An old claim still says which volume was used last.
    fn lifetime(&self) -> Option<Span> {
        Some(Span::days(400))
    }
}

impl Item for LastNotification {
    /// The group, which is empty if there is none, and the cause.
    type Id = (String, String);

    fn key((group, cause): &Self::Id) -> Key {
        Key::new(format!("notification#{cause}"), format!("group {group}"))
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::days(2))
    }
}

impl Item for PauseItem {
    type Id = ();

    fn key((): &()) -> Key {
        Pauses::key(&())
    }

    fn lifetime(&self) -> Option<Span> {
        None
    }
}

impl Item for Pauses {
    type Id = ();

    fn key((): &()) -> Key {
        Key::new("pause", "all")
    }

    fn lifetime(&self) -> Option<Span> {
        None
    }
}

impl Item for Abandons {
    /// The group.
    type Id = str;

    fn key(group: &str) -> Key {
        Key::new("abandons", group)
    }

    /// The ABANDON limit applies until a launch succeeds, however long that takes.
    fn lifetime(&self) -> Option<Span> {
        self.executions.is_empty().then_some(Span::days(1))
    }
}

impl Item for RollRecord {
    /// The group.
    type Id = str;

    fn key(group: &str) -> Key {
        Key::new(Self::PARTITION, group)
    }

    /// Until it ends, this is the only record of what it has suspended.
    fn lifetime(&self) -> Option<Span> {
        self.has_ended().then_some(Span::days(30))
    }
}

impl Item for ZoneRecord {
    type Id = LoadBalancer;

    fn key(load_balancer: &LoadBalancer) -> Key {
        Key::new(format!("zones#{}", load_balancer.id.key()), load_balancer.created.to_string())
    }

    /// A zone that was removed on purpose must stay off however long the load balancer lives.
    fn lifetime(&self) -> Option<Span> {
        None
    }
}

impl Item for Reservations {
    type Id = BalancerId;

    fn key(balancer: &BalancerId) -> Key {
        Key::new("reservations", balancer.key())
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::days(1))
    }
}

impl Item for CachedRead {
    /// A name for the read, such as the call and its subject.
    type Id = str;

    fn key(read: &str) -> Key {
        Key::new(format!("reading#{read}"), "latest")
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::hours(1))
    }
}

impl Item for HealthPart {
    type Id = (BalancerId, u64);

    fn key((balancer, index): &Self::Id) -> Key {
        Key::new(format!("health#{}", balancer.key()), index.to_string())
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::hours(1))
    }
}

impl Item for RecentlyListed {
    type Id = BalancerId;

    fn key(balancer: &BalancerId) -> Key {
        Key::new("sightings", balancer.key())
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::hours(1))
    }
}

impl BatchId {
    pub(super) fn partition(&self) -> String {
        format!("batch#{}#{}", self.name, self.first)
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync> Item for BatchRequest<T> {
    /// The batch, and the position in it.
    type Id = (BatchId, u64);

    fn key((batch, position): &Self::Id) -> Key {
        Key::new(batch.partition(), position.to_string())
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::hours(1))
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync> Item for BatchAnswers<T> {
    /// The batch, and which part of its answers.
    type Id = (BatchId, u64);

    fn key((batch, part): &Self::Id) -> Key {
        Key::new(format!("answers#{}#{}", batch.name, batch.first), part.to_string())
    }

    fn lifetime(&self) -> Option<Span> {
        Some(Span::hours(1))
    }
}

pub(super) fn counter(name: &str) -> Key {
    Key::new("queue", name)
}
