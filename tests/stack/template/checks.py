"""Each check takes the transformed template and yields a sentence for each fault."""

import graphlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from template import grants
from template.intrinsics import items, references, short_name, target
from template.source import FUNCTIONS, ROOT, Template, resources

FUNCTION = "AWS::Lambda::Function"
LOG_GROUP = "AWS::Logs::LogGroup"
MACHINE = "AWS::StepFunctions::StateMachine"

# Service principals and kms:ViaService end in amazonaws.com in every partition. Hosts do not.
SPELT_OUT = re.compile(r"arn:aws[a-z-]*:|https://\S*amazonaws\.com")

LOG_DELIVERY = {
    "logs:CreateLogDelivery",
    "logs:DeleteLogDelivery",
    "logs:DescribeLogGroups",
    "logs:DescribeResourcePolicies",
    "logs:GetLogDelivery",
    "logs:ListLogDeliveries",
    "logs:PutResourcePolicy",
    "logs:UpdateLogDelivery",
}
HOOK_CALLS = {"autoscaling:CompleteLifecycleAction", "autoscaling:RecordLifecycleActionHeartbeat"}
# AWS may check these on an update of a group. They cannot be limited to resources that opted in.
LAUNCH_PERMISSIONS = {"ec2:RunInstances", "ec2:CreateTags", "iam:PassRole"}
# IAM has no resource for a command, so these take only `*`.
COMMAND_CALLS = {
    "ssm:CancelCommand",
    "ssm:GetCommandInvocation",
    "ssm:ListCommandInvocations",
    "ssm:ListCommands",
}
GIVEN_KEY = {"Ref": "KmsKeyArn"}
# DynamoDB, SNS and SQS use the key in their caller's name.
ENCRYPTED = [{"Fn::GetAtt": [name, "Arn"]} for name in ("Table", "DeadLetterQueue")]
KEY_USE = {
    "dynamodb": ["kms:Decrypt"],
    "sns": ["kms:Decrypt", "kms:GenerateDataKey"],
    "sqs": ["kms:Decrypt", "kms:GenerateDataKey"],
}
OPTED_IN = {"StringEquals": {"aws:ResourceTag/usher:managed-by": {"Ref": "AWS::StackName"}}}
# A volume that does not exist yet can opt in only by the tags that it is created with.
NEW_VOLUME: dict[str, Any] = {
    "ec2:CreateVolume": {"aws:RequestTag/usher:managed-by": {"Ref": "AWS::StackName"}},
    "ec2:CreateTags": {"ec2:CreateAction": "CreateVolume"},
}
OPTS_IN = {"aws:RequestTag/usher:managed-by": {"Ref": "AWS::StackName"}}
# A balancer that does not exist yet has no tags, so the request must opt it in.
BALANCER_CREATION = {
    "elasticloadbalancing:CreateLoadBalancer": {"StringEquals": OPTS_IN},
    "elasticloadbalancing:AddTags": {
        "StringEquals": OPTS_IN | {"elasticloadbalancing:CreateAction": "CreateLoadBalancer"}
    },
}


def no_dependency_cycle(template: Template) -> Iterator[str]:
    graph = {
        name: references(resource["Properties"]) | set(items(resource.get("DependsOn")))
        for name, resource in template["Resources"].items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "cycle: " + " -> ".join(error.args[1])


def machines_may_deliver_logs(template: Template) -> Iterator[str]:
    for name, machine in resources(template, MACHINE).items():
        role = grants.of_role(template, target(machine["RoleArn"]))
        for action in sorted(LOG_DELIVERY - {g.action for g in role if g.resource == "*"}):
            yield f"{name} lacks {action}"


def no_reserved_concurrency(template: Template) -> Iterator[str]:
    for name, function in resources(template, FUNCTION).items():
        if "ReservedConcurrentExecutions" in function:
            yield f"{name} reserves concurrency"


def logs_expire(template: Template) -> Iterator[str]:
    groups = resources(template, LOG_GROUP)
    for name, group in groups.items():
        if "RetentionInDays" not in group:
            yield f"{name} has no retention"
    for name, function in resources(template, FUNCTION).items():
        if not references(function.get("LoggingConfig")) & groups.keys():
            yield f"{name} would create a log group that never expires"


def every_function_is_deployed(template: Template) -> Iterator[str]:
    deployed = {
        short_name(function["FunctionName"]): function["Code"]["S3Key"]
        for function in resources(template, FUNCTION).values()
    }
    for name in sorted(set(FUNCTIONS) ^ deployed.keys()):
        yield f"{name} is not in both functions/ and the template"
    for name, code in deployed.items():
        if not code.endswith(f"/lambda/{name}.zip"):
            yield f"{name} runs {code}"


def no_role_is_shared(template: Template) -> Iterator[str]:
    for role, users in Counter(grants.function_roles(template).values()).items():
        if users > 1:
            yield f"{role} is shared"


def may_be_broad(grant: grants.Grant) -> bool:
    if grant.action in LAUNCH_PERMISSIONS:
        return grant.only_if == "HasLaunchPermissions"
    if grant.action in COMMAND_CALLS:
        return grant.only_if == "RunsCommands"
    if (grant.action, grant.condition) in BALANCER_CREATION.items():
        return True
    return ":Describe" in grant.action or grant.action in LOG_DELIVERY


def writes_are_confined(template: Template) -> Iterator[str]:
    for role in resources(template, "AWS::IAM::Role"):
        for grant in grants.of_role(template, role):
            if "*" in grant.action:
                yield f"{role} has the wildcard action {grant.action}"
            elif grant.action in HOOK_CALLS:
                if grant.condition:
                    yield f"{role} puts a condition on {grant.action}, which could strand a hook"
            elif may_be_broad(grant):
                continue
            elif "*" in json.dumps(grant.resource) and not needs_opt_in(grant):
                yield f"{role} may call {grant.action} on resources that did not opt in"


def needs_opt_in(grant: grants.Grant) -> bool:
    """IAM requires every condition to hold, so further ones can only narrow the grant."""
    required = OPTED_IN["StringEquals"]
    if ":volume/" in json.dumps(grant.resource):
        required = NEW_VOLUME.get(grant.action, required)
    if grant.action == "ssm:SendCommand" and ":instance/" in json.dumps(grant.resource):
        required = {"ssm:resourceTag/usher:managed-by": {"Ref": "AWS::StackName"}}
    conditions: dict[str, Any] = (grant.condition or {}).get("StringEquals", {})
    return required.items() <= conditions.items()


def volume_writes_need_their_parameter(template: Template) -> Iterator[str]:
    for grant in grants.of_role(template, "AttachVolumesRole"):
        write = grant.action.startswith("kms:") or re.match("ec2:(?!Describe)", grant.action)
        if write and grant.resource != GIVEN_KEY and grant.only_if != "AttachesVolumes":
            yield f"{grant.action} is granted without AllowVolumes"


def balancer_writes_need_their_parameter(template: Template) -> Iterator[str]:
    for grant in grants.of_role(template, "EnsureBalancerRole"):
        writes = grant.action.startswith("elasticloadbalancing:") and "Describe" not in grant.action
        if writes and grant.only_if != "EnsuresBalancers":
            yield f"{grant.action} is granted without AllowBalancers"


def the_key_is_granted_where_it_is_needed(template: Template) -> Iterator[str]:
    for role in resources(template, "AWS::IAM::Role"):
        held = grants.of_role(template, role)
        services = {grant.action.partition(":")[0] for grant in held if grant.resource in ENCRYPTED}
        services |= {"sns" for grant in held if grant.action == "sns:Publish"}
        needed = [
            grants.Grant(action, GIVEN_KEY, through(service), "HasKey")
            for service in sorted(services)
            for action in KEY_USE[service]
        ]
        granted = [grant for grant in held if grant.resource == GIVEN_KEY]
        yield from (f"{role} lacks {g.action}" for g in needed if g not in granted)
        yield from (f"{role} has a needless {g.action}" for g in granted if g not in needed)


def through(service: str) -> Any:
    endpoint = {"Fn::Sub": f"{service}.${{AWS::Region}}.amazonaws.com"}
    return {"StringEquals": {"kms:ViaService": endpoint}}


def machines_match_their_definitions(template: Template) -> Iterator[str]:
    generated = {path.name for path in ROOT.glob("infra/state-machines/*.asl.json")}
    for name, machine in resources(template, MACHINE).items():
        path = ROOT / machine["DefinitionS3Location"]["Key"]
        generated.discard(path.name)
        if path.name != f"{short_name(machine['StateMachineName'])}.asl.json":
            yield f"{name} runs {path.name}"
        used = set(re.findall(r"\$\{(\w+)\}", path.read_text()))
        substitutions = machine["DefinitionSubstitutions"]
        for key in sorted(used ^ substitutions.keys()):
            yield f"{name}: {key} is not in both the definition and the substitutions"
        for key, value in substitutions.items():
            if target(value) != ("AWS::Partition" if key == "Partition" else key):
                yield f"{name}: {key} stands for {target(value)}"
        allowed = {
            (grant.action, *references(grant.resource))
            for grant in grants.of_role(template, target(machine["RoleArn"]))
            if grant.action not in LOG_DELIVERY
        }
        needed = {("lambda:InvokeFunction", key) for key in used - {"Partition"}}
        for call in sorted(allowed ^ needed):
            yield f"{name}: {' on '.join(call)} is not both needed and granted"
    for definition in sorted(generated):
        yield f"{definition} has no state machine"


def no_event_is_lost_silently(template: Template) -> Iterator[str]:
    permitted = {
        (target(permission["SourceArn"]), target(permission["FunctionName"]))
        for permission in resources(template, "AWS::Lambda::Permission").values()
    }
    permitted |= {
        (sender, target(policy["Queues"]))
        for policy in resources(template, "AWS::SQS::QueuePolicy").values()
        for sender in references(policy["PolicyDocument"])
    }
    with_destination = {
        target(config["FunctionName"])
        for config in resources(template, "AWS::Lambda::EventInvokeConfig").values()
        if "OnFailure" in config["DestinationConfig"]
    }
    for name, rule in resources(template, "AWS::Events::Rule").items():
        for entry in rule["Targets"]:
            receiver, dead_letters = target(entry["Arn"]), entry.get("DeadLetterConfig")
            if (name, receiver) not in permitted:
                yield f"{name} may not invoke {receiver}"
            if not dead_letters or (name, target(dead_letters)) not in permitted:
                yield f"{name} drops failed deliveries"
            if receiver in resources(template, FUNCTION).keys() - with_destination:
                yield f"{receiver} drops failed invocations"


def records_outlive_the_stack(template: Template) -> Iterator[str]:
    for name in resources(template, "AWS::DynamoDB::Table") | resources(template, LOG_GROUP):
        for policy in ("DeletionPolicy", "UpdateReplacePolicy"):
            if not template["Resources"][name].get(policy, "Delete").startswith("Retain"):
                yield f"{name} is not retained by its {policy}"


def no_partition_is_spelt_out(template: Template) -> Iterator[str]:
    for name, resource in template["Resources"].items():
        if arn := SPELT_OUT.search(json.dumps(resource)):
            yield f"{name} spells out {arn[0]}"


ALL = [
    no_dependency_cycle,
    machines_may_deliver_logs,
    no_reserved_concurrency,
    logs_expire,
    every_function_is_deployed,
    no_role_is_shared,
    writes_are_confined,
    volume_writes_need_their_parameter,
    balancer_writes_need_their_parameter,
    the_key_is_granted_where_it_is_needed,
    machines_match_their_definitions,
    no_event_is_lost_silently,
    records_outlive_the_stack,
    no_partition_is_spelt_out,
]
