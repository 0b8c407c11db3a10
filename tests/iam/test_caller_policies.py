"""The example policies for the callers of `roll` and `replace` allow what they should, and no more.

tests/suite/privileges.rs checks that their actions are the ones that each command calls.
"""

import json

import evaluator
import pytest
from calls import ELB, READ, Call
from roles import ACCOUNT, Region

from template.source import EXAMPLES

REGION = Region("aws", "eu-west-1")
COMMANDS = ROLL, DIRECT, REPLACE = ["roll", "roll-direct", "replace"]


def policy(command):
    text = (EXAMPLES / f"{command}-policy.json").read_text()
    text = text.replace(":PARTITION:", f":{REGION.partition}:")
    return json.loads(text.replace(":REGION:ACCOUNT:", f":{REGION.name}:{ACCOUNT}:"))


def on(service, actions, resource, name, by, **context):
    """Allowed on the named resource, and not on one whose name begins the same."""
    for action in actions.split():
        for own, callers in ((name, by), (f"{name}-staging", [])):
            arn = REGION.arn(service, resource.format(own))
            yield Call(f"{service}:{action}", arn, set(callers), context)


def on_group(actions, by, **context):
    group = "autoScalingGroup:0a1b2c3d:autoScalingGroupName/{}"
    return on("autoscaling", actions, group, "web", by, **context)


def writes():
    yield from on_group("SuspendProcesses ResumeProcesses", [ROLL, DIRECT])
    yield from on_group("EnterStandby ExitStandby", [DIRECT, REPLACE])
    yield from on_group("StartInstanceRefresh CancelInstanceRefresh", [REPLACE])
    yield from on_group("SetDesiredCapacity TerminateInstanceInAutoScalingGroup", [REPLACE])
    yield from on_group("UpdateAutoScalingGroup DeleteAutoScalingGroup SetInstanceHealth", [])
    yield from on_group("CreateOrUpdateTags DeleteTags", [])
    for keys, by in [
        (["usher:roll", "usher:roll:member:i-0a1b"], [DIRECT]),
        (["usher:replace"], [REPLACE]),
        (["usher:roll", "usher:mode"], []),
        (["usher:replace", "usher:managed-by"], []),
    ]:
        yield from on_group("CreateOrUpdateTags DeleteTags", by, **{"aws:TagKeys": keys})

    movers = [DIRECT, REPLACE]
    yield from on(ELB, "RegisterTargets DeregisterTargets", "targetgroup/{}/0a1b", "web", movers)
    classic = (
        "RegisterInstancesWithLoadBalancer DeregisterInstancesFromLoadBalancer "
        "AttachLoadBalancerToSubnets EnableAvailabilityZonesForLoadBalancer"
    )
    yield from on(ELB, classic, "loadbalancer/{}", "web", movers)
    yield from on(ELB, "SetSubnets", "loadbalancer/app/{}/0a1b", "public", movers)

    yield Call("ssm:DescribeDocument", REGION.arn("ssm", "document/any"), {REPLACE})
    yield from on("dynamodb", "GetItem", "table/{}", "usher", [ROLL, REPLACE])
    yield from on("dynamodb", "PutItem UpdateItem Query", "table/{}", "usher", [ROLL])
    for machine, by in {"register": [ROLL], "deregister": [ROLL], "terminate": []}.items():
        yield from on("states", "StartExecution", f"stateMachine:{{}}-{machine}", "usher", by)
        reads = "DescribeExecution GetExecutionHistory"
        yield from on("states", reads, f"execution:{{}}-{machine}:one", "usher", by)


def actions(document):
    return {action for statement in document["Statement"] for action in statement["Action"]}


@pytest.fixture(scope="module")
def iam():
    with evaluator.start() as iam:
        yield iam


def faults(iam, command, document):
    reads = [Call(it, "*", {command}) for it in actions(document) if READ.match(it)]
    calls = [*writes(), *reads]
    assert actions(document) == {call.action for call in calls if command in call.by}
    answers = zip(calls, iam.allowed(REGION, [document], calls), strict=True)
    return [call for call, allowed in answers if allowed != (command in call.by)]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_caller_may_do_what_it_must_and_no_more(iam, command):
    assert faults(iam, command, policy(command)) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_copy_that_loses_a_resource_or_a_condition_is_caught(iam, command):
    for index, statement in enumerate(policy(command)["Statement"]):
        for key, value in {"Resource": "*", "Condition": {}}.items():
            if statement.get(key, value) != value:
                broken = policy(command)
                broken["Statement"][index][key] = value
                assert faults(iam, command, broken), (statement["Sid"], key)
