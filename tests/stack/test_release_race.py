"""Two removals at once, with the reservations in MiniStack's DynamoDB."""

import json
import threading
from pathlib import Path

from harness import emulator, gate, simulator
from harness.delivery import Delivery
from harness.shell import Shell
from harness.stack import Stack
from harness.world import World

SCENARIO = Path(__file__).with_name("scenarios") / "last-two.yaml"
INSTANCES = ["i-0a1a1a1a", "i-0b2b2b2b"]


def test_of_two_removals_of_the_last_two_instances_one_is_refused(usher, zips, tmp_path):
    with (
        simulator.start(usher, str(SCENARIO)) as account,
        gate.start(account.endpoint) as proxy,
        emulator.start(tmp_path / "ministack.log", proxy.endpoint) as aws,
        Shell(World(account, Stack(aws), Delivery(aws)), usher, tmp_path) as shell,
    ):
        shell.world.stack.deploy(zips)
        table = aws.client("dynamodb")
        reserved = threading.Event()

        # The min_healthy check reads health between loading the reservations and saving them. So
        # both requests load none and see two healthy instances. Only the conditional write can
        # stop one of them.
        def nothing_is_reserved():
            if any("removals" in str(item) for item in table.scan(TableName="usher")["Items"]):
                reserved.set()
            return not reserved.is_set()

        proxy.shut = nothing_is_reserved
        programs = [shell.start("usher", "deregister", each, "--json") for each in INSTANCES]
        shell.pause_until(lambda: len(shell.world.stack.running()) == 2 or reserved.is_set())
        winner, loser = sorted(map(shell.finish, programs), key=lambda program: program.code)

        assert (winner.code, loser.code) == (0, 3)
        removed, refused = json.loads(winner.stdout), json.loads(loser.stdout)
        assert (refused["error"]["code"], refused["changed"]) == ("BelowMinHealthy", False)
        history = aws.listing(
            "stepfunctions", "get_execution_history", "events", executionArn=refused["execution"]
        )
        entered = [event.get("stateEnteredEventDetails", {}).get("name") for event in history]
        assert "Wait for Resolve" in entered, "it never lost a conditional write"
        assert account.writes() == [f"DeregisterTargets web {removed['subject']}:80"]
        assert [removal["healthy_left"] for removal in account.removals()] == [1]
        assert [hold["instance"] for hold in shell.ask("status")["held"]] == [removed["subject"]]
