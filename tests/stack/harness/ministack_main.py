"""Runs MiniStack with its state machines' sleeps handed over to the test's clock.

MiniStack can only scale a wait, which would leave concurrent executions to race each other and
the simulator. The private names used here are one reason that its version is pinned.
"""

import itertools
import json
import os
import runpy
import socket
import sys
import threading
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unittest import mock

from ministack.core import iam_actions
from ministack.services import stepfunctions

execution: ContextVar[str] = ContextVar("execution")


def tell_what_runs(listener: socket.socket) -> None:
    """Answer each connection with the state machine of every running execution."""
    while True:
        with listener.accept()[0] as connection:
            executions = list(stepfunctions._executions.values())
            running = [it for it in executions if it["status"] == "RUNNING"]
            machines = {it["executionArn"]: it["stateMachineArn"] for it in running}
            connection.sendall(json.dumps(machines).encode())


def give_iam_the_event_source() -> None:
    """AWS gives PutEvents the condition key events:source, and MiniStack does not."""
    tag_keys = iam_actions.request_tag_context

    def keys(service: str, action: str, body: bytes, params: Any) -> dict[str, Any]:
        found = dict(tag_keys(service, action, body, params))
        if action == "events:PutEvents":
            (entry,) = json.loads(body)["Entries"]
            found["events:source"] = entry["Source"]
        return found

    iam_actions.request_tag_context = keys


def main(clock_port: int, running_socket: str, function_environment: dict[str, str]) -> None:
    # The functions inherit this. MiniStack has already started, so it preloads nothing itself.
    os.environ.update(function_environment)
    listener = socket.create_server(running_socket, family=socket.AF_UNIX)
    threading.Thread(target=tell_what_runs, args=[listener], daemon=True).start()
    run_execution = stepfunctions._run_execution
    started = itertools.count()

    def run(arn: str) -> None:
        execution.set(arn)
        # The steps compare this with their own clock. The milliseconds keep the order of starts.
        nanoseconds = int(Path(function_environment["WALL_CLOCK_FILE"]).read_text())
        now = datetime.fromtimestamp(nanoseconds // 10**9 + next(started) / 1000, UTC)
        stepfunctions._executions[arn]["startDate"] = f"{now:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"
        run_execution(arn)

    def sleep(seconds: float) -> None:
        with socket.create_connection(("127.0.0.1", clock_port)) as clock:
            clock.sendall(json.dumps([execution.get(), seconds]).encode() + b"\n")
            clock.recv(1)

    with mock.patch.multiple(stepfunctions, _run_execution=run, _scaled_sleep=sleep):
        runpy.run_module("ministack", run_name="__main__")


if __name__ == "__main__":
    give_iam_the_event_source()
    main(**json.loads(sys.argv.pop()))
