"""`usher roll` through the deployed stack, as the manual's GitHub Actions job runs it."""

import re
from pathlib import Path

import pytest
import yaml

from harness.shell import Shell
from template.source import ROOT

SCENARIO = Path(__file__).with_name("scenarios") / "four-members.yaml"
MEMBERS = A, C, B, D = ["i-0a1a1a1a", "i-0c3c3c3c", "i-0b2b2b2b", "i-0d4d4d4d"]

DEPLOY = f"""#!/bin/sh
echo "$1 $2" >>deployed
[ "$1 $2" != "{C} bad" ] || exit 9
"""


@pytest.fixture
def shell(deploy, usher, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "usher").symlink_to(usher)
    (tmp_path / "deploy.sh").write_text(DEPLOY)
    (tmp_path / "deploy.sh").chmod(0o755)
    with Shell(deploy(str(SCENARIO)), usher, tmp_path) as shell:
        yield shell


def run_the_job(shell, commit):
    page = (ROOT / "docs" / "releasing.md").read_text()
    (workflow,) = map(yaml.safe_load, re.findall(r"^```yaml\n(.*?)^```$", page, re.M | re.S))
    assert workflow["permissions"]["id-token"] == "write"
    step = workflow["jobs"]["roll"]["steps"][-1]["run"]
    return shell.run("env", f"GITHUB_SHA={commit}", "bash", "-e", "-c", step)


def test_a_bad_commit_stops_the_roll_and_the_next_one_reaches_every_member(shell, tmp_path):
    simulator = shell.world.simulator
    before = simulator.state()

    failed = run_the_job(shell, "bad")
    assert failed.code == 1
    assert f"CommandFailed: the command for {C} exited with code 9" in failed.stdout
    status = shell.run("usher", "status").stdout
    assert all(text in status for text in (C, "roll release", "exited with code 9"))
    assert simulator.state()["instances"][C]["lifecycle"] == "Standby"

    assert run_the_job(shell, "good").code == 0
    assert "has already released" in run_the_job(shell, "good").stdout

    deployed = (tmp_path / "deployed").read_text().splitlines()
    assert deployed == [f"{A} bad", f"{C} bad", *(f"{it} good" for it in (C, A, B, D))]
    shell.world.play()
    assert simulator.state() == before
    assert min(removal["healthy_left"] for removal in simulator.removals()) == 3
    assert shell.ask("status")["held"] == []
