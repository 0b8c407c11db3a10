"""Zips of a few bytes that start the functions' binaries where Cargo left them.

The real zips of a dev build are over 100 MB, and MiniStack would hash and unpack them at every
deployment.
"""

import io
import shlex
import zipfile
from pathlib import Path

from template.source import FUNCTIONS


def zipped(bootstrap: str) -> bytes:
    """A function's code, which is this one script."""
    entry = zipfile.ZipInfo("bootstrap")
    entry.external_attr = 0o100755 << 16
    code = io.BytesIO()
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr(entry, bootstrap)
    return code.getvalue()


def write(binaries: Path, out: Path) -> None:
    for name in FUNCTIONS:
        binary = (binaries / f"usher-{name}").resolve(strict=True)
        script = f"#!/bin/sh\nexec {shlex.quote(str(binary))}\n"
        (out / f"{name}.zip").write_bytes(zipped(script))
