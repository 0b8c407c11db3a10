//! The `usher:` tag keys, and their misspellings.

use std::collections::BTreeMap;

use super::{Stack, Warning, WarningCode, text};

pub type Tags = BTreeMap<String, String>;

/// On a group, instance, balancer, load balancer, volume, snapshot, KMS key or SSM document; no
/// default. The stack's exact name, which lets that stack use the resource.
pub const MANAGED_BY: &str = "usher:managed-by";
/// On a group or a standalone instance; default `enforce`. `observe` releases hooks at once and
/// reports what Usher would do, and `off` only releases hooks.
pub const MODE: &str = "usher:mode";
/// On a group or a standalone instance; no default. The balancers to join besides the attached
/// ones.
pub const BALANCERS: &str = "usher:balancers";
/// On a group or a standalone instance; default `true`. Whether Usher may enable the instance's
/// zone on a load balancer.
pub const ENABLE_ZONE: &str = "usher:enable-zone";
/// On a group or a standalone instance; default the grace plus 10 minutes. How long a registration
/// may take.
pub const REGISTER_TIMEOUT: &str = "usher:register-timeout";
/// On a group or a standalone instance; default the draining time plus 10 minutes. How long a
/// removal may take.
pub const DRAIN_TIMEOUT: &str = "usher:drain-timeout";
/// On a group or a standalone instance: how long a new instance may fail its health checks. The
/// default is the larger of 300 s and the group's grace period, plus the check's interval times its
/// healthy threshold.
pub const GRACE: &str = "usher:grace";
/// On a group; default `false`. With `true`, Usher registers with the attached balancers during the
/// launch hook, and holds the hook until the member is healthy.
pub const HEALTH_GATE: &str = "usher:health-gate";
/// On a group; default `continue`. With `abandon`, a launch that fails its health checks during the
/// hook is abandoned.
pub const ON_UNHEALTHY: &str = "usher:on-unhealthy";
/// On a group or a standalone instance; default `1`. How many healthy instances a manual removal
/// must leave, as `2` or `75%`; a termination also waits for that many.
pub const MIN_HEALTHY: &str = "usher:min-healthy";
/// On a group; default `ELB` if a balancer is attached. The health check type that the group should
/// have.
pub const HEALTH_CHECK_TYPE: &str = "usher:health-check-type";
/// On a group; default `false`. With `true`, each launch corrects a wrong health check type, which
/// needs `AllowHealthCheckFix`.
pub const FIX_HEALTH_CHECK_TYPE: &str = "usher:fix-health-check-type";
/// On a group; default `continue`. With `abandon`, a launch whose volume fails is abandoned.
pub const ON_VOLUME_FAILURE: &str = "usher:on-volume-failure";
/// On a group, with a device name at the end of the key; no default. A volume for each new member,
/// such as `size=100 type=gp3` or `pool=kafka`.
pub const VOLUME: &str = "usher:volume:";
/// On a load balancer; by default Usher chooses. The subnets that Usher may add to it, each with
/// its addresses for an NLB, as in `subnet-0abc=eipalloc-0def`.
pub const SUBNETS: &str = "usher:subnets";
/// On a Classic ELB or target group; by default only attached groups may join automatically.
/// Further groups and instance ids that may, or `any`; `prefix:shop-` admits every group whose name
/// begins with `shop-`.
pub const MEMBERS: &str = "usher:members";
/// On a group; default `3`. How many launches may be abandoned until one serves.
pub const ABANDON_LIMIT: &str = "usher:abandon-limit";
/// On a group; default `alarm`. With `cancel-refresh`, an unhealthy launch cancels the running
/// instance refresh, which needs `AllowRefreshCancel`.
pub const ON_BAD_BUILD: &str = "usher:on-bad-build";
/// On a group or a standalone instance; default `0`. How long to wait after the drain, before
/// `usher:after-drain` runs and the hook is completed.
pub const LINGER: &str = "usher:linger";
/// On a group or a standalone instance; no default. An SSM document that runs after the volumes are
/// attached, and before the instance is registered.
pub const BEFORE_REGISTER: &str = "usher:before-register";
/// On a group or a standalone instance; no default. An SSM document that runs after the drain, and
/// before the hook is completed.
pub const AFTER_DRAIN: &str = "usher:after-drain";
/// On a group or a standalone instance; default `15m`. How long an SSM command may run, up to 24
/// hours.
pub const COMMAND_TIMEOUT: &str = "usher:command-timeout";
/// On a group; default `continue`. With `abandon`, a launch whose `usher:before-register` fails is
/// abandoned.
pub const ON_COMMAND_FAILURE: &str = "usher:on-command-failure";
/// On a volume; no default. The pool that the volume belongs to.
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
