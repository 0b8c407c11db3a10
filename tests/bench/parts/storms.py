"""Many instances at once, against ELB's throttling."""

from contextlib import ExitStack

from .. import demo, live
from ..context import Setup
from ..peers import python
from ..peers import storms as peers
from ..scenarios import Storm
from ..tables import Row, Table, Target

MAX_CALLS_EACH = 2
MAX_SECONDS = 460

# Each fork is two Python processes, and takes over a second of processor time to start.
ANSIBLE_FORKS = 50

# Long enough for one storm's first calls to be made before the next needs the processor.
HEAD_START = 45

COLUMNS = {
    "Storm": "",
    "Tool": "",
    "Lost": ",d",
    "Hooks timed out": "d",
    "ELB calls each": ".2f",
    "Throttled calls": ",d",
    "Last done (s)": ".0f",
}


def measure(setup: Setup) -> list[Table]:
    small, large = setup.storm_sizes
    rows: list[tuple[Storm, Row]] = []
    for joining in (True, False):
        storms = [Storm(joining, small), Storm(joining, large), Storm(joining, large, True)]
        rows += [(storm, of_usher(setup, storm)) for storm in storms]
    rows += of_peers(setup)
    rows.sort(key=lambda it: (not it[0].joining, it[0].count, it[0].all_limited))
    return [Table(COLUMNS, [row for _, row in rows])]


def of_usher(setup: Setup, storm: Storm) -> Row:
    played = demo.play(setup, storm.scenario())
    usage = played["usage"]
    done = {it["subject"] for it in played["reports"] if it["outcome"] == "succeeded"}
    lost, timed_out = storm.count - len(done), usage["timed_out_hooks"]
    each, last = usage["elb_calls"] / storm.count, usage["done_after_seconds"]

    target = Target("none lost or timed out", played["passed"] and lost == timed_out == 0)
    if storm.count == setup.storm_sizes[1] and not storm.all_limited:
        target = Target(
            f"{target.text}, ≤ {MAX_CALLS_EACH} calls each, ≤ {MAX_SECONDS} s",
            target.met and each <= MAX_CALLS_EACH and last <= MAX_SECONDS,
        )
    figures = [lost, timed_out, each, usage["throttled_calls"], last]
    return Row([str(storm), "Usher (simulated time)", *figures], target)


def of_peers(setup: Setup) -> list[tuple[Storm, Row]]:
    small, large = setup.storm_sizes
    entrants = [
        (tool, prepare, Storm(joining, count))
        for tool, prepare, count in [
            ("boto3 handler", peers.for_boto3, large),
            ("boto3 handler", peers.for_boto3, small),
            ("Ansible", peers.for_ansible, min(small, ANSIBLE_FORKS)),
        ]
        for joining in (True, False)
    ]
    with ExitStack() as stack:
        ready = [stack.enter_context(prepare(setup, storm)) for _, prepare, storm in entrants]
        stack.enter_context(python.room_for_many_threads())
        tolls = live.staggered([(weather, 1 if setup.quick else HEAD_START) for weather in ready])
    rows = []
    for (tool, _, storm), toll in zip(entrants, tolls, strict=True):
        figures = [toll.lost, None, toll.calls / storm.count, toll.throttled, toll.last_done]
        rows.append((storm, Row([str(storm), tool, *figures])))
    return rows
