"""The licences of other people's code in the binaries, which must go wherever the binaries go."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from function_zips import ROOT

Crate = dict[str, Any]

TARGETS = {"x86_64": "x86_64-unknown-linux-gnu", "arm64": "aarch64-unknown-linux-gnu"}
LICENCE = re.compile(r"(un)?licen[cs]e|copying", re.IGNORECASE)
NOTICE = re.compile(r"notice|copyright|authors|patents", re.IGNORECASE)
RULE = "=" * 100


def files(architecture: str) -> dict[str, bytes]:
    """What goes in the bundle's notices/, by name."""
    rust = Path(_output("rustc", "--print", "sysroot").strip()) / "share" / "doc" / "rust"
    library = rust / "COPYRIGHT-library.html"
    if not library.is_file():
        sys.exit(f"{library} does not exist; build the bundle with a Rust from rustup")
    return {
        "crates.txt": _listing(_linked(architecture), rust / "licenses").encode(),
        "rust-standard-library.html": library.read_bytes(),
    }


def _linked(architecture: str) -> list[Crate]:
    """Cargo's metadata has the features that tests turn on too, so this may name a few more."""
    options = ["--locked", "--format-version=1", "--filter-platform", TARGETS[architecture]]
    metadata = json.loads(_output("cargo", "metadata", *options))
    crates = {crate["id"]: crate for crate in metadata["packages"]}
    needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    ours = set(metadata["workspace_members"])

    found: set[str] = set()
    pending = [name for name in ours if _builds(crates[name], "bin")]
    while pending:
        name = pending.pop()
        if name not in found and not _builds(crates[name], "proc-macro"):
            found.add(name)
            pending += [
                dependency["pkg"]
                for dependency in needs[name]
                if any(use["kind"] is None for use in dependency["dep_kinds"])
            ]
    return sorted((crates[name] for name in found - ours), key=_title)


def _listing(crates: list[Crate], standard: Path) -> str:
    lines = ["The binaries of this bundle contain code from these crates. Their licences follow.\n"]
    users = defaultdict(list)
    for crate in crates:
        origin = " ".join(filter(None, [", ".join(crate["authors"]), crate["repository"]]))
        lines.append(f"{_title(crate)} ({crate['license'] or 'see below'}) {origin}".rstrip())
        for name, file in _terms(crate, standard).items():
            text = file.read_text("utf-8", errors="replace").strip("\n")
            users[text].append(f"{_title(crate)}: {name}")
    for text, names in users.items():
        lines += ["", RULE, *names, "", text]
    return "\n".join(lines) + "\n"


def _terms(crate: Crate, standard: Path) -> dict[str, Path]:
    """At any depth, because a crate may hold code from elsewhere under other terms."""
    folder = Path(crate["manifest_path"]).parent
    shipped = {
        str(file.relative_to(folder)): file
        for file in sorted(folder.rglob("*"))
        if any(LICENCE.match(part) for part in file.relative_to(folder).parts)
        or NOTICE.match(file.name)
        if file.is_file() and file.suffix != ".rs"
    }
    if declared := crate["license_file"]:
        return shipped | {declared: folder / declared}
    if any(LICENCE.match(name) for name in shipped):
        return shipped
    names = [it for it in re.findall(r"[\w.+-]+", crate["license"] or "") if not _joins(it)]
    texts = {f"the standard text of {name}": standard / f"{name}.txt" for name in names}
    if not texts or not all(text.is_file() for text in texts.values()):
        sys.exit(
            f"{_title(crate)} ships no licence file, and {standard} lacks the text of the licence "
            f"that it names ({crate['license'] or 'none'})"
        )
    return shipped | texts


def _joins(word: str) -> bool:
    return word in ("AND", "OR", "WITH")


def _builds(crate: Crate, kind: str) -> bool:
    return any(kind in target["kind"] for target in crate["targets"])


def _title(crate: Crate) -> str:
    return f"{crate['name']} {crate['version']}"


def _output(*command: str) -> str:
    try:
        return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"{command[0]} is needed to list the licences of the binaries, and failed: {error}"
        )
