//! `usher_shared::input`.

use std::fmt::{Debug, Display};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use usher_shared::input;
use usher_shared::input::{
    Count, Delivery, Duration, EnsureInput, Event, Flag, HookInput, Limit, List, MoveInput, Name,
    Record,
};
use usher_shared::model::{
    EnsureRequest, Failure, HookAction, InstanceId, InstanceState, Request, Span, Transition,
    Workflow,
};

use crate::checks::{fields, implements, variants};

const _: fn(&[u8], Limit) -> Result<Value, Failure> = input::read_document;
const _: fn(&Value) -> bool = input::is_ensure;
const _: fn(&Value) -> Result<EnsureRequest, Failure> = input::read_ensure;
const _: fn(&Value) -> bool = input::is_event;
const _: fn(&Value) -> Result<Delivery, Failure> = input::read_events;
const _: fn(Workflow, &Value) -> Result<Request, Failure> = input::read_request;

fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T, Failure> {
    input::from_value::<T>(value)
}

fn from_value_at<T: DeserializeOwned>(path: &str, value: &Value) -> Result<T, Failure> {
    input::from_value_at::<T>(path, value)
}

variants! { Limit { Input, Event } }
implements! { Limit: Clone + Copy + Debug + Display + Send + Sync }

const fn limit_bytes(it: Limit) -> usize {
    Limit::bytes(it)
}

implements! { EnsureInput: Debug + DeserializeOwned + JsonSchema + Send + Sync }

variants! {
    Event {
        Hook { transition: Transition, instance: InstanceId, action: HookAction },
        StateChange { instance: InstanceId, state: InstanceState, key: String },
        SpotWarning { instance: InstanceId, key: String },
        Ignored(String),
    }
}
implements! { Event: Clone + Debug + Eq + PartialEq + Send + Sync }

variants! { Delivery { Single(Event), Batch(Vec<Record>) } }
implements! { Delivery: Debug + Send + Sync }

fields! { Record { message_id: Option<String>, event: Result<Event, Failure> } }
implements! { Record: Debug + Send + Sync }

fields! { HookInput { instance_id: InstanceId, hook: HookAction } }
implements! { HookInput: Debug + DeserializeOwned + Send + Serialize + Sync }

implements! { MoveInput: Debug + DeserializeOwned + JsonSchema + Send + Sync }
const _: fn(&MoveInput) -> Result<Option<Workflow>, Failure> = MoveInput::workflow;

const _: fn(bool) -> Flag = Flag;
implements! {
    Flag: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize
        + Sync
}

const _: fn(u32) -> Count = Count;
implements! {
    Count: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize
        + Sync
}

const _: fn(Span) -> Duration = Duration;
implements! {
    Duration: Clone + Copy + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send
        + Serialize + Sync
}

const _: fn(String) -> Name = Name;
implements! {
    Name: Clone + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize + Sync
}

const _: fn(Vec<String>) -> List<String> = List;
implements! {
    List<String>: Clone + Debug + DeserializeOwned + Eq + JsonSchema + PartialEq + Send + Serialize
        + Sync
}
