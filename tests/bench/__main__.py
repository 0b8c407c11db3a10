"""Measure Usher beside its peers against the simulator. Exits with 1 if a target is missed."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.processes import environment
from template.source import ROOT

from . import page
from .context import Setup
from .parts import (
    abandon_limit,
    cold_start,
    cost,
    fleet,
    round_trips,
    scaling,
    sizes,
    storms,
    waits,
)
from .tables import Table

PARTS = {
    # First, because this process serves and times the calls, and is slower after the peers' storms.
    "cold-start": cold_start.measure,
    "waits": waits.measure,
    "storms": storms.measure,
    "round-trips": round_trips.measure,
    "abandon-limit": abandon_limit.measure,
    "sizes": sizes.measure,
    "scaling": scaling.measure,
    "fleet": fleet.measure,
    "cost": cost.measure,
}


def main() -> None:
    arguments = parse_arguments()
    binaries = (arguments.binaries or build()).resolve()
    if not (binaries / "usher").is_file():
        sys.exit(f"{binaries / 'usher'} does not exist; build the whole workspace")

    # boto3 also runs in this process, and must not find the caller's credentials or proxy.
    isolated = environment()
    os.environ.clear()
    os.environ.update(isolated)

    if arguments.write_docs and not arguments.only:
        page.write_machine()
    results: dict[str, list[Table]] = {}
    with tempfile.TemporaryDirectory(prefix="usher-bench-") as scratch:
        setup = Setup(binaries, Path(scratch), arguments.quick)
        for part in dict.fromkeys(arguments.only or PARTS):
            print(f"Measuring {part}", file=sys.stderr)
            began = time.monotonic()
            tables = PARTS[part](setup)
            print(f"{part} took {time.monotonic() - began:.0f} s", file=sys.stderr)
            results[part] = [table.unjudged() for table in tables] if setup.quick else tables

            # After each part, so that a later failure loses nothing.
            section = page.section(part, results[part])
            print(f"## {part}\n\n{section}\n", flush=True)
            if arguments.write_docs:
                page.write(part, results[part])
            if arguments.json:
                write_json(arguments.json, results)

    missed = [miss for tables in results.values() for table in tables for miss in table.missed()]
    if missed:
        sys.exit("\n  ".join(["Targets missed:", *missed]))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument(
        "--binaries",
        type=Path,
        metavar="DIR",
        help="measure the release binaries in DIR, and do not run cargo",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=PARTS,
        metavar="PART",
        help=f"one of {', '.join(PARTS)}; may be repeated",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures to FILE")
    purpose = parser.add_mutually_exclusive_group()
    purpose.add_argument(
        "--write-docs", action="store_true", help="replace the tables in docs/performance.md"
    )
    purpose.add_argument(
        "--quick", action="store_true", help="try it with small cases, and judge no target"
    )
    return parser.parse_args()


def build() -> Path:
    cargo = ["cargo", "build", "--release", "--locked", "--workspace"]
    if subprocess.run(cargo, cwd=ROOT, check=False).returncode != 0:
        sys.exit("the build failed")
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


def write_json(path: Path, results: dict[str, list[Table]]) -> None:
    parts = {part: [table.as_json() for table in tables] for part, tables in results.items()}
    path.write_text(json.dumps({"hardware": page.hardware(), "parts": parts}, indent=2) + "\n")


if __name__ == "__main__":
    main()
