"""Scenarios played through the deployed rules, functions and state machines."""

import json
import re
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

from harness.processes import TIMEOUT, environment
from harness.simulator import HEARTBEAT


def undated(reports):
    """The demo's clock starts on a fixed day, and the stack's starts now."""
    return json.loads(re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME", json.dumps(reports)))


@pytest.fixture
def play(deploy, usher):
    """Plays a scenario, and checks what must hold for every one."""

    def play(scenario):
        world = deploy(scenario)
        world.play()

        command = [usher, "demo", scenario, "--json"]
        demo = json.loads(subprocess.check_output(command, env=environment(), timeout=TIMEOUT))
        executions = world.stack.executions()
        assert undated([execution.report for execution in executions]) == undated(demo["reports"])
        assert world.simulator.writes() == demo["writes"]
        for execution in executions:
            error = execution.report.get("error", {}).get("code")
            assert execution.error == error
            assert execution.status == ("FAILED" if error else "SUCCEEDED")
            assert execution.report["execution"] == execution.arn
        state = world.simulator.state()
        assert state["open_hooks"] == state["timed_out_hooks"] == []

        world.simulator.act({"redeliver": {}})
        world.play()
        assert world.simulator.writes() == demo["writes"]
        assert world.simulator.state() == state
        # An event that was ignored the first time may now start an execution that only reads.
        for execution in world.stack.executions()[len(executions) :]:
            assert (execution.report["outcome"], execution.report["changed"]) == ("skipped", False)
        return world

    return play


def targets(world, balancer):
    return world.simulator.state()["balancers"][balancer]["targets"]


def lifecycle(world, instance):
    return world.simulator.state()["instances"][instance]["lifecycle"]


def times(world, *actions):
    """When the simulator was called, in simulated seconds."""
    return [call["at"] for call in world.simulator.calls() if call["action"] in actions]


def test_a_launch_in_a_new_zone_ends_healthy_and_in_service(play):
    world = play("new-zone")

    assert world.simulator.state()["zones"] == {
        "public": ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
        "legacy": ["eu-west-1a", "eu-west-1c"],
    }
    assert targets(world, "tg/web") == {"i-0c3c3c3c:80": "healthy"}
    assert targets(world, "elb/legacy") == {"i-0c3c3c3c": "healthy"}
    assert lifecycle(world, "i-0c3c3c3c") == "InService"


def test_simultaneous_launches_take_turns_to_set_subnets(deploy):
    # Not compared with the demo: executions that are due at the same instant have no set order.
    world = deploy("two-new-zones")
    world.play()

    assert [execution.status for execution in world.stack.executions()] == ["SUCCEEDED"] * 3
    assert world.simulator.state()["zones"]["public"] == [f"eu-west-1{zone}" for zone in "abcd"]
    assert list(targets(world, "tg/web").values()) == ["healthy"] * 3


def test_an_instance_that_never_passes_fails_the_execution_and_is_released(play):
    world = play("never-healthy")

    (launch,) = world.stack.executions()
    assert launch.error == "InstanceUnhealthy"
    assert "Target.Timeout" in launch.report["error"]["message"]
    assert targets(world, "tg/web") == {"i-0b2b2b2b:80": "unhealthy"}
    assert lifecycle(world, "i-0b2b2b2b") == "InService"


def test_a_crashed_step_still_releases_the_hook(play):
    world = play("crashed-step")

    (launch,) = world.stack.executions()
    assert launch.error == "Internal"
    assert world.simulator.writes() == ["CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE"]
    assert lifecycle(world, "i-0a1a1a1a") == "InService"


def test_heartbeats_keep_a_hook_alive_through_a_long_drain(play):
    world = play("long-drain")

    signs_of_life = times(world, "DeregisterTargets", HEARTBEAT, "CompleteLifecycleAction")
    assert signs_of_life[-1] - signs_of_life[0] >= 40 * 60
    assert max(later - earlier for earlier, later in pairwise(signs_of_life)) < 300
    assert targets(world, "tg/web") == {"i-0b2b2b2b:80": "healthy"}
    assert world.simulator.state()["instances"]["i-0a1a1a1a"]["state"] == "terminated"


def test_state_changes_move_a_standalone_instance_in_and_out(play):
    world = play("stop-and-start")

    there_and_back = ["RegisterTargets web 10.0.11.7:80", "DeregisterTargets web 10.0.11.7:80"]
    assert world.simulator.writes() == there_and_back * 2
    assert targets(world, "tg/web") == {}


def test_hooks_may_notify_a_topic_or_a_queue(play):
    world = play("sns-and-sqs")

    assert world.simulator.writes() == [
        "RegisterTargets web i-0a1a1a1a:80",
        "CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE",
        "DeregisterTargets web i-0a1a1a1a:80",
        "CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE",
    ]
    assert targets(world, "tg/web") == {}


def test_a_manually_removed_instance_is_put_back_and_a_repeat_writes_nothing(play):
    world = play("by-hand")
    writes = world.simulator.writes()

    world.stack.start("register", {"instance_id": "i-0a1a1a1a"})
    world.play()

    assert [execution.report["changed"] for execution in world.stack.executions()] == [
        True,
        True,
        False,
    ]
    assert world.simulator.writes() == writes
    assert targets(world, "elb/web") == {"i-0a1a1a1a": "healthy", "i-0b2b2b2b": "healthy"}
    assert targets(world, "tg/api") == dict.fromkeys(
        ["i-0a1a1a1a:80", "i-0a1a1a1a:8080", "i-0b2b2b2b:80"], "healthy"
    )


@pytest.mark.parametrize(
    "scenario",
    [
        "ensure-health-check",
        "ensure-replacement",
        "ensure-volumes",
        "volumes-at-launch",
        "ensure-slow-balancer",
    ],
)
def test_ensure_and_volumes_give_the_same_reports_and_writes_as_in_process(play, scenario):
    assert play(scenario).simulator.writes()


@pytest.mark.parametrize(
    "name",
    [
        "cross-zone-off-registers-first",
        "interruption-starts-after-drain-early",
        "dual-stack-keeps-its-addresses",
        "every-address-leaves-and-returns",
        "lattice-is-not-left-unasked",
        "peered-vpc",
        "volume-on-an-outpost",
        "zonal-shift",
    ],
)
def test_addresses_zones_and_other_tools_give_the_same_results_as_in_process(play, name):
    assert play(str(Path(__file__).parents[1] / "scenarios" / f"{name}.yaml")).simulator.writes()


def test_only_a_change_of_the_tags_that_matter_starts_an_execution(deploy):
    world = deploy(str(Path(__file__).parents[1] / "scenarios" / "tags-long-after-the-launch.yaml"))
    world.play()

    assert len(world.stack.executions()) == 2
    assert world.simulator.writes() == [
        f"RegisterInstancesWithLoadBalancer {name} i-0a1a1a1a" for name in ("web", "api")
    ]


def test_a_write_whose_parameter_is_off_names_the_parameter(play):
    ensure, _ = play("feature-disabled").stack.executions()

    assert ensure.error == "FeatureDisabled"
    assert "AllowHealthCheckFix" in ensure.report["error"]["message"]


def test_a_malformed_input_is_named_and_writes_nothing(deploy):
    causes = [
        ({}, "instance_id"),
        ({"instance_id": "web-1"}, "web-1"),
        ({"instance_id": "i-0c3c3c3c", "balancer": ["legacy"]}, "did you mean balancers?"),
        # The state that steps hand on must not be something that an input can supply.
        ({"instance_id": "i-0c3c3c3c", "run": {}}, "run"),
        (["i-0c3c3c3c"], "expected"),
        (None, "expected"),
    ]
    world = deploy("new-zone")
    world.play()
    writes = world.simulator.writes()

    for workflow in ("register", "deregister"):
        for request, cause in causes:
            world.stack.start(workflow, request)
            world.play()

            execution = world.stack.executions()[-1]
            assert (execution.status, execution.error) == ("FAILED", "InvalidInput")
            assert cause in execution.report["error"]["message"]
    assert world.simulator.writes() == writes


def test_every_log_line_is_json_that_names_the_instance_group_and_execution(deploy):
    world = deploy("new-zone")
    world.play()

    (launch,) = world.stack.executions()
    lines = [json.loads(line) for line in world.stack.log_lines()]
    assert all({"level", "instance", "group", "execution"} <= line.keys() for line in lines)
    steps = [line for line in lines if "stage" in line]
    assert {line["stage"] for line in steps} >= {"Resolve", "Register", "ReleaseHook", "Report"}
    assert {(line["instance"], line["group"], line["execution"]) for line in steps} == {
        ("i-0c3c3c3c", "web", launch.arn)
    }


def test_the_command_line_starts_an_execution_and_prints_its_report(deploy, usher):
    world = deploy("new-zone")
    world.play()

    result = world.run(usher, "deregister", "i-0c3c3c3c", "--balancer=legacy", "--force", "--json")

    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(result.stdout) == world.stack.executions()[-1].report
    assert targets(world, "elb/legacy") == {}
    assert targets(world, "tg/web") == {"i-0c3c3c3c:80": "healthy"}
