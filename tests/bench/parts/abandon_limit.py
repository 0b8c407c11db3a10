"""A storm of launches that all fail. tests/suite/hooks.rs plays a smaller one."""

from .. import demo, scenarios
from ..context import Setup
from ..scenarios import WEB, Family
from ..tables import Row, Table, Target

LIMIT = 3


def measure(setup: Setup) -> list[Table]:
    count = setup.storm_sizes[1]
    account = scenarios.account(Family.CLASSIC, [], draining=0, registration_delay=1)
    account["classic_load_balancers"][0]["health_check"] = {"interval": 5}
    account["groups"][0]["tags"] |= {"usher:on-unhealthy": "abandon", "usher:grace": 0}
    script = [
        # Interleaves the executions, so that they race for the limit.
        {"turmoil": {"seed": 1, "for": 3600}},
        {"scale_out": {"group": WEB, "count": count, "fails": "status"}},
    ]
    expect = {"alarms": ["FailedWorkflows", "AbandonBrake"]}
    played = demo.play(setup, {"account": account, "script": script, "expect": expect})
    abandoned = sum(write.endswith("ABANDON") for write in played["writes"])
    target = Target(f"{LIMIT}, and the alarm", played["passed"] and abandoned == LIMIT)
    return [
        Table({"Launches that fail": ",d", "Abandoned": "d"}, [Row([count, abandoned], target)])
    ]
