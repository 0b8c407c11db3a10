"""The test's group and balancers, as AWS describes them."""

from collections.abc import Mapping
from typing import Any

from botocore.exceptions import ClientError
from waiting import Failure

OUTPUTS = ("Group", "TargetGroup", "Classic", "ProbeTargetGroup", "ProbeClassic")
TAG = "usher-smoke-test"


def error_code(error: ClientError) -> str:
    return str(error.response["Error"]["Code"])


class TargetGroup:
    def __init__(self, client: Any, name: str) -> None:
        self.name = name
        self._client = client
        (found,) = client.describe_target_groups(Names=[name])["TargetGroups"]
        self._arn = found["TargetGroupArn"]
        self._balancers = found["LoadBalancerArns"]

    def tags(self) -> list[Any]:
        reply = self._client.describe_tags(ResourceArns=[self._arn])
        return list(reply["TagDescriptions"][0]["Tags"])

    def zones(self) -> set[str]:
        reply = self._client.describe_load_balancers(LoadBalancerArns=self._balancers)
        return {
            zone["ZoneName"] for it in reply["LoadBalancers"] for zone in it["AvailabilityZones"]
        }

    def health(self) -> dict[str, str]:
        reply = self._client.describe_target_health(TargetGroupArn=self._arn)
        targets = reply["TargetHealthDescriptions"]
        return {it["Target"]["Id"]: it["TargetHealth"]["State"] for it in targets}

    def serving(self) -> set[str]:
        return {instance for instance, state in self.health().items() if state == "healthy"}

    def register(self, instance: str) -> None:
        self._client.register_targets(TargetGroupArn=self._arn, Targets=[{"Id": instance}])

    def deregister(self, instance: str) -> None:
        self._client.deregister_targets(TargetGroupArn=self._arn, Targets=[{"Id": instance}])


class Classic:
    def __init__(self, client: Any, name: str) -> None:
        self.name = name
        self._client = client

    def describe(self) -> Any:
        reply = self._client.describe_load_balancers(LoadBalancerNames=[self.name])
        return reply["LoadBalancerDescriptions"][0]

    def tags(self) -> list[Any]:
        reply = self._client.describe_tags(LoadBalancerNames=[self.name])
        return list(reply["TagDescriptions"][0]["Tags"])

    def registered(self) -> set[str]:
        return {it["InstanceId"] for it in self.describe()["Instances"]}

    def health(self, instance: str | None = None) -> dict[str, Any]:
        arguments = self._about(instance) if instance else {"LoadBalancerName": self.name}
        states = self._client.describe_instance_health(**arguments)["InstanceStates"]
        return {it["InstanceId"]: it for it in states}

    def serving(self) -> set[str]:
        return {instance for instance, it in self.health().items() if it["State"] == "InService"}

    def register(self, instance: str) -> None:
        self._client.register_instances_with_load_balancer(**self._about(instance))

    def deregister(self, instance: str) -> None:
        self._client.deregister_instances_from_load_balancer(**self._about(instance))

    def enable_zone(self, zone: str) -> None:
        self._client.enable_availability_zones_for_load_balancer(
            LoadBalancerName=self.name, AvailabilityZones=[zone]
        )

    def _about(self, instance: str) -> dict[str, Any]:
        return {"LoadBalancerName": self.name, "Instances": [{"InstanceId": instance}]}


class Group:
    def __init__(self, client: Any, name: str) -> None:
        self.name = name
        self._client = client

    def describe(self) -> Any:
        reply = self._client.describe_auto_scaling_groups(AutoScalingGroupNames=[self.name])
        if not reply["AutoScalingGroups"]:
            raise Failure(f"there is no group {self.name}")
        return reply["AutoScalingGroups"][0]

    def tags(self) -> list[Any]:
        return list(self.describe()["Tags"])

    def members(self, state: str = "") -> list[str]:
        """Those whose lifecycle state begins with `state`."""
        members = self.describe()["Instances"]
        return sorted(it["InstanceId"] for it in members if it["LifecycleState"].startswith(state))

    def update(self, **settings: object) -> None:
        self._client.update_auto_scaling_group(AutoScalingGroupName=self.name, **settings)

    def resize(self, size: int) -> None:
        self._client.set_desired_capacity(AutoScalingGroupName=self.name, DesiredCapacity=size)

    def exit_standby(self, instances: list[str]) -> None:
        self._client.exit_standby(AutoScalingGroupName=self.name, InstanceIds=instances)

    def heartbeat(self, hook: str, instance: str) -> None:
        self._client.record_lifecycle_action_heartbeat(
            AutoScalingGroupName=self.name, LifecycleHookName=hook, InstanceId=instance
        )

    def abandon(self, hook: str, instance: str) -> None:
        self._client.complete_lifecycle_action(
            AutoScalingGroupName=self.name,
            LifecycleHookName=hook,
            InstanceId=instance,
            LifecycleActionResult="ABANDON",
        )


class Resources:
    def __init__(self, connect: Any, names: Mapping[str, str]) -> None:
        elb, elbv2 = connect("elb"), connect("elbv2")
        self._ec2 = connect("ec2")
        self.group = Group(connect("autoscaling"), names["Group"])
        self.target_group = TargetGroup(elbv2, names["TargetGroup"])
        self.classic = Classic(elb, names["Classic"])
        self.probe_target_group = TargetGroup(elbv2, names["ProbeTargetGroup"])
        self.probe_classic = Classic(elb, names["ProbeClassic"])

    def require_disposable(self) -> None:
        """The test empties the group and writes to the balancers, so none may be in real use."""
        probes = (self.probe_target_group, self.probe_classic)
        for resource in (self.group, self.target_group, self.classic, *probes):
            if TAG not in {tag["Key"] for tag in resource.tags()}:
                raise Failure(
                    f"{resource.name} lacks the tag {TAG}, so it is not the test's to use"
                )
        if self.group.members():
            raise Failure(f"the group {self.group.name} must be empty to begin with")

    def instance(self, instance: str) -> Any:
        """None while EC2 does not know it."""
        try:
            found = self._ec2.describe_instances(InstanceIds=[instance])["Reservations"]
        except ClientError as error:
            if error_code(error) != "InvalidInstanceID.NotFound":
                raise
            return None
        return found[0]["Instances"][0] if found else None

    def state(self, instance: str) -> str:
        found = self.instance(instance)
        return str(found["State"]["Name"]) if found else "unknown to EC2"
