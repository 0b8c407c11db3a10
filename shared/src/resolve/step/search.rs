//! Searches the account for the balancers that have the instance.

use serde::{Deserialize, Serialize};

use super::Resolver;
use crate::aws::{Aws, AwsError};
use crate::execution::{ResolvedInstance, StepError};
use crate::model::{Balancer, BalancerId, BalancerPort, InstanceId, WarningCode};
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
    /// Target groups to ask, from the last, each with the id to look for. Then the next page.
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
        id: &InstanceId,
        instance: &ResolvedInstance,
    ) -> Result<(Vec<BalancerId>, Option<Self>), AwsError> {
        Ok(match self {
            Self::Classic { marker } => {
                let page = aws.classic_elbs_holding(id.as_str(), marker).await?;
                let more = page.next.map(|next| Self::Classic { marker: Some(next) });
                (page.items, more.or(Some(Self::FIRST_TARGET_GROUPS)))
            }
            Self::TargetGroups { marker } => {
                let page = aws.target_groups(marker).await?;
                let candidate = |group: Balancer| {
                    let target = group.target_for(
                        id,
                        instance.vpc.as_deref(),
                        instance.address.as_deref(),
                    )?;
                    Some((group.id, target))
                };
                let candidates = page.items.into_iter().filter_map(candidate).collect();
                (Vec::new(), Some(Self::Asking { candidates, next: page.next }))
            }
            Self::Asking { mut candidates, next } => {
                let Some((group, target)) = candidates.pop() else {
                    return Ok((
                        Vec::new(),
                        next.map(|next| Self::TargetGroups { marker: Some(next) }),
                    ));
                };
                let found = match aws.health_of(&group, &target).await {
                    Err(error) if error.is_missing_balancer() => false,
                    ports => !ports?.is_empty(),
                };
                (Vec::from_iter(found.then_some(group)), Some(Self::Asking { candidates, next }))
            }
        })
    }
}

impl Resolver<'_> {
    pub(super) async fn search_account(&mut self) -> Result<(), StepError> {
        while let Some(search) = self.progress.search.clone() {
            let (instance, first) =
                (&self.execution.resolved.instance, search == Search::FIRST_TARGET_GROUPS);
            let (found, rest) = match search
                .advance(&self.cx.aws, &self.request.instance, instance)
                .await
            {
                Err(error) if first && error.rules_out_target_groups(instance.vpc.as_deref()) => {
                    self.execution.warn(WarningCode::NotSearched.because(format!(
                        "target groups were not searched, because this endpoint has no API for them ({error})"
                    )));
                    (Vec::new(), None)
                }
                advanced => advanced?,
            };
            self.progress.wanted.extend(found.into_iter().map(|balancer| Wanted {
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
