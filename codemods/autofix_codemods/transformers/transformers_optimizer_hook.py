"""`Trainer` no longer calls an override of `create_optimizer_and_scheduler`.

It calls `create_optimizer` and `create_scheduler`, so the subclass silently trains with the default
optimizer and schedule. The fix adds a `create_optimizer` that calls the override. A helper that had
one of the two names becomes `build_optimizer` or `build_scheduler`, as the trainer would call it.

Example:
    + def create_optimizer(self, model=None):
    +     self.create_optimizer_and_scheduler(self.state.max_steps)
    +     return self.optimizer
    +
      def create_optimizer_and_scheduler(self, num_training_steps):

Safety:
    Safe, unless other code calls the two methods on some object. If a subclass overrides or calls
    them too, it is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Site,
    add_method_before,
    insert_before,
    is_super,
    known,
    method,
    own_method,
    proven,
    rename_function,
    replace,
)

from ._gate import library_rule
from ._objects import TRAINER, instances, is_instance, receiver
from ._trainer_classes import own_calls, restored_method, super_calls, trainers_with

BOTH, OPTIMIZER, SCHEDULER = (
    "create_optimizer_and_scheduler",
    "create_optimizer",
    "create_scheduler",
)


@library_rule(
    "transformers-optimizer-hook",
    __doc__,
    on=ast.FunctionDef,
    triggers=[BOTH],
    breaks_in="5.1",
    needs_texts=("Trainer",),
    is_silent=True,
)
def check(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.classes.around(facts.site(function))
    if not cls or own_method(cls, BOTH) is not function or _is_as_the_librarys(function):
        return
    # An override in an ancestor gets the fix, and a copied loop calls the method itself.
    uncalled = [each for each in trainers_with(cls, facts) if not own_calls(each, BOTH, facts)]
    if not uncalled or facts.classes.member(cls, BOTH, after=cls):
        return
    if any(instances(each, TRAINER, facts) for each in _other_callers(BOTH, facts)):
        return
    heirs = facts.classes.subclasses(cls)
    others = (each for name in (OPTIMIZER, SCHEDULER) for each in _other_callers(name, facts))
    requires = {
        f"no subclass used `{OPTIMIZER}` too": heirs.all(
            lambda heir: known(not heir.module.occurrences(OPTIMIZER, heir.node))
        ),
        "only the class itself calls the methods that make the optimizer and the schedule": proven(
            all(is_instance(each, TRAINER, facts).is_no for each in others)
        ),
    }
    bridge = add_method_before(facts.site(function), Code(restored_method(OPTIMIZER)))
    edits = [bridge, *_out_of_the_way(cls, facts)]
    fix = Fix("the override makes the optimizer again", edits, requires, needs="transformers 5.3")
    advice = "" if fix.holds.is_yes else f"Move its work into `{OPTIMIZER}` and `{SCHEDULER}`."
    yield Finding(function, f"`Trainer` no longer calls `{BOTH}`", fix=fix, advice=advice)


def _is_as_the_librarys(function: ast.FunctionDef) -> bool:
    body = function.body[ast.get_docstring(function) is not None :]
    calls = [each.value if isinstance(each, ast.Expr | ast.Return) else each for each in body]
    given = [each for call in calls if isinstance(call, ast.Call) for each in ast.walk(call)]
    is_plain = not any(isinstance(each, ast.BinOp | ast.Constant) for each in given)
    return is_plain and [each and method(each) for each in calls] in (
        [OPTIMIZER, SCHEDULER],
        [BOTH],
    )


def _other_callers(name: str, facts: Facts) -> list[Site]:
    uses = facts.references.attributes(name, ast.Load, facts.file, of_self=False)
    return [owner for owner in map(receiver, uses) if not is_super(owner.node)]


def _out_of_the_way(cls: Site, facts: Facts) -> Iterator[Edit]:
    """Keeps the class's own calls from reaching the new `create_optimizer`, which calls them."""
    made = "self.build_optimizer" if own_method(cls, OPTIMIZER) else f"super().{OPTIMIZER}"
    renamed = {OPTIMIZER: made}
    # The trainer calls `create_scheduler` too, which is harmless only if it keeps a schedule.
    if (own := own_method(cls, SCHEDULER)) and not _keeps_a_schedule(cls.at(own)):
        renamed[SCHEDULER] = "self.build_scheduler"
    for name, new in renamed.items():
        if own := own_method(cls, name):
            yield rename_function(own, new.removeprefix("self."))
        for use in facts.classes.on_self(cls, name, ast.Load):
            assert isinstance(use.node, ast.expr)
            yield replace(use.node, new)
    for call in super_calls(cls, BOTH):
        yield insert_before(facts.module.statement(call), Code(f"{made}()"))
        yield replace(call.func, renamed.get(SCHEDULER, f"self.{SCHEDULER}"))


def _keeps_a_schedule(function: Site) -> bool:
    named = function.module.occurrences("lr_scheduler", function.node)
    return any(isinstance(function.module.parent(each), ast.Compare) for each in named)
