//! Why an instance is not serving, which settings will cause trouble, and what depends on a stack.
//!
//! `observe` only reads, and fills in `facts`. `explain`, `check` and `uninstall` are pure: each is
//! a list of rules, and a rule is a function from facts to findings. `rules` has the shared ones.

mod check;
mod explain;
mod facts;
mod finding;
mod fleet;
mod names;
mod observe;
mod overview;
mod rules;
mod timeline;
pub(crate) mod too_short;
mod uninstall;

use crate::resolve::Source;
use async_trait::async_trait;
pub use check::{BalancerSummary, CheckReport, GroupReport, HookSummary};
pub use explain::{BalancerPortReport, Explanation, Status};
use facts::BalancerReference;
pub use finding::{Finding, FindingCode, Severity};
pub use fleet::{FleetStatus, GroupStatus, RollStatus};
use futures::StreamExt;
use observe::Inventory;
pub use overview::{BalancerCount, Cause, Count, Overview, Subject, SubjectKind};
use std::net::IpAddr;
pub use timeline::{Timeline, TimelineEntry, Work};
pub use uninstall::{Dependant, DependantKind, LeftoverTags, Uninstall, UninstallReport};

use crate::aws::Aws;
#[doc(hidden)]
pub use crate::compat::diagnose::*;
use crate::model::{
    BalancerChoice, BalancerRef, Code, Failure, Group, GroupDetails, InstanceId, Report, Stack,
};
use crate::store::Store;

/// Reads one account. A failed read of the subject is an error, and any other is a finding.
pub struct Diagnosis {
    pub aws: Aws,
    /// The stack's table, which need not exist.
    pub store: Store,
    pub stack: Stack,
    /// Added to each suggested command, so that it reaches the same account.
    pub flags: String,
}

/// How many groups or instances are read at a time.
const AT_ONCE: usize = 8;

/// Told how many groups are done, and of how many.
pub type Watcher<'a> = dyn Fn(usize, usize) + Send + Sync + 'a;

/// Asks DNS.
#[async_trait]
pub trait Resolver: Sync {
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String>;
}

/// Which groups to check.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Groups<'a> {
    Named(&'a [String]),
    /// Those that have one of Usher's tags, or one of the stack's hooks.
    OfUsher,
    All,
}

/// The members that `check` reports as drifted, each with how it differs.
pub(crate) async fn drifted_members(
    aws: &Aws,
    group: &Group,
) -> Result<Vec<(String, String)>, Failure> {
    let launches = observe::all_launches(aws, &group.name).await?;
    if let Some((template, _)) = launches.templates.iter().find(|(_, found)| found.is_none()) {
        let message = format!("{template} does not exist, so no replacement could launch");
        return Err(Code::CannotReplace
            .because(message, "Give the group a template and a version that exist."));
    }
    let drifted = check::drift::drifted(&launches, &group.zones).into_iter();
    Ok(drifted
        .map(|(id, drifts)| (id, format!("has {}", check::drift::describe(&drifts))))
        .collect())
}

impl Diagnosis {
    /// Looks at the `named` balancers. If none is named, it looks at every balancer that the
    /// instance is on or should be on.
    pub async fn explain(
        &self,
        id: &InstanceId,
        named: &[BalancerRef],
    ) -> Result<Explanation, Failure> {
        self.explain_on(id, &Vec::from_iter(named.iter().cloned().map(Into::into))).await
    }

    /// As [`Self::explain`], where a balancer may name an interface.
    pub async fn explain_on(
        &self,
        id: &InstanceId,
        named: &[BalancerChoice],
    ) -> Result<Explanation, Failure> {
        let instance = self.aws.described_instance(id).await?.ok_or_else(|| {
            Code::InstanceNotFound.because(
                format!("there is no instance {id}"),
                "Check the id and the region. EC2 may not yet show one that launched seconds ago.",
            )
        })?;
        let named = Vec::from_iter(
            named.iter().map(|it| BalancerReference::new(it.clone(), Source::Named)),
        );
        let facts = observe::instance(
            &Inventory::new(self),
            instance,
            Some(named).filter(|it| !it.is_empty()),
        )
        .await;
        let mut explanation = explain::explain(&facts);
        self.add_flags(&mut explanation.findings);
        explanation
            .balancers
            .iter_mut()
            .for_each(|balancer| self.add_flags(&mut balancer.findings));
        Ok(explanation)
    }

    /// Explains whatever `name` means: a group, a balancer, a load balancer, an ARN, a DNS name, a URL or
    /// an address. With any `only`, it looks at no other balancer.
    pub async fn explain_name(
        &self,
        name: &str,
        only: &[BalancerChoice],
        resolver: &dyn Resolver,
    ) -> Result<Overview, Failure> {
        let cx = &Inventory::new(self);
        let subjects = observe::subjects(cx, name.trim(), resolver).await?;
        let mut overview = overview::overview(&observe::overview(cx, subjects, only).await?);
        overview
            .causes
            .iter_mut()
            .for_each(|it| self.add_flags(std::slice::from_mut(&mut it.finding)));
        Ok(overview)
    }

    /// Checks one group. With no name, it checks each that has Usher's tags or the stack's hooks.
    pub async fn check(&self, name: Option<&str>) -> Result<CheckReport, Failure> {
        let named = Vec::from_iter(name.map(String::from));
        self.check_groups(
            if named.is_empty() { Groups::OfUsher } else { Groups::Named(&named) },
            &|_, _| (),
        )
        .await
    }

    pub async fn check_groups(
        &self,
        which: Groups<'_>,
        watcher: &Watcher<'_>,
    ) -> Result<CheckReport, Failure> {
        let cx = &Inventory::new(self);
        let groups = self.groups_to_check(cx, which).await?;
        let (total, takes_all) = (groups.len(), !matches!(which, Groups::OfUsher));
        watcher(0, total);
        let each = Vec::from_iter(groups.into_iter().map(|details| {
            Box::pin(async move {
                let hooks = cx.hooks(&details.group.name).await;
                let is_unrelated = hooks
                    .as_ref()
                    .is_ok_and(|it| !check::mentions_usher(&details.group, it, &self.stack));
                match takes_all || !is_unrelated {
                    true => Some(check::check(&observe::group(cx, details, hooks).await)),
                    false => None,
                }
            })
        }));
        let mut reports = futures::stream::iter(each).buffered(AT_ONCE);
        let mut all = CheckReport { version: Report::VERSION, groups: Vec::new(), passed_over: 0 };
        while let Some(report) = reports.next().await {
            all.passed_over += usize::from(report.is_none());
            all.groups.extend(report);
            watcher(all.groups.len() + all.passed_over, total);
        }
        // They belong to no group, so they are listed once, under the stack's first.
        if let Some(first) =
            all.groups.iter_mut().find(|it| it.managed_by.as_deref() == Some(self.stack.as_str()))
        {
            first.findings.extend(self.unattached_volumes().await);
        }
        all.groups.iter_mut().for_each(|group| self.add_flags(&mut group.findings));
        Ok(all)
    }

    async fn groups_to_check(
        &self,
        cx: &Inventory<'_>,
        which: Groups<'_>,
    ) -> Result<Vec<GroupDetails>, Failure> {
        let missing = |name: &str| {
            Code::GroupNotFound.because(
                format!("there is no Auto Scaling group named {name:?}"),
                "Check the spelling and the region.",
            )
        };
        let names = match which {
            Groups::Named([name]) => {
                return Ok(vec![self.aws.group_details(name).await?.ok_or_else(|| missing(name))?]);
            }
            Groups::Named(names) => names,
            Groups::OfUsher | Groups::All => &[],
        };
        let groups = self.aws.groups_in_full(names).await?;
        if let Some(name) =
            names.iter().find(|name| groups.iter().all(|it| it.details.group.name != **name))
        {
            return Err(missing(name));
        }
        cx.add_groups(&groups);
        observe::read_ahead(cx, &groups).await;
        Ok(groups.into_iter().map(|it| it.details).collect())
    }

    /// What [`Self::check`] would find, if the group had these tags and hooks.
    pub(crate) async fn check_as(
        &self,
        details: GroupDetails,
        hooks: Vec<crate::model::Hook>,
    ) -> Vec<Finding> {
        let mut findings =
            check::check(&observe::group(&Inventory::new(self), details, Ok(hooks)).await).findings;
        self.add_flags(&mut findings);
        findings
    }

    async fn unattached_volumes(&self) -> Option<Finding> {
        match self.aws.volumes_of(&self.stack).await {
            Ok(made) => check::pools::unattached(&made, &self.stack),
            // The list is only a note, so its absence is no fault either.
            Err(error) => Some(Finding {
                severity: Severity::Note,
                ..observe::unreadable("the stack's volumes", error)
            }),
        }
    }

    pub async fn uninstall_check(&self) -> Result<UninstallReport, Failure> {
        Ok(self.report_on(&observe::dependants(self, None).await?))
    }

    /// As [`Self::uninstall_check`], with the tags to remove.
    pub async fn uninstall(&self) -> Result<Uninstall, Failure> {
        let mut found = observe::dependants(self, None).await?;
        found.tagged_balancers = observe::tagged_balancers(&Inventory::new(self)).await;
        let mut tags = uninstall::tags_to_remove(&found);
        tags.iter_mut().for_each(|it| it.command.push_str(&self.flags));
        Ok(Uninstall {
            report: self.report_on(&found),
            stack_exists: found.records.is_some(),
            tags,
        })
    }

    /// What would be lost if Usher stopped working on `group`.
    pub(crate) async fn dependants_in(&self, group: &Group) -> Result<Vec<Dependant>, Failure> {
        let mut dependants =
            self.report_on(&observe::dependants(self, Some(group)).await?).dependants;
        dependants.retain(|it| it.kind != DependantKind::Hook);
        Ok(dependants)
    }

    fn report_on(&self, found: &facts::Dependants) -> UninstallReport {
        let mut report = uninstall::report(found, &self.stack);
        let commands = report.dependants.iter_mut().filter_map(|it| it.command.as_mut());
        commands.for_each(|command| command.push_str(&self.flags));
        report
    }

    fn add_flags(&self, findings: &mut [Finding]) {
        for command in findings.iter_mut().filter_map(|finding| finding.command.as_mut()) {
            command.push_str(&self.flags);
        }
    }
}
