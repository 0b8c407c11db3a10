"""What every part of the benchmark is given."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    binaries: Path
    scratch: Path
    quick: bool

    @property
    def usher(self) -> Path:
        return self.binaries / "usher"

    @property
    def storm_sizes(self) -> tuple[int, int]:
        return (3, 30) if self.quick else (100, 1000)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def scenario_file(self, scenario: Json) -> Path:
        path = self.folder() / "scenario.json"
        path.write_text(json.dumps({"title": "Benchmark", **scenario}))
        return path
