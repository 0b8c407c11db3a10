"""The deployed Usher: its command line, and the executions that it starts for hooks."""

import json
import subprocess
from typing import Any

from waiting import Clock, Failure

COMMAND_TIMEOUT = 120


class Deployment:
    def __init__(self, connect: Any, clock: Clock, program: str, options: list[str], stack: str):
        self._clock = clock
        self._command = [program, "--stack", stack, *options]
        self._machines = connect("stepfunctions")
        (found,) = connect("cloudformation").describe_stacks(StackName=stack)["Stacks"]
        outputs = {it["OutputKey"]: it["OutputValue"] for it in found.get("Outputs", [])}
        if "RegisterMachineArn" not in outputs:
            raise Failure(f"the stack {stack} is not a deployment of Usher")
        self.launch_hook: str = outputs["LaunchHookName"]
        self._prefix = outputs["RegisterMachineArn"].removesuffix("register")
        self._inputs: dict[str, str] = {}
        self._earlier = {
            it["executionArn"]
            for workflow in ("launch", "terminate")
            for it in self._machines.list_executions(
                stateMachineArn=self._prefix + workflow, maxResults=10
            )["executions"]
        }
        self._run("status")

    def request(self, command: str, instance: str) -> None:
        # Detached, so that the wait is the test's own and has its deadline.
        self.require_success(self._run(command, instance, "--detach")["execution"])

    def require_success(self, execution: str) -> None:
        self._clock.until(
            f"{execution} to end", lambda: self._describe(execution)["status"] != "RUNNING"
        )
        report = self._run("follow", execution)
        if report["outcome"] != "succeeded":
            raise Failure(f"{execution} was {report['outcome']}: {report.get('reason')}")

    def executions(self, workflow: str, instance: str) -> list[str]:
        """Those about the instance since the test began, oldest first."""
        found: list[str] = []
        paginator = self._machines.get_paginator("list_executions")
        for summary in paginator.paginate(stateMachineArn=self._prefix + workflow).search(
            "executions"
        ):
            arn = summary["executionArn"]
            # The list is newest first, and holds 90 days of the account's own launches.
            if arn in self._earlier:
                break
            if arn not in self._inputs:
                self._inputs[arn] = self._describe(arn)["input"]
            if instance in self._inputs[arn]:
                found.insert(0, arn)
        return found

    def require_hook_handled(self, workflow: str, instance: str) -> None:
        """A hook that times out also continues, so the group's state alone proves nothing."""
        if not self._clock.within(30, lambda: self.executions(workflow, instance)):
            raise Failure(f"Usher started no {workflow} execution for {instance}")
        self.require_success(self.executions(workflow, instance)[0])

    def _describe(self, execution: str) -> Any:
        return self._machines.describe_execution(executionArn=execution)

    def _run(self, *arguments: str) -> Any:
        program, *options = self._command
        shown = " ".join(["usher", *arguments])
        try:
            done = subprocess.run(
                [program, *arguments, *options, "--json"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=COMMAND_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failure(f"`{shown}` did not run: {error}") from error
        try:
            answer = json.loads(done.stdout)
        except ValueError as error:
            raise Failure(f"`{shown}` gave no JSON: {done.stderr.strip()}") from error
        if done.returncode != 0:
            raise Failure(f"`{shown}` failed: {json.dumps(answer.get('error', answer))}")
        return answer
