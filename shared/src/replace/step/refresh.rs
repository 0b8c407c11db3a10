//! A whole group, through an instance refresh.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};

use super::newcomers::Newcomers;
use super::{Balancers, Replacer};
use crate::execution::READ_LAG;
use crate::model::{Code, Failure, Refresh, Span, Time, WarningCode};
use crate::replace::plan::admission;
use crate::rollout::{
    Fleet, FleetMember, MemberOutcome, POLL, RolloutChange, persist, poll_until, sleep,
    write_until_shown,
};

impl Replacer<'_> {
    pub(super) async fn refresh(&self, fleet: &Fleet) -> Result<(), Failure> {
        if let Some(record) = fleet.replacement()? {
            return Err(fleet.replacement_in_progress(&record));
        }
        let running = persist(|| self.cx.aws.running_refresh(&self.group)).await?;
        let began = running.as_ref().map_or(Time(u64::MAX), |refresh| refresh.started);
        let is_old = |it: &&FleetMember| {
            !it.is_leaving() && it.launched().map_or(running.is_none(), |at| at < began)
        };
        let old = Vec::from_iter(fleet.members.iter().filter(is_old));
        if old.is_empty() && running.is_none() {
            self.log.report().reason =
                Some(format!("group {} has no member to replace", self.group));
            return Ok(());
        }
        let ids = Vec::from_iter(old.iter().map(|member| member.id()));
        let balancers = Balancers::find(self, fleet, &ids).await?;
        let manual = balancers.manual(None);
        if running.is_none() && !manual.is_empty() {
            return Err(admission::refresh_would_empty(&self.group, &manual));
        }
        let places = balancers.automatic().iter().chain(manual).cloned().collect();
        let mut newcomers = Newcomers::new(self, fleet, places);
        old.iter().for_each(|member| _ = self.log.list(member, MemberOutcome::NotAttempted, false));
        self.plan_refresh(running.as_ref(), &old, &balancers, &newcomers);
        if !self.may_go_ahead(&balancers).await? {
            return Ok(());
        }
        let id = match running {
            Some(refresh) => refresh.id,
            None => self.start(newcomers.limits.warmup()).await?,
        };
        self.log.report().id = Some(id.clone());
        let old = ids.iter().map(|id| (*id).to_owned()).collect();
        let mut watched = self.watch(&id, &old, &balancers, &mut newcomers).await;
        if let Err(failure) = &mut watched {
            let left = match self.cancel(&id).await {
                Ok(left) => left.to_owned(),
                Err(error) => format!(
                    "The refresh may still be running: {}. Cancel it with `aws autoscaling cancel-instance-refresh --auto-scaling-group-name={}`.",
                    error.message,
                    self.quoted_group()
                ),
            };
            failure.next = format!("{left} {}", failure.next).trim().into();
        }
        watched
    }

    fn plan_refresh(
        &self,
        running: Option<&Refresh>,
        old: &[&FleetMember],
        balancers: &Balancers,
        newcomers: &Newcomers,
    ) {
        let (log, group, warmup) = (self.log, &self.group, newcomers.limits.warmup());
        log.plan(match running {
            Some(it) => format!("Follow the instance refresh {} of group {group}, which is {} and {}% done.", it.id, it.status, it.percent),
            None => format!("Replace the members of group {group} with an instance refresh, new ones first, a tenth at a time."),
        });
        for member in old {
            let remark = if member.lifecycle().is_standby() {
                "  stays, because it is in Standby"
            } else {
                ""
            };
            log.plan(format!("  {}  {}{remark}", member.id(), member.details.zone));
        }
        log.plan(format!(
            "Each new member must be {}. It may fail its checks for {} while it boots.",
            balancers.describe(),
            newcomers.limits.grace
        ));
        log.plan("At the first that fails, the refresh is cancelled, and the new members that do not serve are terminated.");
        match running {
            None => log.plan(format!("An old member is terminated once its replacement has been in service for {warmup}.")),
            Some(it) if it.warmup.is_none_or(|its| its < warmup) => log.warn(WarningCode::ShortWarmup.because(format!(
                "the warm-up of this refresh may be under {warmup}, so it can terminate an old member before the new one is judged"
            ))),
            Some(_) => {}
        }
        if self.request.dry_run && running.is_none() {
            log.changed(RolloutChange::RefreshStarted);
        }
    }

    /// The call has no client token. After a lost reply, a repeat is refused because of the first.
    async fn start(&self, warmup: Span) -> Result<String, Failure> {
        let (aws, calls) = (&self.cx.aws, AtomicU32::new(0));
        let start = || {
            calls.fetch_add(1, Ordering::Relaxed);
            aws.start_refresh(&self.group, warmup)
        };
        let id = match persist(start).await {
            Err(error)
                if error.is(&["InstanceRefreshInProgress"])
                    && calls.load(Ordering::Relaxed) > 1 =>
            {
                poll_until(READ_LAG, || aws.running_refresh(&self.group)).await?.ok_or(error)?.id
            }
            started => started?,
        };
        self.log.changed(RolloutChange::RefreshStarted);
        Ok(id)
    }

    /// Auto Scaling ends a refresh that makes no progress for an hour, so this needs no deadline.
    async fn watch(
        &self,
        id: &str,
        old: &BTreeSet<String>,
        balancers: &Balancers,
        newcomers: &mut Newcomers,
    ) -> Result<(), Failure> {
        let aws = &self.cx.aws;
        let (mut ended_at, mut desired) = (None, None);
        loop {
            let refresh = self.read_refresh(id).await?;
            let (fleet, now) = (Fleet::read(aws, &self.group).await?, aws.now());
            for member in fleet
                .members
                .iter()
                .filter(|it| !old.contains(it.id()) && it.lifecycle().is_active())
            {
                newcomers.add(self, member, now);
            }
            let has_scaled_in =
                desired.replace(fleet.group.desired).is_some_and(|it| it > fleet.group.desired);
            let waiting = self.log.members_with(&[MemberOutcome::NotAttempted]);
            for id in waiting.iter().filter(|id| fleet.staying(id).is_none()) {
                match has_scaled_in {
                    true => self.log.set(
                        id,
                        MemberOutcome::Terminated,
                        "it left as the group scaled in".to_owned(),
                    ),
                    false => self.log.set(id, MemberOutcome::Replaced, None),
                }
            }
            let all_serve = newcomers.judge(self, &fleet).await?;
            if refresh.has_ended() && !refresh.has_succeeded() {
                let reason = refresh.reason.map(|it| format!(": {it}")).unwrap_or_default();
                return Err(Code::RefreshFailed.because(
                    format!("the instance refresh {id} ended as {}{reason}", refresh.status),
                    "Read the group's activity history.",
                ));
            }
            let left = Vec::from_iter(old.iter().filter_map(|id| fleet.staying(id)));
            let has_settled = |ended: Time| {
                left.iter().all(|it| it.lifecycle().is_standby()) || now - ended > READ_LAG
            };
            if refresh.has_succeeded() && has_settled(*ended_at.get_or_insert(now)) && all_serve {
                for member in left {
                    self.skip(
                        member.id(),
                        if member.lifecycle().is_standby() {
                            "is in Standby"
                        } else {
                            "was left by the refresh, as one protected from scale-in is"
                        },
                    );
                }
                return Ok(());
            }
            self.refuse_during_pause(balancers).await?;
            self.log.waiting(
                None,
                format!(
                    "the instance refresh, which is {} and {}% done",
                    refresh.status, refresh.percent
                ),
            );
            sleep(POLL).await;
        }
    }

    async fn read_refresh(&self, id: &str) -> Result<Refresh, Failure> {
        let found = poll_until(READ_LAG, || self.cx.aws.refresh(&self.group, Some(id))).await?;
        let message = format!("Auto Scaling does not list the instance refresh {id}");
        found.ok_or_else(|| Code::NotApplied.because(message, "Read the group's activity history."))
    }

    /// Returns a sentence on what is left.
    async fn cancel(&self, id: &str) -> Result<&'static str, Failure> {
        let (aws, group) = (&self.cx.aws, &self.group);
        if self.read_refresh(id).await?.can_be_cancelled() {
            let cancel = || async { aws.cancel_refresh(group).await.map(drop) };
            let has_stopped = || async {
                Ok(aws.refresh(group, Some(id)).await?.is_some_and(|it| !it.can_be_cancelled()))
            };
            write_until_shown("the cancellation of the refresh", cancel, has_stopped).await?;
            self.log.changed(RolloutChange::RefreshCancelled);
        }
        // Left to itself, the group would scale in by its own policy, and might keep the broken members.
        let fleet = Fleet::read(aws, group).await?;
        let active = fleet.members.iter().filter(|it| it.lifecycle().is_active());
        let mut surplus = active.map(|it| it.details.weight).sum::<i32>() - fleet.group.desired;
        let failed = [MemberOutcome::Failed, MemberOutcome::Unfinished]
            .map(|it| self.log.members_with(&[it]))
            .concat();
        let mut some_stay = false;
        for member in Vec::from_iter(failed.iter().filter_map(|id| fleet.staying(id))) {
            if member.details.weight > surplus {
                some_stay = true;
                continue;
            }
            surplus -= member.details.weight;
            self.terminate(member.id(), false).await?;
        }
        Ok(match some_stay {
            true => {
                "The refresh has stopped. New members that do not serve are left, since the group would only launch others."
            }
            false => "The refresh has stopped, and nothing is rolled back.",
        })
    }
}
