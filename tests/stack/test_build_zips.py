"""tools/build-zips, on stand-ins for the release binaries."""

import subprocess
import sys
import zipfile

import pytest

from harness.stand_ins import ARM64, executable
from template.source import BUILD_ZIPS, FUNCTIONS


@pytest.fixture
def binaries(tmp_path):
    for name in FUNCTIONS:
        (tmp_path / f"usher-{name}").write_bytes(executable() + name.encode())
    return tmp_path


def build_zips(binaries):
    command = [sys.executable, BUILD_ZIPS, "--binaries", binaries]
    return subprocess.run([*command, "--out", binaries / "zips"], capture_output=True, text=True)


def test_each_function_becomes_an_executable_bootstrap_with_a_fixed_date(binaries):
    assert build_zips(binaries).returncode == 0

    for name in FUNCTIONS:
        with zipfile.ZipFile(binaries / "zips" / f"{name}.zip") as archive:
            (entry,) = archive.infolist()
            assert archive.read("bootstrap") == executable() + name.encode()
        assert entry.external_attr >> 16 == 0o100755
        assert entry.date_time == (1980, 1, 1, 0, 0, 0)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (executable(glibc=b"2.39"), "needs glibc 2.39, and Lambda has 2.34"),
        (executable(machine=ARM64), "is not an x86_64 Linux executable"),
        (b"\xcf\xfa\xed\xfe", "is not an x86_64 Linux executable"),
    ],
    ids=["new-glibc", "arm64", "macos"],
)
def test_a_binary_that_lambda_cannot_run_is_refused_before_any_zip(binaries, content, reason):
    (binaries / f"usher-{FUNCTIONS[-1]}").write_bytes(content)

    result = build_zips(binaries)

    assert result.returncode == 1
    assert reason in result.stderr
    assert not (binaries / "zips").exists()
