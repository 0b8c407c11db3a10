"""What grows with the number of instances, and with the length of a wait."""

from statistics import median

from .. import demo, scenarios
from ..context import Json, Setup
from ..scenarios import Family, Storm
from ..tables import Row, Table, Target

RUNS = 3
MAX_GROWTH = 12
MAX_HISTORY_EVENTS = 16_000

# The reports that end the two waits are worded differently.
WORDING_BYTES = 200


def measure(setup: Setup) -> list[Table]:
    return [with_instances(setup), with_time(setup)]


def with_instances(setup: Setup) -> Table:
    empty = demo.usage(setup, {"account": {}})["peak_mib"]
    rows = []
    for joining, work in [(True, "Launches"), (False, "Terminations")]:
        storms = [Storm(joining, count).scenario() for count in setup.storm_sizes]
        # Alternately, so that other load on the machine affects both sizes alike.
        runs = [[demo.usage(setup, storm) for storm in storms] for _ in range(RUNS)]
        for name, key, base in [
            ("Usher's own time (s)", "own_seconds", 0),
            ("Peak memory (MiB)", "peak_mib", 0),
            ("Peak memory above an empty scenario's (MiB)", "peak_mib", empty),
        ]:
            small, large = (median(run[size][key] for run in runs) - base for size in (0, 1))
            target = Target(f"≤ {MAX_GROWTH} times", large <= MAX_GROWTH * small)
            rows.append(Row([work, name, small, large, large / small], target))
    sizes = {f"At {count:,}": ".2f" for count in setup.storm_sizes}
    return Table({"Storm": "", "Measure": "", **sizes, "Times": ".1f"}, rows)


def with_time(setup: Setup) -> Table:
    hours = 2 if setup.quick else 24
    short, long = wait(setup, 1), wait(setup, hours)
    events = [short["history_events"], long["history_events"]]
    state = [short["largest_state_bytes"], long["largest_state_bytes"]]
    few_events = Target(f"≤ {MAX_HISTORY_EVENTS:,}", events[1] <= MAX_HISTORY_EVENTS)
    no_growth = Target(f"≤ {WORDING_BYTES} more", state[1] <= state[0] + WORDING_BYTES)
    return Table(
        {"A wait for health that never comes": "", "1 hour": ",d", f"{hours} hours": ",d"},
        [
            Row(["History events", *events], few_events),
            Row(["Largest state (bytes)", *state], no_growth),
        ],
    )


def wait(setup: Setup, hours: int) -> Json:
    members = scenarios.instance_ids(2)
    account = scenarios.account(Family.TARGET_GROUP, members)
    account["instances"][0]["fails"] = "status"
    request = {"instance_id": members[0], "timeout": f"{hours}h", "grace": "24h"}
    usage = demo.usage(setup, {"account": account, "script": [{"register": request}]})
    if usage["done_after_seconds"] < hours * 3600:
        raise RuntimeError(f"a wait of {hours} h ended after {usage['done_after_seconds']} s")
    return usage
