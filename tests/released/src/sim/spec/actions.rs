//! `usher_sim::spec`: actions.

use std::collections::BTreeMap;
use std::fmt::Debug;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use usher_sim::Service;
use usher_sim::spec::{
    Action, Chaos, EventFault, EventFaultKind, EventKind, Failure, Fault, FaultKind, InstanceSpec,
    ScaleIn, ScaleOut, SetTags, Span, TargetChange, Text,
};

use crate::checks::{fields, implements, variants};

variants! {
    Action {
        ScaleOut(ScaleOut),
        ScaleIn(ScaleIn),
        ReplaceRootVolume { instance: String },
        Launch(Box<InstanceSpec>),
        Stop { instance: String },
        Start { instance: String },
        Terminate { instance: String },
        SpotInterruption { instance: String },
        SetHealth { instance: String, fails: Option<Failure> },
        SetTags(SetTags),
        RemoveZone { load_balancer: String, zone: String },
        DeleteBalancer { name: String },
        DeleteHook { group: String, name: String },
        RemoveTarget(TargetChange),
        AddTarget(TargetChange),
        Fault(Fault),
        StaleReads { lasts: Span, lag: Span },
        Events(EventFault),
        Redeliver { matching: Option<EventKind> },
        Chaos(Chaos),
        ..
    }
}
implements! { Action: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    ScaleOut {
        group: String,
        instance: Option<String>,
        count: Option<u16>,
        zone: Option<String>,
        address: Option<String>,
        boot: Option<Span>,
        fails: Option<Failure>,
        visible_after: Span,
        into_warm_pool: bool,
    }
}
implements! { ScaleOut: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    ScaleIn {
        group: String,
        instance: Option<String>,
        count: Option<u16>,
        to_warm_pool: bool,
    }
}
implements! { ScaleIn: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    SetTags {
        group: Option<String>,
        instance: Option<String>,
        balancer: Option<String>,
        tags: BTreeMap<String, Option<Text>>,
    }
}
implements! { SetTags: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! { TargetChange { balancer: String, instance: String, port: Option<u16> } }
implements! { TargetChange: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

fields! {
    Fault {
        action: Option<String>,
        service: Option<Service>,
        caller: Option<String>,
        kind: FaultKind,
        times: Option<u32>,
        lasts: Option<Span>,
    }
}
implements! { Fault: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

variants! { FaultKind { Throttle, Unavailable, Denied, LostReply, Ignored, .. } }
implements! {
    FaultKind: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Sync
}

fields! {
    EventFault {
        kind: EventFaultKind,
        matching: Option<EventKind>,
        by: Option<Span>,
        times: Option<u32>,
    }
}
implements! { EventFault: Clone + Debug + DeserializeOwned + JsonSchema + Send + Sync }

variants! { EventFaultKind { Duplicate, Drop, Delay, .. } }
implements! {
    EventFaultKind: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Sync
}

variants! { EventKind { Launch, Terminate, StateChange, Spot } }
implements! {
    EventKind: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Sync
}

fields! {
    Chaos {
        seed: u64,
        lasts: Option<Span>,
        throttle: f64,
        unavailable: f64,
        lost_reply: f64,
        stale_read: f64,
        max_lag: Option<Span>,
        duplicate_event: f64,
        drop_event: f64,
        delay_event: f64,
        max_delay: Option<Span>,
    }
}
implements! { Chaos: Clone + Debug + Default + DeserializeOwned + JsonSchema + Send + Sync }
