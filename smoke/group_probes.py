"""What Auto Scaling and EC2 do where their documentation is silent."""

from botocore.exceptions import ClientError
from deployment import Deployment
from facts import Finding
from resources import TAG, Group, Resources, error_code
from waiting import POLL, Clock


def state_at_hook(resources: Resources, instance: str) -> Finding:
    state = resources.state(instance)
    observed = {"running": True, "pending": False}.get(state)
    return Finding(observed, f"{state} when first seen in Pending:Wait, polling every {POLL} s")


def hook_after_abandon(usher: Deployment, instance: str) -> Finding:
    ran = bool(usher.executions("terminate", instance))
    count = "a" if ran else "no"
    return Finding(ran, f"{count} terminate execution started for the abandoned {instance}")


def hook_on_exit_standby(usher: Deployment, instance: str) -> Finding:
    count = len(usher.executions("launch", instance))
    return Finding(count > 1, f"launch executions for {instance}, which left Standby: {count}")


def late_heartbeat(group: Group, hook: str, instance: str) -> Finding:
    try:
        group.heartbeat(hook, instance)
    except ClientError as error:
        if "No active Lifecycle Action" not in str(error):
            raise
        return Finding(True, f"{error_code(error)} for a member in service, named by its id")
    return Finding(False, "accepted for a member in service, named by its id")


def attachments(resources: Resources) -> Finding:
    group, name = resources.group.describe(), resources.classic.name
    if name not in [source["Identifier"] for source in group.get("TrafficSources", [])]:
        return Finding(None, f"{name} is not in TrafficSources")
    names = group.get("LoadBalancerNames", [])
    return Finding(name in names, f"{name} is in TrafficSources; LoadBalancerNames is {names}")


def ec2_in_check_list(group: Group, clock: Clock) -> Finding:
    try:
        group.update(HealthCheckType="EC2,ELB")
    except ClientError as error:
        if error_code(error) != "ValidationError":
            raise
        return Finding(False, f"EC2,ELB was refused: {error.response['Error']['Message']}")
    _restore_checks(group, clock)
    return Finding(True, "EC2,ELB was accepted")


def check_list_order(group: Group, clock: Clock) -> Finding:
    # Both orders, since a list that is sorted would seem to keep one of them.
    written = ["EBS,ELB", "ELB,EBS"]
    read = []
    for checks in written:
        group.update(HealthCheckType=checks)
        try:
            clock.until(f"{checks} to read back", lambda: "EBS" in _checks(group), 30)
            read.append(_checks(group))
        finally:
            _restore_checks(group, clock)
    observed = True if read == written else False if read == written[::-1] else None
    return Finding(observed, f"{' and '.join(written)} read back as {' and '.join(read)}")


def tags_after_termination(resources: Resources, clock: Clock, instance: str) -> Finding:
    def untagged() -> bool:
        tags = (resources.instance(instance) or {}).get("Tags", [])
        return TAG not in {tag["Key"] for tag in tags}

    if clock.within(10, untagged):
        return Finding(False, f"{instance} lost the tag {TAG} when it was terminated")
    return Finding(True, f"{instance} still had the tag {TAG} at least 10 s after it terminated")


def _checks(group: Group) -> str:
    return str(group.describe()["HealthCheckType"])


def _restore_checks(group: Group, clock: Clock) -> None:
    group.update(HealthCheckType="ELB")
    clock.until("ELB checks to read back", lambda: _checks(group) == "ELB", 30)
