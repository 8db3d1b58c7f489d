"""Lightning no longer logs the entries `log` and `progress_bar` of a training step's result.

Nothing raises, but the logs stay empty, and a callback that watches one of the values finds none.

Example:
    - return {"loss": loss, "log": {"train_loss": loss}}
    + return log_returned(self, {"loss": loss, "log": {"train_loss": loss}})

Safety:
    Safe if a pin, `--from` or the source shows that the code was written for Lightning 1. A step
    that calls `self.log` itself is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, is_of_self, last_name, literal, replace, rule

from ._age import dated
from ._library import MODULE, is_used, restored
from ._methods import Method


@rule(
    "lightning-returned-log",
    group="lightning",
    on=ast.FunctionDef,
    triggers=["training_step"],
    breaks_in="pytorch-lightning 1.3",
    applies=is_used,
    is_silent=True,
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    step = Method.at(facts.site(function), facts) if function.name == "training_step" else None
    logs = (node for word in ("log", "log_dict") for node in facts.occurrences(word, function))
    if not step or step.role != MODULE or any(map(is_of_self, logs)):
        return
    for result in step.results:
        if any(_has_logs(each.node) for each in facts.definitions(result)) or _has_logs(result):
            log = restored("helpers.log_returned")
            edit = replace(result, Code(f"$log({step.owner}, $result)", log=log, result=result))
            fix = Fix("the same values are logged", [edit], needs="pytorch-lightning 1.0")
            message = "Lightning no longer logs what a step returns"
            finding = Finding(result, message, fix=fix, breaks_in="pytorch-lightning 1.3")
            yield dated(finding, (2, 0), facts)


def _has_logs(table: ast.AST) -> bool:
    match table:
        case ast.Dict(keys):
            return any(literal(key) in ("log", "progress_bar") for key in keys)
        case ast.Call(callee, [inner]) if last_name(callee) in ("dict", "OrderedDict"):
            return _has_logs(inner)
    return False
