"""What the deployed template is wired to, and what its roles and its table really do."""

import json
import re
import subprocess

import pytest

from harness import emulator
from harness.delivery import Delivery
from harness.processes import ACCOUNT, REGION, TIMEOUT
from harness.stack import Stack

LAUNCH = "EC2 Instance-launch Lifecycle Action"
TERMINATE = "EC2 Instance-terminate Lifecycle Action"
STATE_CHANGE = "EC2 Instance State-change Notification"
SNS = {"Records": [{"EventSource": "aws:sns"}]}
SQS = {"Records": [{"eventSource": "aws:sqs"}]}


def event(source, detail_type, **detail):
    return {
        "version": "0",
        "id": "00000000-0000-4000-8000-000000000001",
        "source": f"aws.{source}",
        "detail-type": detail_type,
        "account": ACCOUNT,
        "region": REGION,
        "time": "2026-01-15T10:00:00Z",
        "resources": [],
        "detail": detail,
    }


@pytest.fixture(scope="module")
def aws(tmp_path_factory):
    with emulator.start(tmp_path_factory.mktemp("deployment") / "ministack.log") as aws:
        yield aws


@pytest.fixture(scope="module")
def delivery(aws, zips):
    """Two stacks in one account: `blue` has the default parameters, `green` a topic and a queue."""
    delivery = Delivery(aws)
    Stack(aws, "blue").deploy(zips)
    Stack(aws, "green").deploy(zips, **delivery.stack_parameters())
    return delivery


@pytest.mark.parametrize(
    ("detail_type", "hook", "receivers"),
    [
        (LAUNCH, "blue-launch", ["blue-on-lifecycle"]),
        (TERMINATE, "blue-terminate", ["blue-on-lifecycle"]),
        (LAUNCH, "green-launch", ["green-on-lifecycle"]),
        (LAUNCH, "blue-launch-agent", []),
        (TERMINATE, "ecs-managed-draining-termination-hook", []),
        ("EC2 Instance Launch Successful", "blue-launch", []),
    ],
)
def test_a_stack_hears_only_of_its_own_hooks(delivery, detail_type, hook, receivers):
    action = event("autoscaling", detail_type, LifecycleHookName=hook)

    assert delivery.receivers(action) == receivers


@pytest.mark.parametrize(
    "change",
    [
        *(
            pytest.param(event("ec2", STATE_CHANGE, state=state), id=state)
            for state in ("running", "stopping", "stopped", "shutting-down", "terminated")
        ),
        pytest.param(event("ec2", "EC2 Spot Instance Interruption Warning"), id="spot"),
        pytest.param(
            event("ec2", "EC2 Capacity Reservation Instance Interruption Warning"), id="reservation"
        ),
    ],
)
def test_every_stack_hears_once_of_a_state_change(delivery, change):
    assert sorted(delivery.receivers(change)) == ["blue-on-state-change", "green-on-state-change"]


@pytest.mark.parametrize(
    "change",
    [
        event("ec2", STATE_CHANGE, state="pending"),
        event("ec2", "EC2 Instance Rebalance Recommendation"),
    ],
    ids=["pending", "rebalance"],
)
def test_other_instance_events_invoke_nothing(delivery, change):
    assert delivery.receivers(change) == []


@pytest.mark.parametrize(
    ("machine", "status", "error", "receivers"),
    [
        ("blue-launch", "TIMED_OUT", None, ["blue-unreported"]),
        ("green-ensure", "FAILED", "States.Runtime", ["green-unreported"]),
        ("blue-terminate", "FAILED", "States.DataLimitExceeded", ["blue-unreported"]),
        ("blue-launch", "FAILED", "Superseded", []),
        ("blue-deregister", "FAILED", "TimedOut", []),
        ("blue-launch", "ABORTED", None, []),
        ("blue-launch", "SUCCEEDED", None, []),
        ("blue-billing", "FAILED", "States.Runtime", []),
    ],
)
def test_a_stack_hears_of_its_unreported_executions(delivery, machine, status, error, receivers):
    arn = f"arn:aws:states:{REGION}:{ACCOUNT}:stateMachine:{machine}"
    detail = {"stateMachineArn": arn, "status": status, "error": error, "cause": error and "{}"}
    change = event("states", "Step Functions Execution Status Change", **detail)

    assert delivery.receivers(change) == receivers


@pytest.mark.parametrize("notification", [SNS, SQS], ids=["sns", "sqs"])
def test_a_topic_or_a_queue_feeds_only_the_stack_that_names_it(delivery, notification):
    assert delivery.receivers(notification) == ["green-on-lifecycle"]


@pytest.mark.usefixtures("delivery")
def test_one_bad_message_does_not_send_back_its_batch(aws):
    (mapping,) = aws.listing("lambda", "list_event_source_mappings", "EventSourceMappings")

    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]


@pytest.mark.usefixtures("delivery")
def test_the_emulator_holds_a_function_to_its_role(aws):
    """Without this, the scenarios would pass whatever the roles allowed."""
    functions = aws.client("lambda")
    functions.update_function_configuration(
        FunctionName="blue-on-lifecycle", Environment={"Variables": {"USHER_STACK": "green"}}
    )
    functions.get_waiter("function_updated_v2").wait(FunctionName="blue-on-lifecycle")
    launch = event(
        "autoscaling",
        LAUNCH,
        LifecycleActionToken="00000000-0000-4000-8000-000000000002",
        AutoScalingGroupName="web",
        LifecycleHookName="green-launch",
        EC2InstanceId="i-0abc1234",
        LifecycleTransition="autoscaling:EC2_INSTANCE_LAUNCHING",
    )

    reply = functions.invoke(FunctionName="blue-on-lifecycle", Payload=json.dumps(launch))

    assert json.load(reply["Payload"])["errorType"] == "AccessDenied"


@pytest.mark.usefixtures("delivery")
def test_the_store_contract_holds_on_the_deployed_table(aws, rust_suite):
    result = subprocess.run(
        [rust_suite, "--ignored", "dynamodb"],
        env=aws.environment | {"USHER_STACK": "blue"},
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"test result: ok\. [1-9]\d* passed", result.stdout), result.stdout


def test_a_stack_deploys_with_the_accounts_own_key_topic_and_boundary(zips, tmp_path):
    with emulator.start(tmp_path / "ministack.log") as aws:
        key = aws.client("kms").create_key()["KeyMetadata"]["Arn"]
        topic = aws.client("sns").create_topic(Name="pages")["TopicArn"]
        statement = {"Effect": "Allow", "Action": "*", "Resource": "*"}
        boundary = aws.client("iam").create_policy(
            PolicyName="boundary",
            PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
        )["Policy"]["Arn"]
        stack = Stack(aws)

        stack.deploy(
            zips,
            KmsKeyArn=key,
            AlarmTopicArn=topic,
            PermissionsBoundaryArn=boundary,
            SweepIntervalMinutes="10",
        )

        assert stack.outputs["AlarmTopicArn"] == topic
        assert [t["TopicArn"] for t in aws.listing("sns", "list_topics", "Topics")] == [topic]
        assert [k["KeyArn"] for k in aws.listing("kms", "list_keys", "Keys")] == [key]
        rules = aws.listing("events", "list_rules", "Rules")
        assert "rate(10 minutes)" in [rule.get("ScheduleExpression") for rule in rules]
