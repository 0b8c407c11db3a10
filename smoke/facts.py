"""The assumptions that AWS's documentation leaves open, and what the test saw of each."""

from collections.abc import Callable
from dataclasses import dataclass

from botocore.exceptions import BotoCoreError, ClientError
from waiting import Failure

# The simulator's defaults. docs/simulator.md says what each means.
ASSUMED = {
    "running_at_launch_hook": True,
    "terminate_hook_after_abandon": True,
    "terminate_hook_for_dead_instance": True,
    "launch_hook_on_exit_standby": False,
    "late_heartbeat_fails": True,
    "attachments_mirrored": True,
    "ec2_allowed_in_check_list": False,
    "check_list_keeps_order": True,
    "classic_blames_registering_instance": False,
    "classic_stranger_is_error": True,
    "classic_one_check_suffices": False,
    "classic_lists_draining": True,
    "classic_forgets_terminated": False,
    "classic_hidden_while_starting": True,
    "register_cancels_drain": True,
    "register_again_restarts_checks": False,
    "wrong_zone_call_fails": True,
    "private_subnet_refused": False,
    "plain_subnets_keep_addresses": False,
    "throttling_exception_code": False,
    "terminated_keeps_tags": False,
    "device_aliases_clash": True,
    "client_token_outlives_volume": True,
    "standby_moves_by_weight": True,
    "classic_stranger_is_unknown": False,
    "classic_hides_unhealthy_drain": False,
    "set_subnets_keeps_settings": False,
    "launch_tags_send_event": False,
    "shift_needs_include_all": False,
    "repeated_termination_decrements": True,
    "command_fails_with_its_instance": False,
}

NO_VOLUMES = "it needs volumes outside the stack, which deleting the stack would leave behind"
OUT_OF_REACH = {
    "terminate_hook_for_dead_instance": "the test terminates members only through their group",
    "classic_hidden_while_starting": "the Classic ELBs are ready before the test looks at them",
    "private_subnet_refused": "it needs an internet-facing load balancer",
    "plain_subnets_keep_addresses": "it needs a Network Load Balancer with Elastic IPs",
    "throttling_exception_code": "provoking it would throttle the account's other callers",
    "device_aliases_clash": NO_VOLUMES,
    "client_token_outlives_volume": NO_VOLUMES,
    "standby_moves_by_weight": "it needs a group with instance weights",
    "classic_stranger_is_unknown": "the test only checks whether that read is an error",
    "classic_hides_unhealthy_drain": "it needs an unhealthy instance with requests in flight",
    "set_subnets_keeps_settings": "it needs a dual-stack Network Load Balancer",
    "launch_tags_send_event": "the test launches no standalone instance",
    "shift_needs_include_all": "it needs a zonal shift",
    "repeated_termination_decrements": "the test terminates each member once",
    "command_fails_with_its_instance": "the test runs no command",
}

EXPECTED_ERRORS = (Failure, ClientError, BotoCoreError)


@dataclass(frozen=True)
class Finding:
    # None if nothing was seen that settles it.
    observed: bool | None
    evidence: str


class Findings(dict[str, Finding]):
    def __init__(self) -> None:
        unreached = "the test ended before it got this far"
        super().__init__({it: Finding(None, OUT_OF_REACH.get(it, unreached)) for it in ASSUMED})

    def probe(self, fact: str, observe: Callable[[], Finding]) -> None:
        """A probe that goes wrong says nothing about Usher, so it fails no step."""
        try:
            self[fact] = observe()
        except EXPECTED_ERRORS as error:
            self[fact] = Finding(None, f"the probe failed: {error}")
