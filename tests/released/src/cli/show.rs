//! `elb_usher::show`.

use elb_usher::show;
use elb_usher::show::controls;
use elb_usher::show::controls::Paused;
use elb_usher::show::records::{History, Status};
use serde::Serialize;
use usher_shared::diagnose::{Checkup, Departure, Explanation};
use usher_shared::model::{HistoryEntry, InstanceId, InstanceRecord, Pauses, Time};
use usher_shared::sweep::SweepReport;

use crate::checks::implements;

const _: fn(&Departure) -> String = show::departure;
const _: fn(&Explanation) -> String = show::explanation;
const _: fn(&Checkup) -> String = show::checkup;
const _: fn(&SweepReport) -> String = controls::sweep;
const _: fn(&Pauses) -> Option<String> = controls::pauses;

implements! { Paused: Send + Serialize + Sync }
const _: fn(&Pauses) -> Vec<Paused> = Paused::of;

implements! { Status: Send + Serialize + Sync }
const _: fn(&[(String, InstanceRecord)], Time) -> Status = Status::new;
const _: fn(Status, &Pauses) -> Status = Status::with;
const _: fn(&Status) -> String = Status::render;

implements! { History: Send + Serialize + Sync }
const _: fn(&InstanceId, Vec<(String, HistoryEntry)>, InstanceRecord, Time) -> History =
    History::new;
const _: fn(&History) -> String = History::render;
