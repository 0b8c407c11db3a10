//! `usher_shared::model`: ids and times.

use std::fmt::{Debug, Display};
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use usher_shared::model::{InstanceId, Span, Stack, Time};

use crate::checks::implements;

implements! {
    InstanceId: Clone + Debug + DeserializeOwned + Display + Eq + FromStr<Err = String> + Ord
        + PartialEq + PartialOrd + Send + Serialize + Sync
}
const _: fn(&InstanceId) -> &str = InstanceId::as_str;

implements! {
    Stack: Clone + Debug + Default + Display + Eq + FromStr<Err = String> + PartialEq + Send + Sync
}
const _: fn(&Stack) -> &str = Stack::as_str;
const _: fn(&Stack) -> String = Stack::terminate_hook;
const _: fn(&Stack, &str) -> bool = Stack::owns_hook;

const _: fn(u64) -> Time = Time;
implements! {
    Time: Add<Span, Output = Time> + Clone + Copy + Debug + Default + DeserializeOwned + Display
        + Eq + From<SystemTime> + Ord + PartialEq + PartialOrd + Send + Serialize
        + Sub<Output = Span> + Sync
}

const _: fn(u64) -> Span = Span;
implements! {
    Span: Add<Output = Span> + Clone + Copy + Debug + Default + DeserializeOwned + Display + Eq
        + FromStr<Err = String> + Ord + PartialEq + PartialOrd + Send + Serialize + Sync
}
implements! { Duration: From<Span> }
implements! { Time: Add<Span, Output = Time> }
const _: Span = Span::ZERO;
const _: Span = Span::LONGEST;

const fn span_minutes(minutes: u64) -> Span {
    Span::minutes(minutes)
}

const fn span_hours(hours: u64) -> Span {
    Span::hours(hours)
}

const fn span_days(days: u64) -> Span {
    Span::days(days)
}
