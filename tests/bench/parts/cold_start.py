"""From the spawn of each function to its first AWS call over TLS."""

from statistics import median

from template.source import FUNCTIONS

from ..coldstart import certificates, trial
from ..coldstart.runtime import Invocation
from ..coldstart.trial import PYTHON
from ..context import Setup
from ..tables import Row, Table, Target

ROUNDS = 15
MIN_SPEED_UP = 40
MAX_MIB = 15

COLUMNS = {
    "Function": "",
    "First call": "",
    "Cold start (ms)": ".1f",
    "Of that, TLS handshake (ms)": ".1f",
    "Times faster": ".1f",
    "Peak memory (MiB)": ".1f",
}


def measure(setup: Setup) -> list[Table]:
    trust = certificates.issue(setup.folder())

    def one_round() -> dict[str, Invocation]:
        return {name: trial.cold_start(setup, trust, name) for name in [PYTHON, *FUNCTIONS]}

    # Not counted: it fills the page cache and Python's bytecode cache.
    one_round()
    rounds = [one_round() for _ in range(1 if setup.quick else ROUNDS)]

    times = {name: median(it[name].milliseconds for it in rounds) for name in rounds[0]}
    rows = []
    for name, took in times.items():
        call, peak = rounds[0][name].first_call, max(it[name].peak_mib for it in rounds)
        handshake = median(it[name].handshake_milliseconds for it in rounds)
        if name == PYTHON:
            rows.append(Row([name, call, took, handshake, None, peak]))
            continue
        speed_up = times[PYTHON] / took
        target = Target(
            f"≥ {MIN_SPEED_UP} times, ≤ {MAX_MIB} MiB",
            speed_up >= MIN_SPEED_UP and peak <= MAX_MIB,
        )
        rows.append(Row([f"`{name}`", call, took, handshake, speed_up, peak], target))
    return [Table(COLUMNS, rows)]
