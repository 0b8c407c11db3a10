"""A private MiniStack, which plays every AWS service that the simulator does not."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config

from harness.processes import ACCOUNT, DUMMY_KEY, REGION, TIMEOUT, background, environment
from harness.waits import Waits
from harness.wall_clock import WallClock

SIMULATED_SERVICES = [
    "EC2",
    "AUTO_SCALING",
    "ELASTIC_LOAD_BALANCING",
    "ELASTIC_LOAD_BALANCING_V2",
    "SSM",
]


class Emulator:
    def __init__(
        self, endpoint: str, simulator: str | None, waits: Waits, clock: WallClock, running: str
    ) -> None:
        self.endpoint = endpoint
        self.waits = waits
        self.clock = clock
        self._running = running
        diverted = {f"AWS_ENDPOINT_URL_{s}": simulator or endpoint for s in SIMULATED_SERVICES}
        # For the functions, and for any other program that should see the same account.
        self.environment = environment(AWS_ENDPOINT_URL=endpoint, **diverted)
        self._clients: dict[str, Any] = {}

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = boto3.client(
                service,
                endpoint_url=self.endpoint,
                region_name=REGION,
                aws_access_key_id=DUMMY_KEY,
                aws_secret_access_key=DUMMY_KEY,
                config=Config(proxies={}, read_timeout=TIMEOUT, retries={"total_max_attempts": 1}),
            )
        return self._clients[service]

    def listing(self, service: str, operation: str, key: str, **arguments: Any) -> list[Any]:
        pages = self.client(service).get_paginator(operation).paginate(**arguments)
        return [item for page in pages for item in page[key]]

    def running(self) -> dict[str, str]:
        """Each running execution's state machine. Polling ListExecutions costs far more."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(TIMEOUT)
            connection.connect(self._running)
            with connection.makefile() as answer:
                return dict(json.load(answer))


@contextmanager
def start(log: Path, simulator: str | None = None) -> Iterator[Emulator]:
    with (
        reserved_port() as port,
        closing(Waits()) as waits,
        tempfile.TemporaryDirectory() as scratch,
        log.open("wb") as output,
    ):
        clock = WallClock(Path(scratch))
        running = f"{scratch}/running"
        emulator = Emulator(f"http://127.0.0.1:{port}", simulator, waits, clock, running)
        settings = {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "MINISTACK_ACCOUNT_ID": ACCOUNT,
            "MINISTACK_REGION": REGION,
            # Enforces the functions' roles on every call that MiniStack serves.
            "AUTH": "true",
            "IOT_MTLS_ENABLED": "0",
            "SFTP_ENABLED": "0",
            # Given a Docker daemon, MiniStack would remove other MiniStacks' containers.
            "DOCKER_HOST": f"unix://{scratch}/no-docker",
            "HOME": scratch,
            "TMPDIR": scratch,
        }
        main = Path(__file__).with_name("ministack_main.py")
        arguments = {
            "clock_port": waits.port,
            "running_socket": running,
            "function_environment": clock.environment,
        }
        command = [sys.executable, "-P", str(main), json.dumps(arguments)]
        with background(command, emulator.environment | settings, output) as process:
            await_port(port, process, log)
            yield emulator


@contextmanager
def reserved_port() -> Iterator[int]:
    """Linux gives it to no other test meanwhile, and still lets a server that names it bind it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def await_port(port: int, process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + TIMEOUT
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"MiniStack did not start:\n{log.read_text()}")
