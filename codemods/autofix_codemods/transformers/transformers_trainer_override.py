"""`Trainer` passes more arguments to the methods that subclasses override.

An old `compute_loss` also returns the mean over its batch. Today's trainer takes the loss for one
that is already scaled for gradient accumulation, and would sum the batches where it used to average
them. So the fix also says that the loss is not scaled.

Example:
      class WeightedTrainer(Trainer):
    +     loss_is_scaled_for_ga = False
    +
    -     def compute_loss(self, model, inputs, return_outputs=False):
    +     def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):

Safety:
    Safe. The new parameters are not used.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    add_attribute,
    change_function,
    insert_before,
    known,
    set_parameters,
)

from ._gate import library_rule
from ._trainer_classes import own_calls, trainers_with

# For each method: the new parameter, its place if it is passed by position, and since when.
ADDED = {
    "compute_loss": ("num_items_in_batch", None, "4.46"),
    "training_step": ("num_items_in_batch", 3, "4.46"),
    "log": ("start_time", 2, "4.47"),
    "_get_train_sampler": ("train_dataset", 1, "4.52"),
    "_save": ("state_dict", None, "4.4"),
    "save_model": ("_internal_call", None, "4.16"),
    "prediction_step": ("ignore_keys", None, "4.0"),
    "evaluate": ("ignore_keys", None, "4.0"),
}
REPORT = "_maybe_log_save_evaluate"


@library_rule(
    "transformers-trainer-override",
    __doc__,
    on=ast.FunctionDef,
    triggers=[*ADDED, REPORT],
    breaks_in="4.0",
    needs_texts=("Trainer",),
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.parent(function)
    if function.name not in (*ADDED, REPORT) or not isinstance(cls, ast.ClassDef):
        return
    trainers = trainers_with(facts.site(cls), facts)
    if trainers and function.name in ADDED:
        yield from _override(function, cls, facts)
    elif any(not own_calls(each, REPORT, facts) for each in trainers):
        yield from _report(function, facts)


def _report(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    """The library's loop calls this step, unless the class has a copy of that too."""
    old = function.args.args
    if function.args.vararg or not 5 <= len(old) <= 7:
        return
    added = ["grad_norm"] * (len(old) < 7), ["ignore_keys_for_eval"] * (len(old) < 6)
    new: list[ast.arg | str] = [*old[:2], *added[0], *old[2:], *added[1]]
    new += ["start_time", "learning_rate=None"]
    names = (each.partition("=")[0] for each in new if isinstance(each, str))
    is_hidden = any(_reads_outer(name, function, facts) for name in names)
    requires = {
        "the method read no outer variable with a new parameter's name": known(not is_hidden)
    }
    edits = [set_parameters(function, new)]
    fix = Fix("the method computes the same as before", edits, requires, needs="transformers 4.47")
    message = f"`Trainer` calls `{REPORT}` with other arguments"
    yield Finding(function, message, fix=fix, breaks_in="transformers 4.47")


def _reads_outer(name: str, function: ast.FunctionDef, facts: Facts) -> bool:
    named = facts.occurrences(name, function)
    return {type(each.ctx) for each in named if isinstance(each, ast.Name)} == {ast.Load}


def _override(function: ast.FunctionDef, cls: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    signature, name = function.args, function.name
    names = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
    new, place, since = ADDED[name]
    takes_it = signature.kwarg if place is None else signature.vararg or len(signature.args) > place
    if new in names or takes_it:
        return
    # The parameter must not hide a variable of an outer scope, such as a global `start_time`.
    hides = _reads_outer(new, function, facts)
    parameter = f"_{new}" if hides and place else new
    edits = [change_function(function, trailing={parameter: "None"})]
    if name == "compute_loss" and signature.args:
        edits += _unscaled(function, cls, facts)
    requires = {f"the method read no outer `{new}`": known(not hides or parameter != new)}
    fix = Fix("the method computes the same as before", edits, requires)
    message = f"`Trainer` now passes `{new}` to `{name}`"
    yield Finding(function, message, fix=fix, breaks_in=f"transformers {since}")


def _unscaled(function: ast.FunctionDef, cls: ast.ClassDef, facts: Facts) -> list[Edit]:
    if facts.classes.member(facts.site(cls), "loss_is_scaled_for_ga"):
        return []
    if facts.target_at(function).always_has("transformers 5.19"):
        return [add_attribute(facts.site(cls), "loss_is_scaled_for_ga = False")]
    first = function.body[min(ast.get_docstring(function) is not None, len(function.body) - 1)]
    return [
        insert_before(first, Code(f"{function.args.args[0].arg}.model_accepts_loss_kwargs = False"))
    ]
