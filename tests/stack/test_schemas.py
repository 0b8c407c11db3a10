"""The committed JSON Schemas, as an editor would use them."""

import json
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator

from template.source import ROOT

SAMPLES = {
    "request": ["events/register.json", "events/deregister.json", "events/ansible-*.yaml"],
    "ensure": ["events/ensure-*.yaml"],
    "scenario": [
        "scenario/demos/*.yaml",
        "tests/scenarios/built-in/*.yaml",
        "tests/stack/scenarios/*.yaml",
    ],
}


def errors(name, document):
    schema = json.loads((ROOT / "schemas" / f"{name}.json").read_text())
    Draft7Validator.check_schema(schema)
    return [f"{e.json_path}: {e.message}" for e in Draft7Validator(schema).iter_errors(document)]


class Yaml12(yaml.SafeLoader):
    """Reads `on` as text, as editors and Usher do."""


Yaml12.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value, node.value),
)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_fits_its_schema(name):
    paths = [path for pattern in SAMPLES[name] for path in ROOT.glob(pattern)]
    found = {path.name: errors(name, yaml.load(path.read_text(), Yaml12)) for path in paths}

    assert len(found) >= 3
    assert {path: wrong for path, wrong in found.items() if wrong} == {}


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("request", {"instance_id": "i-0a1a1a1a", "balancer": "web"}),
        ("ensure", {"group": {"name": "web", "health_check": "ELB"}}),
        ("scenario", {"title": "a", "account": {}, "script": [{"scale_up": {"group": "web"}}]}),
        ("scenario", {"title": "a", "account": {}, "script": [{"scale_out": {"grop": "web"}}]}),
    ],
)
def test_a_misspelt_field_does_not_fit(name, document):
    assert errors(name, document)


@pytest.mark.parametrize("scenario", ["tour", "ensure-replacement", "volumes-at-launch"])
def test_real_reports_fit_the_schema(usher, scenario):
    played = subprocess.run([usher, "demo", scenario, "--json"], capture_output=True, check=True)
    reports = json.loads(played.stdout)["reports"]

    assert reports
    assert [error for report in reports for error in errors("report", report)] == []


def test_a_file_may_name_its_schema(usher, tmp_path):
    request = {"$schema": "request.json", "instance_id": "i-0a1a1a1a"}
    (tmp_path / "mine.json").write_text(json.dumps(request))

    assert errors("request", request) == []
    assert subprocess.run([usher, "validate", tmp_path / "mine.json"], check=False).returncode == 0
