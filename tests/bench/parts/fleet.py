"""`status --all` and `check --all` on many groups, in real time and under rate limits."""

import json
import subprocess
import time

from harness.processes import background, environment
from harness.simulator import Simulator

from ..context import Json, Setup
from ..tables import Row, Table, Target

MEMBERS = 3
COMMANDS = ["status --all", "check --all"]


def account(count: int) -> Json:
    names = [f"app{index}" for index in range(count)]
    ours = {"usher:managed-by": "usher"}
    rate = {"burst": 100, "per_second": 20}
    return {
        "limits": {"elb": True, "ec2": rate, "auto_scaling": rate},
        "load_balancers": [{"name": name} for name in names],
        "target_groups": [{"name": it, "load_balancer": it, "tags": ours} for it in names],
        "groups": [{"name": name, "target_groups": [name], "tags": ours} for name in names],
        "instances": [{"group": name} for name in names for _ in range(MEMBERS)],
    }


def measure(setup: Setup) -> list[Table]:
    count = 5 if setup.quick else 200
    columns = {"Command": "", "Groups": "d", "Calls": "d", "To ELB": "d", "Throttled": "d"}
    return [Table(columns | {"Seconds": ".0f"}, [row(setup, it, count) for it in COMMANDS])]


def row(setup: Setup, command: str, count: int) -> Row:
    file = setup.scenario_file({"account": account(count)})
    serve = [str(setup.usher), "sim", str(file), "--port", "0", "--json"]
    with background(serve, environment(), subprocess.PIPE) as server:
        assert server.stdout is not None
        endpoint = json.loads(server.stdout.readline())["endpoint"]
        began = time.monotonic()
        ran = subprocess.run(
            [setup.usher, *command.split(), "--json", "--endpoint-url", endpoint],
            env=environment(),
            capture_output=True,
            check=True,
        )
        seconds = time.monotonic() - began
        calls = Simulator(endpoint, [], []).calls()
    to_elb = sum(call["service"].startswith("elb") for call in calls)
    throttled = sum(call["error"] is not None for call in calls)
    groups = len(json.loads(ran.stdout)["groups"])
    target = Target("None throttled", throttled == 0 and groups == count)
    return Row([f"`{command}`", groups, len(calls), to_elb, throttled, seconds], target)
