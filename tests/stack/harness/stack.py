"""The real template and binaries, deployed on the emulator."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import launchers
from harness.emulator import Emulator
from harness.processes import ACCOUNT, REGION, TIMEOUT
from template import source

PLATFORM_LOG_LINES = ("START RequestId", "END RequestId", "REPORT RequestId")

# It takes its invocation before it dies, as a function that panics or runs out of memory does.
CRASHING_BOOTSTRAP = f"""#!/bin/sh
{shlex.quote(sys.executable)} -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])' \\
    "http://$AWS_LAMBDA_RUNTIME_API/2018-06-01/runtime/invocation/next"
exit 1
"""


@dataclass(frozen=True)
class Execution:
    arn: str
    status: str
    error: str | None
    report: dict[str, Any]


class Stack:
    def __init__(self, emulator: Emulator, name: str = "usher") -> None:
        self.emulator = emulator
        self.name = name
        self.outputs: dict[str, str] = {}
        self._machines: list[str] = []

    def deploy(self, zips: Path, **parameters: str) -> None:
        s3 = self.emulator.client("s3")
        bucket = f"{self.name}-artifacts"
        s3.create_bucket(Bucket=bucket, CreateBucketConfiguration={"LocationConstraint": REGION})

        def upload(path: Path) -> str:
            local = zips / path.name if path.suffix == ".zip" else path
            s3.put_object(Bucket=bucket, Key=path.name, Body=local.read_bytes())
            return f"s3://{bucket}/{path.name}"

        # The template is over the 51,200 bytes that CloudFormation takes in a request.
        template = json.dumps(source.package(source.load(), upload))
        s3.put_object(Bucket=bucket, Key="template.json", Body=template.encode())
        cloudformation = self.emulator.client("cloudformation")
        cloudformation.create_stack(
            StackName=self.name,
            TemplateURL=f"{self.emulator.endpoint}/{bucket}/template.json",
            Parameters=[{"ParameterKey": k, "ParameterValue": v} for k, v in parameters.items()],
            Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
        )
        cloudformation.get_waiter("stack_create_complete").wait(
            StackName=self.name, WaiterConfig={"Delay": 0.1, "MaxAttempts": TIMEOUT * 10}
        )
        (stack,) = cloudformation.describe_stacks(StackName=self.name)["Stacks"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
        machines = self.emulator.listing("stepfunctions", "list_state_machines", "stateMachines")
        self._machines = [
            machine["stateMachineArn"]
            for machine in machines
            if machine["name"].rpartition("-")[0] == self.name
        ]

    def start(self, workflow: str, request: Any) -> None:
        machine = f"arn:aws:states:{REGION}:{ACCOUNT}:stateMachine:{self.name}-{workflow}"
        # Named as in `usher demo`, because the name seeds the jitter of an execution's waits.
        name = f"by-hand-{len(self._summaries())}"
        self.emulator.client("stepfunctions").start_execution(
            stateMachineArn=machine, name=name, input=json.dumps(request)
        )

    def crash(self, function: str) -> None:
        """Make every later invocation of a function die."""
        name = f"{self.name}-{function}"
        client = self.emulator.client("lambda")
        client.update_function_code(FunctionName=name, ZipFile=launchers.zipped(CRASHING_BOOTSTRAP))
        client.get_waiter("function_updated_v2").wait(
            FunctionName=name, WaiterConfig={"Delay": 0.1, "MaxAttempts": TIMEOUT * 10}
        )

    def running(self) -> set[str]:
        return {
            arn for arn, machine in self.emulator.running().items() if machine in self._machines
        }

    def executions(self) -> list[Execution]:
        """Every execution, oldest first. All of them must have ended."""
        summaries = sorted(self._summaries(), key=lambda summary: summary["startDate"])
        return [self._ended(summary["executionArn"]) for summary in summaries]

    def log_lines(self) -> list[str]:
        """What the functions themselves have logged."""
        group = self.outputs["FunctionLogGroup"]
        events = self.emulator.listing("logs", "filter_log_events", "events", logGroupName=group)
        return [e["message"] for e in events if not e["message"].startswith(PLATFORM_LOG_LINES)]

    def _summaries(self) -> list[Any]:
        return [
            summary
            for machine in self._machines
            for summary in self.emulator.listing(
                "stepfunctions", "list_executions", "executions", stateMachineArn=machine
            )
        ]

    def _ended(self, arn: str) -> Execution:
        execution = self.emulator.client("stepfunctions").describe_execution(executionArn=arn)
        status = execution["status"]
        try:
            report = json.loads(execution["output" if status == "SUCCEEDED" else "cause"])
        except (KeyError, ValueError) as error:
            raise AssertionError(f"an execution has no report: {execution}") from error
        return Execution(arn, status, execution.get("error"), report)
