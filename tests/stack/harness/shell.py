"""Programs that a test watches and interrupts, with `usher` on their path."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL
from typing import Any

from harness.processes import TIMEOUT
from harness.world import World


@dataclass(frozen=True)
class Program:
    process: "subprocess.Popen[bytes]"
    files: Path

    @property
    def code(self) -> int | None:
        return self.process.poll()

    @property
    def stdout(self) -> str:
        return self.files.with_suffix(".out").read_text()

    @property
    def stderr(self) -> str:
        return self.files.with_suffix(".err").read_text()

    def kill(self) -> None:
        """End it and its children with no warning, as a CI runner that is lost does."""
        if self.code is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, SIGKILL)
            self.process.wait()


class Shell(ExitStack):
    def __init__(self, world: World, usher: Path, folder: Path) -> None:
        super().__init__()
        self.world = world
        self._folder = folder
        self._started = 0
        account = world.stack.emulator.environment
        self._environment = account | {
            "PATH": f"{usher.parent}{os.pathsep}{account['PATH']}",
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
        }

    def start(self, *command: str | Path, terminal: int | None = None) -> Program:
        """Start a program. With `terminal`, its standard error goes to that descriptor."""
        self._started += 1
        files = self._folder / f"program-{self._started}"
        with files.with_suffix(".out").open("w") as out, files.with_suffix(".err").open("w") as err:
            process = subprocess.Popen(
                command,
                env=self._environment | ({} if terminal is None else {"TERM": "xterm"}),
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err if terminal is None else terminal,
                start_new_session=True,
            )
        program = Program(process, files)
        # pytest shows this only for a test that failed.
        self.callback(lambda: print("$", *command, f"\n{program.stderr}{program.stdout}"))
        self.callback(program.kill)
        return program

    def run(self, *command: str | Path) -> Program:
        return self.finish(self.start(*command))

    def finish(self, program: Program) -> Program:
        self.play_until(lambda: program.code is not None)
        return program

    def ask(self, *arguments: str) -> Any:
        """The JSON answer of an `usher` command that needs no time to pass."""
        program = self.start("usher", *arguments, "--json")
        assert program.process.wait(TIMEOUT) == 0
        return json.loads(program.stdout)

    def play_until(self, condition: Callable[[], object]) -> None:
        """Let simulated time pass, but only while an execution runs."""
        self._until(condition, play=True)

    def pause_until(self, condition: Callable[[], object]) -> None:
        """Hold simulated time still, so that a program can catch up with it."""
        self._until(condition, play=False)

    def _until(self, condition: Callable[[], object], play: bool) -> None:
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline, f"nothing happens at {self.world.now} s"
            if play and self.world.stack.running():
                self.world.catch_up()
                # Time must not jump past the moment that the test is waiting for.
                if self.world.stack.running() and not condition():
                    self.world.step()
                deadline = time.monotonic() + TIMEOUT
            else:
                time.sleep(0.05)
