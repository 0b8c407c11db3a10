"""The smoke test for real accounts, run on the simulator and the deployed stack."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import boto3
import pytest
import yaml
from botocore.stub import ANY, Stubber
from samtranslator.yaml_helper import yaml_parse

from template.source import ROOT, SMOKE

SCENARIO = Path(__file__).with_name("scenarios") / "smoke.yaml"

# It is a script with modules beside it, not a package.
sys.path.append(str(SMOKE))
import facts  # noqa: E402
import provision  # noqa: E402
import resources  # noqa: E402
import waiting  # noqa: E402

import smoke  # noqa: E402


class SimulatedClock(waiting.Clock):
    """The script's sleeps are what moves the account's time."""

    def __init__(self, world):
        self.world = world
        self.on_sleep = lambda: None

    def now(self):
        return self.world.now

    def sleep(self, seconds):
        self.world.play_for(seconds)
        self.on_sleep()


class SmokeTest:
    def __init__(self, world, usher, folder, capsys):
        self.simulator = world.simulator
        self.world = world
        self.clock = SimulatedClock(world)
        self.capsys = capsys
        names = folder / "names.json"
        names.write_text(json.dumps({name: name for name in resources.OUTPUTS}))
        self.arguments = ["--usher", str(usher), "--existing", str(names)]

    def run(self, *options):
        self.capsys.readouterr()
        code = smoke.main([*self.arguments, *options], self.clock)
        self.stdout, self.stderr = self.capsys.readouterr()
        print(self.stderr, self.stdout)
        return code

    def instances(self, field):
        return [it.get(field) for it in self.simulator.state()["instances"].values()]


@pytest.fixture
def prepare(deploy, usher, tmp_path, monkeypatch, capsys):
    def start(settings):
        scenario = yaml.safe_load(SCENARIO.read_text())
        scenario["account"]["facts"] = settings
        file = tmp_path / "smoke.json"
        file.write_text(json.dumps(scenario))
        world = deploy(str(file))
        for name, value in world.stack.emulator.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("USHER_STACK", raising=False)
        return SmokeTest(world, usher, tmp_path, capsys)

    return start


@pytest.mark.parametrize("flipped", [False, True], ids=["defaults", "opposites"])
def test_it_passes_and_its_report_follows_the_simulator(prepare, flipped):
    settings = {fact: default != flipped for fact, default in facts.ASSUMED.items()}
    smoke_test = prepare(settings)

    assert smoke_test.run("--yes", "--json") == 0

    report = json.loads(smoke_test.stdout)
    observed = {fact: it["observed"] for fact, it in report["facts"].items()}
    assert observed == settings | dict.fromkeys(facts.OUT_OF_REACH)
    assert "cost money" in smoke_test.stderr
    assert smoke_test.instances("state") == ["terminated"] * 3
    assert "SetSubnets LoadBalancer subnet-a subnet-b subnet-c" in smoke_test.simulator.writes()
    # Any other failure would raise an alarm on the user's stack.
    smoke_test.world.play()
    assert {it.error for it in smoke_test.world.stack.executions()} <= {None, "Superseded"}


def test_it_writes_nothing_unasked_and_cleans_up_after_an_interruption(prepare, monkeypatch):
    smoke_test = prepare({})
    simulator = smoke_test.simulator

    with Path(os.devnull).open() as nobody:
        monkeypatch.setattr(sys, "stdin", nobody)
        assert smoke_test.run() == 2
    simulator.act({"set_tags": {"balancer": "ProbeClassic", "tags": {resources.TAG: None}}})
    assert smoke_test.run("--yes") == 1
    assert f"ProbeClassic lacks the tag {resources.TAG}" in smoke_test.stdout
    assert simulator.writes() == []
    simulator.act({"set_tags": {"balancer": "ProbeClassic", "tags": {resources.TAG: "true"}}})

    def interrupt_from_standby_on():
        if "EnterStandby" in str(simulator.writes()):
            signal.raise_signal(signal.SIGINT)

    smoke_test.clock.on_sleep = interrupt_from_standby_on
    assert smoke_test.run("--yes") == 1
    assert re.search(r"deregister +failed in \d+ s: interrupted", smoke_test.stdout)
    assert re.search(r"scale in +not run\n +clean up +passed", smoke_test.stdout)
    assert "late_heartbeat_fails: not observed\n      the test ended before" in smoke_test.stdout
    smoke_test.world.play()
    assert set(smoke_test.instances("state")) == {"terminated"}


def test_a_wait_that_never_ends_fails_at_its_deadline():
    clock = waiting.Clock()
    slept = []
    clock.now, clock.sleep = lambda: sum(slept), slept.append

    with pytest.raises(waiting.Failure, match="waited 600 s for a miracle"):
        clock.until("a miracle", lambda: False)
    assert sum(slept) == 600


def test_a_stack_that_fails_to_create_is_deleted_and_says_why():
    """With canned replies, so this holds the calls to the API's shapes and no more."""
    clients = {
        service: boto3.client(service, endpoint_url="http://127.0.0.1:9")
        for service in ("ec2", "cloudformation", "autoscaling")
    }
    ec2, stacks, scaling = (Stubber(client) for client in clients.values())
    stack = provision.NewStack(clients.get, waiting.Clock(), "usher")
    named = {"StackName": stack.name}
    zones = [{"Location": f"eu-west-1{zone}"} for zone in "abc"]
    ec2.add_response("describe_instance_type_offerings", {"InstanceTypeOfferings": zones})
    given = {
        "UsherStack": "usher",
        "Zones": "eu-west-1a,eu-west-1b,eu-west-1c",
        "InstanceType": provision.INSTANCE_TYPE,
    }
    parameters = [{"ParameterKey": key, "ParameterValue": value} for key, value in given.items()]
    stacks.add_response("create_stack", {}, named | {"TemplateBody": ANY, "Parameters": parameters})
    failed = named | {"CreationTime": "2025-01-01", "StackStatus": "ROLLBACK_IN_PROGRESS"}
    for _ in range(2):
        stacks.add_response("describe_stacks", {"Stacks": [failed]})
    event = named | {"StackId": "1", "EventId": "1", "Timestamp": "2025-01-01"}
    event |= {"LogicalResourceId": "Vpc", "ResourceStatus": "CREATE_FAILED"}
    event |= {"ResourceStatusReason": "too many VPCs"}
    stacks.add_response("describe_stack_events", {"StackEvents": [event]})
    scaling.add_response("describe_auto_scaling_groups", {"AutoScalingGroups": []})
    stacks.add_response("delete_stack", {}, named)
    for _ in range(2):
        stacks.add_client_error("describe_stacks", "ValidationError", "Stack does not exist")

    with ec2, stacks, scaling:
        with pytest.raises(waiting.Failure, match="ROLLBACK_IN_PROGRESS; Vpc: too many VPCs"):
            stack.acquire()
        stack.release()
    stacks.assert_no_pending_responses()


def test_its_instances_suit_the_free_plan_and_the_image():
    parameters = yaml_parse((SMOKE / "template.yaml").read_text())["Parameters"]

    assert provision.INSTANCE_TYPE in {"t4g.micro", "t4g.small"}
    assert parameters["InstanceType"]["Default"] == provision.INSTANCE_TYPE
    assert parameters["Image"]["Default"].endswith("-arm64")


def test_it_reports_on_every_fact_of_the_simulator():
    page = (ROOT / "docs" / "simulator.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (true|false) \|", page, re.M)
    assert {fact: default == "true" for fact, default in rows} == facts.ASSUMED


def test_the_scenario_holds_what_the_template_creates():
    template = yaml_parse((SMOKE / "template.yaml").read_text())
    created = {name: it["Properties"] for name, it in template["Resources"].items()}
    account = yaml.safe_load(SCENARIO.read_text())["account"]
    names = {"UsherStack": "usher", "AWS::StackName": "Group"}
    names |= {f"Subnet{zone.upper()}": f"subnet-{zone}" for zone in "abc"}

    def value(it):
        return it if isinstance(it, str) else names.get(it["Ref"], it["Ref"])

    assert tuple(template["Outputs"]) == resources.OUTPUTS
    for kind in ("load_balancers", "target_groups", "classic_load_balancers", "groups"):
        for it in account[kind]:
            real = created[it["name"]]
            assert it["tags"] == {tag["Key"]: value(tag["Value"]) for tag in real["Tags"]}
            subnets = real.get("Subnets", real.get("VPCZoneIdentifier", []))
            assert it.get("subnets", []) == [value(subnet) for subnet in subnets]
            assert it.get("scheme") == real.get("Scheme")
    for it in account["target_groups"]:
        real = created[it["name"]]
        check = [real["HealthCheckIntervalSeconds"], real["HealthyThresholdCount"]]
        assert list(it["health_check"].values()) == check
        assert it["draining"] == int(real["TargetGroupAttributes"][0]["Value"])
    for it in account["classic_load_balancers"]:
        real = created[it["name"]]
        check = [int(real["HealthCheck"][key]) for key in ("Interval", "HealthyThreshold")]
        assert list(it["health_check"].values()) == check
        assert it["draining"] == real["ConnectionDrainingPolicy"]["Timeout"]

    (group,), real = account["groups"], created["Group"]
    assert (group["min"], group["max"]) == (int(real["MinSize"]), int(real["MaxSize"]))
    assert group["health_check_type"] == real["HealthCheckType"]
    attached = [value(source["Identifier"]) for source in real["TrafficSources"]]
    assert group["classic_load_balancers"] == attached
    assert [(it["name"], it["heartbeat"], it["default_result"]) for it in group["hooks"]] == [
        (
            it["LifecycleHookName"]["Fn::Sub"].replace("${UsherStack}", "usher"),
            it["HeartbeatTimeout"],
            it["DefaultResult"],
        )
        for it in real["LifecycleHookSpecificationList"]
    ]
