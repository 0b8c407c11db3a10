"""The workflows and their stages, from the generated state machines."""

import json
import re

from template.source import INFRA

FOLDER = INFRA / "state-machines"
WORKFLOWS = sorted(path.name.removesuffix(".asl.json") for path in FOLDER.glob("*.asl.json"))


def stages(workflow: str) -> dict[str, str]:
    """The function of each stage, by its folder's name and in the order of the stage table."""
    states = json.loads((FOLDER / f"{workflow}.asl.json").read_text())["States"].values()
    tasks = (state["Arguments"] for state in states if state["Type"] == "Task")
    return {task["Payload"]["stage"]: _folder(task["FunctionName"]) for task in tasks}


def _folder(substitution: str) -> str:
    """`enable-zone`, from `${EnableZoneFunction}`."""
    return "-".join(re.findall("[A-Z][a-z0-9]*", substitution.removesuffix("Function}"))).lower()
