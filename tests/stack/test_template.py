"""The template passes every check, and every check catches a broken copy."""

import pytest

from template import checks, source

REMOVED = object()
OWN_CALLS = "Properties.Policies.0.PolicyDocument.Statement"
SHARED_CALLS = "Properties.PolicyDocument.Statement"

BREAKAGES = {
    checks.no_dependency_cycle: [
        (
            "ReportFunction.Properties.Environment",
            {"Variables": {"MACHINE": {"Ref": "LaunchMachine"}}},
            "cycle: ",
        ),
        (
            f"RegisterRole.{OWN_CALLS}.0.Resource",
            {"Fn::Sub": "${RegisterFunction.Arn}"},
            "cycle: ",
        ),
        ("Table.DependsOn", "ResolveFunction", "cycle: "),
    ],
    checks.machines_may_deliver_logs: [
        (f"LogDeliveryPolicy.{SHARED_CALLS}.0.Action.0", REMOVED, "lacks logs:CreateLogDelivery"),
        (
            f"LogDeliveryPolicy.{SHARED_CALLS}.0.Resource",
            {"Fn::GetAtt": ["MachineLogs", "Arn"]},
            "LaunchMachine lacks logs:",
        ),
    ],
    checks.no_reserved_concurrency: [
        (
            "RegisterFunction.Properties.ReservedConcurrentExecutions",
            5,
            "RegisterFunction reserves",
        ),
    ],
    checks.logs_expire: [
        ("MachineLogs.Properties.RetentionInDays", REMOVED, "MachineLogs has no retention"),
        ("ReportFunction.Properties.LoggingConfig", {"LogGroup": "other"}, "never expires"),
    ],
    checks.every_function_is_deployed: [
        ("ReportFunction", REMOVED, "report is not in both"),
        ("ReportFunction.Properties.CodeUri", "../target/lambda/resolve.zip", "report runs"),
    ],
    checks.functions_have_only_their_own_actions: [
        (f"RegisterRole.{OWN_CALLS}.0.Action", "dynamodb:Scan", "register has dynamodb:Scan"),
        ("RegisterRole.Properties.Policies", REMOVED, "register lacks autoscaling:ExitStandby"),
        (
            "DeregisterFunction.Properties.Role",
            {"Fn::GetAtt": ["RegisterRole", "Arn"]},
            "RegisterRole is shared",
        ),
    ],
    checks.writes_are_confined: [
        (f"StepPolicy.{SHARED_CALLS}.0.Action", "dynamodb:*", "wildcard action dynamodb:*"),
        (f"StepPolicy.{SHARED_CALLS}.0.Resource", "*", "may call dynamodb:PutItem"),
        (f"EnableZoneRole.{OWN_CALLS}.1.Condition", REMOVED, "elasticloadbalancing:SetSubnets"),
        (f"ReleaseHookRole.{OWN_CALLS}.1.Condition", checks.OPTED_IN, "could strand a hook"),
        ("ReportFunction.Properties.Role", REMOVED, "ReportFunctionRole has the wildcard"),
        (f"AttachVolumesRole.{OWN_CALLS}.3.Fn::If.1.Condition", REMOVED, "call ec2:CreateTags"),
        (
            f"AttachVolumesRole.{OWN_CALLS}.4.Fn::If.1.Condition",
            {"StringEquals": checks.NEW_VOLUME["ec2:CreateVolume"]},
            "may call ec2:CreateVolume",
        ),
        (
            f"AttachVolumesRole.{OWN_CALLS}.8.Fn::If.1.Condition.StringEquals",
            REMOVED,
            "may call kms:Decrypt",
        ),
        (
            f"EnsureBalancerRole.{OWN_CALLS}.1.Fn::If.1.Condition",
            REMOVED,
            "may call elasticloadbalancing:CreateLoadBalancer",
        ),
        (
            f"EnsureBalancerRole.{OWN_CALLS}.2.Fn::If.1.Condition.StringEquals",
            checks.OPTS_IN,
            "may call elasticloadbalancing:AddTags",
        ),
    ],
    checks.volume_writes_need_their_parameter: [
        (f"AttachVolumesRole.{OWN_CALLS}.5.Fn::If.0", "HasHookTopic", "ec2:AttachVolume is"),
    ],
    checks.balancer_writes_need_their_parameter: [
        (f"EnsureBalancerRole.{OWN_CALLS}.3.Fn::If.0", "HasHookTopic", "without AllowBalancers"),
    ],
    checks.machines_match_their_definitions: [
        (
            "LaunchMachine.Properties.DefinitionSubstitutions.ReportFunction",
            REMOVED,
            "ReportFunction is not in both",
        ),
        (
            "LaunchMachine.Properties.DefinitionSubstitutions.RegisterFunction",
            {"Fn::GetAtt": ["DeregisterFunction", "Arn"]},
            "RegisterFunction stands for DeregisterFunction",
        ),
        (f"LaunchMachineRole.{OWN_CALLS}.0.Resource.0", REMOVED, "on ResolveFunction is not both"),
        ("TerminateMachine", REMOVED, "terminate.asl.json has no state machine"),
        (
            "RegisterMachine.Properties.DefinitionUri",
            "state-machines/launch.asl.json",
            "RegisterMachine runs launch.asl.json",
        ),
    ],
    checks.no_event_is_lost_silently: [
        ("SpotWarningPermission", REMOVED, "SpotWarningRule may not invoke"),
        ("LifecycleRule.Properties.Targets.0.DeadLetterConfig", REMOVED, "failed deliveries"),
        ("DeadLetterQueuePolicy", REMOVED, "failed deliveries"),
        ("OnLifecycleFunction.Properties.EventInvokeConfig", REMOVED, "failed invocations"),
    ],
    checks.table_outlives_the_stack: [
        ("Table.DeletionPolicy", REMOVED, "Table is not retained"),
    ],
}


def broken(path, value):
    template = source.load()
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    node = template["Resources"]
    for key in parents:
        node = node[key]
    if value is REMOVED:
        del node[last]
    else:
        node[last] = value
    return source.transform(template)


@pytest.fixture(scope="module")
def template():
    return source.transform(source.load())


@pytest.mark.parametrize("check", checks.ALL)
def test_the_template_passes(check, template):
    assert list(check(template)) == []


@pytest.mark.parametrize(
    ("check", "path", "value", "fault"),
    [
        pytest.param(check, path, value, fault, id=f"{check.__name__}-{path}")
        for check in checks.ALL
        for path, value, fault in BREAKAGES[check]
    ],
)
def test_a_broken_copy_is_caught(check, path, value, fault):
    assert fault in "\n".join(check(broken(path, value)))
