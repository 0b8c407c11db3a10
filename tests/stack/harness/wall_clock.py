"""The time of day as the deployed functions see it.

Executions compare the times that other executions left in the table. On the real clock, two that
are minutes apart in a scenario would seem a second apart, and more on a busy machine.
"""

import subprocess
import time
from pathlib import Path


class WallClock:
    def __init__(self, folder: Path) -> None:
        self._epoch = int(time.time())
        self._file = folder / "now"
        self.move_to(0)
        library = folder / "wall_clock.so"
        source = Path(__file__).with_suffix(".c")
        # Rust links with cc, so a machine that built the functions has it.
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        self.environment = {"LD_PRELOAD": str(library), "WALL_CLOCK_FILE": str(self._file)}

    def move_to(self, seconds: float) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text(str(self._epoch * 10**9 + round(seconds * 10**9)))
        draft.replace(self._file)
