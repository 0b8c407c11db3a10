//! Deciding which calls and events go wrong.

use std::time::Duration;

use super::View;
use crate::spec::{
    Chaos, EventFault, EventFaultKind, EventKind, FailCalls, Fault, FaultKind, Span, SpecError,
};
use crate::{Call, Service, api};

#[derive(Default)]
pub(crate) struct Faults {
    calls: Vec<CallFault>,
    events: Vec<EventFault>,
    stale_until: Duration,
    lag: Duration,
    classic_health_hidden_until: Duration,
    random_faults: Option<RandomFaults>,
}

/// What becomes of a call that goes wrong.
#[derive(Clone)]
pub(crate) enum Injected {
    Fault(FaultKind),
    Error { status: u16, code: String, message: String },
}

struct CallFault {
    action: Option<String>,
    service: Option<Service>,
    caller: Option<String>,
    times: Option<u32>,
    until: Duration,
    effect: Injected,
}

impl CallFault {
    fn applies_to(&self, call: &Call) -> bool {
        let only_writes = match self.effect {
            Injected::Fault(FaultKind::Ignored) => true,
            Injected::Fault(FaultKind::LostReply) => self.action.is_none(),
            _ => false,
        };
        (call.write || !only_writes)
            && self.action.as_ref().is_none_or(|it| *it == call.action)
            && self.service.is_none_or(|it| it == call.service && !call.is_to_systems_manager())
            && self.caller.as_ref().is_none_or(|it| *it == call.caller)
    }
}

struct RandomFaults {
    rates: Chaos,
    until: Duration,
    random: fastrand::Rng,
}

impl RandomFaults {
    fn happens(&mut self, rate: fn(&Chaos) -> f64) -> bool {
        self.random.f64() < rate(&self.rates)
    }

    /// A random duration in whole milliseconds, which is the resolution of tokio's timers.
    fn up_to(&mut self, max: Duration) -> Duration {
        Duration::from_millis(self.random.u64(..=max.as_millis() as u64))
    }
}

impl Faults {
    pub(crate) fn add_call_fault(&mut self, now: Duration, fault: &Fault) -> Result<(), SpecError> {
        let Fault { action, service, caller, kind, times, lasts } = fault.clone();
        let (until, effect) = (end(now, lasts), Injected::Fault(kind));
        self.add(CallFault { action, service, caller, times, until, effect })
    }

    pub(crate) fn add_call_error(
        &mut self,
        now: Duration,
        error: &FailCalls,
    ) -> Result<(), SpecError> {
        let FailCalls { action, service, caller, code, status, message, times, lasts } =
            error.clone();
        let status = status.unwrap_or(400);
        if !(400..=599).contains(&status) {
            return Err(SpecError::new("status", "must be from 400 to 599"));
        }
        if code.is_empty() || !code.chars().all(|c| c.is_ascii_alphanumeric() || c == '.') {
            return Err(SpecError::new("code", "must be letters, digits and dots"));
        }
        let (until, effect) = (end(now, lasts), Injected::Error { status, code, message });
        self.add(CallFault { action, service, caller, times, until, effect })
    }

    fn add(&mut self, fault: CallFault) -> Result<(), SpecError> {
        if let Some(name) = fault.action.as_ref().filter(|it| !api::knows(it)) {
            return Err(SpecError::missing("action", "simulated call", name));
        }
        self.calls.push(fault);
        Ok(())
    }

    pub(crate) fn add_event_fault(&mut self, fault: &EventFault) {
        self.events.push(fault.clone());
    }

    pub(crate) fn make_stale(&mut self, until: Duration, lag: Duration) {
        (self.stale_until, self.lag) = (until, lag);
    }

    pub(crate) fn start_chaos(&mut self, now: Duration, chaos: &Chaos) -> Result<(), SpecError> {
        let rates = [
            ("throttle", chaos.throttle),
            ("unavailable", chaos.unavailable),
            ("lost_reply", chaos.lost_reply),
            ("stale_read", chaos.stale_read),
            ("duplicate_event", chaos.duplicate_event),
            ("drop_event", chaos.drop_event),
            ("delay_event", chaos.delay_event),
        ];
        if let Some((name, _)) = rates.iter().find(|it| !(0.0..=1.0).contains(&it.1)) {
            return Err(SpecError::new(*name, "must be from 0 to 1"));
        }
        self.random_faults = Some(RandomFaults {
            rates: chaos.clone(),
            until: end(now, chaos.lasts),
            random: fastrand::Rng::with_seed(chaos.seed),
        });
        Ok(())
    }

    pub(crate) fn hide_classic_health(&mut self, until: Duration) {
        self.classic_health_hidden_until = until;
    }

    pub(crate) fn hides_classic_health(&self, now: Duration) -> bool {
        now < self.classic_health_hidden_until
    }

    /// The fault to inject into a call, if any.
    pub(crate) fn fault_for(&mut self, call: &Call) -> Option<Injected> {
        self.calls.retain(|fault| call.at < fault.until && fault.times != Some(0));
        let Some(fault) = self.calls.iter_mut().find(|it| it.applies_to(call)) else {
            return self.random_fault_for(call).map(Injected::Fault);
        };
        fault.times = fault.times.map(|times| times - 1);
        Some(fault.effect.clone())
    }

    fn random_fault_for(&mut self, call: &Call) -> Option<FaultKind> {
        let random_faults = self.random_faults(call.at)?;
        if random_faults.happens(|rates| rates.throttle) {
            Some(FaultKind::Throttle)
        } else if random_faults.happens(|rates| rates.unavailable) {
            Some(FaultKind::Unavailable)
        } else {
            (call.write && random_faults.happens(|rates| rates.lost_reply))
                .then_some(FaultKind::LostReply)
        }
    }

    /// The moment that a read made now describes.
    pub(crate) fn view(&mut self, now: Duration) -> View {
        if now < self.stale_until {
            return View(now.checked_sub(self.lag));
        }
        let lag = self.random_faults(now).and_then(|random_faults| {
            let max = Span::or_seconds(random_faults.rates.max_lag, 10);
            let stale = random_faults.happens(|rates| rates.stale_read);
            stale.then(|| random_faults.up_to(max))
        });
        View(now.checked_sub(lag.unwrap_or_default()))
    }

    /// How late each copy of an event arrives.
    pub(crate) fn deliveries(&mut self, now: Duration, kind: Option<EventKind>) -> Vec<Duration> {
        self.events.retain(|fault| fault.times != Some(0));
        let mut faults = self.events.iter_mut();
        if let Some(fault) = faults.find(|it| it.matching.is_none() || it.matching == kind) {
            fault.times = fault.times.map(|times| times - 1);
            return match fault.kind {
                EventFaultKind::Drop => Vec::new(),
                EventFaultKind::Delay => vec![Span::or_seconds(fault.by, 60)],
                EventFaultKind::Duplicate => vec![Duration::ZERO, Span::or_seconds(fault.by, 0)],
            };
        }
        let mut copies = vec![Duration::ZERO];
        if let Some(random_faults) = self.random_faults(now) {
            let latest = Span::or_seconds(random_faults.rates.max_delay, 60);
            if random_faults.happens(|rates| rates.drop_event) {
                return Vec::new();
            }
            if random_faults.happens(|rates| rates.delay_event) {
                copies[0] = random_faults.up_to(latest);
            }
            if random_faults.happens(|rates| rates.duplicate_event) {
                copies.push(random_faults.up_to(latest));
            }
        }
        copies
    }

    fn random_faults(&mut self, now: Duration) -> Option<&mut RandomFaults> {
        self.random_faults.as_mut().filter(|random_faults| now < random_faults.until)
    }
}

fn end(now: Duration, lasts: Option<Span>) -> Duration {
    lasts.map_or(Duration::MAX, |lasts| now + lasts.0)
}
