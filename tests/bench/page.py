"""The generated sections of docs/performance.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from template.source import ROOT

from .tables import Table

PAGE = ROOT / "docs" / "performance.md"


def hardware() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory:.0f} GiB, Linux, Python {platform.python_version()}, "
        f"boto3 {version('boto3')}, Ansible {version('ansible')}"
    )


def section(part: str, tables: list[Table]) -> str:
    caption = f"`tests/bench/run --only {part}` on {hardware()}."
    return "\n\n".join([*(table.markdown() for table in tables), caption])


def write_machine() -> None:
    replace("machine", machine())


def machine() -> str:
    return f"Unless a table says otherwise, it was measured on {hardware()}."


def write(part: str, tables: list[Table]) -> None:
    """Without the targets, which are the project's concern and not the reader's."""
    text = section(part, [table.unjudged() for table in tables])
    # A part can be measured again alone, on another machine.
    if machine() in PAGE.read_text():
        text = text.replace(f" on {hardware()}.", " measures this again.")
    replace(part, text)


def replace(part: str, text: str) -> None:
    begin, end = f"<!-- begin {part} -->", f"<!-- end {part} -->"
    before, _, rest = PAGE.read_text().partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise RuntimeError(f"{PAGE} needs {begin} and then {end}")
    PAGE.write_text(f"{before}{begin}\n\n{text}\n\n{end}{after}")
