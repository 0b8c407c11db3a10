//! `--verify` and `--bake`, for the members of a batch that are back in service.

use futures::future::join_all;
use tokio::time::Instant;

use super::Roller;
use super::member::Attempt;
use crate::model::{
    BalancerChoice, Code, Failure, HealthState, Outcome, Report, Span, TargetHealth,
};
use crate::resolve::Source;
use crate::roll::{Program, ProgramError};
use crate::rollout::{FleetMember, Listings, POLL, Place, look_up_place, sleep};

/// One read may be from while the member was still starting.
const READS_TO_CONFIRM: u32 = 3;

type Broken<'a> = Vec<(&'a FleetMember, Failure)>;

impl Roller<'_> {
    /// Returns the members that have passed, and those that have failed. Without `may_bake`, or after
    /// a failure, one that still had to bake is in neither list.
    pub(super) async fn verify<'a>(
        &self,
        places: &[Place],
        back: Vec<(&'a FleetMember, Box<Report>)>,
        may_bake: bool,
    ) -> Result<(Vec<String>, Broken<'a>), Failure> {
        let verify = async |member: &FleetMember| match self.host.verifies() {
            true => self.run_program(Program::Verify, member).await,
            false => Ok(()),
        };
        let verified = join_all(back.iter().map(|(member, _)| verify(member))).await;
        let (mut passed, mut broken) = (Vec::new(), Vec::new());
        for ((member, _), verified) in back.iter().zip(verified) {
            let Err(ProgramError::NotStarted(cause) | ProgramError::Failed(cause)) = verified
            else {
                passed.push(*member);
                continue;
            };
            let message = format!("the verification of {} {cause}", member.id());
            let failure = Code::VerificationFailed.because(message, "Its output says more.");
            if let Attempt::Broken(failure) = self.unless_gone(member.id(), failure).await? {
                broken.push((*member, failure));
            }
        }
        if self.request.bake > Span::ZERO {
            if may_bake && broken.is_empty() {
                let places = self
                    .all_places(places, back.iter().map(|(_, report)| &**report).collect())
                    .await?;
                broken = self.bake(&places, &mut passed).await?;
            }
            passed.retain(|_| may_bake && broken.is_empty());
        }
        Ok((passed.iter().map(|member| member.id().into()).collect(), broken))
    }

    /// The group's own, and any other that a member was put back on.
    async fn all_places(
        &self,
        configured: &[Place],
        reports: Vec<&Report>,
    ) -> Result<Vec<Place>, Failure> {
        let mut places = configured.to_vec();
        let results = reports.iter().flat_map(|report| &report.balancers);
        for result in Vec::from_iter(results.filter(|it| it.outcome == Outcome::Succeeded)) {
            if places
                .iter()
                .all(|it| (it.on.balancer.name(), it.on.port) != (&result.name, result.port))
            {
                let family = if result.port.is_some() { "tg" } else { "elb" };
                let choice: BalancerChoice =
                    format!("{family}/{}", result.label()).parse().map_err(Failure::internal)?;
                places.extend(look_up_place(&self.cx.aws, &choice, Source::Found).await?);
            }
        }
        Ok(places)
    }

    /// Ends at the first failure. Members that leave the group are dropped from `members`.
    async fn bake<'a>(
        &self,
        places: &[Place],
        members: &mut Vec<&'a FleetMember>,
    ) -> Result<Broken<'a>, Failure> {
        let (bake, began) = (self.request.bake, Instant::now());
        members
            .iter()
            .for_each(|it| self.log.waiting(Some(it.id()), format!("{bake} of health (--bake)")));
        let mut failing_reads = 0;
        while !members.is_empty() {
            let listings = Listings::read(&self.cx.aws, places).await?;
            let mut broken = Vec::new();
            for member in members.clone() {
                let (id, waited) = (member.id(), Span(began.elapsed().as_secs()));
                let all = Vec::from_iter(
                    places.iter().map(|place| (place, listings.health(place, member))),
                );
                let is_failing = |it: &TargetHealth| {
                    matches!(it.standing, HealthState::Failing | HealthState::Down)
                };
                let message = match all.iter().find(|(_, health)| is_failing(health)) {
                    Some((place, it)) => format!(
                        "{id} fails its health checks on {}, {waited} into --bake: {}",
                        place.on, it.evidence
                    ),
                    None if self.departure(id).await?.is_some() => {
                        format!("{id} is leaving the group")
                    }
                    None => continue,
                };
                let failure =
                    Code::InstanceUnhealthy.because(message, format!("Run `usher explain {id}`."));
                match self.unless_gone(id, failure).await? {
                    Attempt::Broken(failure) => broken.push((member, failure)),
                    _ => members.retain(|it| it.id() != id),
                }
            }
            failing_reads = if broken.is_empty() { 0 } else { failing_reads + 1 };
            let left = Span(bake.0.saturating_sub(began.elapsed().as_secs()));
            match failing_reads {
                0 if left == Span::ZERO => break,
                0 => sleep(left.min(POLL)).await,
                READS_TO_CONFIRM.. => return Ok(broken),
                _ => sleep(Span(2)).await,
            }
        }
        Ok(Vec::new())
    }
}
