"""What ELB does where its documentation is silent, tried on the balancers kept for probes."""

from typing import Any

from botocore.exceptions import ClientError
from facts import Finding
from resources import Classic, TargetGroup, error_code
from waiting import Clock

PROBE_TIMEOUT = 120
REGISTERING = "registration is still in progress"
CHECKING = "has not passed the configured HealthyThreshold"
DRAINING = "deregistration currently in progress"


def unregistered_instance(classic: Classic, instance: str) -> Finding:
    try:
        health = classic.health(instance)
    except ClientError as error:
        if error_code(error) != "InvalidInstance":
            raise
        return Finding(True, "describing an instance that was never registered: InvalidInstance")
    descriptions = [it["Description"] for it in health.values()]
    return Finding(False, f"describing an instance that was never registered: {descriptions}")


def wrong_zone_call(classic: Classic, zones: set[str]) -> Finding:
    lacking = zones - set(classic.describe()["AvailabilityZones"])
    if not lacking:
        return Finding(None, f"{classic.name} lacks no zone")
    zone = min(lacking)
    try:
        classic.enable_zone(zone)
    except ClientError as error:
        if error_code(error) not in ("InvalidConfigurationRequest", "ValidationError"):
            raise
        return Finding(True, f"enabling {zone}: {error_code(error)}")
    if zone in classic.describe()["AvailabilityZones"]:
        return Finding(None, f"neither side: the call enabled {zone}")
    return Finding(False, f"enabling {zone} was accepted, and changed nothing")


def registration_reason(classic: Classic, clock: Clock, instance: str) -> Finding:
    classic.register(instance)
    seen: dict[str, Any] = {}

    def listed() -> bool:
        seen.update(classic.health().get(instance, {}))
        return bool(seen)

    clock.until(f"{instance} to be listed", listed, PROBE_TIMEOUT)
    code, description = seen["ReasonCode"], seen["Description"]
    observed = {"Instance": True, "ELB": False}.get(code) if REGISTERING in description else None
    return Finding(observed, f"the first read had reason code {code}: {description}")


def checks_needed(classic: Classic, clock: Clock, instance: str) -> Finding:
    check = classic.describe()["HealthCheck"]
    interval, threshold = check["Interval"], check["HealthyThreshold"]
    start = clock.now()
    classic.register(instance)
    checking = []

    def in_service() -> bool:
        health = classic.health().get(instance, {})
        if CHECKING in health.get("Description", ""):
            checking.append(clock.now())
        return bool(health.get("State") == "InService")

    clock.until(f"{instance} to be in service", in_service, PROBE_TIMEOUT)
    took = clock.now() - start
    evidence = f"in service after {took:.0f} s, with {threshold} checks {interval} s apart"
    if took < (threshold - 1) * interval:
        return Finding(True, evidence)
    # Slowness alone proves nothing: the registration itself may have taken the time.
    if checking and checking[-1] - checking[0] > 2 * interval:
        return Finding(False, f"{evidence}, and said to be short of the threshold meanwhile")
    return Finding(None, f"{evidence}, which a slow registration would also explain")


def lists_draining(classic: Classic, instance: str) -> Finding:
    def draining() -> bool:
        return DRAINING in classic.health(instance).get(instance, {}).get("Description", "")

    classic.deregister(instance)
    before, listed, after = draining(), instance in classic.health(), draining()
    if not (before and after):
        return Finding(None, "no drain was seen: with no requests in flight it may end at once")
    return Finding(listed, f"the list {'held' if listed else 'lacked'} {instance} as it drained")


def forgets_terminated(classic: Classic, clock: Clock, instance: str) -> Finding:
    if clock.within(20, lambda: instance not in classic.registered()):
        return Finding(True, f"{instance} dropped off when it was terminated")
    return Finding(False, f"{instance} was still registered at least 20 s after it terminated")


def repeated_registration(targets: TargetGroup, clock: Clock, once: str, often: str) -> Finding:
    """`once` is the control: it shows how long a registration takes when it is left alone."""

    def healthy_despite_repeats(instance: str) -> bool:
        if often not in (serving := targets.serving()):
            targets.register(often)
        return instance in serving

    targets.register(once)
    clock.until(f"{once} to be healthy", lambda: healthy_despite_repeats(once), PROBE_TIMEOUT)
    if clock.within(30, lambda: healthy_despite_repeats(often)):
        return Finding(False, f"{often} became healthy while it was registered over and over")
    clock.until(f"{often} to be healthy", lambda: often in targets.serving(), PROBE_TIMEOUT)
    return Finding(True, f"{often} became healthy only when the repeats stopped, 30 s after {once}")


def registration_in_drain(targets: TargetGroup, clock: Clock, instance: str) -> Finding:
    def state() -> str:
        return targets.health().get(instance, "unused")

    if state() != "healthy":
        return Finding(None, f"{instance} never became healthy on {targets.name}")
    targets.deregister(instance)
    clock.until(f"{instance} to drain", lambda: state() == "draining", 10)
    targets.register(instance)
    clock.until("the drain to end", lambda: state() != "draining", PROBE_TIMEOUT)
    after = state()
    return Finding(after != "unused", f"a target registered as it drained was then {after}")
