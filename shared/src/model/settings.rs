//! What the tags on a group or a standalone instance ask for.

use serde::{Deserialize, Serialize};

use super::tags::{self, Tags};
use super::{
    BalancerChoice, BalancerRef, Code, CommandKind, Failure, Group, HealthChecks, HookResult,
    MinHealthy, Span, VolumeSpec, WantedVolumes, Warning, WarningCode, document_name, text,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Enforce,
    Observe,
    Off,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub managed_by: Option<String>,
    pub mode: Mode,
    pub balancers: Vec<BalancerRef>,
    pub enable_zone: bool,
    pub register_timeout: Option<Span>,
    pub drain_timeout: Option<Span>,
    pub grace: Option<Span>,
    pub health_gate: bool,
    pub on_unhealthy: HookResult,
    pub min_healthy: u32,
    pub health_checks: Option<HealthChecks>,
    pub fix_health_checks: bool,
    pub volumes: Vec<VolumeSpec>,
    /// What is wrong with the first volume tag that cannot be read.
    pub unreadable_volume: Option<Failure>,
    pub on_volume_failure: HookResult,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            managed_by: None,
            mode: Mode::default(),
            balancers: Vec::new(),
            enable_zone: true,
            register_timeout: None,
            drain_timeout: None,
            grace: None,
            health_gate: false,
            on_unhealthy: HookResult::Continue,
            min_healthy: 1,
            fix_health_checks: false,
            health_checks: None,
            volumes: Vec::new(),
            unreadable_volume: None,
            on_volume_failure: HookResult::Continue,
        }
    }
}

/// What is wrong with a set of tags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TagProblems {
    /// Values that cannot be read and that fail the request.
    pub invalid: Vec<Failure>,
    /// Misspelt keys, and values that cannot be read but do not fail the request.
    pub warnings: Vec<Warning>,
}

/// What a value that cannot be read leads to.
#[derive(Clone, Copy)]
enum IfInvalid {
    Fail,
    Warn,
}

impl Settings {
    /// By whichever stack manages it.
    pub(crate) fn is_enforced(&self) -> bool {
        self.managed_by.is_some() && self.mode == Mode::Enforce
    }

    /// Reads the tags of `owner`. A value that cannot be read is listed, and counts as whichever
    /// choice writes least.
    pub fn read(tags: &Tags, owner: &str) -> (Self, TagProblems) {
        use IfInvalid::{Fail, Warn};

        let problems = TagProblems { invalid: Vec::new(), warnings: tags::misspelt(tags, owner) };
        let mut reader = Reader { tags, owner, problems };
        let default = Self::default();
        let (volumes, unreadable_volume) = reader.volumes();
        let mut settings = Self {
            managed_by: tags::manager(tags).map(str::to_owned),
            mode: reader
                .get_with_fallback(tags::MODE, mode, Fail, Mode::Off)
                .unwrap_or(default.mode),
            balancers: tags::list(tags, tags::BALANCERS)
                .filter_map(|item| reader.checked(tags::BALANCERS, item.parse(), Fail).ok())
                .map(|choice: BalancerChoice| choice.balancer)
                .collect(),
            enable_zone: reader
                .get_with_fallback(tags::ENABLE_ZONE, text::flag, Fail, false)
                .unwrap_or(default.enable_zone),
            register_timeout: reader.get(tags::REGISTER_TIMEOUT, timeout, Fail),
            drain_timeout: reader.get(tags::DRAIN_TIMEOUT, timeout, Fail),
            grace: reader.get(tags::GRACE, str::parse, Fail),
            health_gate: reader
                .get(tags::HEALTH_GATE, text::flag, Fail)
                .unwrap_or(default.health_gate),
            on_unhealthy: reader
                .get(tags::ON_UNHEALTHY, hook_result, Fail)
                .unwrap_or(default.on_unhealthy),
            min_healthy: reader
                .get(tags::MIN_HEALTHY, str::parse, Fail)
                .and_then(MinHealthy::count)
                .unwrap_or(default.min_healthy),
            on_volume_failure: reader
                .get(tags::ON_VOLUME_FAILURE, hook_result, Fail)
                .unwrap_or(default.on_volume_failure),
            // A wrong health check type never fails a launch, so neither do the tags about it.
            health_checks: reader.get(tags::HEALTH_CHECK_TYPE, str::parse, Warn),
            fix_health_checks: reader
                .get(tags::FIX_HEALTH_CHECK_TYPE, text::flag, Warn)
                .unwrap_or(default.fix_health_checks),
            volumes,
            unreadable_volume,
        };
        reader.get(tags::ABANDON_LIMIT, text::count, Fail);
        reader.get(tags::ON_BAD_BUILD, super::options::cancels_refresh, Fail);
        reader.get(tags::LINGER, str::parse::<Span>, Fail);
        reader.get(tags::COMMAND_TIMEOUT, timeout, Fail);
        reader.get(tags::ON_COMMAND_FAILURE, hook_result, Fail);
        // The command itself fails. Here it only warns, because it must not block a removal.
        for kind in CommandKind::ALL {
            reader.get(kind.tag(), document_name, Warn);
        }
        if settings.mode == Mode::Enforce && tags::has_misspelt_mode(tags) {
            settings.mode = Mode::Observe;
        }
        (settings, reader.problems)
    }

    /// The health checks that `group` should have, if there is any reason to expect some.
    pub(crate) fn wanted_checks(&self, group: &Group) -> Option<HealthChecks> {
        self.health_checks.clone().or_else(|| (!group.attached.is_empty()).then(HealthChecks::elb))
    }
}

/// Reads a timeout, which unlike other durations cannot be zero.
pub fn timeout(text: &str) -> Result<Span, String> {
    match text.parse()? {
        Span::ZERO => Err("a timeout must be at least 1s; leave it out for the default".into()),
        span => Ok(span),
    }
}

pub(super) fn hook_result(text: &str) -> Result<HookResult, String> {
    text::one_of(text, &[("continue", HookResult::Continue), ("abandon", HookResult::Abandon)])
}

fn mode(text: &str) -> Result<Mode, String> {
    text::one_of(
        text,
        &[("enforce", Mode::Enforce), ("observe", Mode::Observe), ("off", Mode::Off)],
    )
}

struct Reader<'a> {
    tags: &'a Tags,
    owner: &'a str,
    problems: TagProblems,
}

type Parser<T> = fn(&str) -> Result<T, String>;

impl Reader<'_> {
    /// `None` if the tag is missing or cannot be read.
    fn get<T>(&mut self, key: &str, parse: Parser<T>, if_invalid: IfInvalid) -> Option<T> {
        let parsed = parse(self.tags.get(key)?);
        self.checked(key, parsed, if_invalid).ok()
    }

    /// `None` if the tag is missing, and `fallback` if it cannot be read. It is for a tag whose
    /// default allows writes.
    fn get_with_fallback<T>(
        &mut self,
        key: &str,
        parse: Parser<T>,
        if_invalid: IfInvalid,
        fallback: T,
    ) -> Option<T> {
        self.tags.contains_key(key).then(|| self.get(key, parse, if_invalid).unwrap_or(fallback))
    }

    /// The volumes that can be read, and the failure of the first that cannot. That failure stops
    /// a launch. Here it only warns, because it must not block a manual request.
    fn volumes(&mut self) -> (Vec<VolumeSpec>, Option<Failure>) {
        let (wanted, unreadable) = WantedVolumes::of_tags(self.tags);
        let failures = unreadable
            .into_iter()
            .filter_map(|(key, cause)| self.checked::<()>(key, Err(cause), IfInvalid::Warn).err());
        (wanted.new, Vec::from_iter(failures).into_iter().next())
    }

    fn checked<T>(
        &mut self,
        key: &str,
        parsed: Result<T, String>,
        if_invalid: IfInvalid,
    ) -> Result<T, Failure> {
        parsed.map_err(|cause| {
            let message = format!("the tag {key} on {}: {cause}", self.owner);
            let failure = Code::InvalidInput.because(message, "Correct the tag.");
            match if_invalid {
                IfInvalid::Fail => self.problems.invalid.push(failure.clone()),
                IfInvalid::Warn => {
                    self.problems.warnings.push(WarningCode::InvalidTag.because(&failure.message))
                }
            }
            failure
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(pairs: &[(&str, &str)]) -> (Settings, TagProblems) {
        Settings::read(&crate::model::fixtures::tags(pairs), "web")
    }

    #[test]
    fn no_tags_mean_the_defaults() {
        assert_eq!(read(&[]), (Settings::default(), TagProblems::default()));
    }

    #[test]
    fn a_bad_value_fails_the_request_unless_it_is_about_volumes_or_the_health_check_type() {
        for (key, failures, warnings) in [
            (tags::MODE, 1, 0),
            (tags::BALANCERS, 1, 0),
            (tags::ENABLE_ZONE, 1, 0),
            (tags::REGISTER_TIMEOUT, 1, 0),
            (tags::DRAIN_TIMEOUT, 1, 0),
            (tags::GRACE, 1, 0),
            (tags::HEALTH_GATE, 1, 0),
            (tags::ON_UNHEALTHY, 1, 0),
            (tags::MIN_HEALTHY, 1, 0),
            (tags::ON_VOLUME_FAILURE, 1, 0),
            (tags::HEALTH_CHECK_TYPE, 0, 1),
            (tags::FIX_HEALTH_CHECK_TYPE, 0, 1),
            ("usher:volume:sdf", 0, 1),
        ] {
            let (settings, problems) = read(&[(key, "?")]);
            assert_eq!(
                (problems.invalid.len(), problems.warnings.len()),
                (failures, warnings),
                "{key}"
            );
            assert_eq!(
                settings.unreadable_volume.is_some(),
                key.starts_with(tags::VOLUME),
                "{key}"
            );
        }
    }

    #[test]
    fn values_are_trimmed_and_words_ignore_case() {
        let (settings, problems) = read(&[
            (tags::MANAGED_BY, " usher "),
            (tags::MODE, "Observe"),
            (tags::BALANCERS, " a, b:81  elb/c"),
            (tags::ENABLE_ZONE, "FALSE"),
            (tags::GRACE, " 0"),
        ]);
        assert_eq!(problems, TagProblems::default());
        assert_eq!(settings.managed_by.as_deref(), Some("usher"));
        assert_eq!(text::joined(&settings.balancers), "a, tg/b:81, elb/c");
        assert_eq!((settings.mode, settings.enable_zone), (Mode::Observe, false));
        assert_eq!(settings.grace, Some(Span::ZERO));
    }

    #[test]
    fn a_near_miss_of_the_mode_tag_means_observe() {
        for (key, value, mode) in [
            ("usher:Mode", "observe", Mode::Observe),
            ("Usher:mode ", "enforce", Mode::Observe),
            ("usher:mdoe", "off", Mode::Observe),
            ("usher_mode", "", Mode::Observe),
            ("UsherMode", "observe", Mode::Observe),
            ("uhser:mode", "Observe", Mode::Observe),
            ("user:mode", "blue", Mode::Enforce),
            ("mode", "observe", Mode::Enforce),
            ("usher:grase", "1m", Mode::Enforce),
        ] {
            let (settings, problems) = read(&[(key, value)]);
            assert_eq!(settings.mode, mode, "{key}");
            let says = problems.warnings.iter().any(|it| it.message.contains("only observes"));
            assert_eq!(says, mode == Mode::Observe, "{key}");
        }
        assert_eq!(read(&[(tags::MODE, "off"), ("usher:Mode", "enforce")]).0.mode, Mode::Off);
    }

    #[test]
    fn one_bad_balancer_does_not_lose_the_others() {
        let (settings, problems) = read(&[(tags::BALANCERS, "a b:x c")]);
        assert_eq!(text::joined(&settings.balancers), "a, c");
        assert!(problems.invalid[0].message.starts_with("the tag usher:balancers on web: \"b:x\""));
    }

    proptest! {
        #[test]
        fn an_unreadable_value_is_reported_and_never_permits_a_write(value in "[g-m ]{0,8}\\PC?x") {
            let (settings, problems) = read(&[
                (tags::MODE, &value),
                (tags::ENABLE_ZONE, &value),
                (tags::ON_UNHEALTHY, &value),
            ]);
            prop_assert_eq!(problems.invalid.len(), 3);
            prop_assert_eq!((settings.mode, settings.enable_zone), (Mode::Off, false));
            prop_assert_eq!(settings.on_unhealthy, HookResult::Continue);
        }
    }
}
