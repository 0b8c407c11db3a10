//! Searches the account for balancers that hold the instance. Only a person's request does this.

use crate::aws::Page;
use crate::model::{Balancer, BalancerId, BalancerPort, Request, WarningCode};
use crate::run::{InstancePlan, Patience, Run, Search, Source, Wanted};
use crate::steps::{Context, Trouble};

/// Keeps its place in the plan after every call, so that throttling never makes it start again.
pub(super) async fn search(cx: &Context, run: &mut Run, request: &Request) -> Result<(), Trouble> {
    while let Some(search) = run.plan.search.clone() {
        run.plan.search = match search {
            Search::Classic { marker } => {
                let page = cx.aws.classic_elbs_holding(request.instance.as_str(), marker).await?;
                page.items.into_iter().for_each(|id| found(run, id));
                Some(match page.next {
                    Some(next) => Search::Classic { marker: Some(next) },
                    None => Search::TargetGroups { marker: None },
                })
            }
            Search::TargetGroups { marker } => {
                let is_first = marker.is_none();
                let vpc = run.plan.instance.vpc.clone();
                let page = match cx.aws.target_groups(marker).await {
                    Err(error) if is_first && error.rules_out_target_groups(vpc.as_deref()) => {
                        run.warn(WarningCode::NotSearched.because(format!(
                            "target groups were not searched, because this endpoint has no API for them ({error})"
                        )));
                        Page { items: Vec::new(), next: None }
                    }
                    page => page?,
                };
                let candidate = |group: Balancer| {
                    let InstancePlan { vpc, address, .. } = &run.plan.instance;
                    let target =
                        group.target_for(&request.instance, vpc.as_deref(), address.as_deref())?;
                    Some((group.id, target))
                };
                Some(Search::Asking {
                    candidates: page.items.into_iter().filter_map(candidate).collect(),
                    next: page.next,
                })
            }
            Search::Asking { mut candidates, next } => match candidates.pop() {
                None => next.map(|next| Search::TargetGroups { marker: Some(next) }),
                Some((id, target)) => {
                    match cx.aws.health_of(&id, &target).await {
                        Ok(ports) if !ports.is_empty() => found(run, id),
                        Err(error) if !error.is_missing_balancer() => return Err(error.into()),
                        _ => {}
                    }
                    Some(Search::Asking { candidates, next })
                }
            },
        };
        run.patience = Patience::default();
    }
    Ok(())
}

fn found(run: &mut Run, balancer: BalancerId) {
    let balancer = BalancerPort { balancer, port: None }.into();
    run.plan.wanted.push(Wanted { balancer, source: Source::Found, address: None });
}
