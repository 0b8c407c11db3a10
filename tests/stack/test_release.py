"""Rolling releases of four group members through the deployed stack, by the two examples."""

import json
import re
import sys
from pathlib import Path

import pytest

from harness.shell import Shell
from template.source import EXAMPLES, ROOT

SCRIPT = EXAMPLES / "rolling-release.sh"
PLAYBOOK = EXAMPLES / "rolling-release.yml"
SCENARIO = Path(__file__).with_name("scenarios") / "four-members.yaml"
MEMBERS = A, B, C, D = ["i-0a1a1a1a", "i-0b2b2b2b", "i-0c3c3c3c", "i-0d4d4d4d"]
MIN_HEALTHY = 3

# Notes what the account looked like during each deployment.
DEPLOY = """#!/bin/sh
get='import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())'
state=$({python} -c "$get" {simulator}/_sim/state)
printf '["%s", %s]\\n' "$1" "$state" >>{folder}/deployed
if [ -e {folder}/hang ]; then exec sleep infinity; fi
"""


class Release:
    def __init__(self, shell, folder):
        self.shell = shell
        self.folder = folder
        self.simulator = shell.world.simulator
        self.before = self.simulator.state()
        self.deploy = folder / "deploy"
        self.deploy.write_text(
            DEPLOY.format(python=sys.executable, simulator=self.simulator.endpoint, folder=folder)
        )
        self.deploy.chmod(0o755)
        (folder / "deployed").touch()

    def script(self):
        stack = self.shell.world.stack
        orphans = stack.running()
        program = self.shell.start(SCRIPT, self.deploy, *MEMBERS)
        if orphans:
            # So that it meets the execution that a killed run left behind.
            self.shell.pause_until(lambda: stack.running() - orphans or program.code is not None)
        return program

    def playbook(self, *options):
        """Runs it, and returns how many tasks changed something on each host."""
        inventory = self.folder / "inventory"
        hosts = [f"{member} instance_id={member}" for member in MEMBERS]
        inventory.write_text("\n".join(["[web]", *hosts]))
        ansible = Path(sys.executable).with_name("ansible-playbook")
        variables = json.dumps({"deploy": str(self.deploy)})
        program = self.shell.run(ansible, "-i", inventory, PLAYBOOK, "-e", variables, *options)
        assert program.code == 0
        recap = re.findall(r"^(i-\w+) +: ok=\d+ +changed=(\d+)", program.stdout, re.M)
        return {host: int(changed) for host, changed in recap}

    def deployments(self):
        lines = (self.folder / "deployed").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def deployed(self):
        return [instance for instance, _ in self.deployments()]

    def play_until(self, program, instance, health):
        """Stops time with both of the instance's ports in that state."""

        def reached():
            assert program.code is None
            return ports(self.simulator.state(), instance) == [health] * 2

        self.shell.play_until(reached)

    def assert_it_ended_as_it_began(self):
        self.shell.world.play()
        removals = self.simulator.removals()
        assert {removal["target"] for removal in removals} == set(targets(self.before))
        assert min(removal["healthy_left"] for removal in removals) == MIN_HEALTHY
        for instance, state in self.deployments():
            assert ports(state, instance) == []
            # The group may take a moment longer than the drain, and `register` waits for that.
            assert state["instances"][instance]["lifecycle"] in ("EnteringStandby", "Standby")
        assert self.simulator.state() == self.before
        assert self.shell.ask("status")["held"] == []


def targets(state):
    return state["balancers"]["tg/web"]["targets"]


def ports(state, instance):
    return [health for target, health in targets(state).items() if target.startswith(instance)]


@pytest.fixture
def release(deploy, usher, tmp_path):
    with Shell(deploy(str(SCENARIO)), usher, tmp_path) as shell:
        yield Release(shell, tmp_path)


def test_the_script_survives_being_killed_in_each_step(release):
    shell = release.shell

    in_the_drain = release.script()
    release.play_until(in_the_drain, B, "draining")
    in_the_drain.kill()
    assert release.deployed() == [A]

    (release.folder / "hang").touch()
    in_the_deployment = release.script()
    shell.play_until(lambda: release.deployed() == [A, B] or in_the_deployment.code is not None)
    in_the_deployment.kill()
    (release.folder / "hang").unlink()
    assert [hold["instance"] for hold in shell.ask("status")["held"]] == [B]

    in_the_return = release.script()
    release.play_until(in_the_return, B, "initial")
    in_the_return.kill()

    after_the_return = release.script()
    release.play_until(after_the_return, B, "draining")
    release.play_until(after_the_return, B, "healthy")
    after_the_return.kill()
    done = len(release.deployed())

    assert shell.finish(release.script()).code == 0
    assert sorted(release.deployed()[done:]) == MEMBERS
    release.assert_it_ended_as_it_began()


def test_the_script_survives_its_executions_being_stopped(release):
    shell = release.shell
    stack = shell.world.stack

    for health in ("draining", "initial"):
        program = release.script()
        release.play_until(program, B, health)
        (execution,) = stack.running()
        stack.emulator.client("stepfunctions").stop_execution(executionArn=execution)
        assert shell.finish(program).code == 1
        assert "Interrupted: the execution ended as ABORTED" in program.stdout
        assert "Run the same command again" in program.stdout

    assert shell.finish(release.script()).code == 0
    assert release.deployed() == [A, B, B, A, C, D]
    release.assert_it_ended_as_it_began()


def test_the_playbook_makes_a_dry_run_and_then_finishes_an_earlier_release(release):
    assert release.playbook("--check", "--limit", A) == {A: 1}
    assert release.simulator.writes() == release.deployed() == []

    assert release.shell.run("usher", "deregister", C).code == 0
    assert release.playbook() == {A: 3, B: 3, C: 2, D: 3}
    first, *others = release.deployed()
    assert (first, sorted(others)) == (C, [A, B, D])
    release.assert_it_ended_as_it_began()


def test_the_page_shows_what_the_examples_hold():
    page = (ROOT / "docs" / "ansible.md").read_text()
    shown = re.findall(r"^```(?:bash|yaml)\n(.*?)^```$", page, re.M | re.S)
    assert shown == [SCRIPT.read_text(), PLAYBOOK.read_text()]
