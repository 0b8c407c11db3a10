"""Hands events to whichever functions the deployed rules, subscriptions and mappings name.

PutEvents refuses AWS's own sources, and a real topic or queue would deliver at a time of its own
choosing. So the wiring is read from the emulator and each function is invoked directly.
"""

import json
from typing import Any

from harness.emulator import Emulator


class Delivery:
    """Owns the topic and the queue that a user's hooks would notify."""

    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator
        self._topic = emulator.client("sns").create_topic(Name="hooks")["TopicArn"]
        sqs = emulator.client("sqs")
        url = sqs.create_queue(QueueName="hooks")["QueueUrl"]
        attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        self._queue = attributes["Attributes"]["QueueArn"]

    def stack_parameters(self) -> dict[str, str]:
        return {"HookTopicArn": self._topic, "HookQueueArn": self._queue}

    def deliver(self, event: Any) -> None:
        self._invoke(self.receivers(event), event)

    def tick(self, event: Any) -> None:
        """Fire each rule that has a schedule, once."""
        events = self._emulator.client("events")
        functions = [
            target["Arn"].rpartition(":")[2]
            for rule in self._emulator.listing("events", "list_rules", "Rules")
            if rule["State"] == "ENABLED" and rule.get("ScheduleExpression")
            for target in events.list_targets_by_rule(Rule=rule["Name"])["Targets"]
        ]
        self._invoke(functions, event)

    def _invoke(self, functions: list[str], event: Any) -> None:
        for function in functions:
            reply = self._emulator.client("lambda").invoke(
                FunctionName=function, Payload=json.dumps(event)
            )
            answer = json.loads(reply["Payload"].read() or "null")
            retry = isinstance(answer, dict) and answer.get("batchItemFailures")
            if "FunctionError" in reply or retry:
                raise AssertionError(f"{function} answered {answer} to {event}")

    def receivers(self, event: Any) -> list[str]:
        """The names of the functions that would get an event."""
        match event:
            case {"Records": [{"EventSource": "aws:sns"}, *_]}:
                arns = self._subscribers()
            case {"Records": [{"eventSource": "aws:sqs"}, *_]}:
                arns = self._consumers()
            case _:
                arns = self._rule_targets(event)
        return [arn.rpartition(":")[2] for arn in arns]

    def _subscribers(self) -> list[str]:
        subscriptions = self._emulator.listing(
            "sns", "list_subscriptions_by_topic", "Subscriptions", TopicArn=self._topic
        )
        return [subscription["Endpoint"] for subscription in subscriptions]

    def _consumers(self) -> list[str]:
        mappings = self._emulator.listing(
            "lambda",
            "list_event_source_mappings",
            "EventSourceMappings",
            EventSourceArn=self._queue,
        )
        return [mapping["FunctionArn"] for mapping in mappings]

    def _rule_targets(self, event: Any) -> list[str]:
        events = self._emulator.client("events")
        text = json.dumps(event)
        return [
            target["Arn"]
            for rule in self._emulator.listing("events", "list_rules", "Rules")
            if rule["State"] == "ENABLED" and rule.get("EventPattern")
            if events.test_event_pattern(EventPattern=rule["EventPattern"], Event=text)["Result"]
            for target in events.list_targets_by_rule(Rule=rule["Name"])["Targets"]
        ]
