"""Creates and deletes the test's resources. On the simulator, only `Existing` is used."""

import json
import secrets
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError
from resources import OUTPUTS, Resources, error_code
from waiting import Clock, Failure

TEMPLATE = Path(__file__).with_name("template.yaml")
# The smallest Arm type that an account on the Free plan may launch.
INSTANCE_TYPE = "t4g.micro"
STACK_TIMEOUT = 1200


class NewStack:
    def __init__(self, connect: Any, clock: Clock, usher_stack: str) -> None:
        self.name = f"usher-smoke-{secrets.token_hex(4)}"
        self._connect = connect
        self._clock = clock
        self._usher_stack = usher_stack
        self._stacks = connect("cloudformation")
        self._requested = False

    def notice(self) -> str:
        return (
            f"This creates the stack {self.name}: a VPC with no internet access, an internal "
            f"Application Load Balancer, two internal Classic ELBs and a group that launches three "
            f"{INSTANCE_TYPE} instances. They cost money until the test deletes them at its end."
        )

    def leftovers(self) -> str:
        return f"Delete the stack {self.name} yourself: it costs money until then."

    def acquire(self) -> Resources:
        parameters = {
            "UsherStack": self._usher_stack,
            "Zones": ",".join(self._zones()),
            "InstanceType": INSTANCE_TYPE,
        }
        # Before the call, because one whose reply is lost has still created the stack.
        self._requested = True
        self._stacks.create_stack(
            StackName=self.name,
            TemplateBody=TEMPLATE.read_text(),
            Parameters=[{"ParameterKey": k, "ParameterValue": v} for k, v in parameters.items()],
        )
        busy = "CREATE_IN_PROGRESS"
        self._clock.until("the stack's creation", lambda: self._status() != busy, STACK_TIMEOUT)
        self._require("CREATE_COMPLETE")
        (stack,) = self._stacks.describe_stacks(StackName=self.name)["Stacks"]
        names = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
        return Resources(self._connect, names)

    def release(self) -> None:
        if not self._requested:
            return
        try:
            self._delete_members()
        finally:
            self._stacks.delete_stack(StackName=self.name)
        ends = ("DELETE_COMPLETE", "DELETE_FAILED")
        self._clock.until("the stack's deletion", lambda: self._status() in ends, STACK_TIMEOUT)
        self._require("DELETE_COMPLETE")

    def _zones(self) -> list[str]:
        ec2 = self._connect("ec2")
        offerings = ec2.describe_instance_type_offerings(
            LocationType="availability-zone",
            Filters=[{"Name": "instance-type", "Values": [INSTANCE_TYPE]}],
        )["InstanceTypeOfferings"]
        # A Local Zone has a longer name, and takes no Classic ELB.
        offered = (it["Location"] for it in offerings)
        zones = sorted(zone for zone in offered if zone[:-1] == ec2.meta.region_name)
        if len(zones) < 3:
            raise Failure(f"the test needs three zones with {INSTANCE_TYPE}, and found {zones}")
        return zones[:3]

    def _delete_members(self) -> None:
        """CloudFormation empties a group by its desired capacity, which leaves Standby alone."""
        scaling = self._connect("autoscaling")
        reply = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[self.name])
        if any(group["Instances"] for group in reply["AutoScalingGroups"]):
            scaling.delete_auto_scaling_group(AutoScalingGroupName=self.name, ForceDelete=True)

    def _require(self, wanted: str) -> None:
        if (status := self._status()) != wanted:
            events = self._stacks.describe_stack_events(StackName=self.name)["StackEvents"]
            reasons = [
                f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason')}"
                for event in reversed(events)
                if event["ResourceStatus"].endswith("_FAILED")
            ]
            raise Failure("; ".join([f"the stack is {status}", *reasons]))

    def _status(self) -> str:
        try:
            (stack,) = self._stacks.describe_stacks(StackName=self.name)["Stacks"]
        except ClientError as error:
            if error_code(error) == "ValidationError" and "does not exist" in str(error):
                return "DELETE_COMPLETE"
            raise
        return str(stack["StackStatus"])


class Existing:
    def __init__(self, connect: Any, clock: Clock, file: Path) -> None:
        try:
            names = json.loads(file.read_text())
            self._names = {key: str(names[key]) for key in OUTPUTS}
        except (OSError, ValueError, KeyError, TypeError) as error:
            keys = ", ".join(OUTPUTS)
            raise Failure(f"{file} must be a JSON object with {keys}: {error}") from error
        self._connect = connect
        self._clock = clock
        self._resources: Resources | None = None

    def notice(self) -> str:
        return (
            f"This launches three instances in the group {self._names['Group']}, which cost money "
            "until the test empties the group at its end. It deletes no group or balancer."
        )

    def leftovers(self) -> str:
        return f"Empty the group {self._names['Group']} yourself: it costs money until then."

    def acquire(self) -> Resources:
        resources = Resources(self._connect, self._names)
        resources.require_disposable()
        self._resources = resources
        return resources

    def release(self) -> None:
        if self._resources is None:
            return
        group = self._resources.group

        def emptied() -> bool:
            # Each time, since a registration that is still running raises the capacity again.
            group.resize(0)
            if standby := group.members("Standby"):
                group.exit_standby(standby)
            return not group.members()

        self._clock.until("the group to empty", emptied)
