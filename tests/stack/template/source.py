"""The template as written, and as CloudFormation sees it after the SAM transform."""

import copy
import functools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

Template = dict[str, Any]

ROOT = Path(__file__).resolve().parents[3]
# Set by `tests/run --bundle`. The tests then take the deployed and shipped files from it.
BUNDLE = Path(os.environ["USHER_TEST_BUNDLE"]) if "USHER_TEST_BUNDLE" in os.environ else None
INFRA = BUNDLE or ROOT / "infra"
EXAMPLES = (BUNDLE or ROOT) / "examples"
SMOKE = (BUNDLE or ROOT) / "smoke"
BUILD_ZIPS = ROOT / "tools" / "build-zips"
FUNCTIONS = sorted(manifest.parent.name for manifest in ROOT.glob("functions/*/Cargo.toml"))


def load() -> Template:
    template: Template = json.loads(_as_json())
    return template


@functools.cache
def _as_json() -> str:
    """Parsing is slow, and JSON gives each caller plain dictionaries of its own."""
    return json.dumps(yaml_parse((INFRA / "template.yaml").read_text()))


def package(template: Template, upload: Callable[[Path], str]) -> Template:
    """Replace each local path with the URI that `upload` returns, as `sam package` does."""
    packaged = copy.deepcopy(template)
    for resource in packaged["Resources"].values():
        properties = resource["Properties"]
        for key in properties.keys() & {"CodeUri", "DefinitionUri"}:
            properties[key] = upload((INFRA / properties[key]).resolve())
    return packaged


def transform(template: Template, region: str = "eu-west-1") -> Template:
    """Expand the SAM resources. Each S3 key is the file's path in the repository."""
    packaged = package(template, lambda path: f"s3://artifacts/{os.path.relpath(path, ROOT)}")
    # The translator reads the region to choose a partition; it makes no call.
    with mock.patch.dict(os.environ, AWS_DEFAULT_REGION=region):
        transformed: Template = Translator({}, Parser()).translate(packaged, {})
    return transformed


def resources(template: Template, kind: str) -> dict[str, Any]:
    """The properties of every resource of one type, by logical id."""
    return {
        name: resource["Properties"]
        for name, resource in template["Resources"].items()
        if resource["Type"] == kind
    }


if __name__ == "__main__":
    print(json.dumps(transform(load()), indent=2))
