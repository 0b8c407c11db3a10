//! The balancers that a group's members belong on, and their health there.

use std::collections::BTreeMap;

use super::{Fleet, FleetMember, persist};
use crate::aws::Aws;
use crate::model::{
    BalancerChoice, BalancerId, BalancerName, BalancerPort, BalancerRef, Code, DescribedBalancer,
    Failure, Options, Settings, Span, TargetHealth,
};
use crate::resolve::{Source, find_balancer};

/// One balancer and port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub on: BalancerPort,
    /// The device index whose address is registered, if that was named or found.
    pub interface: Option<u16>,
    pub source: Source,
    pub time_to_pass: Span,
}

impl Place {
    /// `None` for a target group that no load balancer uses, where nothing is ever checked.
    pub(crate) fn new(
        balancer: &DescribedBalancer,
        port: Option<u16>,
        interface: Option<u16>,
        source: Source,
    ) -> Option<Self> {
        let on = BalancerPort { balancer: balancer.id.clone(), port: port.or(balancer.port) };
        balancer.front.is_some().then(|| Self {
            on,
            interface,
            source,
            time_to_pass: balancer.check.time_to_pass(),
        })
    }
}

/// The attached balancers and the tagged ones.
pub(crate) async fn configured_places(
    aws: &Aws,
    fleet: &Fleet,
    settings: &Settings,
) -> Result<Vec<Place>, Failure> {
    let exact =
        |id: &BalancerId| BalancerRef { name: BalancerName::Exact(id.clone()), port: None }.into();
    let attached = fleet.group.attached.iter().map(|id| (exact(id), Source::Attached));
    let tagged = match Options::of_tags(&fleet.group.tags).balancers {
        none if none.is_empty() => settings.balancers.iter().cloned().map(Into::into).collect(),
        with_interfaces => with_interfaces,
    };
    let mut places: Vec<Place> = Vec::new();
    for (choice, source) in
        Vec::from_iter(attached.chain(tagged.into_iter().map(|it| (it, Source::Tagged))))
    {
        let found = match look_up_place(aws, &choice, source).await {
            // An attachment outlives its balancer.
            Err(failure)
                if failure.code == Code::BalancerNotFound && source == Source::Attached =>
            {
                None
            }
            found => found?,
        };
        let is_new = |new: &Place| {
            places.iter().all(|it| (&it.on, it.interface) != (&new.on, new.interface))
        };
        places.extend(found.filter(is_new));
    }
    Ok(places)
}

pub(crate) async fn look_up_place(
    aws: &Aws,
    choice: &BalancerChoice,
    source: Source,
) -> Result<Option<Place>, Failure> {
    let name = &choice.balancer.name;
    let Some((balancer, _)) = persist(|| find_balancer(aws, name)).await?.unambiguous()? else {
        let next = "Create it, or remove it from the usher:balancers tag.";
        let missing = Code::BalancerNotFound
            .because(format!("the balancer {} does not exist", name.name()), next);
        return Err(crate::resolve::mistaken_for_a_balancer(aws, name).await.unwrap_or(missing));
    };
    Ok(Place::new(&balancer, choice.balancer.port, choice.interface, source))
}

/// Every target of some balancers, from one call for each.
#[derive(Default)]
pub(crate) struct Listings(pub BTreeMap<BalancerId, Vec<TargetHealth>>);

impl Listings {
    pub(crate) async fn read(aws: &Aws, places: &[Place]) -> Result<Self, Failure> {
        let mut listings = Self::default();
        for Place { on: BalancerPort { balancer, .. }, .. } in places {
            if !listings.0.contains_key(balancer) {
                listings.0.insert(balancer.clone(), persist(|| aws.health(balancer)).await?);
            }
        }
        Ok(listings)
    }

    pub(crate) fn health(&self, place: &Place, member: &FleetMember) -> TargetHealth {
        let on_interface = |target: &str| {
            let interface =
                member.instance.as_ref().and_then(|it| it.interfaces.with_address(target));
            place.interface.zip(interface).is_none_or(|(named, it)| it.device_index == named)
        };
        let mut listed = self.0.get(&place.on.balancer).into_iter().flatten();
        let own = listed.find(|it| {
            it.port == place.on.port && member.is_target(&it.target) && on_interface(&it.target)
        });
        own.cloned().unwrap_or_else(|| TargetHealth::absent(member.id(), place.on.port))
    }
}
