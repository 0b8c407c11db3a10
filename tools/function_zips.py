"""From the functions' binaries to zips that Lambda can run."""

import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The version in Amazon Linux 2023, and so in the provided.al2023 runtime.
LAMBDA_GLIBC = (2, 34)
ELF_MAGIC = b"\x7fELF"
ELF_MACHINE = slice(18, 20)
MACHINES = {"x86_64": b"\x3e\x00", "arm64": b"\xb7\x00"}


def build() -> Path:
    cargo = ["cargo", "build", "--release", "--locked", "--workspace"]
    if subprocess.run(cargo, cwd=ROOT, check=False).returncode != 0:
        sys.exit("the build failed")
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


def built(binary: Path) -> Path:
    if not binary.is_file():
        sys.exit(f"{binary} does not exist; build the whole workspace")
    return binary


def binaries(folder: Path) -> dict[str, Path]:
    """Each function's binary, by the name of its folder in functions/."""
    names = sorted(manifest.parent.name for manifest in ROOT.glob("functions/*/Cargo.toml"))
    return {name: built(folder / f"usher-{name}") for name in names}


def require_fit_for_lambda(paths: Iterable[Path], architecture: str) -> None:
    for path in paths:
        if reason := _unfit(path.read_bytes(), architecture):
            sys.exit(f"{path} {reason}; see 'Building elsewhere' in docs/deployment.md")


def write(path: Path, binary: bytes, level: int = 9) -> None:
    # ZipInfo's fixed date keeps an unchanged function's zip identical, so SAM skips its upload.
    entry = zipfile.ZipInfo("bootstrap")
    entry.external_attr = 0o100755 << 16
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(entry, binary, zipfile.ZIP_DEFLATED, level)


def _unfit(binary: bytes, architecture: str) -> str | None:
    if not binary.startswith(ELF_MAGIC) or binary[ELF_MACHINE] != MACHINES[architecture]:
        return f"is not an {architecture} Linux executable"
    versions = re.findall(rb"\0GLIBC_(\d+)\.(\d+)", binary)
    needed = max(((int(major), int(minor)) for major, minor in versions), default=LAMBDA_GLIBC)
    if needed > LAMBDA_GLIBC:
        return "needs glibc {}.{}, and Lambda has {}.{}".format(*needed, *LAMBDA_GLIBC)
    return None
