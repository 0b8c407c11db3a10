"""Requests, each with the roles that must be allowed to make it. Every other role must be denied.

Which functions use an action comes from callers.py. On which resources, with which tags and with
which stack parameters it is allowed is stated here, and never read from the template. The context
of each request is what AWS's guides say that it carries.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from callers import FUNCTIONS_OF_ACTION, FUNCTIONS_OF_MACHINE
from roles import ACCOUNT, STACK, Region

from template.source import FUNCTIONS

TAG = "aws:ResourceTag/usher:managed-by"
NEW_TAG = "aws:RequestTag/usher:managed-by"
ELB = "elasticloadbalancing"

READ = re.compile(f"(autoscaling|ec2|{ELB}):Describe")
STARTERS = {"on-lifecycle", "on-state-change", "sweep"}
NOTIFIERS = {"report", "sweep"}

# Grants that one function has only with a parameter, though others may have them without.
ONLY_WITH = {
    ("register", "AllowRefreshCancel"): {
        "autoscaling:DescribeAutoScalingGroups",
        "autoscaling:DescribeInstanceRefreshes",
    },
    ("run-command", "AllowCommands"): {"ec2:DescribeVolumes"},
    ("release-hook", "AllowCommands"): {"dynamodb:GetItem", "ec2:DescribeInstances"},
    ("sweep", "AllowVolumes"): {"ec2:DescribeVolumes"},
    ("attach-volumes", "AllowVolumes"): {
        "autoscaling:DescribeAutoScalingGroups",
        "autoscaling:DescribeLaunchConfigurations",
        "ec2:DescribeImages",
        "ec2:DescribeLaunchTemplateVersions",
        "ec2:DescribeSnapshots",
    },
    ("verify-health-check", "AllowHealthCheckFix"): {
        "ec2:DescribeClassicLinkInstances",
        "ec2:DescribeInstances",
        f"{ELB}:DescribeInstanceHealth",
        f"{ELB}:DescribeTargetHealth",
    },
    ("ensure-balancer", "AllowBalancers"): {
        "ec2:DescribeAccountAttributes",
        "ec2:DescribeClassicLinkInstances",
        "ec2:DescribeInternetGateways",
        "ec2:DescribeVpcClassicLink",
        f"{ELB}:AttachLoadBalancerToSubnets",
        f"{ELB}:EnableAvailabilityZonesForLoadBalancer",
        f"{ELB}:RegisterInstancesWithLoadBalancer",
    },
}

# The EC2 reads that the caller of an ELB action must have, from the page "Elastic Load Balancing
# API permissions" of ELB's user guide. CreateLoadBalancer is the Classic one.
ELB_READS: dict[str, list[str]] = json.loads(Path(__file__).with_name("elb-reads.json").read_text())


@dataclass(frozen=True)
class Call:
    action: str
    resource: str
    by: set[str] = field(default_factory=set)
    """Each is a role, followed by ` +Parameter` for each parameter without which it is denied."""
    context: Mapping[str, str | list[str]] = field(default_factory=dict)

    def is_due_to(self, role: str, parameters: set[str]) -> bool:
        callers = (caller.split(" +") for caller in self.by)
        return any(name == role and parameters.issuperset(needs) for name, *needs in callers)


def users(action: str, *parameters: str) -> set[str]:
    """The functions that use an action, each with these parameters and any of its own."""

    def caller(function: str) -> str:
        own = [p for (f, p), actions in ONLY_WITH.items() if f == function and action in actions]
        return " +".join([function, *parameters, *own])

    return set(map(caller, FUNCTIONS_OF_ACTION.get(action, ())))


def used(action: str, resource: str, *parameters: str) -> Call:
    return Call(action, resource, users(action, *parameters))


def given_arns(region: Region) -> dict[str, str]:
    return {
        "KmsKeyArn": region.arn("kms", "key/00000000-0000-4000-8000-000000000001"),
        "HookQueueArn": region.arn("sqs", "hooks"),
        "AlarmTopicArn": region.arn("sns", "pages"),
    }


def every_call(region: Region) -> list[Call]:
    parts = (groups, balancers, volumes, commands, launches, own_resources, notifications)
    writes = [call for part in parts for call in part(region)]
    reads = {action: users(action) for action in FUNCTIONS_OF_ACTION if READ.match(action)}
    for call in writes + [used(action, "*") for action in reads]:
        for action in ELB_READS.get(call.action, []):
            reads.setdefault(action, set()).update(call.by)
    foreign = [
        replace(call, resource=call.resource.replace(here, there), by=set())
        for call in writes
        for here, there in ((ACCOUNT, "444455556666"), (region.name, "xx-other-1"))
        # A launch template may name what another account shares.
        if call.by
        and here in call.resource
        and (call.action, here) != ("ec2:RunInstances", ACCOUNT)
    ]
    return [Call(action, "*", by) for action, by in reads.items()] + writes + foreign


def only_with(call: Call, key: str, value: str, wrong: str) -> Iterator[Call]:
    """The call as it must be allowed, then with the key absent, then with a wrong value."""
    yield replace(call, context={**call.context, key: value})
    yield replace(call, by=set())
    yield replace(call, by=set(), context={**call.context, key: wrong})


def if_opted_in(call: Call, key: str = TAG) -> Iterator[Call]:
    return only_with(call, key, STACK, f"{STACK}-staging")


def never(service: str, actions: str, resource: str) -> Iterator[Call]:
    """Not even on a resource that opted in."""
    for action in actions.split():
        yield Call(f"{service}:{action}", resource, context={TAG: STACK, NEW_TAG: STACK})


def groups(region: Region) -> Iterator[Call]:
    group = region.arn("autoscaling", "autoScalingGroup:0a1b2c3d:autoScalingGroupName/web")
    for tags in ({TAG: STACK}, {}, {TAG: "other"}):
        for action in ("CompleteLifecycleAction", "RecordLifecycleActionHeartbeat"):
            yield replace(used(f"autoscaling:{action}", group), context=tags)
    yield from if_opted_in(used("autoscaling:EnterStandby", group))
    yield from if_opted_in(used("autoscaling:ExitStandby", group))
    yield from if_opted_in(used("autoscaling:UpdateAutoScalingGroup", group, "AllowHealthCheckFix"))
    yield from if_opted_in(used("autoscaling:CancelInstanceRefresh", group, "AllowRefreshCancel"))
    yield from never(
        "autoscaling",
        "TerminateInstanceInAutoScalingGroup SetInstanceHealth SetDesiredCapacity DetachInstances "
        "DeleteAutoScalingGroup CreateOrUpdateTags PutLifecycleHook DeleteLifecycleHook "
        "StartInstanceRefresh SuspendProcesses",
        group,
    )


def balancers(region: Region) -> Iterator[Call]:
    classic = region.arn(ELB, "loadbalancer/web")
    targets = region.arn(ELB, "targetgroup/web/0a1b")
    creators = users(f"{ELB}:CreateLoadBalancer", "AllowBalancers")
    for action in [
        "RegisterInstancesWithLoadBalancer",
        "DeregisterInstancesFromLoadBalancer",
        "AttachLoadBalancerToSubnets",
        "EnableAvailabilityZonesForLoadBalancer",
    ]:
        yield from if_opted_in(used(f"{ELB}:{action}", classic))
    for action in [
        "ApplySecurityGroupsToLoadBalancer",
        "ConfigureHealthCheck",
        "CreateLoadBalancerListeners",
        "ModifyLoadBalancerAttributes",
        "AddTags",
    ]:
        yield from if_opted_in(used(f"{ELB}:{action}", classic, "AllowBalancers"))
    for action in ("RegisterTargets", "DeregisterTargets"):
        yield from if_opted_in(used(f"{ELB}:{action}", targets))
    for kind in ("app", "net"):
        balancer = region.arn(ELB, f"loadbalancer/{kind}/web/0a1b")
        # Only an ALB can need a target in a zone before it is added.
        adders = users(f"{ELB}:SetSubnets") - ({"register"} if kind == "net" else set())
        yield from if_opted_in(Call(f"{ELB}:SetSubnets", balancer, adders))
        yield from if_opted_in(Call(f"{ELB}:CreateLoadBalancer", balancer, creators), NEW_TAG)
        yield from never(ELB, "DeleteLoadBalancer", balancer)
    yield from if_opted_in(Call(f"{ELB}:CreateLoadBalancer", classic, creators), NEW_TAG)
    creating = {f"{ELB}:CreateAction": "CreateLoadBalancer"}
    yield from if_opted_in(Call(f"{ELB}:AddTags", classic, creators, creating), NEW_TAG)
    # Opting in a balancer that exists.
    yield Call(f"{ELB}:AddTags", classic, context={NEW_TAG: STACK})
    yield from never(
        ELB,
        "DeleteLoadBalancer DeleteLoadBalancerListeners DetachLoadBalancerFromSubnets "
        "DisableAvailabilityZonesForLoadBalancer RemoveTags",
        classic,
    )
    yield from never(ELB, "DeleteTargetGroup ModifyTargetGroup", targets)


def volumes(region: Region) -> Iterator[Call]:
    volume, instance = region.arn("ec2", "volume/vol-0a1b"), region.arn("ec2", "instance/i-0a1b")
    snapshot = f"arn:{region.partition}:ec2:{region.name}::snapshot/snap-0a1b"
    key = region.arn("kms", "key/00000000-0000-4000-8000-000000000002")
    creators = users("ec2:CreateVolume", "AllowVolumes")
    yield from if_opted_in(Call("ec2:CreateVolume", volume, creators), NEW_TAG)
    yield from if_opted_in(Call("ec2:CreateVolume", snapshot, creators, {NEW_TAG: STACK}))
    tagging = Call("ec2:CreateTags", volume, creators, {NEW_TAG: STACK})
    yield from only_with(tagging, "ec2:CreateAction", "CreateVolume", "CreateSnapshot")
    made = {"aws:ResourceTag/usher:client-token": "usher-i-0a1b-f-0"}
    yield from if_opted_in(replace(used("ec2:DeleteVolume", volume, "AllowVolumes"), context=made))
    # A volume that Usher only attached, and one that it made and that is now in a pool.
    yield from never("ec2", "DeleteVolume", volume)
    pooled = made | {TAG: STACK, "aws:ResourceTag/usher:pool": "kafka"}
    yield Call("ec2:DeleteVolume", volume, context=pooled)
    for resource in (volume, instance):
        yield from if_opted_in(used("ec2:AttachVolume", resource, "AllowVolumes"))
        modify = used("ec2:ModifyInstanceAttribute", resource, "AllowVolumes")
        yield from if_opted_in(replace(modify, context={"ec2:Attribute": "BlockDeviceMapping"}))
    user_data = {TAG: STACK, "ec2:Attribute": "UserData"}
    yield Call("ec2:ModifyInstanceAttribute", instance, context=user_data)
    through_ec2 = {"kms:ViaService": f"ec2.{region.name}.amazonaws.com"}
    uses = "Decrypt DescribeKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo"
    for action in uses.split():
        yield from if_opted_in(Call(f"kms:{action}", key, creators, through_ec2))
    for_ebs = through_ec2 | {"kms:GrantIsForAWSResource": "true"}
    yield from if_opted_in(Call("kms:CreateGrant", key, creators, for_ebs))
    yield from never("kms", "Decrypt CreateGrant PutKeyPolicy ScheduleKeyDeletion", key)
    yield from never("ec2", "TerminateInstances StopInstances CreateTags DeleteTags", instance)
    yield from never("ec2", "DetachVolume ModifyVolume CreateSnapshot", volume)
    yield from never("ec2", "DeleteSnapshot CreateTags", snapshot)


def commands(region: Region) -> Iterator[Call]:
    document, instance = region.arn("ssm", "document/stop"), region.arn("ec2", "instance/i-0a1b")
    for resource in (document, instance):
        send = used("ssm:SendCommand", resource, "AllowCommands")
        # SSM gives a resource's tags under both keys.
        for stack, by in ((STACK, send.by), (f"{STACK}-staging", set()), (None, set())):
            tags = {TAG: stack, "ssm:resourceTag/usher:managed-by": stack} if stack else {}
            yield replace(send, by=by, context=tags)
    yield used("ssm:DescribeDocument", document, "AllowCommands")
    for action in (
        "CancelCommand",
        "GetCommandInvocation",
        "ListCommandInvocations",
        "ListCommands",
    ):
        yield used(f"ssm:{action}", "*", "AllowCommands")
    for name in ("AWS-RunShellScript", "AWS-RunPowerShellScript", "AWS-RunDocument"):
        of_aws = f"arn:{region.partition}:ssm:{region.name}::document/{name}"
        yield Call("ssm:SendCommand", of_aws)
        yield from never("ssm", "SendCommand", of_aws)
    yield from never("ssm", "CreateDocument UpdateDocument AddTagsToResource", document)
    yield from never("ssm", "StartSession", instance)


def launches(region: Region) -> Iterator[Call]:
    instance = region.arn("ec2", "instance/i-0a1b")
    image = f"arn:{region.partition}:ec2:{region.name}::image/ami-0a1b"
    role = f"arn:{region.partition}:iam::{ACCOUNT}:role/web"
    by = users(
        "autoscaling:UpdateAutoScalingGroup", "AllowHealthCheckFix", "AllowLaunchPermissions"
    )
    for resource in (instance, image, region.arn("ec2", "launch-template/lt-0a1b")):
        yield Call("ec2:RunInstances", resource, by)
    yield Call("ec2:CreateTags", instance, by, {"ec2:CreateAction": "RunInstances"})
    ec2 = "ec2.amazonaws.com.cn" if region.partition == "aws-cn" else "ec2.amazonaws.com"
    passing = Call("iam:PassRole", role, by)
    yield from only_with(passing, "iam:PassedToService", ec2, "lambda.amazonaws.com")
    yield from never("iam", "CreateRole CreateServiceLinkedRole PutRolePolicy", role)
    yield from never("ec2", "CreateSecurityGroup", region.arn("ec2", "security-group/sg-0a1b"))


def notifications(region: Region) -> Iterator[Call]:
    put = Call("events:PutEvents", region.arn("events", "event-bus/default"), NOTIFIERS)
    yield from only_with(put, "events:source", "usher", "aws.autoscaling")
    yield Call("events:PutEvents", region.arn("events", "event-bus/other"))
    yield Call("sns:Publish", region.arn("sns", f"{STACK}-alarms"), NOTIFIERS)
    yield Call("sns:Publish", region.arn("sns", f"{STACK}-staging-alarms"))
    given = {f"{it} +AlarmTopicArn" for it in NOTIFIERS}
    yield Call("sns:Publish", given_arns(region)["AlarmTopicArn"], given)


def own_resources(region: Region) -> Iterator[Call]:
    def own(service: str, actions: str, resource: str, by: set[str]) -> Iterator[Call]:
        """Allowed on this stack's resource, and not on a stack whose name begins the same."""
        for action in actions.split():
            for stack, callers in ((STACK, by), (f"{STACK}-staging", set())):
                yield Call(
                    f"{service}:{action}", region.arn(service, resource.format(stack)), callers
                )

    for action in ("GetItem", "PutItem", "UpdateItem", "Query"):
        yield from own("dynamodb", action, "table/{}", users(f"dynamodb:{action}"))
    yield from own("dynamodb", "DeleteItem Scan DeleteTable", "table/{}", set())
    stream = "log-group:/aws/lambda/{}:log-stream:one"
    yield from own("logs", "CreateLogStream PutLogEvents", stream, set(FUNCTIONS))
    yield from own("sqs", "SendMessage", "{}-dead-letters", STARTERS)
    for queue in ("{}-dead-letters", "{}-unreported"):
        yield from own("sqs", "DeleteMessage PurgeQueue", queue, set())
    for machine, by in {
        "launch": {"on-lifecycle", "sweep"},
        "terminate": {"on-lifecycle", "sweep"},
        "register": {"on-state-change", "sweep"},
        "deregister": {"on-state-change", "sweep"},
        "ensure": set(),
    }.items():
        yield from own("states", "StartExecution", f"stateMachine:{{}}-{machine}", by)
    yield from own("states", "StopExecution RedriveExecution", "execution:{}-launch:one", set())
    for function in FUNCTIONS:
        by = {
            f"{name} machine" for name, steps in FUNCTIONS_OF_MACHINE.items() if function in steps
        }
        yield from own("lambda", "InvokeFunction", f"function:{{}}-{function}", by)
    for action in [
        "CreateLogDelivery",
        "GetLogDelivery",
        "UpdateLogDelivery",
        "DeleteLogDelivery",
        "ListLogDeliveries",
        "PutResourcePolicy",
        "DescribeResourcePolicies",
        "DescribeLogGroups",
    ]:
        yield Call(f"logs:{action}", "*", {f"{name} machine" for name in FUNCTIONS_OF_MACHINE})

    given = given_arns(region)
    for action in ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes"):
        yield Call(f"sqs:{action}", given["HookQueueArn"], {"on-lifecycle +HookQueueArn"})
    for action, service, functions in (
        ("Decrypt", "dynamodb", users("dynamodb:PutItem")),
        ("Decrypt", "sqs", STARTERS),
        ("GenerateDataKey", "sqs", STARTERS),
        ("Decrypt", "sns", NOTIFIERS),
        ("GenerateDataKey", "sns", NOTIFIERS),
    ):
        call = Call(f"kms:{action}", given["KmsKeyArn"], {f"{it} +KmsKeyArn" for it in functions})
        right, wrong = (f"{name}.{region.name}.amazonaws.com" for name in (service, "s3"))
        yield from only_with(call, "kms:ViaService", right, wrong)
