//! The inputs that start a workflow.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rollout::roll_id;
use super::scalars::Minimum;
use super::{Duration, Flag, Limit, List, check_limits, from_value};
use crate::model::{
    BalancerChoice, Failure, HookAction, InstanceId, MinHealthy, Options, Request, Span, Trigger,
    Workflow, text,
};

pub(crate) const MAX_REASON: usize = 200;

pub fn read_request(workflow: Workflow, input: &Value) -> Result<Request, Failure> {
    read_request_and_options(workflow, input).map(|(request, _)| request)
}

pub(crate) fn read_request_and_options(
    workflow: Workflow,
    input: &Value,
) -> Result<(Request, Options), Failure> {
    check_limits(input, Limit::Input)?;
    if workflow.transition().is_none() {
        return from_value::<MoveInput>(input)?.into_request(workflow);
    }
    let TimedHookInput { instance_id, hook, .. } = from_value(input)?;
    Ok((
        Request { hook: Some(hook), ..Request::new(instance_id, Trigger::Hook) },
        Options::default(),
    ))
}

/// At most how old the event was that started a `launch` or a `terminate`.
pub(crate) fn event_age(input: &Value) -> Span {
    input["event_age"].as_u64().map_or(TimedHookInput::ON_TIME, Span)
}

/// Whether a removal must put the member in Standby, whatever its group's health checks.
pub(crate) fn asks_for_standby(input: &Value) -> bool {
    Flag::deserialize(&input["standby"]).is_ok_and(|flag| flag.0)
}

/// The input of `launch` and `terminate`. It is the same whichever way the event came, so that a
/// repeat names the same execution with the same input.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookInput {
    pub instance_id: InstanceId,
    pub hook: HookAction,
}

/// A [`HookInput`], with the age in seconds of an event that came late.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TimedHookInput {
    instance_id: InstanceId,
    hook: HookAction,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event_age: Option<u64>,
}

impl TimedHookInput {
    const ON_TIME: Span = Span(5);

    /// The longest that a hook's heartbeat timeout can be, so the first heartbeat goes at once.
    const OF_UNKNOWN_AGE: Span = Span(7200);

    pub(crate) fn new(instance_id: InstanceId, hook: HookAction, age: Option<Span>) -> Self {
        let age = age.unwrap_or(Self::OF_UNKNOWN_AGE);
        Self { instance_id, hook, event_age: (age > Self::ON_TIME).then_some(age.0) }
    }
}

/// The input of `register` and `deregister`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveInput {
    #[schemars(with = "String")]
    instance_id: InstanceId,
    /// Names or ARNs, with `:PORT` for a target group and `@N` for the interface of an `ip` target.
    /// Leave it out for all of the instance's.
    balancers: Option<List<BalancerChoice>>,
    /// Whether a balancer may be extended into the instance's zone.
    enable_availability_zone: Option<Flag>,
    /// Whether to wait for health, or for the drain.
    wait: Option<Flag>,
    /// How long the instance may fail its checks while it boots.
    grace: Option<Duration>,
    /// How long to wait in all, up to 24 hours.
    timeout: Option<Duration>,
    /// How many other healthy instances a removal must leave on each balancer: `2` or `75%`.
    min_healthy: Option<Minimum>,
    /// Remove the instance whatever that leaves.
    force: Option<Flag>,
    /// Put the member in Standby as it is removed, so that it is not replaced if it is then stopped.
    standby: Option<Flag>,
    /// Why the instance is taken out, for whoever finds it held. Up to 200 characters.
    reason: Option<String>,
    /// Set by `usher roll`. The request is then refused if anyone but that roll holds the instance.
    roll: Option<String>,
    /// Report what would change, and change nothing.
    dry_run: Option<Flag>,
    /// `manual`, unless Usher's own functions set `state_change`, `spot` or `sweep`.
    trigger: Option<String>,
    /// Ansible's name for `balancers`.
    ec2_elbs: Option<List<BalancerChoice>>,
    /// Ansible's name for `timeout`. 0 means the default.
    wait_timeout: Option<Duration>,
    /// Ansible's `present` or `absent`, which must agree with the workflow.
    state: Option<String>,
}

impl MoveInput {
    /// The workflow that `state` asks for, if it is given.
    pub fn workflow(&self) -> Result<Option<Workflow>, Failure> {
        let states = [("present", Workflow::Register), ("absent", Workflow::Deregister)];
        let state = self.state.as_deref().map(|state| text::one_of(state, &states));
        state.transpose().map_err(|cause| invalid("state", &cause))
    }

    /// The balancers as they were named, each with its interface.
    pub fn balancers(&self) -> &[BalancerChoice] {
        self.balancers.as_ref().or(self.ec2_elbs.as_ref()).map_or(&[], |list| &list.0)
    }

    /// `min_healthy`, as a count or a percentage.
    pub fn min_healthy(&self) -> Option<impl std::fmt::Display> {
        self.min_healthy.as_ref().map(|minimum| minimum.0)
    }

    fn into_request(self, workflow: Workflow) -> Result<(Request, Options), Failure> {
        if let Some(asked) = self.workflow()?.filter(|asked| *asked != workflow) {
            return Err(invalid("state", &format!("asks to {asked}, but this is {workflow}")));
        }
        let flag = |flag: Option<Flag>| flag.map(|flag| flag.0);
        let trigger = trigger(self.trigger.as_deref())?;
        let manual_removal = workflow == Workflow::Deregister && trigger == Trigger::Manual;
        if flag(self.standby) == Some(true) && !manual_removal {
            return Err(invalid("standby", "is only for a manual deregister; leave it out"));
        }
        let reason = self.reason.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        match reason.as_ref().map(|it| it.chars().count()) {
            Some(_) if !manual_removal => {
                return Err(invalid("reason", "is only for a manual deregister; leave it out"));
            }
            Some(length) if length > MAX_REASON => {
                return Err(invalid(
                    "reason",
                    &format!("has {length} characters, over the limit of {MAX_REASON}"),
                ));
            }
            _ => {}
        }
        let roll = self.roll.map(|id| roll_id("roll", &id)).transpose()?;
        let (balancers, min_healthy) =
            (balancers(self.balancers, self.ec2_elbs)?, self.min_healthy.map(|it| it.0));
        let request = Request {
            trigger,
            hook: None,
            balancers: balancers.iter().map(|choice| choice.balancer.clone()).collect(),
            enable_zone: flag(self.enable_availability_zone),
            wait: flag(self.wait).unwrap_or(true),
            grace: self.grace.map(|grace| grace.0),
            timeout: timeout(self.timeout, self.wait_timeout)?,
            min_healthy: min_healthy.and_then(MinHealthy::count),
            force: flag(self.force).unwrap_or(false),
            dry_run: flag(self.dry_run).unwrap_or(false),
            instance: self.instance_id,
        };
        Ok((request, Options { reason, roll, ..Options::new(balancers, min_healthy) }))
    }
}

fn trigger(name: Option<&str>) -> Result<Trigger, Failure> {
    let triggers = [
        ("manual", Trigger::Manual),
        ("state_change", Trigger::StateChange),
        ("spot", Trigger::Spot),
        ("sweep", Trigger::Sweep),
    ];
    text::one_of(name.unwrap_or("manual"), &triggers).map_err(|cause| invalid("trigger", &cause))
}

fn balancers(
    ours: Option<List<BalancerChoice>>,
    ansible: Option<List<BalancerChoice>>,
) -> Result<Vec<BalancerChoice>, Failure> {
    let (field, List(balancers)) = match (ours, ansible) {
        (None, None) => return Ok(Vec::new()),
        (Some(list), None) => ("balancers", list),
        (None, Some(list)) => ("ec2_elbs", list),
        (Some(_), Some(_)) => {
            return Err(invalid("ec2_elbs", "is another name for balancers; give one"));
        }
    };
    let max = Request::MAX_BALANCERS;
    match balancers.len() {
        // An unset variable in a pipeline must not come to mean every balancer.
        0 => Err(invalid(field, "is empty; leave it out to mean all of the instance's balancers")),
        count if count > max => {
            Err(invalid(field, &format!("has {count} items, over the limit of {max}")))
        }
        _ => Ok(balancers),
    }
}

pub(super) fn timeout(
    ours: Option<Duration>,
    ansible: Option<Duration>,
) -> Result<Option<Span>, Failure> {
    match (ours.map(|d| d.0), ansible.map(|d| d.0).filter(|span| *span != Span::ZERO)) {
        (Some(_), Some(_)) => Err(invalid("wait_timeout", "is another name for timeout; give one")),
        (Some(Span::ZERO), None) => {
            Err(invalid("timeout", "must be at least 1s; to skip the wait, turn wait off"))
        }
        (ours, ansible) => Ok(ours.or(ansible)),
    }
}

pub(super) fn invalid(field: &str, cause: &str) -> Failure {
    Failure::invalid(format!("{field}: {cause}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn ansible_parameters_and_quoted_values_mean_the_same() {
        let plain = json!({"instance_id": "i-0abc1234", "balancers": ["a", "b:81"], "wait": false,
            "timeout": 90, "min_healthy": 2});
        let ansible = json!({"instance_id": " I-0ABC1234", "ec2_elbs": "a, b:81", "wait": "No",
            "wait_timeout": 90.0, "min_healthy": "2", "state": "Absent", "grace": null});
        let request = read_request(Workflow::Deregister, &plain).expect("valid");
        assert_eq!((request.wait, request.timeout), (false, Some(Span(90))));
        assert_eq!(read_request(Workflow::Deregister, &ansible), Ok(request));
    }

    #[test]
    fn a_wait_timeout_of_zero_means_the_default() {
        let input = json!({"instance_id": "i-0abc1234", "wait_timeout": 0});
        assert_eq!(read_request(Workflow::Register, &input).map(|r| r.timeout), Ok(None));
    }

    #[test]
    fn a_bad_input_names_the_field_and_the_cause() {
        let with = |field: &str, value: Value| json!({"instance_id": "i-0abc1234", field: value});
        for (input, message) in [
            (json!({}), "missing field `instance_id`"),
            (json!(["i-0abc1234"]), "expected an object with fields, found a list"),
            (json!({"InstanceId": "i-0abc1234"}), "did you mean instance_id?"),
            (json!({"instance_id": "web"}), "instance_id: \"web\" is not an instance id"),
            (with("balancer", json!("a")), "did you mean balancers?"),
            (with("colour", json!(1)), "the known ones are instance_id, balancers,"),
            (with("balancers", json!([])), "balancers: is empty"),
            (with("balancers", json!(["a", {}])), "balancers: item 2: expected a single value"),
            (with("balancers", json!(vec!["a"; 101])), "101 items, over the limit of 100"),
            (with("wait", json!("maybe")), "wait: \"maybe\" is not true or false"),
            (with("timeout", json!("25h")), "timeout: \"25h\" is over the limit of 24h"),
            (with("timeout", json!(0)), "timeout: must be at least 1s"),
            (with("min_healthy", json!(-1)), "min_healthy: \"-1\" is not a whole number"),
            (with("state", json!("absent")), "state: asks to deregister, but this is register"),
            (with("standby", json!(true)), "standby: is only for a manual deregister"),
            (with("trigger", json!("hook")), "trigger: \"hook\" is not one of"),
        ] {
            let failure = read_request(Workflow::Register, &input).expect_err(message);
            assert!(failure.message.contains(message), "{}", failure.message);
        }
    }
}
