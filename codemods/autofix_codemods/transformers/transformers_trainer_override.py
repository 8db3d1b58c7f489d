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
    Safe. The new parameters go last, and are not used. An override of a private step whose
    parameters have changed in other ways is reported.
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
)

from ._gate import library_rule
from ._objects import TRAINER, library_class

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
CHANGED = {"_maybe_log_save_evaluate": ("start_time", "4.47"), "_save_checkpoint": ("", "4.47")}


@library_rule(
    "transformers-trainer-override",
    __doc__,
    on=ast.FunctionDef,
    triggers=[*ADDED, *CHANGED],
    breaks_in="4.0",
    needs_texts=("Trainer",),
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.parent(function)
    if function.name in (*ADDED, *CHANGED) and isinstance(cls, ast.ClassDef):
        # A mixin becomes a trainer in the classes that use it.
        site, is_mixin = facts.site(cls), not cls.bases and function.name in ADDED
        users = facts.classes.subclasses(site) if is_mixin else [site]
        if any(library_class(user, TRAINER, facts) for user in users):
            yield from _override(function, cls, facts)


def _override(function: ast.FunctionDef, cls: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    signature, name = function.args, function.name
    names = [each.arg for each in (*signature.args, *signature.kwonlyargs)]
    if name in CHANGED:
        new, since = CHANGED[name]
        is_old = new not in names if new else len(names) - len(signature.defaults) > 3
        if is_old and not signature.vararg:
            message = f"`Trainer` calls `{name}` with other arguments"
            advice = "Take the parameters of today's method, or move the work into a callback."
            yield Finding(function, message, advice=advice, breaks_in=f"transformers {since}")
        return
    new, place, since = ADDED[name]
    takes_it = signature.kwarg if place is None else signature.vararg or len(signature.args) > place
    if new in names or takes_it:
        return
    # The parameter must not hide a variable of an outer scope, such as a global `start_time`.
    uses = {type(n.ctx) for n in facts.occurrences(new, function) if isinstance(n, ast.Name)}
    hides = uses == {ast.Load}
    parameter = f"_{new}" if hides and place else new
    edits = [change_function(function, trailing={parameter: "None"})]
    if name == "compute_loss" and signature.args:
        edits += _unscaled(function, cls, facts)
    requires = {f"the method read no outer `{new}`": known(not hides or parameter != new)}
    fix = Fix("the method computes what it did", edits, requires)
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
