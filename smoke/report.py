"""What became of each step, and the report on the steps and the facts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from facts import ASSUMED, Findings
from waiting import Clock

STEPS = ("set up", "scale out", "deregister", "register", "probe", "scale in", "clean up")


def say(line: str) -> None:
    # A terminal that has gone away must not stop the clean-up.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)


class Report:
    def __init__(self, clock: Clock) -> None:
        self.findings = Findings()
        self._clock = clock
        self._steps: dict[str, dict[str, Any]] = {it: {"outcome": "not run"} for it in STEPS}

    @property
    def passed(self) -> bool:
        return all(step["outcome"] == "passed" for step in self._steps.values())

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        say(f"{name}...")
        step, start = self._steps[name], self._clock.now()
        try:
            yield
            step["outcome"] = "passed"
        except BaseException as error:
            reason = "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
            step.update(outcome="failed", error=reason)
            say(f"{name} failed: {reason}")
            raise
        finally:
            step["seconds"] = round(self._clock.now() - start)

    def document(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "steps": self._steps,
            "facts": {
                fact: {"assumed": ASSUMED[fact], "observed": it.observed, "evidence": it.evidence}
                for fact, it in self.findings.items()
            },
        }

    def text(self) -> str:
        lines = ["Steps"]
        for name, step in self._steps.items():
            took = f" in {step['seconds']} s" if "seconds" in step else ""
            error = f": {step['error']}" if "error" in step else ""
            lines.append(f"  {name:<12}{step['outcome']}{took}{error}")
        lines += ["", "Facts"]
        for fact, it in self.findings.items():
            if it.observed is None:
                result = "not observed"
            else:
                match = "as" if it.observed == ASSUMED[fact] else "NOT as"
                result = f"{str(it.observed).lower()}, {match} the simulator's default"
            lines += [f"  {fact}: {result}", f"      {it.evidence}"]
        return "\n".join([*lines, "", "Passed." if self.passed else "Failed."])
