//! Reads the instance, its group and its record, and asks whether the request should go ahead.

use crate::decide::admission::{Admission, Situation};
use crate::decide::schedule::{self, READ_LAG};
use crate::decide::{repair, wanted};
use crate::model::tags::MODE;
use crate::model::{
    BalancerName, BalancerPort, BalancerRef, Code, DesiredState, Group, Hook, InstanceItem, Mode,
    Request, Settings, Stack, Transition, WarningCode, Workflow,
};
use crate::run::{GroupPlan, HookState, InstancePlan, Plan, Run, Search, Wanted};
use crate::steps::crowd::readings;
use crate::steps::{Context, Flow, Trouble};

/// `None` when the request is admitted and planning goes on.
pub(super) async fn admit(
    cx: &Context,
    run: &mut Run,
    request: &Request,
) -> Result<Option<Flow>, Trouble> {
    let id = &request.instance;
    // First, so that heartbeats have their pace however the other reads go.
    if let Some(hook) = request.hook.as_ref().filter(|_| run.plan.group.is_none()) {
        let has_ours = |hooks: &Vec<Hook>| hooks.iter().any(|it| it.name == hook.name);
        let ask = async { Ok(cx.aws.hooks(&hook.group).await?) };
        let question = format!("hooks {}", hook.group);
        let hooks = readings::settings(cx, run, &question, has_ours, ask).await?;
        adopt_hooks(run, &hooks);
    }
    // Early, so that waiting for it wastes no other call.
    let of_hook = match &request.hook {
        Some(hook) => Some(readings::group(cx, run, &hook.group).await?),
        None => None,
    };
    // Known early, so that an outage of the table delays no group that Usher does not write for.
    if let Some(group) = of_hook.as_ref().and_then(Option::as_ref) {
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let ours = settings.managed_by.as_deref() == cx.stack.as_ref().map(Stack::as_str);
        let mode = if ours { settings.mode } else { Mode::Off };
        // A redriven run that has written must not come to read as a dry run.
        run.plan.settings.mode =
            if run.ledger.serial > 0 && mode == Mode::Observe { Mode::Off } else { mode };
    }
    // Before the instance is read, so that any intent recorded after these reads is noticed at the claim.
    let record = cx.store.load::<InstanceItem>(id).await?.item;
    let instance = cx.aws.instance(id).await?;
    let member = match cx.aws.member(id).await {
        Err(error) if error.is_unsupported() => None,
        Err(error)
            if error.may_be_unsupported()
                && request.hook.is_none()
                && instance.as_ref().is_none_or(|it| it.group_name().is_none()) =>
        {
            None
        }
        member => member?,
    };
    let group_name =
        request.hook.as_ref().map(|hook| &hook.group).or(member.as_ref().map(|m| &m.group));
    let group = match (of_hook, group_name) {
        (None, Some(name)) => readings::group(cx, run, name).await?,
        (group, _) => group.flatten(),
    };

    // A member's settings come from its group: its own tags arrive late and are never updated.
    let own_tags =
        instance.as_ref().filter(|_| group_name.is_none()).map(|instance| &instance.tags);
    let tags = group.as_ref().map(|group| &group.tags).or(own_tags).cloned().unwrap_or_default();
    let mut situation = Situation {
        workflow: run.workflow,
        request,
        stack: cx.stack.as_ref(),
        instance: instance.as_ref(),
        member: member.as_ref(),
        group: group.as_ref(),
        settings: &Settings::default(),
        record: &record,
        waited: run.now - run.stage_began,
        clock: cx.aws.now(),
    };
    let (settings, problems) = Settings::read(&tags, &situation.owner());
    situation.settings = &settings;
    let admission = situation.admit();

    let ours = |name: &String| cx.stack.as_ref().is_none_or(|stack| name == stack.as_str());
    if settings.managed_by.as_ref().is_none_or(ours) {
        problems.warnings.into_iter().for_each(|warning| run.warn(warning));
    }
    run.plan = Plan {
        // With `--direct`, the mode is some stack's business and not the caller's.
        settings: Settings {
            mode: cx.stack.as_ref().map_or(Mode::Enforce, |_| settings.mode),
            ..settings.clone()
        },
        group: group.as_ref().map(|group| group_plan(group, run.plan.group.as_ref())),
        instance: InstancePlan {
            finished: !run.workflow.registers() && situation.is_finished(),
            in_transit: member
                .as_ref()
                .is_some_and(|it| it.lifecycle.is_launching() || it.lifecycle.is_terminating()),
            ..InstancePlan::of(instance.as_ref(), run.now)
        },
        seen_generation: record.generation,
        seen_hold: record.hold.clone(),
        seen_aim: record.desired_state(),
        unsettled_until: run.now
            + (record.last_write.unwrap_or_default() + READ_LAG - situation.clock).min(READ_LAG),
        standby: run.plan.standby.take(),
        ..Plan::default()
    };
    // Leaving Standby may run the launch hook too, for a member that is not new.
    let launching =
        member.as_ref().is_none_or(|it| it.lifecycle.is_pending()) && !record.is_leaving_standby();
    let missed =
        |instance| repair::missed_its_launch(&record, instance, &settings, situation.clock);
    if !launching && !instance.as_ref().is_some_and(missed) {
        (run.plan.settings.volumes, run.plan.settings.unreadable_volume) = (Vec::new(), None);
    }
    if settings.managed_by.as_ref().is_some_and(ours) || cx.stack.is_none() {
        // Nobody is there to correct an event, so automation does what it safely can, and fails after.
        match problems.invalid.first() {
            Some(invalid) if request.is_manual() => return Err(invalid.clone().into()),
            _ => run.plan.faults = problems.invalid,
        }
    }
    if member.is_none() && request.hook.is_none() {
        obey_former_group(cx, run, &record).await?;
        let mode = run.plan.settings.mode;
        let refused = mode == Mode::Off || (mode == Mode::Observe && !run.is_dry());
        if refused && mode != settings.mode && cx.stack.is_some() {
            let reason = format!("{MODE} is not enforce on the group that {id} was in");
            if !request.is_manual() {
                return Ok(Some(Flow::Skip(reason)));
            }
            let next = format!("Set {MODE} to enforce, or use --direct.");
            return Err(Code::NotManaged.because(reason, next).into());
        }
    }
    // Only a redriven execution comes here after a write, which its report must not call a dry run.
    if run.ledger.serial > 0 && run.is_dry() {
        run.plan.settings.mode = Mode::Enforce;
        return Ok(Some(Flow::Skip(format!("{MODE} is now observe on {}", situation.owner()))));
    }
    match admission {
        Admission::Proceed(aim) => {
            let in_standby = member.as_ref().is_some_and(|it| it.lifecycle.is_standby());
            proceed(run, request, &record, aim);
            // Leaving Standby joins them all, also one that was attached since the member left.
            if in_standby && aim == DesiredState::In && request.balancers.is_empty() {
                run.plan.wanted.extend(wanted::attached(&run.plan));
                // Its start did not undo what its stop removed, since it was in Standby.
                if record.is_out_since_a_stop() {
                    let usual = wanted::usual(run.workflow, request, &run.plan, &record);
                    run.plan.wanted.extend(usual);
                }
            }
        }
        Admission::Idle(reason) => {
            if record.hold.is_some()
                && group.is_some_and(|group| !group.attached.is_empty())
                && request.hook.as_ref().is_some_and(|hook| !hook.enters_warm_pool())
            {
                run.warn(WarningCode::NoEffect.because(format!("the hold on {id} cannot keep Auto Scaling from registering it with the attached balancers")));
            }
            run.plan.idle = Some(reason);
            return Ok(Some(Flow::Done));
        }
        // Observing must not delay a launch.
        Admission::Wait(why) if run.is_dry() && run.hook.is_some() => {
            return Ok(Some(Flow::Skip(format!("would wait for {why}"))));
        }
        Admission::Wait(why) => {
            let until = run.now + schedule::eager_poll(situation.waited, run.salt());
            return Ok(Some(Flow::Wait { until, why }));
        }
        Admission::Skip(reason) => return Ok(Some(Flow::Skip(reason))),
        Admission::Refuse(failure) => return Err(failure.into()),
    }
    if run.plan.wanted.len() > 2 * Request::MAX_BALANCERS {
        return Err(too_many(request).into());
    }
    Ok(None)
}

/// A terminated member is in no group any more, but that group's mode and pause still apply.
async fn obey_former_group(
    cx: &Context,
    run: &mut Run,
    record: &InstanceItem,
) -> Result<(), Trouble> {
    let Some(name) = record.group.as_ref().filter(|_| run.plan.instance.finished) else {
        return Ok(());
    };
    if let Some(group) = readings::group(cx, run, name).await? {
        let (settings, _) = Settings::read(&group.tags, name);
        run.plan.settings.mode = settings.mode;
        // It may have died before a sweep had recorded it on all of them.
        let unrecorded = |it: &BalancerRef| {
            !record.memberships.iter().any(|known| it.name.may_mean(&known.place.balancer))
        };
        if settings.managed_by.as_deref() == cx.stack.as_ref().map(Stack::as_str) {
            run.plan.settings.balancers =
                settings.balancers.into_iter().filter(unrecorded).collect();
        }
    }
    run.plan.group = Some(GroupPlan { name: name.clone(), ..GroupPlan::default() });
    Ok(())
}

pub(super) fn too_many(request: &Request) -> crate::model::Failure {
    Code::InvalidInput.because(
        format!(
            "{} has more balancers and ports than the limit of {}",
            request.instance,
            Request::MAX_BALANCERS
        ),
        "Name fewer balancers in one request.",
    )
}

fn proceed(run: &mut Run, request: &Request, record: &InstanceItem, aim: DesiredState) {
    run.plan.aim = Some(aim);
    run.plan.wanted = wanted::wanted(run.workflow, request, &run.plan, record);
    if wanted::finishes_hold(run.workflow, request, &run.plan) {
        run.plan.wanted.retain(|Wanted { balancer, .. }| match &balancer.name {
            BalancerName::Exact(id) => {
                record.is_taken_out_of(&BalancerPort { balancer: id.clone(), port: balancer.port })
            }
            _ => false,
        });
    }
    if run.workflow == Workflow::Deregister && request.is_manual() && request.balancers.is_empty() {
        run.plan.search = Some(Search::Classic { marker: None });
    }
}

/// Takes the timeouts of our hook, which the event does not carry, and notes any others.
fn adopt_hooks(run: &mut Run, hooks: &[Hook]) {
    let Some(progress) = &mut run.hook else { return };
    let (name, group) = (progress.action.name.clone(), progress.action.group.clone());
    match hooks.iter().find(|hook| hook.name == name) {
        Some(ours) => {
            (progress.heartbeat_timeout, progress.global_timeout) =
                (ours.heartbeat_timeout, Some(ours.global_timeout))
        }
        None => {
            progress.state = HookState::Ended;
            run.warn(
                WarningCode::HookEnded
                    .because(format!("group {group} no longer has the hook {name}")),
            );
        }
    }
    let others = hooks
        .iter()
        .filter(|hook| hook.name != name && hook.transition == Some(Transition::Launch));
    let other_hooks = others.map(|hook| hook.global_timeout).max();
    run.plan.group = Some(GroupPlan { name: group, other_hooks, ..GroupPlan::default() });
}

fn group_plan(group: &Group, known: Option<&GroupPlan>) -> GroupPlan {
    GroupPlan {
        name: group.name.clone(),
        attached: group.attached.clone(),
        grace_period: group.grace_period,
        other_hooks: known.and_then(|known| known.other_hooks),
    }
}
