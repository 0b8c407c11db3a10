//! Reads the groups, shows the plan, and makes each write until a read shows it.

use super::plan::{BalancerTags, Facts, Write, join, leave, observed, templates};
use super::{Adopt, AdoptHost, AdoptReport, Goal, GroupAdoption, Language};
use crate::aws::AwsError;
use crate::diagnose::{Diagnosis, Finding, FindingCode, Work};
use crate::model::tags::{MANAGED_BY, MEMBERS};
use crate::model::text::{group_command, joined};
use crate::model::{
    BalancerChoice, BalancerId, BalancerName, Code, Failure, GroupDetails, Mode, Options, Outcome,
    Report, Settings, Span, Warning, WarningCode, group_not_found,
};
use crate::resolve::{find_balancer, no_such_balancer};
use crate::rollout::{persist, persist_briefly, poll_until, write_until_shown};

/// How long `--undo` waits for members that are launching or terminating.
const TIME_TO_SETTLE: Span = Span::minutes(2);

/// A group as the plan would leave it, and the plan.
struct Planned {
    details: GroupDetails,
    after: Facts,
    writes: Vec<Write>,
    warnings: Vec<Warning>,
}

impl<'a> Adopt<'a> {
    pub fn new(
        diagnosis: &'a Diagnosis,
        groups: &'a [String],
        balancers: &'a [BalancerChoice],
        goal: Goal,
    ) -> Self {
        Self { diagnosis, groups, balancers, goal }
    }

    /// With no `host`, it is a dry run. Once `stop` is ready, it fails with that.
    pub async fn run_until(
        &self,
        host: Option<&dyn AdoptHost>,
        stop: impl Future<Output = Failure>,
    ) -> AdoptReport {
        let mut report = AdoptReport {
            version: Report::VERSION,
            operation: "adopt",
            outcome: Outcome::Succeeded,
            changed: false,
            dry_run: host.is_none(),
            groups: Vec::new(),
            warnings: Vec::new(),
            error: None,
        };
        let ended = tokio::select! {
            biased;
            failure = stop => Err(failure),
            ended = Box::pin(self.run(host, &mut report)) => ended,
        };
        let outcome = if ended.is_ok() { Outcome::Succeeded } else { Outcome::Failed };
        AdoptReport { outcome, error: ended.err(), ..report }
    }

    /// The tags and hooks in `language`, and warnings. It only reads.
    pub async fn print(&self, language: Language) -> Result<(String, Vec<Warning>), Failure> {
        let (planned, balancers) = self.plan().await?;
        let groups = Vec::from_iter(planned.into_iter().map(|it| it.after));
        let warnings = groups
            .iter()
            .filter(|_| language != Language::CloudFormation)
            .filter_map(|it| join::owned_by_template(&it.group));
        let warnings = warnings.collect();
        Ok((templates::text(language, &groups, &balancers, &self.diagnosis.stack), warnings))
    }

    async fn run(
        &self,
        host: Option<&dyn AdoptHost>,
        report: &mut AdoptReport,
    ) -> Result<(), Failure> {
        let (planned, balancers) = self.plan().await?;
        report.warnings.extend(self.stack_warning().await);
        for it in &planned {
            report.warnings.extend(
                join::owned_by_template(&it.details.group).filter(|_| !it.writes.is_empty()),
            );
            report.warnings.extend(it.warnings.iter().cloned());
            let described = self.describe(it, &balancers, &mut report.warnings).await?;
            report.groups.push(described);
        }
        if let Some(group) = report.groups.iter().find(|it| !it.in_the_way.is_empty()) {
            return Err(Code::StillNeeded.because(
                format!("group {} still depends on Usher, so nothing was changed", group.name),
                "Deal with what is listed, and run this again.",
            ));
        }
        let has_writes = planned.iter().any(|it| !it.writes.is_empty());
        let Some(host) = host.filter(|_| has_writes) else {
            report.changed = has_writes;
            return Ok(());
        };
        host.confirm(report).await?;
        for (index, it) in planned.iter().enumerate() {
            for write in &it.writes {
                let done = self.write(&it.details.group.name, write, &mut report.changed).await;
                done.map_err(|it| {
                    it.code.because(
                        it.message,
                        format!("{} Then run this again, which goes on from there.", it.next),
                    )
                })?;
                report.groups[index].done += 1;
            }
        }
        Ok(())
    }

    async fn plan(&self) -> Result<(Vec<Planned>, BalancerTags), Failure> {
        let Diagnosis { aws, stack, .. } = self.diagnosis;
        let (mut planned, mut balancers) = (Vec::<Planned>::new(), BalancerTags::new());
        for name in self.groups {
            if planned.iter().any(|it| it.details.group.name == *name) {
                continue;
            }
            let details = persist_briefly(|| aws.group_details(name))
                .await?
                .ok_or_else(|| group_not_found(name))?;
            let mut after = self.read(&details).await?;
            for id in &after.balancers {
                if !balancers.contains_key(id) {
                    balancers.insert(id.clone(), persist(|| aws.balancer_tags(id)).await?);
                }
            }
            let writes = match self.goal {
                Goal::Undo => leave::writes(&after, &balancers, stack)?,
                goal => join::writes(&after, &balancers, stack, goal == Goal::Enforce)?,
            };
            let mut warnings = Vec::new();
            for write in &writes {
                warnings.extend(self.effect_on_others(name, write, &balancers).await?);
                after.apply(write, &mut balancers);
            }
            planned.push(Planned { details, after, writes, warnings });
        }
        Ok((planned, balancers))
    }

    /// What tagging a balancer does to those that its `usher:members` names already.
    async fn effect_on_others(
        &self,
        group: &str,
        write: &Write,
        balancers: &BalancerTags,
    ) -> Result<Option<Warning>, Failure> {
        let Write::TagBalancer(id, added) = write else { return Ok(None) };
        let others = balancers[id].get(MEMBERS).map_or("", |it| it.trim());
        // A name with a space is admitted only as the whole value.
        if added.contains_key(MEMBERS)
            && others.contains(' ')
            && persist_briefly(|| self.diagnosis.aws.group(others)).await?.is_some()
        {
            return Err(Code::CannotAdopt.because(
                format!(
                    "adding a name to the {MEMBERS} tag of {} would shut out the group {others:?}",
                    id.name()
                ),
                "Admit that group with `prefix:START-OF-NAME` in that tag first.",
            ));
        }
        Ok((added.contains_key(MANAGED_BY) && !others.is_empty() && others != group).then(|| {
            WarningCode::AdmitsOthers.because(format!(
                "tagging {} also lets Usher register those that its {MEMBERS} tag names ({others}). If they are enforced, the next sweep does so",
                id.name()
            ))
        }))
    }

    async fn read(&self, GroupDetails { group, .. }: &GroupDetails) -> Result<Facts, Failure> {
        let aws = &self.diagnosis.aws;
        let mut facts = Facts {
            group: group.clone(),
            hooks: persist(|| aws.hooks(&group.name)).await?,
            ..Facts::default()
        };
        let (settings, _) = Settings::read(&group.tags, &group.name);
        let with_interfaces =
            Options::of_tags(&group.tags).balancers.into_iter().map(|it| it.balancer);
        let tagged = settings.balancers.into_iter().chain(with_interfaces).map(|it| it.name);
        for name in
            Vec::from_iter(group.attached.iter().cloned().map(BalancerName::Exact).chain(tagged))
        {
            // One that is gone is among the findings.
            facts.balancers.extend(self.find(&name).await?);
        }
        for choice in self.balancers {
            let name = &choice.balancer.name;
            let Some(id) = self.find(name).await? else {
                return Err(no_such_balancer(aws, name).await);
            };
            facts.balancers.push(id.clone());
            facts.added.push((choice.clone(), id));
        }
        facts.balancers.sort();
        facts.balancers.dedup();
        Ok(facts)
    }

    async fn find(&self, name: &BalancerName) -> Result<Option<BalancerId>, Failure> {
        let found = persist(|| find_balancer(&self.diagnosis.aws, name)).await?.unambiguous()?;
        Ok(found.map(|(it, _)| it.balancer.id))
    }

    async fn stack_warning(&self) -> Option<Warning> {
        let Diagnosis { aws, store, stack, .. } = self.diagnosis;
        let error = store.pauses(aws.now()).await.err().filter(|_| self.goal != Goal::Undo)?;
        let cause = match error.is(&["ResourceNotFoundException"]) {
            true => format!("there is no stack named {stack} in {}", aws.region()),
            false => format!(
                "the table of the stack {stack} could not be read ({}), so the stack may not exist",
                error.code
            ),
        };
        Some(WarningCode::NoStack.because(format!(
            "{cause}. Without it, the hooks delay each launch and termination by 5 minutes"
        )))
    }

    async fn describe(
        &self,
        planned: &Planned,
        balancers: &BalancerTags,
        warnings: &mut Vec<Warning>,
    ) -> Result<GroupAdoption, Failure> {
        let (Planned { details, after, writes, .. }, diagnosis) = (planned, self.diagnosis);
        let (name, (settings, _)) = (&details.group.name, Settings::read(&after.group.tags, ""));
        let mut it = GroupAdoption {
            name: name.clone(),
            mode: settings.managed_by.as_ref().map(|_| settings.mode),
            plan: writes.iter().map(ToString::to_string).collect(),
            ..GroupAdoption::default()
        };
        if self.goal == Goal::Undo {
            if !writes.is_empty() {
                it.in_the_way = diagnosis
                    .dependants_in(&details.group)
                    .await?
                    .into_iter()
                    .map(|it| (it.message, it.command))
                    .collect();
                it.stays = leave::what_stays(after, balancers, &diagnosis.stack);
            }
            return Ok(it);
        }
        let findings = diagnosis
            .check_as(
                GroupDetails { group: after.group.clone(), ..details.clone() },
                after.hooks.clone(),
            )
            .await;
        let was_enforced = Settings::read(&details.group.tags, "").0.is_enforced();
        let begins = it.mode == Some(Mode::Enforce)
            && (!was_enforced || !self.balancers.is_empty())
            && !writes.is_empty();
        if begins {
            let timeline = diagnosis.timeline(name, Span::days(30)).await?;
            let reports = timeline.entries.iter().filter_map(|entry| match &entry.work {
                Work::Execution { report, .. } => Some(&**report),
                _ => None,
            });
            let observed = observed::summary(&Vec::from_iter(reports), &findings);
            warnings.extend((observed.executions == 0 && !was_enforced).then(|| {
                WarningCode::NotObserved
                    .because(format!("Usher has observed no launch or termination in group {name}"))
            }));
            it.observed = Some(observed);
        }
        // The check read the balancers' tags as they are now, and the first sweep registers who is missing.
        let is_only_unregistered = |outage: &Finding| {
            let Some((_, on)) = outage.message.rsplit_once(" on ") else { return false };
            let is_attached = |id: &BalancerId| on.split(':').next() == Some(id.name());
            let covers = |it: &Finding| {
                it.code == FindingCode::NotRegistered
                    && it.instances == outage.instances
                    && it.message.ends_with(&format!(" with {on}"))
            };
            !details.group.attached.iter().any(is_attached) && findings.iter().any(covers)
        };
        let is_solved = |it: &Finding| match it.code {
            FindingCode::BalancerNotOptedIn | FindingCode::NotAMember => true,
            FindingCode::NotRegistered => begins,
            FindingCode::Outage => begins && is_only_unregistered(it),
            _ => false,
        };
        it.findings =
            findings.iter().filter(|it| it.is_fault() && !is_solved(it)).cloned().collect();
        Ok(it)
    }

    /// `changed` is set once AWS has accepted a write, or may have.
    async fn write(&self, group: &str, write: &Write, changed: &mut bool) -> Result<(), Failure> {
        let aws = &self.diagnosis.aws;
        if matches!(write, Write::DeleteHook(_)) {
            self.wait_until_settled(group).await?;
        }
        let send = || async {
            match write {
                Write::TagBalancer(id, tags) => aws.tag_balancer(id, tags).await,
                Write::UntagBalancer(id, key) => aws.untag_balancer(id, key).await,
                Write::TagGroup(tags) => aws.tag_group(group, tags).await,
                Write::UntagGroup(tags) => {
                    aws.untag_group(group, &Vec::from_iter(tags.keys().cloned())).await
                }
                Write::PutHook(name, on, heartbeat) => {
                    aws.put_hook(group, name, *on, *heartbeat).await
                }
                Write::DeleteHook(name) => aws.delete_hook(group, name).await,
            }
        };
        let was_changed = std::mem::replace(changed, true);
        let written =
            write_until_shown(&format!("the call to {write}"), send, || self.shows(group, write))
                .await;
        let was_refused = written.as_ref().is_err_and(|it| {
            matches!(it.code, Code::AccessDenied | Code::Rejected | Code::NotApplied)
        });
        *changed = was_changed || !was_refused;
        written
    }

    async fn shows(&self, group: &str, write: &Write) -> Result<bool, AwsError> {
        let aws = &self.diagnosis.aws;
        let group_tags =
            || async { Ok(aws.group(group).await?.map(|it| it.tags).unwrap_or_default()) };
        let has = |found: crate::model::tags::Tags, wanted: &crate::model::tags::Tags| {
            wanted.iter().all(|(key, value)| found.get(key) == Some(value))
        };
        Ok(match write {
            Write::TagBalancer(id, tags) => has(aws.balancer_tags(id).await?, tags),
            Write::UntagBalancer(id, key) => !aws.balancer_tags(id).await?.contains_key(*key),
            Write::TagGroup(tags) => has(group_tags().await?, tags),
            Write::UntagGroup(tags) => {
                group_tags().await.map(|found| tags.keys().all(|key| !found.contains_key(key)))?
            }
            Write::PutHook(name, on, _) => (aws.hooks(group).await?.iter()).any(|it| {
                it.name == *name
                    && it.transition == Some(*on)
                    && it.default_result == crate::model::HookResult::Continue
            }),
            Write::DeleteHook(name) => aws.hooks(group).await?.iter().all(|it| it.name != *name),
        })
    }

    /// Deleting a hook abandons the launches that wait on it, and cuts drains short.
    async fn wait_until_settled(&self, group: &str) -> Result<(), Failure> {
        let aws = &self.diagnosis.aws;
        let moving = || async {
            let (details, members) = aws.group_with_members(group).await?.unwrap_or_default();
            let mut members = Vec::from_iter(members.into_iter().map(|it| it.member));
            if details.group.has_warm_pool {
                members.extend(aws.warm_pool(group).await?);
            }
            members.retain(|it| {
                (it.lifecycle.is_pending() || it.lifecycle.is_terminating())
                    && !it.lifecycle.is_retained()
            });
            Ok::<_, AwsError>(members)
        };
        if poll_until(TIME_TO_SETTLE, || async { Ok(moving().await?.is_empty().then_some(())) })
            .await?
            .is_some()
        {
            return Ok(());
        }
        let members = joined(
            moving().await?.iter().take(4).map(|it| format!("{} is {}", it.instance, it.lifecycle)),
        );
        Err(Code::StillNeeded.because(
            format!("after {TIME_TO_SETTLE}, {members}. Deleting a lifecycle hook now would end its wait early, so the hook was kept"),
            format!("Wait until `{}` shows no member on its way in or out.", group_command("explain", group, "")),
        ))
    }
}
