"""Puts each role and each request to the evaluator in evaluate.mjs."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import roles
from calls import Call, every_call, given_arns
from roles import ACCOUNT, Region

from template.source import Template


class Evaluator:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        # Most parameters, and most breaks of the template, leave most roles as they were.
        self._answers: dict[tuple[Region, str, int], list[bool]] = {}

    def faults(self, template: Template, region: Region, switched_on: set[str]) -> list[str]:
        """A sentence for each request that is wrongly allowed or wrongly denied."""
        parameters = {name: given_arns(region).get(name, "true") for name in switched_on}
        calls = every_call(region)
        return [
            f"{role} is {'allowed' if allowed else 'denied'} {call.action} on {call.resource} "
            f"with {call.context}"
            for role, policies in roles.policies(template, region, parameters).items()
            for call, allowed in zip(calls, self.allowed(region, policies, calls), strict=True)
            if allowed != call.is_due_to(role, switched_on)
        ]

    def allowed(self, region: Region, policies: list[Any], calls: list[Call]) -> list[bool]:
        key = (region, json.dumps(policies), len(calls))
        if key not in self._answers:
            question = {
                "principal": f"arn:{region.partition}:iam::{ACCOUNT}:role/usher",
                "account": ACCOUNT,
                "policies": policies,
                "requests": [
                    {"action": call.action, "resource": call.resource, "context": call.context}
                    for call in calls
                ],
            }
            assert self._process.stdout is not None
            print(json.dumps(question), file=self._process.stdin, flush=True)
            if not (answer := self._process.stdout.readline()):
                raise RuntimeError("the evaluator has ended; its reason is on standard error")
            self._answers[key] = json.loads(answer)
        return self._answers[key]


@contextmanager
def start() -> Iterator[Evaluator]:
    command = ["node", str(Path(__file__).with_name("evaluate.mjs"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        yield Evaluator(node)
