"""A module refuses to be imported on any torch that the target allows.

Checks such as `assert torch.__version__.startswith("1.")` or `minor >= 4`, which ignores the
major number, were meant to keep out releases that are too old.

Example:
    - assert torch.__version__.split(".")[0] == "1"

Safety:
    Unsafe: the authors may have had a reason to refuse newer releases.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Facts, Finding, Fix, last_name, remove_statement, rule


@rule("torch-version-assertion", group="torch", on=ast.Module, triggers=["assert", "raise", "exit"])
def check(module: ast.Module, facts: Facts) -> Iterator[Finding]:
    for statement in module.body:
        if isinstance(statement, ast.Assert):
            test, refusing = statement.test, False
        elif isinstance(statement, ast.If) and not statement.orelse and _stops(statement.body[-1]):
            test, refusing = statement.test, True
        else:
            continue
        if facts.guards.outcome(facts.module, test) == refusing and _is_about_torch(test, facts):
            requires = {"the rest of the code runs on the target": UNKNOWN}
            fix = Fix("the check computes nothing", [remove_statement(statement)], requires)
            advice = "Compare whole versions instead, or remove the check."
            yield Finding(test, "this check refuses the target's torch", fix=fix, advice=advice)


def _stops(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(function)):
            return last_name(function).endswith("exit")
    return isinstance(statement, ast.Raise)


def _is_about_torch(test: ast.expr, facts: Facts) -> bool:
    """Whether the test names torch's version, or another release of torch gives another answer."""
    if any(facts.library_name(node) == "torch.__version__" for node in ast.walk(test)):
        return True
    return facts.guards.differs_by_release(facts.module, test, facts.target.spanning("torch>=1.0"))
