"""Uninstalling Usher, also in the wrong order."""

import json


def test_deleting_the_stack_deregisters_nothing_and_keeps_the_record_of_a_hold(deploy, usher):
    world = deploy("last-healthy")
    world.play()
    writes = world.simulator.writes()

    def check():
        result = world.run(usher, "uninstall-check", "--json")
        assert result.returncode == 1, result.stderr
        return [(it["kind"], it["subject"]) for it in json.loads(result.stdout)["dependants"]]

    before = check()
    assert "hold" in dict(before)

    cloudformation = world.stack.emulator.client("cloudformation")
    cloudformation.delete_stack(StackName="usher")
    cloudformation.get_waiter("stack_delete_complete").wait(
        StackName="usher", WaiterConfig={"Delay": 0.1, "MaxAttempts": 600}
    )

    assert world.stack.emulator.listing("lambda", "list_functions", "Functions") == []
    assert world.simulator.writes() == writes
    assert check() == before
    assert dict(before)["hold"] in world.run(usher, "status").stdout
