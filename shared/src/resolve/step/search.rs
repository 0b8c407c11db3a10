//! Searches the account for the balancers that have the instance.

use serde::{Deserialize, Serialize};

use super::Resolver;
use crate::aws::{Aws, AwsError};
use crate::execution::StepError;
use crate::model::{
    BalancerId, BalancerPort, DescribedBalancer, InstanceId, Interfaces, TargetHealth, TargetType,
    WarningCode,
};
use crate::resolve::{Source, Wanted};

/// How far a search has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Search {
    Classic {
        marker: Option<String>,
    },
    TargetGroups {
        marker: Option<String>,
    },
    /// Target groups to ask, from the last, each with the id to look for or, if it takes addresses,
    /// its VPC. Then the next page.
    Asking {
        candidates: Vec<(BalancerId, String)>,
        next: Option<String>,
    },
}

impl Search {
    pub(crate) const FIRST: Self = Self::Classic { marker: None };
    pub(crate) const FIRST_TARGET_GROUPS: Self = Self::TargetGroups { marker: None };

    /// Makes at most one call. Returns what it found, and the rest of the search.
    pub(crate) async fn advance(
        self,
        aws: &Aws,
        sought: Sought<'_>,
    ) -> Result<(Sightings, Option<Self>), AwsError> {
        let mut seen = Sightings::default();
        let rest = match self {
            Self::Classic { marker } => {
                let page = aws.classic_elbs_holding(&[sought.id.as_str()], marker).await?;
                let more = page.next.map(|next| Self::Classic { marker: Some(next) });
                seen.balancers = page.items;
                more.or(Some(Self::FIRST_TARGET_GROUPS))
            }
            Self::TargetGroups { marker } => {
                let page = aws.described_target_groups(marker).await?;
                let candidates = page.items.iter().filter_map(|group| sought.candidate(group));
                Some(Self::Asking { candidates: candidates.collect(), next: page.next })
            }
            Self::Asking { mut candidates, next } => match candidates.pop() {
                None => next.map(|next| Self::TargetGroups { marker: Some(next) }),
                Some((group, key)) => {
                    seen = match aws.health(&group).await {
                        Err(error) if error.is_missing_balancer() => seen,
                        listed => sought.sightings(group, &key, &listed?),
                    };
                    Some(Self::Asking { candidates, next })
                }
            },
        };
        Ok((seen, rest))
    }
}

/// The instance that a search looks for.
#[derive(Clone, Copy)]
pub(crate) struct Sought<'a> {
    pub id: &'a InstanceId,
    pub vpc: Option<&'a String>,
    pub interfaces: &'a Interfaces,
}

#[derive(Default)]
pub(crate) struct Sightings {
    /// Those that have the instance.
    pub balancers: Vec<BalancerId>,
    /// A target group of another VPC that has one of its addresses, and a sentence that says so.
    /// Ranges can overlap, so there the address may be another machine's.
    pub in_other_vpc: Option<(BalancerId, String)>,
}

impl Sought<'_> {
    fn candidate(self, group: &DescribedBalancer) -> Option<(BalancerId, String)> {
        let has_version = self.interfaces.first(group.ip_version).is_some()
            || self.interfaces.has_several(group.ip_version);
        let key = match group.target_type {
            TargetType::Instance if self.vpc.is_none() || self.vpc == group.vpc.as_ref() => {
                self.id.to_string()
            }
            TargetType::Ip if has_version => group.vpc.clone()?,
            _ => return None,
        };
        Some((group.id.clone(), key))
    }

    fn sightings(self, group: BalancerId, key: &str, listed: &[TargetHealth]) -> Sightings {
        let mut seen = Sightings::default();
        for target in listed.iter().filter(|it| it.is_present()) {
            let interface = self.interfaces.with_address(&target.target);
            if target.target == key || interface.is_some_and(|it| it.vpc.as_deref() == Some(key)) {
                seen.balancers = vec![group.clone()];
            } else if interface.is_some() && key.starts_with("vpc-") {
                let (name, address, id) = (group.name(), &target.target, self.id);
                let message = format!(
                    "{name} in {key} has the target {address}, which is also an address of {id}"
                );
                seen.in_other_vpc = Some((group.clone(), message));
            }
        }
        seen
    }
}

impl Resolver<'_> {
    pub(super) async fn search_account(&mut self) -> Result<(), StepError> {
        while let Some(search) = self.progress.search.clone() {
            let (resolved, first) =
                (&self.execution.resolved, search == Search::FIRST_TARGET_GROUPS);
            let (id, vpc) = (&self.request.instance, resolved.instance.vpc.as_ref());
            let sought = Sought { id, vpc, interfaces: &resolved.interfaces };
            let (seen, rest) = match search.advance(&self.cx.aws, sought).await {
                Err(error) if first && error.rules_out_target_groups(vpc.map(String::as_str)) => {
                    self.execution.warn(WarningCode::NotSearched.because(format!(
                        "target groups were not searched, because this endpoint has no API for them ({error})"
                    )));
                    (Sightings::default(), None)
                }
                advanced => advanced?,
            };
            let is_wanted =
                |group| self.progress.wanted.iter().any(|it| it.balancer.name.may_mean(group));
            if let Some((group, message)) =
                seen.in_other_vpc.as_ref().filter(|it| !is_wanted(&it.0))
            {
                self.execution.warn(WarningCode::AddressInOtherVpc.because(format!(
                    "{message}. It was left, because address ranges can overlap. If the VPCs are \
                     peered, deregister with --balancer {} too",
                    group.name()
                )));
            }
            self.progress.wanted.extend(seen.balancers.into_iter().map(|balancer| Wanted {
                balancer: BalancerPort { balancer, port: None }.into(),
                source: Source::Found,
                address: None,
            }));
            self.progress.search = rest;
            self.execution.made_progress();
        }
        Ok(())
    }
}
