"""Executions at Step Functions' limits, and which failures reach the queue of unreported ones."""

import io
import json
import sys
import zipfile

import jsonata
import jsonschema
import pytest

from harness.processes import ACCOUNT, REGION
from template.source import INFRA, ROOT

TOO_LARGE = "States.DataLimitExceeded"
MAX_CAUSE = 32_768
WORKFLOWS = ["launch", "terminate", "register", "deregister", "ensure"]
COMPLETED = "CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE"
FAILING_BOOTSTRAP = """#!%s
import os
from urllib.request import urlopen
api = f"http://{os.environ['AWS_LAMBDA_RUNTIME_API']}/2018-06-01/runtime/invocation"
while True:
    request = urlopen(f"{api}/next").headers["Lambda-Runtime-Aws-Request-Id"]
    urlopen(f"{api}/{request}/error", b'{"errorType": "%s", "errorMessage": "as arranged"}')
"""


def states(workflow):
    return json.loads((INFRA / f"state-machines/{workflow}.asl.json").read_text())["States"]


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_every_task_catches_what_the_wildcard_does_not(workflow):
    tasks = [state for state in states(workflow).values() if state["Type"] == "Task"]

    caught = [[catcher["ErrorEquals"] for catcher in task["Catch"]] for task in tasks]
    assert len(caught) >= 3
    assert caught == [[[TOO_LARGE], ["States.ALL"]]] * len(tasks)


def failed_report(workflow, text):
    return {
        "version": 1,
        "operation": workflow,
        "subject": text,
        "outcome": "failed",
        "changed": True,
        "dry_run": False,
        "changes": [],
        "balancers": [],
        "warnings": [{"code": "NotRecorded", "message": text}],
        "execution": f"arn:aws-us-gov:states:us-gov-west-1:{ACCOUNT}:execution:{'x' * 161}",
        "error": {"code": "TimedOut", "message": text, "next": text},
    }


def cause(workflow, report):
    expression = states(workflow)["Failed"]["Cause"].removeprefix("{%").removesuffix("%}")
    return jsonata.Jsonata(expression).evaluate(None, {"states": {"input": {"report": report}}})


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_a_cause_is_whole_up_to_the_limit_and_no_further(workflow):
    report = failed_report(workflow, "a")
    room = MAX_CAUSE - len(json.dumps(report, separators=(",", ":")))
    report["warnings"][0]["message"] += "a" * room

    assert json.loads(cause(workflow, report)) == report
    report["warnings"][0]["message"] += "a"
    assert "was cut to fit" in json.loads(cause(workflow, report))["error"]["next"]


@pytest.mark.parametrize("character", ["a", '"', "\x01", "é"])
def test_a_cause_that_was_cut_fits_and_is_still_a_report(character):
    text = cause("register", failed_report("register", character * 40_000))

    assert len(text) <= MAX_CAUSE
    report = json.loads(text)
    jsonschema.validate(report, json.loads((ROOT / "schemas/report.json").read_text()))
    assert (report["changed"], report["error"]["code"]) == (True, "TimedOut")
    assert report["error"]["message"].startswith(character * 1000)


def make_fail(world, state, error):
    """MiniStack enforces no limit, so a state of the launch machine gets a failing function."""
    aws = world.stack.emulator
    code = io.BytesIO()
    entry = zipfile.ZipInfo("bootstrap")
    entry.external_attr = 0o100755 << 16
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr(entry, FAILING_BOOTSTRAP % (sys.executable, error))
    functions = aws.client("lambda")
    function = functions.create_function(
        FunctionName=f"failing-{state}",
        Runtime="provided.al2023",
        Handler="bootstrap",
        Role=functions.get_function_configuration(FunctionName="usher-report")["Role"],
        Code={"ZipFile": code.getvalue()},
    )
    functions.get_waiter("function_active_v2").wait(
        FunctionName=function["FunctionName"], WaiterConfig={"Delay": 0.1, "MaxAttempts": 600}
    )
    edit(world, lambda it: it[state]["Arguments"].update(FunctionName=function["FunctionArn"]))


def edit(world, change):
    machines = world.stack.emulator.client("stepfunctions")
    arn = f"arn:aws:states:{REGION}:{ACCOUNT}:stateMachine:usher-launch"
    definition = json.loads(machines.describe_state_machine(stateMachineArn=arn)["definition"])
    change(definition["States"])
    machines.update_state_machine(stateMachineArn=arn, definition=json.dumps(definition))


def unreported(world):
    """Takes the executions that are in the queue, waiting for the first."""
    reply = world.stack.emulator.client("sqs").receive_message(
        QueueUrl=world.stack.outputs["UnreportedQueueUrl"],
        MaxNumberOfMessages=10,
        WaitTimeSeconds=20,
        VisibilityTimeout=3600,
    )
    return [json.loads(it["Body"])["detail"] for it in reply.get("Messages", [])]


def test_a_state_that_no_longer_fits_still_has_its_hook_completed(deploy):
    world = deploy("never-healthy")
    for state in ("Register", "ReleaseHook"):
        make_fail(world, state, TOO_LARGE)

    world.play()

    (execution,) = world.stack.executions()
    assert world.simulator.writes() == [COMPLETED]
    assert "grew past 256 KiB" in execution.report["error"]["message"]
    assert [it["executionArn"] for it in unreported(world)] == [execution.arn]


def test_only_failures_that_no_report_counted_reach_the_queue(deploy):
    world = deploy("never-healthy")
    make_fail(world, "Register", TOO_LARGE)
    world.play()
    world.stack.start("register", {"instance_id": "not an instance"})
    world.play()
    overflowed, refused = world.stack.executions()
    assert world.simulator.writes() == [COMPLETED]
    assert TOO_LARGE in overflowed.report["error"]["message"]
    assert (overflowed.error, refused.error) == ("Internal", "InvalidInput")

    make_fail(world, "Report", "Lambda.TooManyRequestsException")
    world.stack.start("launch", {})
    world.play()
    (throttled,) = unreported(world)
    assert "the Report step crashed" in throttled["cause"]

    edit(world, lambda it: it["Start"].update(Output="{% 1 + 'one' %}"))
    world.stack.start("launch", {})
    world.play()
    (broken,) = unreported(world)
    assert broken["error"].startswith("States.")
