"""Just enough of CloudFormation's intrinsic functions to see what refers to what."""

import re
from typing import Any


def references(value: Any) -> set[str]:
    """The logical ids and parameters that a value mentions."""
    match value:
        case {"Ref": str(name)}:
            return {name}
        case {"Fn::GetAtt": [str(name), _]}:
            return {name}
        case {"Fn::Sub": str(text)}:
            return set(re.findall(r"\$\{([\w:]+)", text))
        case {"Fn::Sub": [str(text), dict(variables)]}:
            return (references({"Fn::Sub": text}) - variables.keys()) | references(variables)
        case dict():
            return references(list(value.values()))
        case list():
            return {name for item in value for name in references(item)}
    return set()


def target(value: Any) -> str:
    """The one logical id that a value refers to."""
    (name,) = references(value)
    return name


def items(value: Any) -> list[Any]:
    """A value or a list of values as a list, with both branches of every `Fn::If`."""
    match value:
        case None | {"Ref": "AWS::NoValue"}:
            return []
        case {"Fn::If": [_, *branches]}:
            return items(branches)
        case list():
            return [item for element in value for item in items(element)]
    return [value]


def short_name(name: Any) -> str:
    """`register`, from `!Sub ${AWS::StackName}-register`."""
    return str(name["Fn::Sub"]).removeprefix("${AWS::StackName}-")
