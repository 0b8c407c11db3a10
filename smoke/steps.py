"""The steps of the test, in the order in which they are taken."""

import balancer_probes
import group_probes
from deployment import Deployment
from facts import Finding, Findings
from resources import TAG, Resources
from waiting import Clock, Failure

SIZE = 2


class Steps:
    def __init__(self, resources: Resources, usher: Deployment, clock: Clock, findings: Findings):
        self._resources = resources
        self._group = resources.group
        self._usher = usher
        self._clock = clock
        self._findings = findings
        self._members: list[str] = []
        self._abandoned: str | None = None

    def scale_out(self) -> None:
        self._group.resize(SIZE)
        self._abandon_first_launch()
        self._clock.until(
            f"{SIZE} members in service", lambda: len(self._group.members("InService")) == SIZE
        )
        self._members = self._group.members("InService")
        for member in self._members:
            self._usher.require_hook_handled("launch", member)
        self._await_serving(self._members)
        lacking = set(self._group.describe()["AvailabilityZones"])
        if lacking := lacking - self._resources.target_group.zones():
            raise Failure(f"the load balancer was not extended into {', '.join(sorted(lacking))}")

    def deregister(self) -> None:
        released, *others = self._members
        self._usher.request("deregister", released)
        self._await_serving(others)
        self._clock.until(f"{released} in Standby", lambda: self._group.members("Standby"))

    def register(self) -> None:
        self._usher.request("register", self._members[0])
        self._await_serving(self._members)
        self._clock.until(
            "the same members in service", lambda: self._group.members("InService") == self._members
        )

    def probe(self) -> None:
        probe, clock, group = self._findings.probe, self._clock, self._group
        classic, targets = self._resources.probe_classic, self._resources.probe_target_group
        first, second = self._members
        hook = self._usher.launch_hook
        probe("late_heartbeat_fails", lambda: group_probes.late_heartbeat(group, hook, second))
        probe("attachments_mirrored", lambda: group_probes.attachments(self._resources))
        probe("ec2_allowed_in_check_list", lambda: group_probes.ec2_in_check_list(group, clock))
        probe("check_list_keeps_order", lambda: group_probes.check_list_order(group, clock))
        probe(
            "classic_stranger_is_error",
            lambda: balancer_probes.unregistered_instance(classic, first),
        )
        probe(
            "wrong_zone_call_fails",
            lambda: balancer_probes.wrong_zone_call(classic, targets.zones()),
        )
        probe(
            "classic_blames_registering_instance",
            lambda: balancer_probes.registration_reason(classic, clock, first),
        )
        probe(
            "classic_one_check_suffices",
            lambda: balancer_probes.checks_needed(classic, clock, second),
        )
        probe("classic_lists_draining", lambda: balancer_probes.lists_draining(classic, second))
        probe(
            "register_again_restarts_checks",
            lambda: balancer_probes.repeated_registration(targets, clock, first, second),
        )
        probe(
            "register_cancels_drain",
            lambda: balancer_probes.registration_in_drain(targets, clock, first),
        )
        # Checked this late, so that a slow event is not mistaken for a missing one.
        probe(
            "launch_hook_on_exit_standby",
            lambda: group_probes.hook_on_exit_standby(self._usher, first),
        )

    def scale_in(self) -> None:
        resources, watched = self._resources, self._members[0]
        # Noted before the termination, so that the probes can tell what it removed.
        registered = watched in resources.probe_classic.registered()
        tagged = TAG in {tag["Key"] for tag in resources.instance(watched).get("Tags", [])}

        self._group.resize(0)
        self._clock.until("the group to empty", lambda: not self._group.members())
        for member in self._members:
            self._usher.require_hook_handled("terminate", member)
        self._await_serving([])
        self._clock.until(
            "the instances to terminate",
            lambda: all(resources.state(it) == "terminated" for it in self._members),
        )
        self._probe_after_termination(watched, registered, tagged)

    def _abandon_first_launch(self) -> None:
        waiting: list[str] = []

        def reached_hook() -> bool:
            waiting.extend(self._group.members("Pending:Wait"))
            return bool(waiting or self._group.members("InService"))

        self._clock.until("a launch to reach its hook", reached_hook)
        if not waiting:
            missed = Finding(None, "no member was seen in Pending:Wait")
            self._findings["running_at_launch_hook"] = missed
            self._findings["terminate_hook_after_abandon"] = missed
            return

        def abandon() -> Finding:
            self._group.abandon(self._usher.launch_hook, waiting[0])
            self._abandoned = waiting[0]
            return Finding(None, "a launch was abandoned, but the test ended before it could tell")

        self._findings.probe(
            "running_at_launch_hook",
            lambda: group_probes.state_at_hook(self._resources, waiting[0]),
        )
        self._findings.probe("terminate_hook_after_abandon", abandon)

    def _probe_after_termination(self, watched: str, registered: bool, tagged: bool) -> None:
        probe, clock, classic = self._findings.probe, self._clock, self._resources.probe_classic
        # Other terminate hooks have reached Usher by now, so a missing one was never sent.
        if abandoned := self._abandoned:
            probe(
                "terminate_hook_after_abandon",
                lambda: group_probes.hook_after_abandon(self._usher, abandoned),
            )
        probe(
            "classic_forgets_terminated",
            lambda: (
                balancer_probes.forgets_terminated(classic, clock, watched)
                if registered
                else Finding(None, f"{watched} was not registered with {classic.name}")
            ),
        )
        probe(
            "terminated_keeps_tags",
            lambda: (
                group_probes.tags_after_termination(self._resources, clock, watched)
                if tagged
                else Finding(None, f"{watched} did not have the tag {TAG}")
            ),
        )

    def _await_serving(self, instances: list[str]) -> None:
        balancers = (self._resources.target_group, self._resources.classic)
        self._clock.until(
            f"both balancers to serve exactly {instances}",
            lambda: all(it.serving() == set(instances) for it in balancers),
        )
