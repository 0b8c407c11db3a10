"""The alarms read metrics that exist, cover every machine, and are in the runbook."""

import json
import re

import pytest

from template import checks, source
from template.intrinsics import short_name, target, with_parameters


@pytest.fixture(scope="module")
def template():
    return source.transform(source.load())


@pytest.fixture(scope="module")
def alarms(template):
    every = source.resources(template, "AWS::CloudWatch::Alarm").values()
    return {short_name(alarm["AlarmName"]): alarm for alarm in every}


def watched(alarm):
    """Its metric's namespace, name and one dimension, and what that dimension refers to."""
    (dimension,) = alarm["Dimensions"]
    return alarm["Namespace"], alarm["MetricName"], dimension["Name"], target(dimension["Value"])


def test_every_alarm_has_a_runbook_entry_and_a_metric_that_is_published(alarms):
    runbook = (source.ROOT / "docs" / "runbook.md").read_text()
    code = (source.ROOT / "shared" / "src" / "metrics.rs").read_text()

    headings = "".join(re.findall(r"^## .*", runbook, re.M))
    assert set(alarms) == set(re.findall(r"`usher-(.+?)`", headings))
    for namespace, metric, *dimension in map(watched, alarms.values()):
        if namespace == "Usher":
            assert f"(Metric::{metric}," in code
            assert dimension == ["Stack", "AWS::StackName"]


def test_the_dashboard_shows_what_the_alarms_read(template, alarms):
    (dashboard,) = source.resources(template, "AWS::CloudWatch::Dashboard").values()
    widgets = json.loads(dashboard["DashboardBody"]["Fn::Sub"])["widgets"]

    shown = {tuple(it[:3]) for widget in widgets for it in widget["properties"]["metrics"]}
    assert {watched(alarm)[:3] for alarm in alarms.values()} <= shown


def test_lasting_throttling_of_an_event_or_of_a_hooks_execution_raises_an_alarm(alarms):
    throttled = [alarm for name, alarm in alarms.items() if name.endswith("-throttled")]

    assert set(map(watched, throttled)) == {
        ("AWS/Lambda", "Throttles", "FunctionName", "OnLifecycleFunction"),
        ("AWS/Lambda", "Throttles", "FunctionName", "OnStateChangeFunction"),
        ("AWS/States", "ExecutionThrottled", "StateMachineArn", "LaunchMachine"),
        ("AWS/States", "ExecutionThrottled", "StateMachineArn", "TerminateMachine"),
    }
    for alarm in throttled:
        assert alarm["DatapointsToAlarm"] > 1
        # No longer than the recommended timeout of a hook.
        assert alarm["Period"] * alarm["EvaluationPeriods"] <= 300


def test_an_unreported_execution_of_any_machine_raises_an_alarm(template, alarms):
    rule = template["Resources"]["UnreportedRule"]["Properties"]
    (queue,) = (target(entry["Arn"]) for entry in rule["Targets"])
    machines = {target(arn) for arn in rule["EventPattern"]["detail"]["stateMachineArn"]}

    assert machines == source.resources(template, checks.MACHINE).keys()
    assert watched(alarms["unreported-executions"]) == (
        "AWS/SQS",
        "ApproximateNumberOfMessagesVisible",
        "QueueName",
        queue,
    )


def test_only_the_sweeps_silence_raises_an_alarm_and_only_after_an_hour(alarms):
    alarm = alarms["no-full-sweep"]

    assert [it for it in alarms.values() if it["TreatMissingData"] != "notBreaching"] == [alarm]
    assert (alarm["TreatMissingData"], alarm["MetricName"]) == ("breaching", "SweepPasses")
    assert (alarm["Statistic"], alarm["ComparisonOperator"]) == ("Sum", "LessThanThreshold")
    assert (alarm["Threshold"], alarm["Period"] * alarm["EvaluationPeriods"]) == (1, 3600)
    assert "DatapointsToAlarm" not in alarm


def test_every_period_of_an_alarm_on_a_sweep_holds_a_sweep(template):
    swept = {"WaitSeconds", "HoldSeconds", "RepairsGivenUp", "SweepProblems", "RollsLeftSuspended"}
    swept.add("PauseSeconds")
    alarms = source.resources(template, "AWS::CloudWatch::Alarm").values()
    periods = [alarm["Period"] for alarm in alarms if alarm["MetricName"] in swept]
    interval = template["Parameters"]["SweepIntervalMinutes"]

    assert len(periods) == len(swept)
    assert interval["Default"] == 5
    for minutes in interval["AllowedValues"]:
        rule = with_parameters(template, SweepIntervalMinutes=minutes)["Resources"]["SweepRule"]
        assert rule["Properties"]["ScheduleExpression"] == f"rate({minutes} minutes)"
        # EventBridge refuses "1 minutes".
        assert 60 < minutes * 60 < min(periods)
