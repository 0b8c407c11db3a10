"""`usher sim` with a manual clock, and its control API."""

import json
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.processes import TIMEOUT, background, environment

HEARTBEAT = "RecordLifecycleActionHeartbeat"


class Simulator:
    def __init__(self, endpoint: str, script: list[dict[str, Any]], parameters: list[str]) -> None:
        self.endpoint = endpoint
        # The entries of the scenario's script that the simulator cannot play itself.
        self.script = script
        # The stack parameters that the scenario sets to true.
        self.parameters = dict.fromkeys(parameters, "true")
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def state(self) -> Any:
        return self._request("state")

    def calls(self) -> list[dict[str, Any]]:
        return list(self._request("calls"))

    def removals(self) -> list[dict[str, Any]]:
        return list(self._request("removals"))

    def traffic(self) -> Any:
        return self._request("traffic")

    def writes(self) -> list[str]:
        """The applied writes in order, as `usher demo --json` lists them."""
        return [
            call["summary"]
            for call in self.calls()
            if call["write"] and call["applied"] and call["action"] != HEARTBEAT
        ]

    def take_events(self) -> list[Any]:
        return [event["payload"] for event in self._request("events", {})]

    def next_change(self) -> float | None:
        change: float | None = self._request("time")["next_change"]
        return change

    def move_to(self, seconds: float) -> None:
        self._request("time", {"to": seconds})

    def act(self, action: dict[str, Any]) -> None:
        self._request("actions", action)

    def _request(self, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(f"{self.endpoint}/_sim/{path}", data, TIMEOUT) as reply:
            return json.loads(reply.read() or "null")


@contextmanager
def start(usher: Path, scenario: str) -> Iterator[Simulator]:
    command = [str(usher), "sim", scenario, "--port", "0", "--manual-clock", "--json"]
    with background(command, environment(), subprocess.PIPE) as process:
        assert process.stdout is not None
        greeting = json.loads(process.stdout.readline() or "{}")
        if "endpoint" not in greeting:
            raise RuntimeError(f"usher sim {scenario} did not start: {greeting}")
        yield Simulator(greeting["endpoint"], greeting["script"], greeting["parameters"])
