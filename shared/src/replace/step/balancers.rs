//! Every balancer that a replacement must serve on: the group's own, and any other that holds a member.

use std::collections::BTreeSet;

use super::Replacer;
use crate::aws::{Aws, AwsError};
use crate::model::text::joined;
use crate::model::{
    BalancerName, DescribedBalancer, Failure, HealthState, TargetType, WarningCode,
};
use crate::replace::plan::admission::is_automatic;
use crate::resolve::Source;
use crate::rollout::{Fleet, FleetMember, Place, configured_places, persist};

pub(super) struct Balancers {
    /// Members join and leave these by themselves.
    automatic: Vec<Place>,
    /// The others, each with the members that are on it.
    manual: Vec<(Place, BTreeSet<String>)>,
}

impl Balancers {
    pub(super) async fn find(
        replacer: &Replacer<'_>,
        fleet: &Fleet,
        ids: &[&str],
    ) -> Result<Self, Failure> {
        let (aws, has_stack) = (&replacer.cx.aws, replacer.stack.is_some());
        let mut automatic = configured_places(aws, fleet, &replacer.settings).await?;
        automatic.retain(|place| is_automatic(place, has_stack));
        let members = Vec::from_iter(fleet.members.iter().filter(|it| !it.is_leaving()));
        let mut nowhere = BTreeSet::from_iter(members.iter().map(|it| it.id().to_owned()));
        let mut manual: Vec<(Place, BTreeSet<String>)> = Vec::new();
        for balancer in candidates(aws, &members).await? {
            for (place, id) in places_on(aws, &balancer, &members).await? {
                nowhere.remove(&id);
                let is_same = |it: &Place| {
                    it.on == place.on && it.interface.unwrap_or(0) == place.interface.unwrap_or(0)
                };
                match manual.iter_mut().find(|(it, _)| is_same(it)) {
                    _ if automatic.iter().any(is_same) => {}
                    Some((_, ids)) => _ = ids.insert(id),
                    None => manual.push((place, [id].into())),
                }
            }
        }
        // A member that has been taken out of everything belongs where all of the others are.
        for (_, holding) in &mut manual {
            if members.iter().all(|it| holding.contains(it.id()) || nowhere.contains(it.id())) {
                holding.extend(nowhere.clone());
            }
            holding.retain(|id| ids.contains(&&**id));
        }
        manual.retain(|(_, holding)| !holding.is_empty());
        if !fleet.other_sources.is_empty() {
            let message = format!(
                "Usher cannot see whether a new member is healthy on {}",
                fleet.other_sources
            );
            replacer.log.warn(WarningCode::UnsupportedTrafficSource.because(message));
        }
        Ok(Self { automatic, manual })
    }

    pub(super) fn automatic(&self) -> &[Place] {
        &self.automatic
    }

    pub(super) fn need_the_stack(&self) -> bool {
        self.automatic.iter().any(|place| place.source == Source::Tagged)
    }

    /// With no `id`, those that hold any member.
    pub(super) fn manual(&self, id: Option<&str>) -> Vec<&Place> {
        let holding = self.manual.iter().filter(|(_, ids)| id.is_none_or(|id| ids.contains(id)));
        holding.map(|(place, _)| place).collect()
    }

    /// Completes "each new member must be ...".
    pub(super) fn describe(&self) -> String {
        match joined(self.automatic.iter().chain(self.manual(None)).map(|place| &place.on)) {
            none if none.is_empty() => "InService".into(),
            names => format!("healthy on {names}"),
        }
    }
}

/// The Classic ELBs that list one of `members`, and the target groups that could.
async fn candidates(
    aws: &Aws,
    members: &[&FleetMember],
) -> Result<Vec<DescribedBalancer>, AwsError> {
    let ids = Vec::from_iter(members.iter().map(|member| member.id()));
    let vpcs =
        BTreeSet::from_iter(members.iter().filter_map(|it| it.instance.as_ref()?.vpc.as_ref()));
    let (mut found, mut marker) = (Vec::new(), None);
    loop {
        let page = persist(|| aws.classic_elbs_holding(&ids, marker.clone())).await?;
        for name in page.items.into_iter().map(BalancerName::Exact) {
            found.extend(persist(|| aws.balancers_named(&name)).await?.into_iter().map(|it| it.0));
        }
        marker = page.next;
        if marker.is_none() {
            break;
        }
    }
    loop {
        let page = persist(|| aws.described_target_groups(marker.clone())).await?;
        // Address ranges can overlap, so a target in another VPC may be another machine.
        found.extend(
            page.items
                .into_iter()
                .filter(|it| it.vpc.as_ref().is_some_and(|vpc| vpcs.contains(vpc))),
        );
        marker = page.next;
        if marker.is_none() {
            return Ok(found);
        }
    }
}

async fn places_on(
    aws: &Aws,
    balancer: &DescribedBalancer,
    members: &[&FleetMember],
) -> Result<Vec<(Place, String)>, AwsError> {
    let listed = match persist(|| aws.health(&balancer.id)).await {
        Err(error) if error.is_missing_balancer() => Vec::new(),
        listed => listed?,
    };
    let on_it = listed
        .iter()
        .filter(|it| it.standing.is_registered() || it.standing == HealthState::Draining);
    let places = on_it.filter_map(|target| {
        let member = members.iter().find(|member| member.is_target(&target.target))?;
        let interfaces =
            member.instance.as_ref().filter(|_| balancer.target_type == TargetType::Ip);
        let interface = interfaces
            .and_then(|it| it.interfaces.with_address(&target.target))
            .map(|it| it.device_index);
        Some((Place::new(balancer, target.port, interface, Source::Found)?, member.id().to_owned()))
    });
    Ok(places.collect())
}
