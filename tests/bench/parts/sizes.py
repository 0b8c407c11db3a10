"""The zips that are deployed."""

import subprocess
import sys

from template.source import BUILD_ZIPS, FUNCTIONS

from ..context import Setup
from ..tables import Row, Table, Target

MAX_MB = 6


def measure(setup: Setup) -> list[Table]:
    out = setup.folder()
    command = [sys.executable, str(BUILD_ZIPS), f"--binaries={setup.binaries}"]
    subprocess.run([*command, f"--out={out}"], stdout=subprocess.DEVNULL, check=True)
    rows = []
    for name in FUNCTIONS:
        binary = (setup.binaries / f"usher-{name}").stat().st_size / 1e6
        zipped = (out / f"{name}.zip").stat().st_size / 1e6
        target = Target(f"zip ≤ {MAX_MB} MB", zipped <= MAX_MB)
        rows.append(Row([f"`{name}`", binary, zipped], target))
    return [Table({"Function": "", "Binary (MB)": ".1f", "Zip (MB)": ".2f"}, rows)]
