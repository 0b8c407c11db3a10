"""What each role may do, according to the template."""

from dataclasses import dataclass
from typing import Any

from template.intrinsics import items, short_name, target
from template.source import Template, resources


@dataclass(frozen=True)
class Grant:
    action: str
    resource: Any
    condition: Any
    only_if: str | None = None
    """The template's condition without which the grant does not exist."""


def of_role(template: Template, role: str) -> list[Grant]:
    properties = resources(template, "AWS::IAM::Role")[role]
    managed = resources(template, "AWS::IAM::ManagedPolicy")
    policies = items(properties.get("Policies"))
    grants = []
    for arn in items(properties.get("ManagedPolicyArns")):
        if isinstance(arn, dict) and arn.get("Ref") in managed:
            policies.append(managed[arn["Ref"]])
        else:
            # A policy from outside the template could allow anything.
            grants.append(Grant("*", "*", None))
    return grants + [
        Grant(action, resource, statement.get("Condition"), switch(entry))
        for policy in policies
        for entry in policy["PolicyDocument"]["Statement"]
        for statement in items(entry)
        if statement["Effect"] == "Allow"
        for action in items(statement.get("Action", "*"))
        for resource in items(statement.get("Resource", "*"))
    ]


def switch(entry: Any) -> str | None:
    match entry:
        case {"Fn::If": [str(condition), _, {"Ref": "AWS::NoValue"}]}:
            return condition
    return None


def function_roles(template: Template) -> dict[str, str]:
    """The logical id of each function's role, by the function's folder name."""
    return {
        short_name(function["FunctionName"]): target(function["Role"])
        for function in resources(template, "AWS::Lambda::Function").values()
    }
