//! The `usher:` tag keys, and their misspellings.

use std::collections::BTreeMap;

use super::{Stack, Warning, WarningCode, text};

pub type Tags = BTreeMap<String, String>;

pub const MANAGED_BY: &str = "usher:managed-by";
pub const MODE: &str = "usher:mode";
pub const BALANCERS: &str = "usher:balancers";
pub const ENABLE_ZONE: &str = "usher:enable-zone";
pub const REGISTER_TIMEOUT: &str = "usher:register-timeout";
pub const DRAIN_TIMEOUT: &str = "usher:drain-timeout";
pub const GRACE: &str = "usher:grace";
pub const HEALTH_GATE: &str = "usher:health-gate";
pub const ON_UNHEALTHY: &str = "usher:on-unhealthy";
pub const MIN_HEALTHY: &str = "usher:min-healthy";
pub const HEALTH_CHECK_TYPE: &str = "usher:health-check-type";
pub const FIX_HEALTH_CHECK_TYPE: &str = "usher:fix-health-check-type";
pub const ON_VOLUME_FAILURE: &str = "usher:on-volume-failure";
/// Followed by a device name.
pub const VOLUME: &str = "usher:volume:";
pub const SUBNETS: &str = "usher:subnets";
pub const MEMBERS: &str = "usher:members";
pub const ABANDON_LIMIT: &str = "usher:abandon-limit";
pub const ON_BAD_BUILD: &str = "usher:on-bad-build";
pub const LINGER: &str = "usher:linger";
pub const BEFORE_REGISTER: &str = "usher:before-register";
pub const AFTER_DRAIN: &str = "usher:after-drain";
pub const COMMAND_TIMEOUT: &str = "usher:command-timeout";
pub const ON_COMMAND_FAILURE: &str = "usher:on-command-failure";
pub const POOL: &str = "usher:pool";

/// Usher writes these itself. A roll has further tags that begin with its key and a colon.
pub(crate) const ROLL: &str = "usher:roll";
pub(crate) const REPLACE: &str = "usher:replace";

pub(crate) const PREFIX: &str = "usher:";

const KEYS: &[&str] = &[
    MANAGED_BY,
    MODE,
    BALANCERS,
    ENABLE_ZONE,
    REGISTER_TIMEOUT,
    DRAIN_TIMEOUT,
    GRACE,
    HEALTH_GATE,
    ON_UNHEALTHY,
    MIN_HEALTHY,
    HEALTH_CHECK_TYPE,
    FIX_HEALTH_CHECK_TYPE,
    ON_VOLUME_FAILURE,
    SUBNETS,
    MEMBERS,
    ABANDON_LIMIT,
    ON_BAD_BUILD,
    LINGER,
    BEFORE_REGISTER,
    AFTER_DRAIN,
    COMMAND_TIMEOUT,
    ON_COMMAND_FAILURE,
];

pub(crate) fn is_of_a_roll(key: &str) -> bool {
    key.strip_prefix(ROLL).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
}

/// Whether `roll` or `replace` keeps its progress in this tag.
pub(crate) fn is_progress(key: &str) -> bool {
    key == REPLACE || is_of_a_roll(key)
}

/// The stack that a group or an instance has opted into.
pub fn manager(tags: &Tags) -> Option<&str> {
    tags.get(MANAGED_BY).map(|name| name.trim()).filter(|name| !name.is_empty())
}

/// Whether IAM lets `stack` write to a balancer. IAM does not trim the value, so neither does this.
pub(crate) fn grants_writes(tags: &Tags, stack: &Stack) -> bool {
    tags.get(MANAGED_BY).is_some_and(|name| name == stack.as_str())
}

pub fn list<'a>(tags: &'a Tags, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    text::items(tags.get(key).map_or("", String::as_str))
}

/// A warning for each key on `owner` that looks like one of Usher's and is not.
pub fn misspelt(tags: &Tags, owner: &str) -> Vec<Warning> {
    let warn = |key: &String| {
        if is_near_mode(key, &tags[key]) {
            return Some(WarningCode::MisspeltTag.because(format!(
                "{owner} has the tag {key:?}, so Usher only observes until it is removed: the right \
                 spelling is {MODE}"
            )));
        }
        let intended = intended_volume(key).or_else(|| intended(key).map(str::to_owned));
        let advice = match (intended, key.trim().to_lowercase().starts_with(PREFIX)) {
            _ if key == POOL => {
                format!("that tag is for volumes, and a group needs {VOLUME}<device>")
            }
            (Some(known), _) => format!("the right spelling is {known}"),
            (None, true) => "Usher has no such tag".into(),
            (None, false) => return None,
        };
        Some(
            WarningCode::MisspeltTag
                .because(format!("{owner} has the tag {key:?}, which is ignored: {advice}")),
        )
    };
    let known = |key: &str| KEYS.contains(&key) || key.starts_with(VOLUME) || is_progress(key);
    tags.keys().filter(|key| !known(key)).filter_map(warn).collect()
}

/// Whether a key looks like a misspelling of `usher:mode`, and so may be meant to stop writes.
pub(crate) fn has_misspelt_mode(tags: &Tags) -> bool {
    tags.iter().any(|(key, value)| is_near_mode(key, value))
}

fn is_near_mode(key: &str, value: &str) -> bool {
    let letters: String = key.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    // `user:mode` may be someone else's tag, so there the value must be one of Usher's too.
    let ours = letters.starts_with("usher") || text::nearest(value, ["observe", "off"]).is_some();
    let near = intended(key) == Some(MODE)
        || (letters.len() < 12 && strsim::damerau_levenshtein(&letters, "ushermode") <= 1);
    key != MODE && ours && near
}

fn intended_volume(key: &str) -> Option<String> {
    let key = key.trim().to_lowercase().replace("/dev/", "");
    let words: Vec<&str> = key.split([':', '-', '_', '/', '.', ' ']).collect();
    let (prefix, name, device) = match words[..] {
        [prefix, name] => (prefix, name, "<device>"),
        [prefix, name, device] => (prefix, name, device),
        _ => return None,
    };
    let distance = strsim::damerau_levenshtein;
    let near = (prefix == "usher" && distance(name, "volume") <= 2)
        || (distance(prefix, "usher") == 1 && name == "volume" && words.len() == 3);
    near.then(|| format!("{VOLUME}{device}"))
}

fn intended(key: &str) -> Option<&'static str> {
    let key = key.trim().to_lowercase();
    let (prefix, name) = key.split_once([':', '-', '_', '/', '.', ' '])?;
    // `user:` is one letter away and common, so a prefix that is off needs the exact name.
    let names = || KEYS.iter().map(|key| &key[PREFIX.len()..]);
    let name = match strsim::damerau_levenshtein(prefix, "usher") {
        0 => text::nearest(name, names())?,
        1 => names().find(|known| *known == name)?,
        _ => return None,
    };
    KEYS.iter().copied().find(|key| &key[PREFIX.len()..] == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(key: &str) -> Option<String> {
        let warnings = misspelt(&Tags::from([(key.into(), "x".into())]), "web");
        warnings.first().and_then(|w| w.message.rsplit(' ').next()).map(str::to_owned)
    }

    #[test]
    fn a_near_miss_gets_the_right_spelling() {
        for (key, right) in [
            ("Usher:Managed-By", MANAGED_BY),
            (" usher:mode ", MODE),
            ("usher:managed_by", MANAGED_BY),
            ("usher:balancer", BALANCERS),
            ("usher-enable-zones", ENABLE_ZONE),
            ("uhser:grace", GRACE),
            ("Usher:Volumes:/dev/sdf", "usher:volume:sdf"),
            ("usher:volume", "usher:volume:<device>"),
            ("usher:on-volume-fail", ON_VOLUME_FAILURE),
        ] {
            assert_eq!(advice(key).as_deref(), Some(right), "{key}");
        }
        assert_eq!(advice("usher:colour").as_deref(), Some("tag"));
    }

    #[test]
    fn other_peoples_tags_and_correct_ones_get_no_warning() {
        for key in ["Name", "user:model", "aws:autoscaling:groupName", "usher-team", MODE] {
            assert_eq!(advice(key), None, "{key}");
        }
    }
}
