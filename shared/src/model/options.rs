//! What tags and requests can say that the released [`Settings`](super::Settings) and
//! [`Request`](super::Request) have no field for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::tags::{self, Tags};
use super::{
    BalancerId, BalancerName, BalancerRef, CommandSettings, VolumeOptions, WantedVolumes, text,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    /// Empty unless one of them names an interface.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub balancers: Vec<BalancerChoice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_healthy_percent: Option<u32>,

    #[serde(skip_serializing_if = "VolumeOptions::is_empty")]
    pub volumes: VolumeOptions,

    /// Only in tags.
    #[serde(skip_serializing_if = "CommandSettings::is_empty")]
    pub commands: CommandSettings,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abandon_limit: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cancels_refresh: bool,

    /// Only in a request: why the instance is held, and the id of the roll that asks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roll: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumptions: Option<Assumptions>,
}

/// What will be so by the time that a removal is made, when a dry run checks it beforehand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Assumptions {
    /// The instances that are removed with it.
    pub also_removed: Vec<String>,
    /// Auto Scaling will not replace it for failing its checks.
    pub is_not_replaced: bool,
}

impl Options {
    pub(crate) fn new(mut balancers: Vec<BalancerChoice>, min_healthy: Option<MinHealthy>) -> Self {
        if balancers.iter().all(|choice| choice.interface.is_none()) {
            balancers.clear();
        }
        Self {
            balancers,
            min_healthy_percent: min_healthy.and_then(MinHealthy::percent),
            ..Self::default()
        }
    }

    /// What cannot be read counts as whichever choice writes least.
    /// [`Settings::read`](super::Settings::read) reports it.
    pub(crate) fn of_tags(all: &Tags) -> Self {
        let balancers = tags::list(all, tags::BALANCERS).filter_map(|item| item.parse().ok());
        Self {
            volumes: WantedVolumes::of_tags(all).0.options,
            commands: CommandSettings::of_tags(all),
            abandon_limit: all.get(tags::ABANDON_LIMIT).map(|it| text::count(it).unwrap_or(0)),
            cancels_refresh: all
                .get(tags::ON_BAD_BUILD)
                .is_some_and(|it| cancels_refresh(it) == Ok(true)),
            ..Self::new(
                balancers.collect(),
                all.get(tags::MIN_HEALTHY).and_then(|it| it.parse().ok()),
            )
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The device indexes that are asked for on a port. Empty if no interface is named for the
    /// balancer. An item for this very port comes before the others.
    pub(crate) fn interfaces(
        &self,
        id: &BalancerId,
        port: Option<u16>,
        default_port: Option<u16>,
    ) -> Vec<u16> {
        let mut items: Vec<_> =
            self.balancers.iter().filter(|it| it.balancer.name.may_mean(id)).collect();
        let is_for_port = |item: &&BalancerChoice| item.balancer.port.or(default_port) == port;
        if items.iter().any(is_for_port) {
            items.retain(is_for_port);
        }
        match items.iter().any(|item| item.interface.is_some()) {
            true => items.iter().map(|item| item.interface.unwrap_or(0)).collect(),
            false => Vec::new(),
        }
    }
}

/// Reads `usher:on-bad-build`.
pub(super) fn cancels_refresh(written: &str) -> Result<bool, String> {
    text::one_of(written, &[("alarm", false), ("cancel-refresh", true)])
}

/// A [`BalancerRef`], and after `@` the device index of the interface whose address to register.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
#[non_exhaustive]
pub struct BalancerChoice {
    pub balancer: BalancerRef,
    pub interface: Option<u16>,
}

impl From<BalancerRef> for BalancerChoice {
    fn from(balancer: BalancerRef) -> Self {
        Self { balancer, interface: None }
    }
}

impl FromStr for BalancerChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((balancer, index)) = text.trim().rsplit_once('@') else {
            return text.parse::<BalancerRef>().map(Self::from);
        };
        let no_index =
            |_| format!("{text:?} does not end in a device index; write NAME@1 or NAME:PORT@1");
        let interface = Some(index.parse().map_err(no_index)?);
        let BalancerRef { name, port } = balancer.parse()?;
        let name = match name {
            BalancerName::Either(name) => BalancerName::TargetGroup(name),
            BalancerName::Exact(BalancerId::Classic(_)) => {
                return Err(format!(
                    "{text:?} names an interface, but a Classic ELB always uses the first"
                ));
            }
            name => name,
        };
        Ok(Self { balancer: BalancerRef { name, port }, interface })
    }
}

impl fmt::Display for BalancerChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let interface = self.interface.map(|index| format!("@{index}")).unwrap_or_default();
        f.pad(&format!("{}{interface}", self.balancer))
    }
}

/// `2` or `75%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay)]
pub(crate) enum MinHealthy {
    Count(u32),
    Percent(u32),
}

impl MinHealthy {
    pub(crate) fn count(self) -> Option<u32> {
        if let Self::Count(count) = self { Some(count) } else { None }
    }

    fn percent(self) -> Option<u32> {
        if let Self::Percent(percent) = self { Some(percent) } else { None }
    }
}

impl FromStr for MinHealthy {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        match written.trim().strip_suffix('%').map(text::count) {
            None => text::count(written)
                .map(Self::Count)
                .map_err(|cause| cause + ", or a percentage such as 75%"),
            Some(Ok(percent @ ..=100)) => Ok(Self::Percent(percent)),
            Some(_) => Err(format!("{written:?} is not a whole percentage from 0% to 100%")),
        }
    }
}

impl fmt::Display for MinHealthy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::execution::fixtures::target_group;
    use crate::model::fixtures::tags;

    #[test]
    fn an_interface_follows_the_name_and_the_port() {
        for (written, expected) in [
            ("web", Ok("web")),
            (" web@1 ", Ok("tg/web@1")),
            ("web:81@0", Ok("tg/web:81@0")),
            ("web@1:81", Err("device index")),
            ("web@eth1", Err("device index")),
            ("web@", Err("device index")),
            ("elb/web@1", Err("Classic ELB")),
            ("@1", Err("not a balancer's name")),
        ] {
            match (written.parse::<BalancerChoice>(), expected) {
                (Ok(choice), Ok(shown)) => assert_eq!(choice.to_string(), shown),
                (Err(cause), Err(part)) => assert!(cause.contains(part), "{cause}"),
                (read, _) => panic!("{written} was read as {read:?}"),
            }
        }
    }

    #[test]
    fn a_port_gets_its_own_interfaces_or_else_the_balancers() {
        for (tag, port, expected) in [
            ("web other@1", 80, vec![]),
            ("web@1", 81, vec![1]),
            ("web web@2", 80, vec![0, 2]),
            ("web@1 web:81", 81, vec![]),
            ("web@1 web:81@2", 81, vec![2]),
        ] {
            let options = Options::of_tags(&tags(&[(tags::BALANCERS, tag)]));
            assert_eq!(
                options.interfaces(&target_group("web"), Some(port), Some(80)),
                expected,
                "{tag}"
            );
        }
    }

    #[test]
    fn a_minimum_is_a_count_or_a_percentage() {
        use MinHealthy::{Count, Percent};
        for (written, expected) in [
            ("2", Some(Count(2))),
            (" 75 % ", Some(Percent(75))),
            ("100%", Some(Percent(100))),
            ("101%", None),
            ("7.5%", None),
            ("%", None),
        ] {
            assert_eq!(written.parse().ok(), expected, "{written}");
        }
    }
}
