//! Creates or completes a Classic ELB: one write at a time, each planned from a fresh reading.

use async_trait::async_trait;

use super::{Context, Flow, Step, Trouble, journal};
use crate::aws::AwsError;
use crate::decide::classic;
use crate::decide::classic_refusal::{self, Case, Surroundings};
use crate::decide::schedule::{self, READ_LAG};
use crate::decide::seating::not_opted_in;
use crate::model::text::joined;
use crate::model::{
    BalancerId, BalancerPort, Change, ClassicElb, ClassicSpec, ClassicWrite, Code, Feature,
    InstanceRecord, Span, Subject, Time, tags,
};
use crate::run::Run;

/// Each says that what the call asked for, or something in its place, is already there.
const DUPLICATE: [&str; 3] =
    ["DuplicateLoadBalancerName", "DuplicateAccessPointName", "DuplicateListener"];

pub struct EnsureBalancer;

#[async_trait]
impl Step for EnsureBalancer {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        let Some(Subject::ClassicLoadBalancer(wanted)) = run.ensure.as_ref().map(|it| &it.subject)
        else {
            return Ok(Flow::Done);
        };
        let wanted = match &cx.stack {
            Some(stack) => classic_refusal::managed(wanted, stack)?,
            None => (**wanted).clone(),
        };
        let name = wanted.name.as_str();
        journal::catch_up(cx, run).await?;
        let found = match observe(cx, &wanted).await {
            // One call may know a new balancer before another does.
            Err(error) if error.is_missing_balancer() => {
                return wait(run, run.now + Span(5), format!("{name} to come up"));
            }
            found => found?,
        };
        let writes = classic::missing(&wanted, found.as_ref());
        let pending: Vec<Change> =
            writes.iter().flat_map(|it| classic::changes(name, it)).collect();
        if found.is_some() {
            run.ledger.confirm(run.now, |change| classic::has_landed(change, &pending));
        }

        let created = run.plan.balancer_created;
        let ungranted = cx.stack.as_ref().filter(|stack| {
            found.as_ref().is_some_and(|elb| !tags::grants_writes(&elb.tags, stack))
        });
        // An answered creation is not repeated: a slow cloud would fail it, or make its listeners twice.
        let coming_up = found.as_ref().map_or(created.is_some(), |elb| !elb.ready);
        let tags_may_lag = ungranted.is_some() && created.is_some_and(|at| run.now - at < READ_LAG);
        if (coming_up || tags_may_lag) && !run.is_dry() {
            let pause = schedule::eager_poll(run.now - run.stage_began, run.salt());
            return wait(run, run.now + pause, format!("{name} to come up"));
        }
        if let Some(stack) = ungranted {
            return Err(not_opted_in(name, stack).into());
        }
        vet(cx, run, &wanted, found.as_ref(), &writes).await?;
        let Some(next) = writes.first() else { return Ok(Flow::Done) };
        cx.require(Feature::AllowBalancers)?;
        if run.is_dry() {
            journal::rehearse(run, &pending);
            return Ok(Flow::Done);
        }
        let until = advance(cx, run, name, next).await?;
        let why = format!("the {} of {name}", joined(writes.iter().map(ClassicWrite::part)));
        wait(run, until, why)
    }
}

/// Attributes and tags are read only if they matter, since some AWS-compatible clouds have none.
async fn observe(cx: &Context, wanted: &ClassicSpec) -> Result<Option<ClassicElb>, AwsError> {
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

/// Runs before every write, so that an instance that is taken out during a long wait stays out.
async fn vet(
    cx: &Context,
    run: &mut Run,
    wanted: &ClassicSpec,
    found: Option<&ClassicElb>,
    writes: &[ClassicWrite],
) -> Result<(), Trouble> {
    let mut around = Surroundings::default();
    for write in writes {
        match write {
            ClassicWrite::Create(_) if !wanted.subnets.is_empty() => {
                around.subnets = cx.aws.subnet_locations(&wanted.subnets).await?;
            }
            ClassicWrite::AttachSubnets(ids) => {
                around.subnets = cx.aws.subnet_locations(ids).await?
            }
            ClassicWrite::EnableZones(_) => {
                if let Some(vpc) = found.and_then(|elb| elb.vpc.as_deref()) {
                    around.needs_subnets = !cx.aws.is_default_vpc(vpc).await?;
                }
            }
            ClassicWrite::Register(ids) => {
                let names: Vec<String> = ids.iter().map(ToString::to_string).collect();
                around.instances = cx.aws.instances(&names).await?;
                let place =
                    BalancerPort { balancer: BalancerId::Classic(wanted.name.clone()), port: None };
                for id in ids {
                    if cx.store.load::<InstanceRecord>(id).await?.item.is_held_from(&place) {
                        around.held.push(id.clone());
                    }
                }
            }
            _ => {}
        }
    }
    let case = Case { wanted, found, around: &around };
    run.plan.differences = case.differences();
    if !run.plan.differences.is_empty() {
        return Err(classic_refusal::replacement(&wanted.name, &run.plan.differences).into());
    }
    Ok(writes.iter().try_for_each(|write| case.check(write))?)
}

/// Sends `write`, unless an earlier one may still show. Says when to read again.
async fn advance(
    cx: &Context,
    run: &mut Run,
    name: &str,
    write: &ClassicWrite,
) -> Result<Time, Trouble> {
    let (part, changes) = (write.part(), classic::changes(name, write));
    let mut sent = run.plan.balancer_writes.get(part).copied().unwrap_or_default();
    let what = format!("the update of the {part} of {name}");
    if let Some(until) = journal::until_applied(run, sent, &what, |it| changes.contains(it))? {
        return Ok(until);
    }
    if run.is_overdue() {
        return Ok(run.now);
    }
    let creating = matches!(write, ClassicWrite::Create(_));
    match journal::write(cx, run, &changes, cx.aws.write_classic(name, write)).await {
        Ok(_) => sent.add(run.now),
        // The next readings tell whether what is there is what was wanted.
        Err(Trouble::Aws(error)) if error.is(&DUPLICATE) || error.is_missing_balancer() => {
            run.saw(format!("AWS answered {} for the {part} of {name}", error.code));
            sent.last = Some(run.now);
            if creating {
                run.ledger.confirm(run.now, |change| changes.contains(change));
            }
        }
        Err(trouble) => return Err(trouble),
    }
    run.plan.balancer_writes.insert(part.into(), sent);
    if creating {
        run.plan.balancer_created = Some(run.now);
    }
    Ok(run.now + Span(2))
}

fn wait(run: &Run, until: Time, why: String) -> Result<Flow, Trouble> {
    if run.is_overdue() {
        return Err(Trouble::Failure(Code::TimedOut.because(
            format!("gave up after {} waiting for {why}", run.now - run.started),
            "Run it again, with a longer timeout if need be. It picks up what has been made.",
        )));
    }
    Ok(Flow::Wait { until, why })
}
