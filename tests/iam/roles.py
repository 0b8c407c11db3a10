"""The policies that each role has once the template is deployed in some account."""

import re
from dataclasses import dataclass
from typing import Any

from template.intrinsics import with_parameters
from template.source import Template, resources

ACCOUNT = "111122223333"
STACK = "usher"
ALARM_KEY = "key/00000000-0000-4000-8000-000000000002"

# The property that names a resource, and the service and the end of its ARN.
ARNS = {
    "AWS::DynamoDB::Table": ("TableName", "dynamodb", "table/{}"),
    "AWS::Lambda::Function": ("FunctionName", "lambda", "function:{}"),
    "AWS::Logs::LogGroup": ("LogGroupName", "logs", "log-group:{}:*"),
    "AWS::SQS::Queue": ("QueueName", "sqs", "{}"),
    "AWS::StepFunctions::StateMachine": ("StateMachineName", "states", "stateMachine:{}"),
}


@dataclass(frozen=True)
class Region:
    partition: str
    name: str

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.partition}:{service}:{self.name}:{ACCOUNT}:{resource}"


def policies(
    template: Template, region: Region, parameters: dict[str, str]
) -> dict[str, list[Any]]:
    """By the role's user: `register` for the function, and `register machine`."""
    stack = with_parameters(template, **parameters)
    pseudo = {
        "AWS::AccountId": ACCOUNT,
        "AWS::Partition": region.partition,
        "AWS::Region": region.name,
        "AWS::StackName": STACK,
    }

    def properties(name: str) -> Any:
        return stack["Resources"][name]["Properties"]

    def resolve(value: Any) -> Any:
        match value:
            case {"Ref": str(name)} if name in pseudo:
                return pseudo[name]
            case {"Fn::GetAtt": ["AlarmKey", "Arn"]}:
                return region.arn("kms", ALARM_KEY)
            case {"Ref": str(name)} | {"Fn::GetAtt": [str(name), "Arn"]}:
                key, service, end = ARNS[stack["Resources"][name]["Type"]]
                return region.arn(service, end.format(resolve(properties(name)[key])))
            case str():
                return re.sub(r"\$\{(AWS::\w+)\}", lambda found: pseudo[found[1]], value)
            case dict():
                return {key: resolve(item) for key, item in value.items()}
            case list():
                return [resolve(item) for item in value]
        return value

    def of_role(arn: Any) -> list[Any]:
        role = properties(arn["Fn::GetAtt"][0])
        managed = [properties(policy["Ref"]) for policy in role.get("ManagedPolicyArns", [])]
        return [resolve(it["PolicyDocument"]) for it in role.get("Policies", []) + managed]

    def short(name: str) -> str:
        return name.removeprefix("${AWS::StackName}-")

    functions = resources(stack, "AWS::Lambda::Function").values()
    machines = resources(stack, "AWS::StepFunctions::StateMachine").values()
    return {short(it["FunctionName"]): of_role(it["Role"]) for it in functions} | {
        f"{short(it['StateMachineName'])} machine": of_role(it["RoleArn"]) for it in machines
    }
