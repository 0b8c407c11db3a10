//! The reads. One that fails is written down, and the others go on.

mod balancers;
mod dependants;
mod instance;
mod launches;

pub(super) use dependants::dependants;
pub(super) use instance::instance;

use super::facts::{GroupFacts, Mention, Owner};
use super::{Diagnosis, Finding, FindingCode};
use crate::aws::AwsError;
use crate::model::{BalancerPort, Failure, Group, Hook};
use crate::run::Source;

pub(super) async fn group(
    cx: &Diagnosis,
    group: Group,
    hooks: Result<Vec<Hook>, AwsError>,
) -> GroupFacts {
    let mut unread = Unread::default();
    let hooks = unread.keep("the group's hooks", hooks);
    let owner = Owner::new(format!("group {}", group.name), &group.tags, &cx.stack);
    let mentions = configured(Some(&group), &owner);
    let (balancers, misses) = balancers::look_up(cx, mentions, &group.zones, &mut unread).await;
    let launches = launches::launches(cx, &group.name, &mut unread).await;
    let snapshots = launches::snapshots(cx, &owner, &mut unread).await;
    GroupFacts { group, owner, hooks, balancers, misses, launches, snapshots, unread: unread.0 }
}

/// The attached balancers and the tagged ones.
fn configured(group: Option<&Group>, owner: &Owner) -> Vec<Mention> {
    let attached = group.iter().flat_map(|group| &group.attached).map(|id| Mention {
        balancer: BalancerPort { balancer: id.clone(), port: None }.into(),
        source: Source::Attached,
    });
    let tagged = (owner.settings.balancers.iter())
        .map(|balancer| Mention { balancer: balancer.clone(), source: Source::Tagged });
    attached.chain(tagged).collect()
}

#[derive(Default)]
struct Unread(Vec<Finding>);

impl Unread {
    fn keep<T>(&mut self, what: &str, read: Result<T, AwsError>) -> Option<T> {
        read.map_err(|error| self.0.push(unreadable(what, error))).ok()
    }
}

fn unreadable(what: &str, error: AwsError) -> Finding {
    let failure = Failure::from(error);
    FindingCode::Unreadable
        .warning(format!("could not read {what}: {}", failure.message), failure.next)
}
