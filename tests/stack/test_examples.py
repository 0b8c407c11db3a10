"""The CloudFormation example opts its group in as the manual says."""

import json

import pytest
from samtranslator.yaml_helper import yaml_parse

from template import checks, source

EXAMPLE = source.EXAMPLES / "cloudformation.yaml"
STACK = {"Ref": "UsherStack"}


@pytest.fixture(scope="module")
def example():
    return json.loads(json.dumps(yaml_parse(EXAMPLE.read_text())))


@pytest.fixture(scope="module")
def group(example):
    return example["Resources"]["Group"]["Properties"]


def tags(properties):
    return {tag["Key"]: tag["Value"] for tag in properties["Tags"]}


def test_it_has_no_dependency_cycle(example):
    assert list(checks.no_dependency_cycle(example)) == []


def test_the_group_has_both_hooks_from_its_first_launch(group):
    assert group["LifecycleHookSpecificationList"] == [
        {
            "LifecycleHookName": {"Fn::Sub": f"${{UsherStack}}-{workflow}"},
            "LifecycleTransition": f"autoscaling:EC2_INSTANCE_{transition}",
            "DefaultResult": "CONTINUE",
            "HeartbeatTimeout": 300,
        }
        for workflow, transition in [("launch", "LAUNCHING"), ("terminate", "TERMINATING")]
    ]


def test_the_group_asks_for_the_target_group_that_is_not_attached(group):
    assert group["TargetGroupARNs"] == [{"Ref": "AttachedTargets"}]
    assert tags(group) == {
        "usher:managed-by": STACK,
        "usher:balancers": {"Ref": "UnattachedTargets"},
    }


def test_the_group_has_room_for_a_member_in_standby(group):
    assert int(group["DesiredCapacity"]) > int(group["MinSize"])


@pytest.mark.parametrize("name", ["AttachedTargets", "UnattachedTargets"])
def test_a_target_group_admits_the_group_and_lists_no_targets(example, group, name):
    targets = example["Resources"][name]["Properties"]

    assert "Targets" not in targets
    assert tags(targets) == {
        "usher:managed-by": STACK,
        "usher:members": group["AutoScalingGroupName"],
    }


def test_usher_may_add_only_subnets_that_the_balancer_declares(example):
    balancer = example["Resources"]["Balancer"]["Properties"]

    assert tags(balancer)["usher:subnets"] == {"Fn::Join": [" ", balancer["Subnets"]]}
