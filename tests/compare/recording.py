"""A recording is a folder with one JSON file for each scenario or seed that was played."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
SCENARIOS = [REPOSITORY / "scenario/demos", REPOSITORY / "tests/scenarios"]


class UnusableError(Exception):
    """The comparison cannot be made, which is not the same as finding a difference."""


def cases(folders: list[Path], seeds: int) -> dict[str, list[str]]:
    """The arguments of `usher demo`, by a name that stays the same when a file is moved."""
    found = {f"random-{seed}": ["--seed", str(seed)] for seed in range(seeds)}
    for folder in folders:
        paths = sorted(folder.resolve().rglob("*.yaml"))
        if not paths:
            raise UnusableError(f"{folder} holds no .yaml file")
        for path in paths:
            if path.stem in found:
                raise UnusableError(f"{path} has the name of another scenario or seed")
            found[path.stem] = [str(path)]
    return found


def play(usher: Path, arguments: list[str], timeline: bool) -> dict[str, Any]:
    def demo(*more: str) -> subprocess.CompletedProcess[str]:
        # An empty environment, so that no terminal's width or colours reach the timeline.
        command = [str(usher.resolve()), "demo", *arguments, *more]
        return subprocess.run(command, capture_output=True, encoding="utf-8", env={}, check=False)

    ended = demo("--json")
    try:
        result = {"exit_code": ended.returncode, **json.loads(ended.stdout)}
    except json.JSONDecodeError:
        # A panic, which the comparison should show beside every other result.
        return {"exit_code": ended.returncode, "stderr": ended.stderr.splitlines()}
    # Real time, which is the one figure that differs from one playing to the next.
    result.get("usage", {}).pop("own_seconds", None)
    if timeline:
        result["timeline"] = demo().stdout.splitlines()
    return result


def record(
    usher: Path, chosen: dict[str, list[str]], folder: Path, jobs: int, timeline: bool
) -> None:
    if not usher.is_file():
        raise UnusableError(f"{usher} is not a file")
    if folder.exists():
        raise UnusableError(f"{folder} exists, and what is in it could pass for new results")
    folder.mkdir(parents=True)

    def record_one(name: str) -> bool:
        result = play(usher, chosen[name], timeline)
        (folder / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n")
        return "reports" in result

    with ThreadPoolExecutor(jobs) as pool:
        played = list(pool.map(record_one, chosen))
    # Two builds that both refuse a file would otherwise seem to agree on it.
    if unplayed := [name for name, ok in zip(chosen, played, strict=True) if not ok]:
        raise UnusableError(f"{usher} could not play {', '.join(unplayed)}; see {folder}")


def files(folder: Path) -> dict[str, Path]:
    found = {path.stem: path for path in folder.glob("*.json")}
    if not found:
        raise UnusableError(f"{folder} holds no recording")
    return found


def read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text()))
    except (TypeError, ValueError) as cause:
        raise UnusableError(f"{path} is not a recorded result: {cause}") from cause
