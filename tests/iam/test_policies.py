"""The real policies allow and deny what they should, and a broken copy does not."""

import itertools

import evaluator
import pytest
import roles
from calls import TAG, every_call
from roles import Region

from template import grants, source
from template.breaking import OWN_CALLS, REMOVED, SHARED_CALLS, broken

REGIONS = [
    Region("aws", "eu-west-1"),
    Region("aws-us-gov", "us-gov-west-1"),
    Region("aws-cn", "cn-north-1"),
]
SWITCHES = {
    "AllowBalancers",
    "AllowCommands",
    "AllowHealthCheckFix",
    "AllowLaunchPermissions",
    "AllowRefreshCancel",
    "AllowVolumes",
    "HookQueueArn",
    "KmsKeyArn",
}
COMBINATIONS = [
    set(names)
    for size in range(len(SWITCHES) + 1)
    for names in itertools.combinations(sorted(SWITCHES), size)
]


@pytest.fixture(scope="module")
def iam():
    with evaluator.start() as iam:
        yield iam


@pytest.mark.parametrize("region", REGIONS, ids=lambda region: region.partition)
def test_each_role_may_do_what_it_must_and_no_more(iam, region):
    template = source.transform(source.load(), region.name)

    for switched_on in COMBINATIONS:
        faults = iam.faults(template, region, switched_on)
        assert not faults, "\n".join([f"With {sorted(switched_on)}:", *faults])


def test_every_role_and_every_granted_action_is_evaluated():
    template = source.transform(source.load())
    names = source.resources(template, "AWS::IAM::Role")
    calls = every_call(REGIONS[0])
    callers = {caller.split(" +")[0] for call in calls for caller in call.by}

    assert callers == roles.policies(template, REGIONS[0], {}).keys()
    assert len(callers) == len(names)
    granted = {grant.action for name in names for grant in grants.of_role(template, name)}
    assert granted == {call.action for call in calls if call.by}


def sub(text):
    return {"Fn::Sub": text}


MEMBERSHIP = f"MembershipPolicy.{SHARED_CALLS}"
VOLUMES = f"AttachVolumesRole.{OWN_CALLS}"
COMMANDS = f"RunCommandRole.{OWN_CALLS}"
BALANCERS = f"EnsureBalancerRole.{OWN_CALLS}"
HOOK = f"ReleaseHookRole.{OWN_CALLS}.1"
IN_ELB = "arn:${AWS::Partition}:elasticloadbalancing:${AWS::Region}"
OWN_NAME = {"Ref": "AWS::StackName"}

BREAKS = {
    "an action that the function does not use": (
        f"RegisterRole.{OWN_CALLS}.0.Action",
        "autoscaling:EnterStandby",
        "register is allowed autoscaling:EnterStandby",
    ),
    "a missing action": (
        "RegisterRole.Properties.Policies",
        REMOVED,
        "register is denied autoscaling:ExitStandby",
    ),
    "no tag condition": (f"{MEMBERSHIP}.2.Condition", REMOVED, "register is allowed"),
    "a tag of any stack": (
        f"{MEMBERSHIP}.2.Condition",
        {"StringLike": {TAG: sub("${AWS::StackName}*")}},
        "usher-staging",
    ),
    "a condition that an untagged resource meets": (
        f"{MEMBERSHIP}.1.Condition",
        {"StringEqualsIfExists": {TAG: OWN_NAME}},
        "loadbalancer/web with {}",
    ),
    "a key that the request lacks": (
        f"{MEMBERSHIP}.2.Condition",
        {"StringEquals": {"aws:RequestTag/usher:managed-by": OWN_NAME}},
        "register is denied elasticloadbalancing:RegisterTargets",
    ),
    "the wrong type of resource": (
        f"{MEMBERSHIP}.2.Resource",
        sub(IN_ELB + ":${AWS::AccountId}:loadbalancer/*"),
        "deregister is denied elasticloadbalancing:DeregisterTargets",
    ),
    "any account": (f"{MEMBERSHIP}.2.Resource", sub(IN_ELB + ":*:targetgroup/*"), "444455556666"),
    "no reads for ELB": (f"{MEMBERSHIP}.3", REMOVED, "is denied ec2:DescribeVpcClassicLink"),
    "a wildcard action": (
        f"{MEMBERSHIP}.1.Action",
        "elasticloadbalancing:*",
        "is allowed elasticloadbalancing:DeleteLoadBalancer",
    ),
    "a partition spelt out": (
        f"{HOOK}.Resource",
        sub("arn:aws:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*"),
        "release-hook is denied autoscaling:CompleteLifecycleAction",
    ),
    "a tag condition on a hook": (
        f"{HOOK}.Condition",
        {"StringEquals": {TAG: OWN_NAME}},
        "release-hook is denied autoscaling:CompleteLifecycleAction",
    ),
    "termination": (
        f"{HOOK}.Action",
        ["autoscaling:CompleteLifecycleAction", "autoscaling:TerminateInstanceInAutoScalingGroup"],
        "release-hook is allowed autoscaling:TerminateInstanceInAutoScalingGroup",
    ),
    "another stack's table": (
        f"StepPolicy.{SHARED_CALLS}.0.Resource",
        sub("arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/usher*"),
        "table/usher-staging",
    ),
    "a write without its parameter": (
        f"{VOLUMES}.6.Fn::If.0",
        "OwnsAlarmTopic",
        "attach-volumes is allowed ec2:AttachVolume",
    ),
    "any attribute": (
        f"{VOLUMES}.7.Fn::If.1.Condition.StringEqualsIgnoreCase",
        REMOVED,
        "UserData",
    ),
    "opting in any volume": (f"{VOLUMES}.4.Fn::If.1.Condition", REMOVED, "allowed ec2:CreateTags"),
    "the documents of AWS": (
        f"{COMMANDS}.3.Fn::If.1.Resource",
        sub("arn:${AWS::Partition}:ssm:${AWS::Region}:*:document/*"),
        "document/AWS-RunShellScript",
    ),
    "any document": (f"{COMMANDS}.3.Fn::If.1.Condition", REMOVED, "document/stop with {}"),
    "any instance": (f"{COMMANDS}.4.Fn::If.1.Condition", REMOVED, "instance/i-0a1b with {}"),
    "opting in any balancer": (
        f"{BALANCERS}.2.Fn::If.1.Condition.StringEquals.elasticloadbalancing:CreateAction",
        REMOVED,
        "ensure-balancer is allowed elasticloadbalancing:AddTags",
    ),
}


@pytest.mark.parametrize(("path", "value", "fault"), BREAKS.values(), ids=BREAKS)
def test_a_broken_copy_is_caught(iam, path, value, fault):
    template = broken(path, value)

    faults = [it for on in (set(), SWITCHES) for it in iam.faults(template, REGIONS[1], on)]
    assert fault in "\n".join(faults)
