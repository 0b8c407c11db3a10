"""The template passes every check, and every check catches a broken copy."""

import json
import re

import pytest

from template import checks, machines, source
from template.breaking import OWN_CALLS, REMOVED, SHARED_CALLS, broken
from template.intrinsics import references, with_parameters

KEY = "arn:aws:kms:eu-west-1:123456789012:key/00000000-0000-4000-8000-000000000001"
TOPIC = "arn:aws:sns:eu-west-1:123456789012:pages"
BOUNDARY = "arn:aws:iam::123456789012:policy/platform/boundary"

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
    checks.no_role_is_shared: [
        (
            "DeregisterFunction.Properties.Role",
            {"Fn::GetAtt": ["RegisterRole", "Arn"]},
            "RegisterRole is shared",
        ),
    ],
    checks.writes_are_confined: [
        (f"StepPolicy.{SHARED_CALLS}.0.Action", "dynamodb:*", "wildcard action dynamodb:*"),
        (f"StepPolicy.{SHARED_CALLS}.0.Resource", "*", "may call dynamodb:PutItem"),
        (f"EnableZoneRole.{OWN_CALLS}.2.Condition", REMOVED, "elasticloadbalancing:SetSubnets"),
        (f"ReleaseHookRole.{OWN_CALLS}.1.Condition", checks.OPTED_IN, "could strand a hook"),
        ("ReportFunction.Properties.Role", REMOVED, "ReportFunctionRole has the wildcard"),
        (f"AttachVolumesRole.{OWN_CALLS}.4.Fn::If.1.Condition", REMOVED, "call ec2:CreateTags"),
        (
            f"AttachVolumesRole.{OWN_CALLS}.5.Fn::If.1.Condition",
            {"StringEquals": checks.NEW_VOLUME["ec2:CreateVolume"]},
            "may call ec2:CreateVolume",
        ),
        (
            f"AttachVolumesRole.{OWN_CALLS}.9.Fn::If.1.Condition.StringEquals",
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
        (f"AttachVolumesRole.{OWN_CALLS}.6.Fn::If.0", "HasHookTopic", "ec2:AttachVolume is"),
    ],
    checks.balancer_writes_need_their_parameter: [
        (f"EnsureBalancerRole.{OWN_CALLS}.3.Fn::If.0", "HasHookTopic", "without AllowBalancers"),
    ],
    checks.the_key_is_granted_where_it_is_needed: [
        (f"StepPolicy.{SHARED_CALLS}.1", REMOVED, "ReportRole lacks kms:Decrypt"),
        (f"StepPolicy.{SHARED_CALLS}.1.Fn::If.1.Condition", REMOVED, "needless kms:Decrypt"),
        (f"OnLifecycleRole.{OWN_CALLS}.3", REMOVED, "lacks kms:GenerateDataKey"),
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
        (
            "LaunchMachine.Properties.DefinitionSubstitutions.Partition",
            {"Ref": "AWS::Region"},
            "Partition stands for AWS::Region",
        ),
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
        ("UnreportedQueuePolicy", REMOVED, "UnreportedRule may not invoke"),
        ("OnLifecycleFunction.Properties.EventInvokeConfig", REMOVED, "failed invocations"),
    ],
    checks.records_outlive_the_stack: [
        ("Table.DeletionPolicy", REMOVED, "Table is not retained"),
        ("FunctionLogs.DeletionPolicy", REMOVED, "FunctionLogs is not retained"),
    ],
    checks.no_partition_is_spelt_out: [
        (f"StepPolicy.{SHARED_CALLS}.0.Resource", "arn:aws:dynamodb:*", "spells out arn:aws:"),
    ],
}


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


def test_nothing_that_is_shipped_spells_out_a_partition():
    folders = [machines.FOLDER, source.INFRA / "terraform", source.EXAMPLES, source.SMOKE]
    kinds = {".json", ".py", ".sh", ".tf", ".yaml", ".yml"}
    files = [f for it in folders for f in it.rglob("*") if f.suffix in kinds]

    assert {file.suffix for file in files} == kinds
    assert [file for file in files if checks.SPELT_OUT.search(file.read_text())] == []


def each(stack, kind, name):
    return [properties.get(name) for properties in source.resources(stack, kind).values()]


@pytest.mark.parametrize("boundary", ["", BOUNDARY])
def test_every_role_has_the_boundary_if_one_is_given(template, boundary):
    stack = with_parameters(template, PermissionsBoundaryArn=boundary)

    assert set(each(stack, "AWS::IAM::Role", "PermissionsBoundary")) == {boundary or None}


def test_a_given_key_encrypts_everything_that_is_stored(template):
    stack = with_parameters(template, KmsKeyArn=KEY)

    assert each(stack, "AWS::DynamoDB::Table", "SSESpecification") == [
        {"SSEEnabled": True, "SSEType": "KMS", "KMSMasterKeyId": KEY}
    ]
    assert each(stack, "AWS::Logs::LogGroup", "KmsKeyId") == [KEY, KEY]
    assert each(stack, "AWS::SQS::Queue", "KmsMasterKeyId") == [KEY, KEY]
    assert each(stack, "AWS::SQS::Queue", "SqsManagedSseEnabled") == [None, None]


def test_by_default_only_the_alarm_topic_involves_a_key(template):
    stack = with_parameters(template)

    keyed = {name for name, r in stack["Resources"].items() if "kms" in json.dumps(r).lower()}
    assert keyed == {"AlarmKey", "AlarmTopic", "NotifyPolicy"}
    assert each(stack, "AWS::SQS::Queue", "SqsManagedSseEnabled") == [True, True]


@pytest.mark.parametrize(
    ("given", "topic", "topic_keys", "own_keys"),
    [
        ({}, {"Ref": "AlarmTopic"}, [{"Ref": "AlarmKey"}], 1),
        ({"KmsKeyArn": KEY}, {"Ref": "AlarmTopic"}, [KEY], 0),
        ({"AlarmTopicArn": TOPIC}, TOPIC, [], 0),
        ({"AlarmTopicArn": TOPIC, "KmsKeyArn": KEY}, TOPIC, [], 0),
    ],
)
def test_the_stack_makes_only_the_topic_and_key_it_lacks(
    template, given, topic, topic_keys, own_keys
):
    stack = with_parameters(template, **given)

    for actions in ("AlarmActions", "OKActions"):
        assert all(to == [topic] for to in each(stack, "AWS::CloudWatch::Alarm", actions))
    assert stack["Outputs"]["AlarmTopicArn"]["Value"] == topic
    assert each(stack, "AWS::SNS::Topic", "KmsMasterKeyId") == topic_keys
    assert len(source.resources(stack, "AWS::KMS::Key")) == own_keys
    assert not references(stack) & (template["Resources"].keys() - stack["Resources"].keys())


@pytest.mark.parametrize(
    ("given", "expected"), [({}, "x86_64"), ({"Architecture": "arm64"}, "arm64")]
)
def test_every_function_has_the_architecture(template, given, expected):
    stack = with_parameters(template, **given)

    assert all(found == [expected] for found in each(stack, checks.FUNCTION, "Architectures"))


@pytest.mark.parametrize(
    ("parameter", "good", "bad"),
    [
        ("KmsKeyArn", KEY, "arn:aws:kms:eu-west-1:123456789012:alias/usher"),
        ("AlarmTopicArn", TOPIC, f"{TOPIC}.fifo"),
        ("PermissionsBoundaryArn", BOUNDARY, "boundary"),
    ],
)
def test_an_arn_is_optional_and_checked(template, parameter, good, bad):
    declared = template["Parameters"][parameter]

    assert declared["Default"] == ""
    assert all(re.fullmatch(declared["AllowedPattern"], value) for value in ("", good))
    assert not re.fullmatch(declared["AllowedPattern"], bad)
