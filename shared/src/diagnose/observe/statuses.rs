//! The least that tells how many of a group's members serve.

use super::{Inventory, Unread, balancers, configured, health};
use crate::diagnose::Finding;
use crate::diagnose::facts::{Cause, MemberHealth, Owner};
use crate::model::GroupInFull;

/// The members' health, whether a balancer is missing, and what could not be read.
pub(in crate::diagnose) async fn group_health(
    cx: &Inventory<'_>,
    found: &GroupInFull,
) -> (Vec<MemberHealth>, bool, Vec<Finding>) {
    let (group, mut unread, mut is_missing) = (&found.details.group, Unread::default(), false);
    let mut places = Vec::new();
    for reference in configured(Some(group), &Owner::new(String::new(), &group.tags, &cx.stack)) {
        match balancers::find(cx, &reference).await {
            Ok((balancer, _)) => places.push((balancer, reference)),
            Err(Cause::Unread(finding)) => unread.0.push(finding),
            Err(_) => is_missing = true,
        }
    }
    let in_service =
        found.members.iter().map(|it| &it.member).filter(|it| it.lifecycle.is_in_service());
    let in_service = Vec::from_iter(in_service.map(|it| it.instance.clone()));
    let places = Vec::from_iter(places.iter().map(|(balancer, reference)| (balancer, reference)));
    (health::of_members(cx, places, &in_service, &mut unread).await, is_missing, unread.0)
}
