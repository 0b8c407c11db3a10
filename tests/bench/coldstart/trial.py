"""One cold start, in a fresh account, with the payload that the function would really get."""

import sys
from pathlib import Path

from harness import simulator
from harness.processes import ACCOUNT, REGION
from template import machines

from .. import scenarios
from ..context import Json, Setup
from ..peers import python
from ..scenarios import WEB, Family
from . import runtime
from .certificates import Certificates
from .cloud import Cloud

PYTHON = "Python handler"
BOOTSTRAP = Path(python.__file__).with_name("bootstrap.py")

# A step is tried in the first of these that has it, since a termination needs the least setting up.
WORKFLOWS = ("terminate", "launch", "ensure")

ENSURE = {
    "classic_load_balancer": {
        "name": "new",
        "availability_zones": [f"{REGION}a"],
        "listeners": [{"protocol": "HTTP", "port": 80, "instance_port": 80}],
    }
}


class Trial:
    def __init__(self, setup: Setup, trust: Certificates, account: simulator.Simulator) -> None:
        self._setup = setup
        self._trust = trust
        self._account = account
        self._cloud = Cloud(account.endpoint)

    def cold_start(self, name: str) -> runtime.Invocation:
        return self._invoke(name, self._payload(name))

    def _payload(self, name: str) -> Json:
        if name == PYTHON:
            arns = python.target_group_arns(self._account.endpoint)
            return python.with_target_group(self._event("terminate", "aws.autoscaling"), arns)
        match name:
            case "on-lifecycle":
                return self._event("launch", "aws.autoscaling")
            case "on-state-change":
                return self._event("launch", "aws.ec2")
            case "sweep":
                return {"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}
        return self._step_input(name)

    def _step_input(self, name: str) -> Json:
        workflow, stage = ("launch", "Resolve") if name == "resolve" else first_use(name)
        if workflow != "ensure":
            self._invoke("on-lifecycle", self._event(workflow, "aws.autoscaling"))
        first = {
            "workflow": workflow,
            "stage": "Resolve",
            "execution": f"arn:aws:states:{REGION}:{ACCOUNT}:execution:usher-{workflow}:trial",
            "input": ENSURE if workflow == "ensure" else self._cloud.started[0],
            "carried": {"run": None},
        }
        if name == "resolve":
            return first
        resolved = self._invoke("resolve", first).result
        if resolved["next"] != "done":
            raise RuntimeError(f"resolve did not lead on to {name}: {resolved}")
        return first | {"stage": stage, "carried": resolved}

    def _event(self, workflow: str, source: str) -> Json:
        action = "scale_out" if workflow == "launch" else "scale_in"
        self._account.act({action: {"group": WEB, "count": 1}})
        self._account.move_to(10)
        events: list[Json] = self._account.take_events()
        return [event for event in events if event["source"] == source][-1]

    def _invoke(self, name: str, payload: Json) -> runtime.Invocation:
        binary = self._setup.binaries / f"usher-{name}"
        command = [Path(sys.executable), BOOTSTRAP] if name == PYTHON else [binary]
        log = self._setup.folder() / "log"
        return runtime.invoke(command, payload, self._cloud, self._trust, log)


def first_use(function: str) -> tuple[str, str]:
    """A workflow and a stage that invoke it."""
    for workflow in WORKFLOWS:
        for stage, invoked in machines.stages(workflow).items():
            if invoked == function:
                return workflow, stage
    raise RuntimeError(f"none of the workflows {WORKFLOWS} invokes {function}")


def cold_start(setup: Setup, trust: Certificates, name: str) -> runtime.Invocation:
    account = scenarios.account(Family.TARGET_GROUP, scenarios.instance_ids(3), draining=0)
    if name == "run-command":
        # With nothing to do, it would make no call.
        account["groups"][0]["tags"]["usher:linger"] = "10s"
    with simulator.start(setup.usher, str(setup.scenario_file({"account": account}))) as served:
        return Trial(setup, trust, served).cold_start(name)
