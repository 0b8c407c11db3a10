"""The example SSM documents. As a program, it writes their scripts into a folder."""

import sys
from pathlib import Path
from typing import Any

from samtranslator.yaml_helper import yaml_parse

from template.source import ROOT


def examples() -> dict[str, Any]:
    files = sorted((ROOT / "examples" / "ssm").glob("*.yaml"))
    return {file.stem: yaml_parse(file.read_text()) for file in files}


def script(document: Any) -> str:
    (step,) = document["mainSteps"]
    return "\n".join(step["inputs"]["runCommand"])


if __name__ == "__main__":
    for name, example in examples().items():
        Path(sys.argv[1], f"{name}.sh").write_text(script(example))
