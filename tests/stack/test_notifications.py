"""A failed launch reaches a subscriber of the topic, and a rule on the event bus."""

import json

import jsonschema
import pytest
import yaml

from template.source import ROOT

NAME = "web <!channel>"
ACCOUNT = {
    "load_balancers": [{"name": "public"}],
    "target_groups": [{"name": "web", "load_balancer": "public"}],
    "groups": [
        {
            "name": NAME,
            "target_groups": ["web"],
            "tags": {"usher:managed-by": "usher", "usher:grace": 0},
        }
    ],
}


def queue(emulator, name):
    sqs = emulator.client("sqs")
    url = sqs.create_queue(QueueName=name)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]
    senders = {"Service": ["sns.amazonaws.com", "events.amazonaws.com"]}
    allow = {"Effect": "Allow", "Principal": senders, "Action": "sqs:SendMessage"}
    policy = {"Version": "2012-10-17", "Statement": [allow | {"Resource": arn["QueueArn"]}]}
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": json.dumps(policy)})

    def received():
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=2)
        return [json.loads(it["Body"]) for it in messages.get("Messages", [])]

    return arn["QueueArn"], received


@pytest.mark.parametrize("style", ["text", "chat"])
def test_three_failed_launches_give_one_message_and_one_event(deploy, tmp_path, style):
    script = [{"at": 1, "scale_out": {"group": NAME, "count": 3, "fails": "status"}}]
    file = tmp_path / "broken.yaml"
    file.write_text(yaml.safe_dump({"title": "Broken", "account": ACCOUNT, "script": script}))
    world = deploy(str(file), NotificationFormat=style)
    emulator = world.stack.emulator
    inbox, messages = queue(emulator, "inbox")
    topic = world.stack.outputs["AlarmTopicArn"]
    emulator.client("sns").subscribe(TopicArn=topic, Protocol="sqs", Endpoint=inbox)
    target, events = queue(emulator, "events")
    pattern = {"source": ["usher"], "detail-type": ["Usher Notification"]}
    emulator.client("events").put_rule(Name="told", EventPattern=json.dumps(pattern))
    emulator.client("events").put_targets(Rule="told", Targets=[{"Id": "one", "Arn": target}])

    world.play()

    (event,) = events()
    schema = json.loads((ROOT / "schemas" / "notification.json").read_text())
    jsonschema.validate(event["detail"], schema)
    assert (event["detail"]["group"], event["detail"]["cause"]) == (NAME, "InstanceUnhealthy")
    (message,) = (it["Message"] for it in messages() if it.get("Subject", "").startswith("Usher: "))
    if style == "chat":
        assert "<" not in message
        message = json.loads(message)["content"]["description"]
    assert event["detail"]["instance"] in message
