//! The `classic_load_balancer` subject of `ensure`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::request::invalid;
use super::scalars::scalar;
use super::{Count, Duration, Flag, List, Name};
use crate::model::tags::Tags;
use crate::model::{
    Attributes, CheckSpec, ClassicSpec, Failure, InstanceId, Listener, Scheme, Span, Subject, text,
};

const MAX_LISTENERS: usize = 100;
/// Keeps the report within what a failed execution's cause can hold.
const MAX_INSTANCES: usize = 200;
const MAX_ZONES: usize = 20;

/// A Classic ELB, created if it does not exist. Lists add; nothing is removed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClassicInput {
    name: Name,
    /// `internet-facing` or `internal`. One that differs is refused, and never applied.
    scheme: Option<Name>,
    /// For a default VPC, or a cloud with none. Otherwise give `subnets`.
    availability_zones: Option<List<String>>,
    subnets: Option<List<String>>,
    security_groups: Option<List<String>>,
    listeners: Option<Vec<ListenerInput>>,
    health_check: Option<CheckInput>,
    cross_zone: Option<Flag>,
    /// 1 to 4000 seconds.
    idle_timeout: Option<Duration>,
    /// Up to 3600 seconds. 0 is off.
    draining_timeout: Option<Duration>,
    instances: Option<List<InstanceId>>,
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    tags: Option<BTreeMap<String, TagValue>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListenerInput {
    /// `HTTP`, `HTTPS`, `TCP` or `SSL`.
    protocol: Name,
    port: Count,
    /// By default `HTTP` behind `HTTP` and `HTTPS`, and otherwise `TCP`.
    instance_protocol: Option<Name>,
    /// By default the same as `port`.
    instance_port: Option<Count>,
    /// The ARN of a certificate, for `HTTPS` and `SSL`.
    certificate: Option<Name>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckInput {
    /// Such as `TCP:80` or `HTTP:80/health`.
    target: Option<String>,
    /// 5 to 300 seconds.
    interval: Option<Duration>,
    /// 2 to 60 seconds, and less than the interval.
    timeout: Option<Duration>,
    /// 2 to 10.
    healthy_threshold: Option<Count>,
    /// 2 to 10.
    unhealthy_threshold: Option<Count>,
}

/// YAML may have read it as a number or a boolean.
#[derive(Debug)]
pub(super) struct TagValue(pub String);

impl<'de> Deserialize<'de> for TagValue {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        scalar(from, |value| Ok(Self(value.trim().into())))
    }
}

impl ClassicInput {
    pub(super) fn into_subject(self) -> Result<Subject, Failure> {
        let schemes = [Scheme::InternetFacing, Scheme::Internal].map(|it| (it.name(), it));
        let scheme = self.scheme.map(|scheme| text::one_of(&scheme.0, &schemes));
        let zones = names("availability_zones", self.availability_zones, MAX_ZONES, str::to_owned)?;
        // AWS writes ids in lower case, so another case must not read as a difference.
        let subnets = names("subnets", self.subnets, MAX_ZONES, str::to_lowercase)?;
        if !zones.is_empty() && !subnets.is_empty() {
            return Err(bad("subnets", "give availability_zones or subnets, not both"));
        }
        let instances = self.instances.into_iter().flat_map(|list| list.0);
        Ok(Subject::ClassicLoadBalancer(Box::new(ClassicSpec {
            name: name(self.name.0)?,
            scheme: scheme.transpose().map_err(|cause| bad("scheme", &cause))?,
            zones,
            subnets,
            security_groups: names(
                "security_groups",
                self.security_groups,
                ClassicSpec::MAX_SECURITY_GROUPS,
                str::to_lowercase,
            )?,
            listeners: listeners(self.listeners.unwrap_or_default())?,
            health_check: self.health_check.map(CheckInput::read).transpose()?.unwrap_or_default(),
            attributes: Attributes {
                cross_zone: self.cross_zone.map(|flag| flag.0),
                idle_timeout: seconds("idle_timeout", self.idle_timeout, 1..=4000)?,
                draining_timeout: seconds("draining_timeout", self.draining_timeout, 0..=3600)?,
            },
            instances: distinct("instances", instances, MAX_INSTANCES)?,
            tags: tags(self.tags.unwrap_or_default())?,
        })))
    }
}

fn bad(field: &str, cause: &str) -> Failure {
    invalid(&format!("{}.{field}", ClassicSpec::FIELD), cause)
}

fn name(name: String) -> Result<String, Failure> {
    let legal = name.len() <= 32
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-')
        && name.trim_matches('-') == name;
    if !legal {
        return Err(bad(
            "name",
            &format!("{name:?} is not 1 to 32 letters, digits and inner hyphens"),
        ));
    }
    Ok(name)
}

fn names(
    field: &str,
    list: Option<List<String>>,
    max: usize,
    normalize: fn(&str) -> String,
) -> Result<Vec<String>, Failure> {
    let list = list.map(|list| list.0).unwrap_or_default();
    let legal = |name: &str| {
        (1..=64).contains(&name.len())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
    };
    if let Some(name) = list.iter().find(|name| !legal(name)) {
        return Err(bad(field, &format!("{name:?} is not a name or an id")));
    }
    distinct(field, list.iter().map(|name| normalize(name)), max)
}

fn distinct<T: Ord>(
    field: &str,
    items: impl Iterator<Item = T>,
    max: usize,
) -> Result<Vec<T>, Failure> {
    let items: BTreeSet<T> = items.collect();
    at_most(field, items.len(), max)?;
    Ok(items.into_iter().collect())
}

fn at_most(field: &str, count: usize, max: usize) -> Result<(), Failure> {
    if count > max {
        return Err(bad(field, &format!("has {count}, over the limit of {max}")));
    }
    Ok(())
}

fn seconds(
    field: &str,
    given: Option<Duration>,
    range: RangeInclusive<u64>,
) -> Result<Option<Span>, Failure> {
    match given.map(|given| given.0) {
        Some(Span(seconds)) if !range.contains(&seconds) => Err(bad(
            field,
            &format!("{seconds} is not from {} to {} seconds", range.start(), range.end()),
        )),
        span => Ok(span),
    }
}

fn port(field: &str, Count(number): Count) -> Result<u16, Failure> {
    let port = u16::try_from(number).ok().filter(|port| *port > 0);
    port.ok_or_else(|| bad(field, &format!("{number} is not from 1 to 65535")))
}

fn protocol(text: &str) -> Result<&'static str, String> {
    text::one_of(text, &["HTTP", "HTTPS", "TCP", "SSL"].map(|word| (word, word)))
}

fn listeners(given: Vec<ListenerInput>) -> Result<Vec<Listener>, Failure> {
    at_most("listeners", given.len(), MAX_LISTENERS)?;
    let mut by_port = BTreeMap::new();
    for (index, input) in given.into_iter().enumerate() {
        let path = format!("listeners[{index}]");
        let listener = input.read(&path)?;
        let port = listener.port;
        if *by_port.entry(port).or_insert_with(|| listener.clone()) != listener {
            return Err(bad(&format!("{path}.port"), &format!("another listener has port {port}")));
        }
    }
    Ok(by_port.into_values().collect())
}

impl ListenerInput {
    fn read(self, path: &str) -> Result<Listener, Failure> {
        let at = |field: &str| format!("{path}.{field}");
        let outer = protocol(&self.protocol.0).map_err(|cause| bad(&at("protocol"), &cause))?;
        let inner = self.instance_protocol.map_or(Ok(Listener::plain(outer)), |it| protocol(&it.0));
        let inner = inner.map_err(|cause| bad(&at("instance_protocol"), &cause))?;
        if Listener::plain(outer) != Listener::plain(inner) {
            return Err(bad(&at("instance_protocol"), &format!("{outer} cannot lead to {inner}")));
        }
        let secure = outer != Listener::plain(outer);
        if secure != self.certificate.is_some() {
            let verb = if secure { "needs a" } else { "takes no" };
            return Err(bad(&at("certificate"), &format!("{outer} {verb} certificate")));
        }
        Ok(Listener {
            protocol: outer.into(),
            port: port(&at("port"), self.port)?,
            instance_protocol: inner.into(),
            instance_port: port(&at("instance_port"), self.instance_port.unwrap_or(self.port))?,
            certificate: self.certificate.map(|arn| arn.0),
        })
    }
}

impl CheckInput {
    fn read(self) -> Result<CheckSpec, Failure> {
        let threshold = |field: &str, given: Option<Count>| match given {
            Some(Count(count)) if !(2..=10).contains(&count) => {
                Err(bad(&format!("health_check.{field}"), &format!("{count} is not from 2 to 10")))
            }
            given => Ok(given.map(|count| u64::from(count.0))),
        };
        let target = self.target.map(|given| {
            let cause =
                format!("{given:?} is not like TCP:80, SSL:443, HTTP:80/path or HTTPS:443/path");
            target(given.trim()).ok_or_else(|| bad("health_check.target", &cause))
        });
        let check = CheckSpec {
            target: target.transpose()?,
            interval: seconds("health_check.interval", self.interval, 5..=300)?,
            timeout: seconds("health_check.timeout", self.timeout, 2..=60)?,
            healthy_threshold: threshold("healthy_threshold", self.healthy_threshold)?,
            unhealthy_threshold: threshold("unhealthy_threshold", self.unhealthy_threshold)?,
        };
        if check.timeout.zip(check.interval).is_some_and(|(timeout, interval)| timeout >= interval)
        {
            return Err(bad("health_check.timeout", "must be less than the interval"));
        }
        Ok(check)
    }
}

fn target(text: &str) -> Option<String> {
    let (word, rest) = text.split_once(':')?;
    let (port, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (protocol, port) = (protocol(word).ok()?, port.parse::<u16>().ok()?);
    let legal = port > 0
        && protocol.starts_with("HTTP") != path.is_empty()
        && text.len() <= 1024
        && path.bytes().all(|b| b.is_ascii_graphic());
    legal.then(|| format!("{protocol}:{port}{path}"))
}

fn tags(given: BTreeMap<String, TagValue>) -> Result<Tags, Failure> {
    at_most("tags", given.len(), ClassicSpec::MAX_TAGS)?;
    let fits = |text: &str, length: RangeInclusive<usize>| {
        length.contains(&text.chars().count())
            && text.chars().all(|c| c.is_alphanumeric() || " _.:/=+-@".contains(c))
    };
    let read = |(key, TagValue(value)): (String, TagValue)| {
        let cause = if key.to_lowercase().starts_with("aws:") {
            "keys that begin with aws: are AWS's own"
        } else if !fits(&key, 1..=128) || key.trim() != key {
            "a key has 1 to 128 letters, digits, inner spaces and _.:/=+-@"
        } else if !fits(&value, 0..=256) {
            "a value has up to 256 letters, digits, spaces and _.:/=+-@, so no commas"
        } else {
            return Ok((key, value));
        };
        Err(bad(&format!("tags.{key}"), cause))
    };
    given.into_iter().map(read).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::input::read_ensure;
    use crate::model::{EnsureRequest, Failure};

    fn read(mut fields: Value) -> Result<EnsureRequest, Failure> {
        fields["name"] = fields.get("name").cloned().unwrap_or(json!("web"));
        read_ensure(&json!({"classic_load_balancer": fields}))
    }

    #[test]
    fn spelling_and_defaults_do_not_change_the_meaning() {
        let loose = json!({"scheme": "Internal", "subnets": "Subnet-B, subnet-a subnet-a",
            "listeners": [{"protocol": "http", "port": "80"}],
            "health_check": {"target": " http:80/Up"}, "tags": {"tier": 1}});
        let exact = json!({"scheme": "internal", "subnets": ["subnet-a", "subnet-b"],
            "listeners": [{"protocol": "HTTP", "port": 80, "instance_protocol": "HTTP", "instance_port": 80}],
            "health_check": {"target": "HTTP:80/Up"}, "tags": {"tier": "1"}});
        assert_eq!(read(loose).expect("valid"), read(exact).expect("valid"));
    }

    #[test]
    fn a_bad_field_is_refused_with_its_path() {
        let listener =
            |fields: Value| json!({"listeners": [{"protocol": "TCP", "port": 1}, fields]});
        let check = |fields: Value| json!({"health_check": fields});
        for (fields, message) in [
            (json!({"name": "web-"}), "name: \"web-\" is not"),
            (json!({"scheme": "public"}), "scheme: \"public\" is not one of"),
            (json!({"subnets": "a", "availability_zones": "b"}), "subnets: give"),
            (json!({"security_groups": "a b c d e f"}), "security_groups: has 6"),
            (json!({"idle_timeout": 0}), "idle_timeout: 0 is not from 1 to 4000"),
            (json!({"draining_timeout": "2h"}), "draining_timeout: 7200 is not"),
            (json!({"instances": ["i-1"]}), "instances: item 1:"),
            (json!({"tags": {"a": "b,c"}}), "tags.a: a value has"),
            (listener(json!({"protocol": "TCP", "port": 65536})), "listeners[1].port: 65536"),
            (listener(json!({"protocol": "HTTP", "port": 1})), "listeners[1].port: another"),
            (
                listener(json!({"protocol": "SSL", "port": 2})),
                "listeners[1].certificate: SSL needs",
            ),
            (listener(json!({"protocol": "TCP", "prot": 2})), "listeners[1].prot: unknown field"),
            (check(json!({"target": "HTTP:80"})), "health_check.target: "),
            (check(json!({"interval": 5, "timeout": 5})), "health_check.timeout: must be less"),
            (check(json!({"healthy_threshold": 1})), "health_check.healthy_threshold: 1 is not"),
        ] {
            let said = read(fields).expect_err(message).message;
            assert!(said.starts_with(&format!("classic_load_balancer.{message}")), "{said}");
        }
    }
}
