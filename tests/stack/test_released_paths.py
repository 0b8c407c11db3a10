"""The paths under infra/ that the manual of 0.1.0 gives still work in a checkout."""

import subprocess
import sys

import pytest

from harness.processes import environment
from template.source import ROOT


@pytest.mark.parametrize("script", ["build-zips", "build-bundle", "smoke/smoke.py"])
def test_a_script_finds_its_modules_from_any_folder(script, tmp_path):
    command = [sys.executable, ROOT / "infra" / script, "--help"]

    printed = subprocess.check_output(command, cwd=tmp_path, env=environment(), text=True)

    assert printed.startswith(f"usage: {script.rpartition('/')[2]} ")


@pytest.mark.parametrize(
    ("released", "current"),
    [
        ("build-zips", "tools/build-zips"),
        ("build-bundle", "tools/build-bundle"),
        ("examples/cloudformation.yaml", "examples/cloudformation.yaml"),
        ("examples/rolling-release.sh", "examples/rolling-release.sh"),
        ("examples/rolling-release.yml", "examples/rolling-release.yml"),
        ("examples/terraform/group.tf", "examples/terraform/group.tf"),
    ],
)
def test_a_released_path_leads_to_the_current_file(released, current):
    assert (ROOT / "infra" / released).samefile(ROOT / current)
