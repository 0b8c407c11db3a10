"""Waits, each of which has a deadline."""

import time
from collections.abc import Callable

POLL = 2
TIMEOUT = 600


class Failure(Exception):
    """Something went wrong, and the message says what."""


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def within(self, seconds: float, condition: Callable[[], object]) -> bool:
        deadline = self.now() + seconds
        while not condition():
            if self.now() >= deadline:
                return False
            self.sleep(POLL)
        return True

    def until(self, what: str, condition: Callable[[], object], seconds: float = TIMEOUT) -> None:
        if not self.within(seconds, condition):
            raise Failure(f"waited {seconds:.0f} s for {what}")
