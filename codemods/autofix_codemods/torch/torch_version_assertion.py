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

from autofix.codemod import Facts, Finding, remove_statement, rule, unsafe

OLD_RELEASES = (*(f"1.{minor}" for minor in range(14)), *(f"2.{minor}" for minor in range(10)))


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
            fix = unsafe("the rest of the code runs on the target", remove_statement(statement))
            advice = "Compare whole versions instead, or remove the check."
            yield Finding(test, "this check refuses the target's torch", fix=fix, advice=advice)


def _stops(statement: ast.stmt) -> bool:
    calls = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
    return isinstance(statement, ast.Raise) or (calls and "exit(" in ast.unparse(statement))


def _is_about_torch(test: ast.expr, facts: Facts) -> bool:
    """Some other release gives another answer, or the test names torch's version itself."""
    if any(facts.library_name(node) == "torch.__version__" for node in ast.walk(test)):
        return True
    targets = (facts.target.parse([f"torch=={release}"]) for release in OLD_RELEASES)
    answers = {
        Facts(facts.project, facts.module, t).guards.outcome(facts.module, test) for t in targets
    }
    return len(answers) > 1
