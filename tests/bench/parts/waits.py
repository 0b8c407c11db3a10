"""ELB calls and lateness for one instance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import mean

from .. import live, moves
from ..context import Setup
from ..moves import Move, Outcome, Tool
from ..scenarios import Family
from ..tables import Row, Table, Target

# Seconds of processor time that a tool needs to start, which must not delay another's polls.
HEAD_STARTS = {Tool.DEPLOYED: 0.05, Tool.DIRECT: 0.05, Tool.BOTO3: 0.1, Tool.ANSIBLE: 3.0}

# Ansible polls each second, so the moment of a change hardly matters to its lateness.
ANSIBLE_CASES = 3

FEW_AND_MANY = (5, 500)

Outcomes = dict[tuple[Tool, Move], Outcome]


@dataclass(frozen=True)
class Work:
    name: str
    moves: Sequence[Move]
    max_calls: int
    max_late: int

    def moves_for(self, tool: Tool) -> Sequence[Move]:
        if tool is not Tool.ANSIBLE or len(self.moves) <= ANSIBLE_CASES:
            return self.moves
        step = (len(self.moves) - 1) / (ANSIBLE_CASES - 1)
        return [self.moves[round(number * step)] for number in range(ANSIBLE_CASES)]


def works(quick: bool) -> list[Work]:
    # Polls repeat every 19 s for Usher and every 15 s for the waiters. These steps share no factor
    # with either, so the changes fall on every second of both cycles about equally often.
    ends = range(4, 13 if quick else 301, 4)
    delays = range(2, 7, 2) if quick else range(30, 121, 2)
    drain = Move(Family.TARGET_GROUP, False, ends[-1])
    classic_drains = [Move(Family.CLASSIC, False, end) for end in ends]
    return [
        Work(f"Target group drain of {ends[-1]} s", [drain], 10, 2),
        Work(f"Classic drain that ends after {ends[0]} to {ends[-1]} s", classic_drains, 40, 5),
        *(
            Work(
                f"Register ({family.value}), healthy after {delays[0]} to {delays[-1]} s",
                [Move(family, True, delay) for delay in delays],
                20,
                5,
            )
            for family in Family
        ),
    ]


REPEATS = [Move(family, joining, None) for family in Family for joining in (True, False)]
AMONG_OTHERS = [Move(Family.TARGET_GROUP, False, 0, unrelated) for unrelated in FEW_AND_MANY]


def measure(setup: Setup) -> list[Table]:
    timed = works(setup.quick)
    cases = [(tool, move) for work in timed for tool in Tool for move in work.moves_for(tool)]
    cases += [(tool, move) for tool in Tool for move in REPEATS + AMONG_OTHERS]
    # The longest first, so that the rest start while those wait.
    cases.sort(key=lambda case: case[1].seconds or 0, reverse=True)
    jobs = [(partial(moves.make, setup, tool, move), HEAD_STARTS[tool]) for tool, move in cases]
    outcomes = dict(zip(cases, live.staggered(jobs), strict=True))
    return [lateness(timed, outcomes), repeats(outcomes), among_others(outcomes)]


def lateness(timed: list[Work], outcomes: Outcomes) -> Table:
    rows = []
    for work in timed:
        for tool in Tool:
            seen = [outcomes[tool, move] for move in work.moves_for(tool)]
            calls = [outcome.calls for outcome in seen]
            late = [outcome.late for outcome in seen if outcome.late is not None]
            target = Target(
                f"≤ {work.max_calls} calls, mean ≤ {work.max_late} s late",
                max(calls) <= work.max_calls and mean(late) <= work.max_late,
            )
            figures = [len(seen), mean(calls), max(calls), mean(late), max(late)]
            rows.append(Row([work.name, tool.value, *figures], target if tool.is_usher else None))
    columns = {"Work": "", "Tool": "", "Cases": "d", "Mean calls": ".1f", "Most calls": "d"}
    return Table(columns | {"Mean late (s)": ".1f", "Most late (s)": ".1f"}, rows)


def repeats(outcomes: Outcomes) -> Table:
    rows = []
    for tool in Tool:
        seen = [outcomes[tool, move] for move in REPEATS]
        writes = sum(outcome.writes for outcome in seen)
        longest = max(outcome.seconds for outcome in seen)
        # No tool's wait is shorter than a second.
        target = Target("no write, no wait", writes == 0 and longest < 1)
        cells = [len(seen), max(outcome.calls for outcome in seen), writes, longest]
        rows.append(Row([tool.value, *cells], target if tool.is_usher else None))
    columns = {"A repeat with nothing to do": "", "Cases": "d", "Most calls": "d"}
    return Table(columns | {"Writes in all": "d", "Longest (s)": ".1f"}, rows)


def among_others(outcomes: Outcomes) -> Table:
    rows = []
    for tool in Tool:
        few, many = (outcomes[tool, move].calls for move in AMONG_OTHERS)
        target = Target("the same", few == many)
        rows.append(Row([tool.value, few, many], target if tool.is_usher else None))
    columns = {f"Calls among {count} others": "d" for count in FEW_AND_MANY}
    return Table({"A removal among unrelated balancers": ""} | columns, rows)
