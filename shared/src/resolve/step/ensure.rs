//! For `ensure`: finds the subject, checks its opt-in, and refuses what cannot be changed in place.

use crate::execution::{Context, Execution, ResolvedGroup, ResolvedInstance, StepError};
use crate::model::tags::Tags;
use crate::model::{
    Code, EnsureRequest, Failure, Group, Settings, Subject, group_deleting, group_not_found,
    not_found,
};
use crate::resolve::plan::{admission, replacement};

pub(super) async fn resolve(
    cx: &Context,
    execution: &mut Execution,
    request: &EnsureRequest,
) -> Result<(), StepError> {
    match &request.subject {
        Subject::Group(wanted) => {
            let group =
                cx.aws.group(&wanted.name).await?.ok_or_else(|| group_not_found(&wanted.name))?;
            if group.deleting {
                return Err(group_deleting(&group.name).into());
            }
            check_opt_in(cx, execution, Some(&group), &group.tags)?;
        }
        Subject::Instance(wanted) => {
            let id = &wanted.id;
            let instance = cx.aws.instance(id).await?.ok_or_else(|| not_found(id))?;
            if instance.state.is_dead() {
                let message = format!("{id} is {}", instance.state);
                return Err(Code::InstanceNotRunning
                    .because(message, "Launch another instance.")
                    .into());
            }
            let group = match instance.group_name() {
                Some(name) => cx.aws.group(name).await?,
                None => None,
            };
            let (zone, read_at) = (instance.zone.clone(), execution.now());
            execution.resolved.instance = ResolvedInstance { zone, read_at, ..Default::default() };
            check_opt_in(cx, execution, group.as_ref(), &instance.tags)?;
            if let Some((differences, refusal)) =
                replacement::of_instance(&instance, instance.group_name(), wanted)
            {
                execution.differences = differences;
                return Err(refusal.into());
            }
        }
        // Its own stage does the checking. This read makes a wrong endpoint fail in seconds.
        Subject::ClassicLoadBalancer(wanted) => {
            if cx.aws.classic_setup(&wanted.name).await?.is_none() {
                execution.saw(format!("no Classic ELB is named {}", wanted.name));
            }
        }
    }
    Ok(())
}

/// The subject's `own` tags count only if it is in no group.
fn check_opt_in(
    cx: &Context,
    execution: &mut Execution,
    group: Option<&Group>,
    own: &Tags,
) -> Result<(), Failure> {
    execution.resolved.group = group.map(|group| ResolvedGroup::named(&group.name));
    let Some(stack) = &cx.stack else { return Ok(()) };
    let (tags, owner) = match group {
        Some(group) => (&group.tags, format!("group {}", group.name)),
        None => (own, execution.subject().to_owned()),
    };
    let (settings, problems) = Settings::read(tags, &owner);
    execution.warn_all(problems.warnings);
    admission::check_opt_in(&settings, stack, &owner, execution.policy())?;
    execution.resolved.settings.managed_by = settings.managed_by;
    Ok(())
}
