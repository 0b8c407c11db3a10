"""The simulated accounts, and storms of launches or terminations in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from .context import Json

# The name of both the balancer and the group.
WEB = "web"
MANAGED = {"usher:managed-by": "usher"}

BOOT = 60
STORM_DRAIN = 60
REMAINING = 2

LATENCIES = {"call_ms": 50, "table_ms": 5}
SERVICE_LIMITS = {
    "ec2": {"burst": 100, "per_second": 20},
    "auto_scaling": {"burst": 100, "per_second": 20},
}
PLATFORM_LIMITS = {
    "lambda_concurrency": 100,
    "starts": {"burst": 800, "per_second": 150},
    "transitions": {"burst": 800, "per_second": 800},
    "table_reads": {"burst": 3000, "per_second": 3000},
    "table_writes": {"burst": 1000, "per_second": 1000},
}


class Family(Enum):
    TARGET_GROUP = "target group"
    CLASSIC = "Classic"


def instance_ids(count: int) -> list[str]:
    return [f"i-0a{number:015x}" for number in range(1, count + 1)]


def account(family: Family, members: Sequence[str], **settings: int) -> Json:
    """A group whose tag names one unattached balancer, on which `members` serve."""
    balancer = {"name": WEB, "tags": MANAGED | {"usher:members": "any"}, **settings}
    common = {
        "groups": [{"name": WEB, "tags": MANAGED | {"usher:balancers": WEB}}],
        "instances": [{"id": member, "group": WEB} for member in members],
    }
    if family is Family.CLASSIC:
        return {**common, "classic_load_balancers": [{**balancer, "instances": members}]}
    return {
        **common,
        "load_balancers": [{"name": "public"}],
        "target_groups": [{**balancer, "load_balancer": "public", "targets": members}],
    }


@dataclass(frozen=True)
class Storm:
    joining: bool
    count: int
    all_limited: bool = False

    def __str__(self) -> str:
        limited = ", all limited" if self.all_limited else ""
        return f"{self.count:,} {'launches' if self.joining else 'terminations'}{limited}"

    def account(self) -> Json:
        members = [] if self.joining else instance_ids(self.count + REMAINING)
        limits = {"elb": True, **(SERVICE_LIMITS if self.all_limited else {})}
        return account(Family.TARGET_GROUP, members, draining=STORM_DRAIN) | {"limits": limits}

    def action(self) -> Json:
        if self.joining:
            return {"scale_out": {"group": WEB, "count": self.count, "boot": BOOT}}
        return {"scale_in": {"group": WEB, "count": self.count}}

    def scenario(self) -> Json:
        return {
            "account": self.account(),
            "platform": LATENCIES | (PLATFORM_LIMITS if self.all_limited else {}),
            "script": [self.action()],
            "expect": {"healthy": {f"tg/{WEB}": self.count if self.joining else REMAINING}},
        }
