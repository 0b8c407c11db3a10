//! From a balancer's name to the facts that planning needs.

use std::fmt;

use super::{Context, Trouble};
use crate::model::{Balancer, BalancerFacts, BalancerName, Code, LoadBalancer, Span};

/// Which of the facts that cost a call of their own are needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Needs {
    pub front: bool,
    pub draining: bool,
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.front { " +zones" } else { "" })?;
        f.write_str(if self.draining { " +draining" } else { "" })
    }
}

/// `None` when no balancer has this name.
pub(crate) async fn facts(
    cx: &Context,
    name: &BalancerName,
    needs: Needs,
) -> Result<Option<BalancerFacts>, Trouble> {
    match read(cx, name, needs).await {
        Err(Trouble::Aws(error)) if error.is_missing_balancer() => Ok(None),
        facts => facts,
    }
}

/// The one balancer that has this name. A Classic ELB comes with its front.
pub(crate) async fn find(
    cx: &Context,
    name: &BalancerName,
) -> Result<Option<(Balancer, Option<LoadBalancer>)>, Trouble> {
    let mut found = cx.aws.balancers_named(name).await?;
    if found.len() > 1 {
        let name = name.name();
        return Err(Trouble::Failure(Code::InvalidInput.because(
            format!("{name} is the name of both a Classic ELB and a target group"),
            format!("Write elb/{name} or tg/{name}."),
        )));
    }
    Ok(found.pop())
}

async fn read(
    cx: &Context,
    name: &BalancerName,
    needs: Needs,
) -> Result<Option<BalancerFacts>, Trouble> {
    let Some((balancer, mut front)) = find(cx, name).await? else { return Ok(None) };
    if let Some(id) = balancer.front.as_ref().filter(|_| needs.front && front.is_none()) {
        front = cx.aws.load_balancer(id).await?;
    }
    // Without a stack no opt-in is needed, and some AWS-compatible clouds have no tags.
    let tags = if cx.stack.is_some() {
        cx.aws.balancer_tags(&balancer.id).await?
    } else {
        Default::default()
    };
    let draining = match needs.draining {
        true => Some(match cx.aws.draining_time(&balancer.id).await {
            Err(error) if error.is_unsupported() => Span::ZERO,
            time => time?,
        }),
        false => None,
    };
    Ok(Some(BalancerFacts { balancer, tags, front, draining }))
}
