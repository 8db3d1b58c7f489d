"""A gradient that was put aside before `zero_grad()` no longer follows later steps.

`zero_grad()` used to clear the tensor and `backward()` to fill it again, so a list of gradients
could be made once. Now each step has new tensors, and the list keeps the first step's values.

Example:
      gradients = [p.grad for p in model.parameters()]
      for batch in batches:
    -     optimizer.zero_grad()
    +     optimizer.zero_grad(set_to_none=False)
          model(batch).backward()
          for gradient in gradients:
              gradient.clamp_(-1, 1)

Safety:
    Code for torch 2 may keep an earlier gradient on purpose, so the edit is safe only in code
    that is known to be older, and where the project has no `zero_grad` of its own.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    can_follow,
    change_call,
    method,
    proven,
    rule,
    running_scope,
)
from autofix_codemods.torch._gradient_aliases import is_gradient, storage_of


@rule(
    "kept-gradient",
    group="torch",
    on=ast.Call,
    triggers=["zero_grad"],
    needs_word="grad",
    breaks_in="torch 2.0",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) != "zero_grad" or call.args or call.keywords:
        return
    zeroing = facts.site(call)
    for kept in _kept_gradients(facts):
        reads = (each for each in facts.readers(kept) if each != kept)
        if read := next((each for each in reads if _outlasts(kept, zeroing, each)), None):
            edit = change_call(call, add={"set_to_none": "False"})
            is_own = facts.references.defines("zero_grad", zeroing)
            yield Finding(
                call,
                "`zero_grad()` now replaces a gradient that was put aside",
                [Note(kept, "the gradient is put aside here"), Note(read, "this reads it later")],
                Fix("each step fills the same tensor again", [edit], needs="torch 1.7"),
                when={"this is torch's `zero_grad`, not the project's own": proven(is_own.is_no)},
                changed_in="torch 2.0",
            )
            return


def _kept_gradients(facts: Facts) -> Iterator[Site]:
    """The assigned values that are gradients, or collections of them, and not copies."""
    for statement in dict.fromkeys(map(facts.module.statement, facts.occurrences("grad"))):
        if not isinstance(statement, ast.Assign) or any(map(is_gradient, statement.targets)):
            continue
        match statement.value:
            case ast.ListComp(item) | ast.DictComp(_, item):
                items = [item]
            case ast.List(items) | ast.Tuple(items):
                pass
            case item:
                items = [item]
        held = (storage_of(each, facts) for each in items)
        if any(is_gradient(each) and not facts.library_name(each) for each in held):
            yield facts.site(statement.value)


def _outlasts(kept: Site, zeroing: Site, read: Site) -> bool:
    """Whether the value is read after a step that it was not taken from."""
    if running_scope(read) is not (step := running_scope(zeroing)):
        return False
    if running_scope(kept) is not step:
        is_set_up = getattr(running_scope(kept), "name", "__init__") == "__init__"
        return is_set_up and can_follow(read, zeroing)
    is_before = can_follow(zeroing, kept) and not can_follow(kept, zeroing)
    return is_before and can_follow(read, zeroing) and can_follow(zeroing, read)
