//! What `ensure` is asked to make true. A field that is left out is left alone.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClassicSpec, HealthChecks, InstanceId, Span, VolumeSpec};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EnsureRequest {
    pub subject: Subject,
    pub timeout: Option<Span>,
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Group(GroupSpec),
    Instance(InstanceSpec),
    ClassicLoadBalancer(Box<ClassicSpec>),
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Self::Group(group) => &group.name,
            Self::Instance(instance) => instance.id.as_str(),
            Self::ClassicLoadBalancer(balancer) => &balancer.name,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupSpec {
    pub name: String,
    pub health_checks: Option<HealthChecks>,
    pub grace_period: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstanceSpec {
    pub id: InstanceId,
    pub subnet: Option<String>,
    pub zone: Option<String>,
    pub image: Option<String>,
    pub key: Option<String>,
    pub instance_type: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<VolumeSpec>,
}

/// A field that differs from the input and cannot be changed in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub field: String,
    /// `None` when the resource has no such value.
    pub actual: Option<String>,
    pub wanted: String,
}

impl Difference {
    pub fn between(field: &str, actual: Option<&str>, wanted: Option<&str>) -> Option<Self> {
        let wanted = wanted.filter(|wanted| Some(*wanted) != actual)?;
        Some(Self { field: field.into(), actual: actual.map(str::to_owned), wanted: wanted.into() })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actual = self.actual.as_deref().unwrap_or("not set");
        write!(f, "{} is {actual} and should be {}", self.field, self.wanted)
    }
}
