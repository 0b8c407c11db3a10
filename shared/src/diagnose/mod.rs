//! Why an instance is not serving, which settings will cause trouble, and what depends on a stack.
//!
//! `observe` only reads, and fills in `facts`. `explain`, `check` and `uninstall` are pure: each is
//! a list of rules, and a rule is a function from facts to findings. `rules` has the shared ones.

mod check;
mod explain;
mod facts;
mod finding;
mod observe;
mod rules;
mod uninstall;

pub use check::{BalancerSummary, CheckReport, GroupReport, HookSummary};
pub use explain::{BalancerPortReport, Explanation, Status};
pub use finding::{Finding, FindingCode, Severity};
pub use uninstall::{Dependant, DependantKind, UninstallReport};

use crate::aws::Aws;
#[doc(hidden)]
pub use crate::compat::diagnose::*;
use crate::model::{BalancerChoice, BalancerRef, Code, Failure, Group, InstanceId, Report, Stack};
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
        let mut explanation = explain::explain(&observe::instance(self, instance, named).await);
        self.add_flags(&mut explanation.findings);
        explanation
            .balancers
            .iter_mut()
            .for_each(|balancer| self.add_flags(&mut balancer.findings));
        Ok(explanation)
    }

    /// Checks one group. With no name, it checks each that has Usher's tags or the stack's hooks.
    pub async fn check(&self, name: Option<&str>) -> Result<CheckReport, Failure> {
        let groups = match name {
            Some(name) => vec![self.aws.group_details(name).await?.ok_or_else(|| {
                Code::GroupNotFound.because(
                    format!("there is no Auto Scaling group named {name:?}"),
                    "Check the spelling and the region.",
                )
            })?],
            None => self.aws.all_groups().await?,
        };
        let mut check_report =
            CheckReport { version: Report::VERSION, groups: Vec::new(), passed_over: 0 };
        for details in groups {
            let group = &details.group;
            let hooks = self.aws.hooks(&group.name).await;
            let unrelated = |hooks: &Vec<_>| !check::mentions_usher(group, hooks, &self.stack);
            if name.is_none() && hooks.as_ref().is_ok_and(unrelated) {
                check_report.passed_over += 1;
                continue;
            }
            let mut report = check::check(&observe::group(self, details, hooks).await);
            // They belong to no group, so they are listed once, under the stack's first.
            let is_ours = |it: &GroupReport| it.managed_by.as_deref() == Some(self.stack.as_str());
            if is_ours(&report) && !check_report.groups.iter().any(is_ours) {
                report.findings.extend(self.unattached_volumes().await);
            }
            self.add_flags(&mut report.findings);
            check_report.groups.push(report);
        }
        Ok(check_report)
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
        let mut report = uninstall::report(&observe::dependants(self).await?, &self.stack);
        let commands = report.dependants.iter_mut().filter_map(|it| it.command.as_mut());
        commands.for_each(|command| command.push_str(&self.flags));
        Ok(report)
    }

    fn add_flags(&self, findings: &mut [Finding]) {
        for command in findings.iter_mut().filter_map(|finding| finding.command.as_mut()) {
            command.push_str(&self.flags);
        }
    }
}
