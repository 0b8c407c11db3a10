"""A scenario's account with the stack deployed in it, moving through simulated time.

Time stands still while any function runs. Once every execution has ended or is in a wait, it
jumps to the next thing due: a wait's end, a change in the simulator or an entry of the script.
"""

import subprocess
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import emulator, simulator
from harness.delivery import Delivery
from harness.processes import TIMEOUT
from harness.simulator import Simulator
from harness.stack import Stack

# Far more than any scenario needs, so that an endless wait fails the test and does not hang it.
MAX_JUMPS = 2000


class World:
    def __init__(self, account: Simulator, stack: Stack, delivery: Delivery) -> None:
        self.simulator = account
        self.stack = stack
        self.now: float = 0
        self._delivery = delivery
        self._waits = stack.emulator.waits
        self._script = deque(account.script)

    def play(self) -> None:
        """Run until nothing is left to happen."""
        for _ in range(MAX_JUMPS):
            if not self.step():
                return
        raise AssertionError(f"still busy at {self.now} s: {self.stack.running()}")

    def play_for(self, seconds: float) -> None:
        """Let exactly this much time pass, whether or not anything happens in it."""
        end = self.now + seconds
        self.catch_up()
        while (due := self._next_due()) is not None and due <= end:
            self._move_to(due)
            self.catch_up()
        self._move_to(end)

    def run(self, *command: str | Path) -> "subprocess.CompletedProcess[str]":
        """Run a program against the account. Time moves for as long as an execution runs."""
        with ThreadPoolExecutor() as pool:
            program = pool.submit(
                subprocess.run,
                command,
                env=self.stack.emulator.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=TIMEOUT,
            )
            while not program.done():
                if self.stack.running():
                    self.step()
                else:
                    wait([program], timeout=0.05)
            return program.result()

    def catch_up(self) -> None:
        """Do all that is due now."""
        self._settle()
        while self._deliver_events() or self._play_script() or self._waits.wake_one(self.now):
            self._settle()

    def step(self) -> bool:
        """Do all that is due now, then jump to the next thing. False if there is none."""
        self.catch_up()
        due = self._next_due()
        if due is not None:
            self._move_to(due)
        return due is not None

    def _next_due(self) -> float | None:
        scripted = self._script[0]["at"] if self._script else None
        times = (self._waits.next_end(), self.simulator.next_change(), scripted)
        return min((at for at in times if at is not None), default=None)

    def _move_to(self, seconds: float) -> None:
        self.now = seconds
        self.simulator.move_to(seconds)
        self.stack.emulator.clock.move_to(seconds)

    def _deliver_events(self) -> bool:
        events = self.simulator.take_events()
        for event in events:
            self._delivery.deliver(event)
            self._settle()
        return bool(events)

    def _play_script(self) -> bool:
        if not self._script or self._script[0]["at"] > self.now:
            return False
        entry: dict[str, Any] = self._script.popleft()
        (action,) = entry.keys() - {"at", "say"}
        if action == "crash":
            self.stack.crash(entry[action]["function"])
        elif action == "sweep":
            self._delivery.tick(entry[action])
        else:
            self.stack.start(action, entry[action])
        return True

    def _settle(self) -> None:
        deadline = time.monotonic() + TIMEOUT
        while awake := self.stack.running() - self._waits.asleep():
            if time.monotonic() > deadline:
                raise AssertionError(f"neither waiting nor ended at {self.now} s: {awake}")
            self._waits.listen(self.now)


@contextmanager
def start(usher: Path, zips: Path, scenario: str, log: Path, **parameters: str) -> Iterator[World]:
    with simulator.start(usher, scenario) as account, emulator.start(log, account.endpoint) as aws:
        delivery = Delivery(aws)
        stack = Stack(aws)
        stack.deploy(zips, **delivery.stack_parameters(), **(account.parameters | parameters))
        yield World(account, stack, delivery)
