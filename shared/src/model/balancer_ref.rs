//! How people name a balancer, and how Usher identifies one that it has found.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A Classic ELB by its name, or a target group by its ARN.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BalancerId {
    Classic(String),
    TargetGroup(String),
}

/// The kinds of balancer. Always `match` on it with no wildcard, so that the compiler finds all the
/// code that must handle a new kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Classic,
    TargetGroup,
}

impl BalancerId {
    pub(crate) fn family(&self) -> Family {
        match self {
            Self::Classic(_) => Family::Classic,
            Self::TargetGroup(_) => Family::TargetGroup,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Classic(name) => name,
            Self::TargetGroup(arn) => arn.split('/').nth(1).unwrap_or(arn),
        }
    }

    /// Unique in an account and region.
    pub fn key(&self) -> &str {
        match self {
            Self::Classic(key) | Self::TargetGroup(key) => key,
        }
    }
}

/// A balancer and, for a target group, a port. In a removal, no port means every port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BalancerPort {
    pub balancer: BalancerId,
    pub port: Option<u16>,
}

impl BalancerPort {
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.balancer == other.balancer && (self.port.is_none() || self.port == other.port)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }
}

impl fmt::Display for BalancerPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&with_port(self.balancer.name(), self.port))
    }
}

pub fn with_port(name: &str, port: Option<u16>) -> String {
    port.map_or_else(|| name.to_owned(), |port| format!("{name}:{port}"))
}

/// A balancer as it was written, before AWS is asked about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BalancerName {
    /// A bare name, which either family may have.
    Either(String),
    TargetGroup(String),
    Exact(BalancerId),
}

impl BalancerName {
    pub(crate) fn may_mean(&self, id: &BalancerId) -> bool {
        match self {
            Self::Either(name) => name == id.name(),
            Self::TargetGroup(name) => match id.family() {
                Family::Classic => false,
                Family::TargetGroup => name == id.name(),
            },
            Self::Exact(exact) => exact == id,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Either(name) | Self::TargetGroup(name) => name,
            Self::Exact(id) => id.name(),
        }
    }
}

/// `NAME`, `elb/NAME`, `tg/NAME` or an ARN, with `:PORT` for a target group.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct BalancerRef {
    pub name: BalancerName,
    pub port: Option<u16>,
}

impl From<BalancerPort> for BalancerRef {
    fn from(BalancerPort { balancer, port }: BalancerPort) -> Self {
        Self { name: BalancerName::Exact(balancer), port }
    }
}

impl FromStr for BalancerRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text.trim()).map_err(|cause| format!("{text:?} {cause}"))
    }
}

fn parse(text: &str) -> Result<BalancerRef, &'static str> {
    let is_arn = text.starts_with("arn:");
    let colons_in_name = if is_arn { 5 } else { 0 };
    let (name, port) = match text.match_indices(':').nth(colons_in_name) {
        Some((at, _)) => (&text[..at], Some(port(&text[at + 1..])?)),
        None => (text, None),
    };
    let name = match (if is_arn { from_arn(name)? } else { from_name(name)? }, port) {
        (BalancerName::Either(name), Some(_)) => BalancerName::TargetGroup(name),
        (BalancerName::Exact(BalancerId::Classic(_)), Some(_)) => {
            return Err("has a port, but a Classic ELB takes its ports from its listeners");
        }
        (name, _) => name,
    };
    Ok(BalancerRef { name, port })
}

fn port(text: &str) -> Result<u16, &'static str> {
    text.parse().ok().filter(|port| *port > 0).ok_or("does not end in a port from 1 to 65535")
}

fn from_name(text: &str) -> Result<BalancerName, &'static str> {
    let Some((family, name)) = text.split_once('/') else {
        return Ok(BalancerName::Either(legal(text)?));
    };
    match family.to_ascii_lowercase().as_str() {
        "elb" => Ok(BalancerName::Exact(BalancerId::Classic(legal(name)?))),
        "tg" => Ok(BalancerName::TargetGroup(legal(name)?)),
        _ => Err("has a prefix other than elb/ or tg/"),
    }
}

fn from_arn(arn: &str) -> Result<BalancerName, &'static str> {
    let fields: Vec<&str> = arn.split(':').collect();
    let plain = arn.len() <= 256 && arn.bytes().all(|b| b.is_ascii_graphic());
    let (true, [_, _, "elasticloadbalancing", _, _, resource]) = (plain, &fields[..]) else {
        return Err("is not the ARN of a target group or a Classic ELB");
    };
    let id = match resource.split('/').collect::<Vec<_>>()[..] {
        ["targetgroup", name, _] => legal(name).map(|_| BalancerId::TargetGroup(arn.into()))?,
        ["loadbalancer", name] => BalancerId::Classic(legal(name)?),
        ["loadbalancer", ..] => return Err("is a load balancer; name its target group instead"),
        _ => return Err("is not the ARN of a target group or a Classic ELB"),
    };
    Ok(BalancerName::Exact(id))
}

fn legal(name: &str) -> Result<String, &'static str> {
    let legal = (1..=32).contains(&name.len())
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    legal
        .then(|| name.to_owned())
        .ok_or("is not a balancer's name (1 to 32 letters, digits and hyphens)")
}

impl fmt::Display for BalancerRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.name {
            BalancerName::Either(name) => name.clone(),
            BalancerName::TargetGroup(name) => format!("tg/{name}"),
            BalancerName::Exact(BalancerId::Classic(name)) => format!("elb/{name}"),
            BalancerName::Exact(BalancerId::TargetGroup(arn)) => arn.clone(),
        };
        f.pad(&with_port(&name, self.port))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ARN: &str = "arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/web/0a1b";

    #[test]
    fn every_spelling_of_a_balancer_is_understood() {
        let with_port = format!("{ARN}:8080");
        for (text, meaning) in [
            (" web ", "web"),
            ("web:8080", "tg/web:8080"),
            ("ELB/web", "elb/web"),
            ("arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/web", "elb/web"),
            (ARN, ARN),
            (&with_port, &with_port),
        ] {
            let parsed: BalancerRef = text.parse().expect(text);
            assert_eq!((parsed.to_string().as_str(), parsed.name.name()), (meaning, "web"));
        }
    }

    #[test]
    fn a_bad_balancer_says_what_is_wrong() {
        for (text, cause) in [
            ("web:0", "port from 1 to 65535"),
            ("elb/web:80", "from its listeners"),
            ("alb/web", "prefix"),
            ("web_1", "letters, digits and hyphens"),
            ("arn:aws:elasticloadbalancing:r:1:loadbalancer/app/web/1", "its target group"),
            ("arn:aws:s3:::web", "not the ARN"),
        ] {
            let error = text.parse::<BalancerRef>().expect_err(text);
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #[test]
        fn whatever_is_accepted_reads_back_the_same(
            text in "(elb/|tg/|arn:aws:elasticloadbalancing:r:1:targetgroup/)?[a-zé/:0-9 -]{0,12}"
        ) {
            if let Ok(parsed) = text.parse::<BalancerRef>() {
                prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
            }
        }
    }
}
