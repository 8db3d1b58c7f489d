"""`_init_weights` is no longer called for a module without parameters of its own.

That holds for every model outside the library. It keeps writes through `.data` from overwriting
loaded weights, but a branch that scales the layers of a block, as in T5 and GPT-2, never runs, and
the model starts from other weights without an error.

Example:
    - module.q.weight.data.normal_(mean=0.0, std=scale)
    + torch.nn.init.normal_(module.q.weight, mean=0.0, std=scale)
      ...
    + def _initialize_weights(self, module, *args, **kwargs):
    +     super()._initialize_weights(module)

Safety:
    Safe where every write has a counterpart in `torch.nn.init`, which draws the same numbers and
    which the library keeps away from loaded weights. The added method overrides a private one.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Site, add_method, last_name, restored_definition

from ._modeling import initialisers, models

BELOW = ("named_parameters", "parameters", "modules", "named_modules", "children")
MESSAGE = "this no longer runs for a module that has no parameter of its own"
ADVICE = "Initialise each layer when `_init_weights` is called for that layer."


@models.model_rule("init-weights-skipped", __doc__, "_init_weights", is_silent=True)
def check(model: Site, facts: Facts) -> Iterator[Finding]:
    function = models.method(model, "_init_weights", facts, inherited=False)
    if not function or facts.classes.member(model, "_initialize_weights"):
        return
    if not models.is_recent(model) and (write := _write_into_a_child(function, facts)):
        edits = initialisers.guarded_writes(function, models.body_of(function), facts)
        reason = "every module is initialised again, and loaded weights are kept"
        visit_all = restored_definition(__file__, "model_methods._initialize_weights").source
        fix = None if edits is None else Fix(reason, [*edits, add_method(model, visit_all)])
        yield Finding(write, MESSAGE, fix=fix, advice="" if fix else ADVICE)


def _write_into_a_child(function: Site, facts: Facts) -> ast.stmt | None:
    """The first write that reaches from the visited module into one of its layers."""
    module = initialisers.visited_by(function)
    for statement, names in initialisers.writes(function):
        first, *path = (name for name in names if name != "data")
        if first in (module, "self") and len(path) > 1 and path[-1] in ("weight", "bias"):
            return statement
        around = facts.ancestors(statement)
        loops = [ast.unparse(it.iter) for it in around if isinstance(it, ast.For)]
        is_below = any(f"{module}.{each}()" in loops for each in BELOW)
        if is_below and _picks_layers(initialisers.tests_passed(function.at(statement), facts)):
            return statement
    return None


def _picks_layers(tests: list[ast.expr]) -> bool:
    """A loop that asks nothing, or only for one of torch's layers, treats every layer alike."""
    nodes = [node for test in tests for node in ast.walk(test)]
    words = {last_name(node) for node in nodes}
    strings = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    return "nn" not in words and ("isinstance" in words or not strings <= {"weight", "bias"})
