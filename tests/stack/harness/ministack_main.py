"""Runs MiniStack with its state machines' sleeps handed over to the test's clock.

MiniStack can only scale a wait, which would leave concurrent executions to race each other and
the simulator. The two private functions replaced here are one reason that its version is pinned.
"""

import json
import os
import runpy
import socket
import sys
from contextvars import ContextVar
from unittest import mock

from ministack.services import stepfunctions

execution: ContextVar[str] = ContextVar("execution")


def main(clock_port: int, function_environment: dict[str, str]) -> None:
    # The functions inherit this. Set only now, a preloaded library leaves MiniStack itself alone.
    os.environ.update(function_environment)
    run_execution = stepfunctions._run_execution

    def run(arn: str) -> None:
        execution.set(arn)
        run_execution(arn)

    def sleep(seconds: float) -> None:
        with socket.create_connection(("127.0.0.1", clock_port)) as clock:
            clock.sendall(json.dumps([execution.get(), seconds]).encode() + b"\n")
            clock.recv(1)

    with mock.patch.multiple(stepfunctions, _run_execution=run, _scaled_sleep=sleep):
        runpy.run_module("ministack", run_name="__main__")


if __name__ == "__main__":
    main(**json.loads(sys.argv.pop()))
