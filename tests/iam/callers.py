"""Which functions use each action, and which functions each state machine invokes.

The actions are those that the intact template names. tests/suite/privileges.rs checks that they are
the ones that each function calls.
"""

from template import grants, machines, source


def _functions_of_action() -> dict[str, set[str]]:
    template = source.transform(source.load())
    functions: dict[str, set[str]] = {}
    for function, role in grants.function_roles(template).items():
        for grant in grants.of_role(template, role):
            functions.setdefault(grant.action, set()).add(function)
    return functions


FUNCTIONS_OF_ACTION = _functions_of_action()
FUNCTIONS_OF_MACHINE = {name: set(machines.stages(name).values()) for name in machines.WORKFLOWS}
