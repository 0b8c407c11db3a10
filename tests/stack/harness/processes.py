"""Child processes that can reach only the test's own servers, and that end with the test."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

REGION = "eu-west-1"
ACCOUNT = "123456789012"
DUMMY_KEY = "test"

# How long anything may take in real time before the test is taken to hang.
TIMEOUT = 120


def environment(**settings: str) -> dict[str, str]:
    """Built from nothing, so that no profile, proxy or real credential of the caller gets in."""
    return {
        "PATH": os.environ["PATH"],
        "AWS_ACCESS_KEY_ID": DUMMY_KEY,
        "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        **settings,
    }


@contextmanager
def background(
    command: Sequence[str | Path], env: Mapping[str, str], stdout: int | IO[bytes]
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a server in a process group of its own, so that its children end with it."""
    with subprocess.Popen(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=None if stdout == subprocess.PIPE else stdout,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
