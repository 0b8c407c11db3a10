//! Turns a request into a plan: reads what is true now, decides whether to go ahead and on which
//! balancers, and records the intent. It writes nothing to AWS.

mod admit;
mod balancers;
mod by_hand;
mod claim;
mod ensure;
mod floor;
mod search;

use async_trait::async_trait;

use self::claim::{claim, name_owners};
pub(super) use self::floor::release as release_reservations;
use super::{Context, Flow, Step, Trouble};
use crate::decide::bookkeeping;
use crate::decide::wanted::finishes_hold;
use crate::model::tags::BALANCERS;
use crate::model::{Code, InstanceItem, Request, WarningCode};
use crate::run::Run;

pub struct Resolve;

#[async_trait]
impl Step for Resolve {
    async fn run(&self, cx: &Context, run: &mut Run) -> Result<Flow, Trouble> {
        if let Some(request) = run.ensure.clone() {
            return ensure::resolve(cx, run, &request).await;
        }
        if run.plan.generation.is_some() {
            return Ok(Flow::Done);
        }
        let request = run.request()?;
        if run.plan.aim.is_none()
            && let Some(flow) = admit::admit(cx, run, &request).await?
        {
            return Ok(flow);
        }
        search::search(cx, run, &request).await?;
        balancers::look_up(cx, run, &request).await?;

        let nowhere = run.plan.seats.is_empty() && run.plan.missing.is_empty();
        if nowhere && run.workflow.registers() && !was_left_in_standby(cx, run, &request).await? {
            lift_holds(cx, run, &request).await?;
            return nowhere_to_join(run, &request);
        }
        // A sweep that finishes a removal by hand owes the same care as that removal did.
        let by_hand = request.is_manual() || finishes_hold(run.workflow, &request, &run.plan);
        if !by_hand {
            return claim(cx, run, &request).await;
        }
        let claimed = match by_hand::vet(cx, run, &request).await {
            Ok(Some(wait)) => return Ok(wait),
            Ok(None) => claim(cx, run, &request).await,
            Err(trouble) => Err(trouble),
        };
        if claimed.as_ref().is_err_and(Trouble::may_pass) {
            return claimed;
        }
        // From here on the hold, or the refusal, stands in for the reservations.
        floor::release(cx, run).await;
        claimed
    }
}

fn nowhere_to_join(run: &mut Run, request: &Request) -> Result<Flow, Trouble> {
    let reason =
        format!("{} has no balancer: none is attached, tagged or recorded", request.instance);
    if request.is_manual() {
        return Err(Code::BalancerNotFound
            .because(reason, format!("Name a balancer, or set the {BALANCERS} tag."))
            .into());
    }
    run.plan.idle = Some(reason);
    Ok(Flow::Done)
}

/// Whether a manual registration lifts a hold for which Usher put the member in Standby.
async fn was_left_in_standby(cx: &Context, run: &Run, request: &Request) -> Result<bool, Trouble> {
    if !request.is_manual() || run.plan.seen_hold.is_none() {
        return Ok(false);
    }
    let record = cx.store.load::<InstanceItem>(&request.instance).await?.item;
    Ok(record.ends_standby(run.started, bookkeeping::named_places(run, request)))
}

/// A worker whose volume failed is held too, and nothing else could lift that.
async fn lift_holds(cx: &Context, run: &mut Run, request: &Request) -> Result<(), Trouble> {
    if !request.is_manual() || run.plan.seen_hold.is_none() || run.is_dry() {
        return Ok(());
    }
    let view = &*run;
    let lift = |record: &mut InstanceItem| {
        let lifted = bookkeeping::holds_to_lift(record, view, request);
        bookkeeping::lift_hold(record, view, request);
        record.finish_lift(&view.execution);
        (lifted, record.hold.is_none())
    };
    let (lifted, free) = cx.store.update(&request.instance, cx.aws.now(), lift).await?;
    name_owners(run, &lifted);
    if free {
        run.warn(WarningCode::NoEffect.because(format!(
            "the hold on {} is lifted, though it has nowhere to join",
            request.instance
        )));
    }
    Ok(())
}
