"""`Trainer` no longer passes the metrics of an evaluation to `_save_checkpoint`.

An override that keeps the best model gets None, and silently never finds one. The fix keeps the
metrics in `_determine_best_metric`, which took over that work. A call of the library's method loses
the argument.

Example:
      def _save_checkpoint(self, model, trial, metrics=None):
    -     super()._save_checkpoint(model, trial, metrics=metrics)
    +     super()._save_checkpoint(model, trial)

Safety:
    Safe, unless an override both reads `best_metric` and calls the library's method, since that
    value is now updated before the override runs.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    add_block,
    add_method_before,
    bind,
    change_call,
    function_around,
    is_plain,
    is_super,
    method,
    proven,
    set_parameters,
)

from ._gate import library_rule
from ._trainer_classes import (
    calls_the_library,
    own_calls,
    restored_method,
    super_calls,
    trainers_with,
)

SAVE, BEST = "_save_checkpoint", "_determine_best_metric"


@library_rule(
    "transformers-checkpoint-metrics",
    __doc__,
    on=(ast.FunctionDef, ast.Call),
    triggers=[SAVE],
    breaks_in="4.47",
    needs_texts=("Trainer",),
)
def check(node: ast.FunctionDef | ast.Call, facts: Facts) -> Iterator[Finding]:
    cls = facts.classes.around(facts.site(node))
    if isinstance(node, ast.Call):
        if method(node) == SAVE and calls_the_library(node, facts):
            yield from _call(node, cls, facts)
    elif cls and node.name == SAVE and len(node.args.args) == 4 and _is_stock_caller(cls, facts):
        yield from _override(node, cls, facts)


def _is_stock_caller(cls: Site | None, facts: Facts) -> bool:
    """Whether the library's loop calls the override, and no copy of that step."""
    return any(not own_calls(each, SAVE, facts) for each in trainers_with(cls, facts))


def _call(call: ast.Call, cls: Site | None, facts: Facts) -> Iterator[Finding]:
    assert isinstance(call.func, ast.Attribute)
    given, function = bind(call, "model, trial, metrics"), function_around(facts.site(call))
    if not given or any(name not in given for name in ("trial", "metrics")):
        return
    edits, metrics = [change_call(call, remove=[given["metrics"]])], given["metrics"]
    is_judged = function and function.name == SAVE and _is_stock_caller(cls, facts)
    if not is_judged and not isinstance(metrics, ast.Constant):
        owner = "self" if is_super(call.func.value) else call.func.value
        code = f"if $metrics is not None:\n    $trainer.{BEST}($metrics, $trial)"
        judging = Code(code, metrics=metrics, trainer=owner, trial=given["trial"])
        edits.append(add_block(facts.site(facts.module.statement(call)), judging))
    is_name = is_plain(metrics) or isinstance(metrics, ast.Constant)
    requires = {
        "evaluating the metrics argument twice, or not at all, has no side effect": proven(is_name)
    }
    fix = Fix("the best model is still tracked", edits, requires, needs="transformers 4.47")
    yield Finding(call, f"`{SAVE}` no longer takes `metrics`", fix=fix)


def _override(function: ast.FunctionDef, cls: Site, facts: Facts) -> Iterator[Finding]:
    *leading, metrics = function.args.args
    inherited = super_calls(facts.site(function), SAVE)
    passed_on = {node for call in inherited for node in ast.walk(call)}
    is_read = any(each.node not in passed_on for each in facts.defuse.reads_of(facts.site(metrics)))
    edits, requires, name = [], {}, metrics.arg
    if not function.args.defaults:
        edits.append(set_parameters(function, [*leading, f"{name}=None"]))
    if is_read and not facts.occurrences("_metrics_by_step", function):
        keeper = restored_method(BEST)
        if not inherited:
            keeper = keeper.rpartition("return")[0] + f"return False  # `{SAVE}` picks the best."
        kept = 'getattr(self, "_metrics_by_step", {}).get(self.state.global_step)'
        first = function.body[min(ast.get_docstring(function) is not None, len(function.body) - 1)]
        edits.append(add_block(facts.site(first), f"{name} = {name} or {kept}"))
        if facts.occurrences(BEST, cls.node):
            return
        if not facts.classes.member(cls, BEST):
            edits.append(add_method_before(facts.site(function), Code(keeper)))
        is_compared = inherited and facts.occurrences("best_metric", function)
        requires["the override does not need the earlier `best_metric`"] = proven(not is_compared)
    if edits:
        fix = Fix("the override gets the same metrics", edits, requires, needs="transformers 4.47")
        message = f"`Trainer` no longer passes the metrics to `{SAVE}`"
        yield Finding(function, message, fix=fix, is_silent=bool(function.args.defaults))
