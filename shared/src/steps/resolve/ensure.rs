//! For `ensure`: finds the subject, checks its opt-in, and refuses what cannot be changed in place.

use crate::decide::admission::{consent, not_found};
use crate::decide::{health_check, replacement};
use crate::model::tags::Tags;
use crate::model::{Code, EnsureRequest, GroupSpec, InstanceSpec, Settings, Subject};
use crate::run::{GroupPlan, InstancePlan, Run};
use crate::steps::{Context, Flow, Trouble};

pub(super) async fn resolve(
    cx: &Context,
    run: &mut Run,
    request: &EnsureRequest,
) -> Result<Flow, Trouble> {
    match &request.subject {
        Subject::Group(wanted) => group(cx, run, wanted).await?,
        Subject::Instance(wanted) => instance(cx, run, wanted).await?,
        // Its own step does the checking. A wrong endpoint shows here in seconds, not minutes.
        Subject::ClassicLoadBalancer(wanted) => {
            if cx.aws.classic_setup(&wanted.name).await?.is_none() {
                run.saw(format!("no Classic ELB is named {}", wanted.name));
            }
        }
    }
    Ok(Flow::Done)
}

async fn group(cx: &Context, run: &mut Run, wanted: &GroupSpec) -> Result<(), Trouble> {
    let group =
        cx.aws.group(&wanted.name).await?.ok_or_else(|| health_check::not_found(&wanted.name))?;
    if group.deleting {
        return Err(health_check::deleting(&group.name).into());
    }
    run.plan.group = Some(GroupPlan { name: group.name.clone(), ..GroupPlan::default() });
    opt_in(cx, run, &group.tags, &format!("group {}", group.name))
}

async fn instance(cx: &Context, run: &mut Run, wanted: &InstanceSpec) -> Result<(), Trouble> {
    let id = &wanted.id;
    let instance = cx.aws.instance(id).await?.ok_or_else(|| not_found(id))?;
    if instance.state.is_dead() {
        return Err(Code::InstanceNotRunning
            .because(format!("{id} is {}", instance.state), "Launch another instance.")
            .into());
    }
    let group = match instance.group_name() {
        Some(name) => cx.aws.group(name).await?,
        None => None,
    };
    run.plan.group =
        group.as_ref().map(|group| GroupPlan { name: group.name.clone(), ..GroupPlan::default() });
    run.plan.instance =
        InstancePlan { zone: instance.zone.clone(), read_at: run.now, ..InstancePlan::default() };
    match &group {
        Some(group) => opt_in(cx, run, &group.tags, &format!("group {}", group.name))?,
        None => opt_in(cx, run, &instance.tags, id.as_str())?,
    }
    let Some((differences, refusal)) =
        replacement::of_instance(&instance, instance.group_name(), wanted)
    else {
        return Ok(());
    };
    run.plan.differences = differences;
    Err(refusal.into())
}

fn opt_in(cx: &Context, run: &mut Run, tags: &Tags, owner: &str) -> Result<(), Trouble> {
    let Some(stack) = &cx.stack else { return Ok(()) };
    let (settings, problems) = Settings::read(tags, owner);
    problems.warnings.into_iter().for_each(|warning| run.warn(warning));
    consent(&settings, stack, owner, !run.is_dry())?;
    run.plan.settings.managed_by = settings.managed_by;
    Ok(())
}
