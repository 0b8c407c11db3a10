//! `usher_shared::model::tags`.

use std::collections::BTreeMap;

use usher_shared::model::tags::Tags;
use usher_shared::model::{Warning, tags};

const _: &str = tags::MANAGED_BY;
const _: &str = tags::MODE;
const _: &str = tags::BALANCERS;
const _: &str = tags::ENABLE_ZONE;
const _: &str = tags::REGISTER_TIMEOUT;
const _: &str = tags::DRAIN_TIMEOUT;
const _: &str = tags::GRACE;
const _: &str = tags::HEALTH_GATE;
const _: &str = tags::ON_UNHEALTHY;
const _: &str = tags::MIN_HEALTHY;
const _: &str = tags::HEALTH_CHECK_TYPE;
const _: &str = tags::FIX_HEALTH_CHECK_TYPE;
const _: &str = tags::ON_VOLUME_FAILURE;
const _: &str = tags::VOLUME;
const _: &str = tags::SUBNETS;
const _: &str = tags::MEMBERS;
const _: fn(Tags) -> BTreeMap<String, String> = std::convert::identity;
const _: fn(&Tags) -> Option<&str> = tags::manager;

fn list<'a>(tags: &'a Tags, key: &str) -> impl Iterator<Item = &'a str> {
    tags::list(tags, key)
}

const _: fn(&Tags, &str) -> Vec<Warning> = tags::misspelt;
