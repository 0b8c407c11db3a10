//! One run of `usher replace`, from its plan to its report.

mod balancers;
mod claim;
mod newcomers;
mod old_first;
mod one_member;
mod preparation;
mod records;
mod refresh;
mod terminate;

use balancers::Balancers;
use claim::Claim;

use super::plan::admission;
use super::{Replace, ReplaceHost};
use crate::aws::Aws;
use crate::diagnose::drifted_members;
use crate::execution::Context;
use crate::input::{ReplaceRequest, Replaced};
use crate::model::text::{joined, shell_word};
use crate::model::{
    Code, Failure, Group, InstanceId, Options, ReplacementRecord, RollRecord, Settings, Stack,
    WarningCode, not_found,
};
use crate::resolve::replace_standalone;
use crate::rollout::{
    Fleet, Log, MemberOutcome, Operation, RolloutReport, persist, persist_briefly,
    refuse_during_refresh,
};
use crate::store::Store;

struct Replacer<'a> {
    cx: &'a Context,
    request: &'a ReplaceRequest,
    host: &'a dyn ReplaceHost,
    log: &'a Log<'a>,
    group: String,
    settings: Settings,
    options: Options,
    /// The stack that works on the group's launches and terminations, with its table.
    stack: Option<(Stack, Store)>,
    claim: Claim,
}

impl<'a> Replace<'a> {
    pub fn new(cx: &'a Context, request: &'a ReplaceRequest, host: &'a dyn ReplaceHost) -> Self {
        Self { cx, request, host }
    }

    /// Once `stop` is ready, it fails with that. Whatever Auto Scaling has begun goes on.
    pub async fn run_until(&self, stop: impl Future<Output = Failure>) -> RolloutReport {
        let log = Log::new(
            self.host,
            RolloutReport::new(Operation::Replace, &self.request.name, self.request.dry_run),
        );
        let ended = tokio::select! {
            biased;
            failure = stop => Err(failure),
            ended = Box::pin(self.run(&log)) => ended,
        };
        log.finish(ended)
    }

    async fn run(&self, log: &Log<'_>) -> Result<(), Failure> {
        let Self { cx, request, host } = *self;
        let group = match &request.which {
            Replaced::One(id) => group_of(&cx.aws, id).await?,
            _ => request.name.clone(),
        };
        let mut fleet = Fleet::find(&cx.aws, &group).await?;
        let (settings, hooks) = (fleet.settings()?, persist(|| cx.aws.hooks(&group)).await?);
        let options = Options::of_tags(&fleet.group.tags);
        // A refresh that someone else has started is still followed.
        let by_refresh = request.which == Replaced::All
            && (!options.volumes.has_pool()
                || persist(|| cx.aws.running_refresh(&group)).await?.is_some());
        admission::check_group(&fleet, by_refresh)?;
        let stack =
            admission::enforcing_stack(&settings, &hooks).map(|it| (it.clone(), host.table(&it)));
        let mut replacer = Replacer {
            cx,
            request,
            host,
            log,
            group,
            settings,
            options,
            stack,
            claim: Claim::new(),
        };
        replacer.refuse_during_roll(&fleet).await?;
        // What has begun must still be finished.
        let has_begun = fleet.replacement()?.is_some()
            || (replacer.prepares_members()
                && persist(|| cx.aws.running_refresh(&replacer.group)).await?.is_some());
        if !has_begun {
            replacer.check_preparation().await?;
        }
        if !by_refresh {
            replacer.wait_for_earlier_run(&mut fleet).await?;
        }
        match &request.which {
            Replaced::All if by_refresh => replacer.refresh(&fleet).await,
            Replaced::All => {
                // The new member of an interrupted run is not replaced again.
                let newest = fleet.replacement()?.map(|record| record.newest);
                let old =
                    fleet.members.iter().filter(|it| newest.is_none() || it.launched() <= newest);
                replacer
                    .replace_in_service(
                        &fleet,
                        old.map(|it| (it.id().to_owned(), String::new())).collect(),
                    )
                    .await
            }
            Replaced::Drifted => {
                replacer
                    .replace_in_service(&fleet, drifted_members(&cx.aws, &fleet.group).await?)
                    .await
            }
            Replaced::One(id) => {
                replacer.replace_each(&fleet, vec![(id.clone(), String::new())]).await
            }
        }
    }
}

async fn group_of(aws: &Aws, id: &InstanceId) -> Result<String, Failure> {
    if let Some(member) = persist_briefly(|| aws.member(id)).await? {
        return Ok(member.group);
    }
    // An interrupted run may have terminated it already.
    let names_it = |it: &Group| matches!(ReplacementRecord::of_tags(&it.tags), Ok(Some(record)) if record.old == *id);
    if let Some(group) =
        persist(|| aws.all_groups()).await?.into_iter().map(|it| it.group).find(names_it)
    {
        return Ok(group.name);
    }
    let instance = persist(|| aws.instance(id)).await?.ok_or_else(|| not_found(id))?;
    match instance.group_name() {
        Some(group) => Ok(group.into()),
        None if instance.state.is_dead() => Err(Code::InstanceNotRunning
            .because(format!("{id} is {}", instance.state), "Choose a member that is running.")),
        None => Err(Code::CannotReplace.because(
            format!("{id} is in no Auto Scaling group, so nothing can launch its replacement"),
            replace_standalone(id),
        )),
    }
}

impl Replacer<'_> {
    async fn replace_in_service(
        &self,
        fleet: &Fleet,
        chosen: Vec<(String, String)>,
    ) -> Result<(), Failure> {
        let mut members = Vec::new();
        for (id, difference) in chosen {
            let Some(member) = fleet.staying(&id) else { continue };
            if member.lifecycle().is_in_service() {
                members.push((id.parse().map_err(Failure::internal)?, difference));
            } else {
                self.log.list(member, MemberOutcome::NotAttempted, false);
                self.skip(&id, &format!("is {}", member.lifecycle()));
            }
        }
        self.replace_each(fleet, members).await
    }

    /// Each member comes with how it differs from a new one.
    async fn replace_each(
        &self,
        fleet: &Fleet,
        mut members: Vec<(InstanceId, String)>,
    ) -> Result<(), Failure> {
        refuse_during_refresh(&self.cx.aws, &self.group).await?;
        if let Some(record) = fleet.replacement()? {
            let is_asked_for = members.iter().any(|(id, _)| *id == record.old);
            if !is_asked_for && fleet.staying(record.old.as_str()).is_some() {
                return Err(fleet.replacement_in_progress(&record));
            }
            members.retain(|(id, _)| *id != record.old);
            members.insert(0, (record.old, "its replacement has begun, and goes on".into()));
        }
        if members.is_empty() {
            self.log.report().reason = Some(match self.request.which {
                Replaced::All => format!("group {} has no member in service", self.group),
                _ => {
                    format!("no member in service differs from what group {} launches", self.group)
                }
            });
            return Ok(());
        }
        let ids = Vec::from_iter(members.iter().map(|(id, _)| id.as_str()));
        let balancers = Balancers::find(self, fleet, &ids).await?;
        // One that has begun goes on as it began, even if the tags have changed since.
        let begun = fleet.replacement()?;
        let terminates_first = |id: &InstanceId| match begun.as_ref().filter(|it| it.old == *id) {
            Some(record) => record.terminates_first(),
            None => self.options.volumes.has_pool(),
        };
        match members.iter().any(|(id, _)| terminates_first(id)) {
            true => self.plan_old_first(fleet, &members, &balancers).await?,
            false => self.plan_each(fleet, &members, &balancers)?,
        }
        if !self.may_go_ahead(&balancers).await? {
            return Ok(());
        }
        for (id, _) in &members {
            let old_first = terminates_first(id);
            let replacement = async {
                match old_first {
                    true => self.replace_old_first(id, &balancers).await,
                    false => self.replace_member(id, &balancers).await,
                }
            };
            let unfinished = if old_first { old_first::unfinished } else { one_member::unfinished };
            tokio::select! {
                biased;
                failure = self.keep_claim() => return Err(unfinished(id.as_str(), failure)),
                replaced = Box::pin(replacement) => replaced?,
            }
            self.check_after_drain(id).await?;
        }
        Ok(())
    }

    /// Ends the plan. `false` in a dry run.
    async fn may_go_ahead(&self, balancers: &Balancers) -> Result<bool, Failure> {
        self.refuse_during_pause(balancers).await?;
        if self.request.dry_run {
            return Ok(false);
        }
        self.host.confirm().await.map(|()| true)
    }

    /// A paused stack neither registers a new member nor drains an old one.
    async fn refuse_during_pause(&self, balancers: &Balancers) -> Result<(), Failure> {
        let Some((stack, table)) =
            self.stack.as_ref().filter(|_| balancers.need_the_stack() || self.prepares_members())
        else {
            return Ok(());
        };
        match table.pauses(self.cx.aws.now()).await.map(|it| it.pauses().since(Some(&self.group))) {
            Ok(None) => {}
            Ok(Some(since)) => {
                let message = format!("the stack {stack} has been paused for group {} since {since}, so it would drain no member", self.group);
                return Err(Code::Paused.because(message, "Run `usher resume` first."));
            }
            Err(error) => self.log.warn(WarningCode::PauseUnknown.because(format!(
                "the table of the stack {stack} could not be read ({}), so it may be paused or gone",
                error.code
            ))),
        }
        Ok(())
    }

    /// A member that a stopped roll has left broken may be replaced.
    async fn refuse_during_roll(&self, fleet: &Fleet) -> Result<(), Failure> {
        let mut rolls = vec![(fleet.roll_in_tags()?, true)];
        if let Some((_, table)) = &self.stack {
            rolls.extend(
                table.find::<RollRecord>(&self.group).await.ok().flatten().map(|it| (it, false)),
            );
        }
        let now = self.cx.aws.now();
        let blocks = |roll: &RollRecord| match &self.request.which {
            _ if roll.is_running(now) => true,
            Replaced::One(_) => false,
            _ => !roll.has_ended() && !roll.members_out().is_empty(),
        };
        if let Some((roll, direct)) = rolls.iter().find(|(roll, _)| blocks(roll)) {
            return Err(roll.in_progress(&self.group, *direct, now));
        }
        for (roll, direct) in
            rolls.iter().filter(|(it, _)| !it.suspended.is_disjoint(&fleet.group.suspended))
        {
            self.log.warn(WarningCode::ProcessesSuspended.because(format!(
                "roll {} keeps {} suspended, also after this replacement. {}",
                roll.id,
                joined(&roll.suspended),
                roll.ways_on(&self.group, *direct)
            )));
        }
        Ok(())
    }

    fn skip(&self, id: &str, why: &str) {
        self.log.set(id, MemberOutcome::Skipped, format!("it {why}"));
        self.log.warn(
            WarningCode::MemberSkipped.because(format!("{id} is not replaced, because it {why}")),
        );
    }

    fn quoted_group(&self) -> String {
        shell_word(&self.group)
    }
}
