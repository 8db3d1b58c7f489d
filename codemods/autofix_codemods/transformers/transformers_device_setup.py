"""An override of `TrainingArguments._setup_devices` has to set `distributed_state`.

The arguments and the trainer now ask Accelerate's state which process they are in, and fail without
one. The state joins the process group that the override has started.

Example:
    + self.distributed_state = accelerate.PartialState(cpu=device.type == "cpu")
      return device

Safety:
    Safe. The override still picks the device. One that returns no variable is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, insert_before, statements

from ._gate import library_rule
from ._objects import ARGUMENTS, library_class

NAME = "_setup_devices"


@library_rule(
    "transformers-device-setup",
    __doc__,
    on=ast.FunctionDef,
    triggers=[NAME],
    breaks_in="4.29",
    needs_texts=("TrainingArguments",),
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.classes.around(facts.site(function))
    if not (function.name == NAME and cls and library_class(cls, ARGUMENTS, facts)):
        return
    is_inherited = len(facts.occurrences(NAME, function)) > 1
    owners = facts.classes.own(cls)
    if is_inherited or any(
        each.module.occurrences("distributed_state", each.node) for each in owners
    ):
        return
    ends = [each for each in statements(function.body) if isinstance(each, ast.Return)]
    code, state = (
        'self.distributed_state = $state(cpu=$device.type == "cpu")',
        "accelerate.PartialState",
    )
    edits = [
        insert_before(end, Code(code, state=Symbol(state), device=end.value))
        for end in ends
        if isinstance(end.value, ast.Name)
    ]
    message = f"`{NAME}` has to set `distributed_state`"
    if edits and len(edits) == len(ends):
        fix = Fix("the override picks the same device", edits, needs="transformers 4.29")
        yield Finding(function, message, fix=fix)
    else:
        yield Finding(function, message, advice=f"Delete the override, or set it to a `{state}`.")
