//! The `EnsureBalancer` stage. It makes one write at a time, each planned from a fresh read.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::plan::checks::{self, Checks, Referenced};
use super::plan::groups::Times;
use super::plan::{self, Update};
use crate::aws::AwsError;
use crate::execution::{
    Answer, Context, Execution, Next, READ_LAG, State, Step, StepError, StepResult, Targets, Write,
    Writes,
};
use crate::model::text::joined;
use crate::model::{
    BalancerId, BalancerPort, Change, ClassicElb, ClassicSpec, ClassicWrite, Code, Feature,
    InstanceRecord, Span, Subject, Time, not_opted_in, tags,
};
use crate::record;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    /// When AWS accepted the creation, or called it a duplicate.
    balancer_created: Option<Time>,
    /// By the part of the balancer that they supply.
    balancer_writes: BTreeMap<String, Writes>,
    /// By the same parts. See [`Update::unknown_since`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    balancer_unknown_since: BTreeMap<String, Time>,
    /// Listing every group is too much to repeat before each write.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    balancer_groups_read: bool,
}

pub struct EnsureBalancer;

#[async_trait]
impl Step for EnsureBalancer {
    async fn run(&self, cx: &Context, state: &mut State) -> StepResult {
        let State { execution, targets, private, .. } = state;
        let Some(Subject::ClassicLoadBalancer(wanted)) = execution.ensure().map(|it| &it.subject)
        else {
            return Ok(Next::DONE);
        };
        let wanted = match &cx.stack {
            Some(stack) => checks::managed(wanted, stack)?,
            None => (**wanted).clone(),
        };
        let (name, mut progress) = (wanted.name.as_str(), private.open::<Progress>()?);
        let (policy, clock) = (execution.policy(), execution.clock());
        execution.warn_all(crate::model::tags::misspelt(&wanted.tags, name));
        record::catch_up(cx, execution, targets).await?;
        let found = match read(cx, &wanted).await {
            // One call may know a new balancer before another does.
            Err(error) if error.is_missing_balancer() => {
                return wait(execution, clock.now + Span(5), format!("{name} to come up"));
            }
            found => found?,
        };
        let found = found.as_ref();
        let writes = plan::missing(&wanted, found);
        let pending: Vec<Change> = writes.iter().flat_map(|it| plan::changes(name, it)).collect();
        execution.confirm(|change| found.is_some() && plan::shows(change, &pending));

        let created = progress.balancer_created;
        let untagged_for = cx
            .stack
            .as_ref()
            .filter(|stack| found.is_some_and(|elb| !tags::grants_writes(&elb.tags, stack)));
        // An answered creation is not repeated: a slow cloud would fail it, or make its listeners twice.
        let coming_up = found.map_or(created.is_some(), |elb| !elb.ready);
        let tags_may_lag =
            untagged_for.is_some() && created.is_some_and(|at| clock.now - at < READ_LAG);
        if (coming_up || tags_may_lag)
            && let Some(until) = policy.allow_wait(clock.poll_soon(clock.in_stage()))
        {
            return wait(execution, until, format!("{name} to come up"));
        }
        if let Some(stack) = untagged_for {
            return Err(not_opted_in(name, stack).into());
        }

        // Before every write, so that an instance that is taken out during a long wait stays out.
        let referenced = &read_referenced(cx, &wanted, found, &writes).await?;
        let checks = Checks { wanted: &wanted, found, referenced };
        execution.differences = checks.differences();
        if !execution.differences.is_empty() {
            return Err(checks::replacement(name, &execution.differences).into());
        }
        writes.iter().try_for_each(|write| checks.check(write))?;
        // This adds only warnings, so it may fail, as on a cloud with no Auto Scaling.
        if let Some(times) = Times::of(&wanted, found).filter(|_| !progress.balancer_groups_read) {
            let groups = cx.aws.all_groups().await;
            progress.balancer_groups_read = !groups.as_ref().is_err_and(AwsError::is_transient);
            execution.warn_all(groups.iter().flatten().flat_map(|it| times.warnings(&it.group)));
        }
        let Some(write) = writes.first() else { return Ok(Next::DONE) };
        cx.require(Feature::AllowBalancers)?;
        if execution.report_if_dry_run(&pending) {
            return Ok(Next::DONE);
        }
        let unknown_since = progress.balancer_unknown_since.get(write.part()).copied();
        let update = Update { name, write, unknown_since };
        let until = send(cx, execution, targets, &mut progress, update).await?;
        let goal = format!("the {} of {name}", joined(writes.iter().map(ClassicWrite::part)));
        wait(execution, until, goal)
    }
}

/// Attributes and tags are read only if they matter, since some AWS-compatible clouds have none.
async fn read(cx: &Context, wanted: &ClassicSpec) -> Result<Option<ClassicElb>, AwsError> {
    let name = &wanted.name;
    let Some(mut elb) = cx.aws.classic_setup(name).await? else { return Ok(None) };
    if !wanted.attributes.is_empty() {
        elb.attributes = cx.aws.classic_attributes(name).await?;
    }
    if !wanted.tags.is_empty() {
        elb.tags = cx.aws.balancer_tags(&BalancerId::Classic(name.clone())).await?;
    }
    Ok(Some(elb))
}

async fn read_referenced(
    cx: &Context,
    wanted: &ClassicSpec,
    found: Option<&ClassicElb>,
    writes: &[ClassicWrite],
) -> Result<Referenced, AwsError> {
    let mut referenced = Referenced::default();
    for write in writes {
        match write {
            ClassicWrite::Create(_) if !wanted.subnets.is_empty() => {
                referenced.subnets = cx.aws.subnet_locations(&wanted.subnets).await?;
            }
            ClassicWrite::AttachSubnets(ids) => {
                referenced.subnets = cx.aws.subnet_locations(ids).await?
            }
            ClassicWrite::EnableZones(_) => {
                if let Some(vpc) = found.and_then(|elb| elb.vpc.as_deref()) {
                    referenced.needs_subnets = !cx.aws.is_default_vpc(vpc).await?;
                }
            }
            ClassicWrite::Register(ids) => {
                let names: Vec<String> = ids.iter().map(ToString::to_string).collect();
                referenced.instances = cx.aws.instances(&names).await?;
                let port =
                    BalancerPort { balancer: BalancerId::Classic(wanted.name.clone()), port: None };
                for id in ids {
                    if cx.store.load::<InstanceRecord>(id).await?.item.is_held_from(&port) {
                        referenced.held.push(id.clone());
                    }
                }
            }
            _ => {}
        }
    }
    Ok(referenced)
}

/// Sends `update`, unless an earlier call may still show. Returns when to read again.
async fn send(
    cx: &Context,
    execution: &mut Execution,
    targets: &Targets,
    progress: &mut Progress,
    update: Update<'_>,
) -> Result<Time, StepError> {
    let (name, part, changes) = (update.name, update.write.part(), update.changes());
    let is_own = |change: &Change| changes.contains(change);
    let sent = progress.balancer_writes.entry(part.into()).or_default();
    let what = format!("the update of the {part} of {name}");
    if let Some(until) = execution.wait_for_earlier(*sent, &what, is_own)? {
        return Ok(until);
    }
    if execution.clock().is_overdue() {
        return Ok(execution.now());
    }
    let call = cx.aws.write_classic(name, update.write);
    let Some(applied) = execution.apply(cx, targets, &update, sent, call).await? else {
        return Ok(execution.now());
    };
    let creating = matches!(update.write, ClassicWrite::Create(_));
    if let Answer::Tolerated(error) = applied.answer {
        execution.saw(format!("AWS answered {} for the {part} of {name}", error.code));
        if plan::time_to_appear(&error).is_some() {
            progress.balancer_unknown_since.entry(part.into()).or_insert(execution.now());
            return Ok(applied.read_at);
        }
        sent.last = Some(execution.now());
        // If an earlier call of its own got no answer, that call made the duplicate.
        execution.confirm(|change| creating && is_own(change));
    }
    if creating {
        progress.balancer_created = Some(execution.now());
    }
    Ok(applied.read_at)
}

fn wait(execution: &Execution, until: Time, goal: String) -> StepResult {
    let clock = execution.clock();
    if !clock.is_overdue() {
        return Ok(Next::wait(until, goal));
    }
    let failure = Code::TimedOut.because(
        format!("gave up after {} waiting for {goal}", clock.elapsed()),
        "Run it again, with a longer timeout if need be. It goes on from what exists.",
    );
    Err(execution.refusals.explain(failure, |_| true).into())
}
