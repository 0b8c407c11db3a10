//! Reads the instance, its group and its record, and asks whether the request should go ahead.

use super::{Resolver, StartAgain};
use crate::aws::AwsError;
use crate::execution::{HookState, Next, Resolved, ResolvedGroup, StepError};
use crate::health_check;
use crate::model::tags::{MODE, Tags};
use crate::model::{
    BalancerRef, Code, Failure, GroupDetails, Hook, HookAction, Instance, InstanceItem, Member,
    Mode, Options, Request, Settings, TagProblems, WarningCode,
};
use crate::resolve::plan::admission::{self, Admitted, Observation};
use crate::resolve::{Recorded, Search, is_other_launch_hook};
use crate::throttling::{self, Ask};

impl Resolver<'_> {
    /// `None` when the request is admitted and planning goes on.
    pub(super) async fn admit(&mut self) -> Result<Option<Next<StartAgain>>, StepError> {
        let (cx, request) = (self.cx, &self.request.clone());
        // The cached reads come first, so that waiting for one wastes no other call.
        let mut details = match &request.hook {
            Some(hook) => self.read_hook_and_group(hook).await?,
            None => None,
        };
        // Before the instance, so that the claim notices any change that is recorded after the reads.
        let record = cx.store.load::<InstanceItem>(&request.instance).await?.item;
        let read = throttling::read_instance(cx, self.execution, Ask::Both).await?;
        let (instance, interfaces) = read.instance.map(|it| (it.instance, it.interfaces)).unzip();
        let member = self.member_if_supported(read.member, instance.as_ref())?;
        if let (None, Some(member)) = (&request.hook, &member) {
            details = throttling::read_group(cx, self.execution, &member.group).await?;
        }
        let group = details.as_ref().map(|details| &details.group);

        // A member's settings come from its group: its own tags arrive late and are never updated.
        let standalone = request.hook.is_none() && member.is_none();
        let own_tags = instance.as_ref().filter(|_| standalone).map(|instance| &instance.tags);
        let tags = group.map(|group| &group.tags).or(own_tags);
        let owner = admission::owner(request, group);
        let (settings, problems) = Settings::read(tags.unwrap_or(&Tags::new()), &owner);
        let observation = Observation {
            workflow: self.execution.workflow,
            request,
            stack: cx.stack.as_ref(),
            instance: instance.as_ref(),
            member: member.as_ref(),
            group,
            settings: &settings,
            record: &record,
            clock: self.execution.clock(),
            wall_time: cx.aws.now(),
        };
        self.execution.resolved = Resolved {
            interfaces: interfaces.unwrap_or_default(),
            tag_options: tags.map(Options::of_tags).unwrap_or_default(),
            request_options: self.execution.options.clone(),
            ..observation.resolved(self.execution.resolved.group.as_ref())
        };
        observation.adjust_options(&mut self.execution.resolved);
        self.execution.resolved.health_checks_are_right = group.is_some_and(|group| {
            health_check::are_right(group, cx.stack.as_ref(), self.execution.policy())
        });
        self.report_bad_tags(&settings, problems)?;
        if standalone && let Some(reason) = self.obey_former_group(&record, settings.mode).await? {
            return Ok(Some(Next::skip(reason)));
        }
        // A redriven execution that has written must not become a dry run.
        let mode = &mut self.execution.resolved.settings.mode;
        if self.execution.log.has_written() && *mode == Mode::Observe && !request.is_manual() {
            *mode = Mode::Enforce;
            return Ok(Some(Next::skip(format!("{MODE} is now observe on {owner}"))));
        }

        let policy = self.execution.policy();
        Ok(Some(match observation.admit() {
            Next::Do(Admitted::To(desired)) => {
                let wait = self.planner().wait_for_interface(self.execution.clock());
                if let Some(wait) = wait.and_then(|wait| policy.allow_wait(wait)) {
                    return Ok(Some(Next::Wait(wait)));
                }
                self.execution.resolved.desired_state = Some(desired);
                self.progress.recorded = Recorded::of(&record);
                let lifecycle = member.as_ref().map(|member| &member.lifecycle);
                self.progress.wanted = self.planner().wanted(&record, lifecycle);
                self.note_group(details, lifecycle)?;
                self.progress.search = self.planner().searches_account().then_some(Search::FIRST);
                return match self.progress.wanted.len() > 2 * Request::MAX_BALANCERS {
                    true => Err(self.planner().too_many().into()),
                    false => Ok(None),
                };
            }
            Next::Do(Admitted::WithoutRegistering(reason)) => {
                let into_service =
                    request.hook.as_ref().is_some_and(|hook| !hook.enters_warm_pool());
                let attached = group.is_some_and(|group| !group.attached.is_empty());
                if record.hold.is_some() && attached && into_service {
                    self.execution.warn(admission::hold_is_ineffective(&request.instance));
                }
                self.execution.resolved.not_registered = Some(reason);
                Next::DONE
            }
            // Observing must not delay a launch.
            Next::Wait(wait) if request.hook.is_some() && policy.allow_wait(&wait).is_none() => {
                Next::skip(format!("would wait for {}", wait.reason))
            }
            Next::Wait(wait) => Next::wait(wait.until, wait.reason.to_string()),
            Next::End(ending) => Next::End(ending),
        }))
    }

    async fn read_hook_and_group(
        &mut self,
        hook: &HookAction,
    ) -> Result<Option<GroupDetails>, StepError> {
        let cx = self.cx;
        // First, so that heartbeats have their interval however the other reads go.
        if self.execution.resolved.group.is_none() {
            let has_ours = |hooks: &Vec<Hook>| hooks.iter().any(|it| it.name == hook.name);
            let (key, read) =
                (format!("hooks {}", hook.group), async { Ok(cx.aws.hooks(&hook.group).await?) });
            let hooks = throttling::read_settings(cx, self.execution, &key, has_ours, read).await?;
            self.note_hooks(hook, &hooks);
        }
        let group = throttling::read_group(cx, self.execution, &hook.group).await?;
        // A termination waits out an outage only in enforce mode. So the mode is set before the table is
        // read, and an outage there delays no group that Usher does not write for.
        if let Some(GroupDetails { group, .. }) = &group {
            let (settings, _) = Settings::read(&group.tags, &group.name);
            self.execution.resolved.settings.mode = match settings.mode {
                _ if !self.is_ours(&settings) => Mode::Off,
                // A redriven execution that has written must not become a dry run.
                Mode::Observe if self.execution.log.has_written() => Mode::Off,
                mode => mode,
            };
        }
        Ok(group)
    }

    /// Takes the timeouts of our hook, which the event does not carry, and notes any other hooks.
    fn note_hooks(&mut self, HookAction { name, group, .. }: &HookAction, hooks: &[Hook]) {
        let Some(hook) = &mut self.execution.hook else { return };
        if let Some(ours) = hooks.iter().find(|hook| hook.name == *name) {
            (hook.heartbeat_timeout, hook.global_timeout) =
                (ours.heartbeat_timeout, Some(ours.global_timeout));
        } else {
            hook.state = HookState::Ended;
            let message = format!("group {group} no longer has the hook {name}");
            self.execution.warn(WarningCode::HookEnded.because(message));
        }
        let others = hooks.iter().filter(|hook| is_other_launch_hook(hook, name));
        let other_hooks = others.map(|hook| hook.global_timeout).max();
        self.execution.resolved.group =
            Some(ResolvedGroup { other_hooks, ..ResolvedGroup::named(group) });
    }

    /// Some AWS-compatible clouds have no Auto Scaling.
    fn member_if_supported(
        &self,
        member: Result<Option<Member>, AwsError>,
        instance: Option<&Instance>,
    ) -> Result<Option<Member>, StepError> {
        let in_a_group =
            self.request.hook.is_some() || instance.is_some_and(|it| it.group_name().is_some());
        match member {
            Err(error) if error.is_unsupported() || (error.may_be_unsupported() && !in_a_group) => {
                Ok(None)
            }
            member => Ok(member?),
        }
    }

    /// A manual request is refused. Nobody is there to correct an event, so automation does what it
    /// safely can, and fails afterwards.
    fn report_bad_tags(
        &mut self,
        settings: &Settings,
        problems: TagProblems,
    ) -> Result<(), Failure> {
        let ours = self.cx.stack.is_none() || self.is_ours(settings);
        if ours || settings.managed_by.is_none() {
            self.execution.warn_all(problems.warnings);
        }
        self.execution.faults.clear();
        match problems.invalid.first() {
            Some(invalid) if ours && self.request.is_manual() => return Err(invalid.clone()),
            Some(_) if ours => self.execution.faults = problems.invalid,
            _ => {}
        }
        Ok(())
    }

    /// A terminated member is in no group any more, but that group's mode and pause still apply.
    /// Returns the reason to skip, if the mode forbids what the instance's `own` tags would allow.
    async fn obey_former_group(
        &mut self,
        record: &InstanceItem,
        own: Mode,
    ) -> Result<Option<String>, StepError> {
        let finished = self.execution.resolved.instance.finished;
        let Some(name) = record.group.as_ref().filter(|_| finished) else { return Ok(None) };
        if let Some(found) = throttling::read_group(self.cx, self.execution, name).await? {
            let (settings, _) = Settings::read(&found.group.tags, name);
            self.execution.resolved.settings.mode = settings.mode;
            // It may have died before a sweep had recorded it on all of the group's balancers.
            let unrecorded = |it: &BalancerRef| {
                !record.memberships.iter().any(|known| it.name.may_mean(&known.place.balancer))
            };
            if self.is_ours(&settings) {
                self.execution.resolved.settings.balancers =
                    settings.balancers.into_iter().filter(unrecorded).collect();
            }
        }
        self.execution.resolved.group = Some(ResolvedGroup::named(name));
        let mode = self.execution.resolved.settings.mode;
        if self.execution.policy().is_allowed_in(mode) || mode == own || self.cx.stack.is_none() {
            return Ok(None);
        }
        let reason =
            format!("{MODE} is not enforce on the group that {} was in", self.request.instance);
        if !self.request.is_manual() {
            return Ok(Some(reason));
        }
        Err(Code::NotManaged
            .because(reason, format!("Set {MODE} to enforce, or use --direct."))
            .into())
    }

    fn is_ours(&self, settings: &Settings) -> bool {
        settings.managed_by.as_deref() == self.cx.stack.as_ref().map(|stack| stack.as_str())
    }
}
