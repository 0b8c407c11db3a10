"""Fixtures over what tests/run has built, or over the bundle that it was given."""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import launchers, processes, world
from template.source import BUILD_ZIPS, BUNDLE, ROOT

TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
LEFT_OUT = pytest.StashKey[Counter[str]]()


def pytest_configure() -> None:
    # boto3 and the SAM translator run in this process, and must not see the caller's account.
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(processes.environment())


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    if not BUNDLE:
        return
    left_out = {item: reason for item in items if (reason := not_for_a_bundle(item))}
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=list(left_out))
    config.stash[LEFT_OUT] = Counter(left_out.values())


def not_for_a_bundle(test: pytest.Function) -> str | None:
    if "rust_suite" in test.fixturenames:
        return f"{test.nodeid}: needs the Rust test binary"
    if "on_lifecycle" in test.fixturenames:
        return f"{test.path.name}: runs a function that was built from the checkout"
    if not {"usher", "zips"} & set(test.fixturenames):
        return f"{test.path.name}: checks of the source, which run no binary"
    return None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if BUNDLE:
        terminalreporter.section(f"deselected for the bundle {BUNDLE.name}")
        for reason, count in terminalreporter.config.stash.get(LEFT_OUT, Counter()).items():
            terminalreporter.line(f"{count:4} {reason}")


def built(path: Path) -> Path:
    if not path.exists():
        pytest.fail(f"{path} is missing: run tests/run, which builds it", pytrace=False)
    return path


@pytest.fixture(scope="session")
def usher() -> Path:
    return built(BUNDLE / "bin" / "usher" if BUNDLE else TARGET / "debug" / "usher")


@pytest.fixture(scope="session")
def on_lifecycle() -> Path:
    return built(TARGET / "debug" / "usher-on-lifecycle")


@pytest.fixture(scope="session")
def rust_suite() -> Path:
    """The test binary of tests/, from the list that `cargo test --no-run` wrote."""
    lines = built(TARGET / "stack-tests" / "artifacts.jsonl").read_text().splitlines()
    (executable,) = (
        artifact["executable"]
        for artifact in map(json.loads, lines)
        if artifact.get("executable") and artifact["target"]["name"] == "suite"
    )
    return Path(executable)


@pytest.fixture(scope="session")
def zips(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """What `deploy` uploads."""
    if BUNDLE:
        return BUNDLE / "functions"
    out = tmp_path_factory.mktemp("launchers")
    launchers.write(built(TARGET / "debug"), out)
    return out


@pytest.fixture
def packaged_zips(tmp_path: Path) -> Path:
    """The zips as a user would deploy them."""
    if BUNDLE:
        return BUNDLE / "functions"
    out = tmp_path / "zips"
    options: list[str | Path] = ["--binaries", TARGET / "debug", "--out", out, "--for-this-host"]
    subprocess.run([sys.executable, BUILD_ZIPS, *options], check=True)
    return out


@pytest.fixture
def deploy(usher: Path, zips: Path, tmp_path: Path) -> Iterator[Callable[..., world.World]]:
    """Deploys a new stack on a new MiniStack, in the account of the scenario named."""
    log = tmp_path / "ministack.log"

    def print_logs(deployed: world.World) -> None:
        # pytest shows this only for a test that failed.
        print(*deployed.stack.log_lines(), f"MiniStack's own log: {log}", sep="\n")

    with ExitStack() as servers:

        def start(scenario: str, code: Path = zips, **parameters: str) -> world.World:
            deployed = servers.enter_context(world.start(usher, code, scenario, log, **parameters))
            servers.callback(print_logs, deployed)
            return deployed

        yield start
