"""A gradient that the code makes and sums by hand is None after `zero_grad()`.

No `backward()` fills it, so `x.grad += ...` raises. `zero_grad()` used to keep the tensor.

Example:
      blend.grad = torch.zeros(())
      for batch in batches:
    -     optimizer.zero_grad()
    +     optimizer.zero_grad(set_to_none=False)
          blend.grad += estimate(batch)

Safety:
    Safe where the optimizer holds only that tensor.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    Facts,
    Finding,
    Fix,
    Note,
    can_follow,
    change_call,
    rule,
    running_scope,
)


@rule(
    "hand-made-gradient",
    group="torch",
    on=ast.AugAssign,
    triggers=["grad"],
    needs_word="zero_grad",
    breaks_in="torch 2.0",
)
def check(update: ast.AugAssign, facts: Facts) -> Iterator[Finding]:
    if not (isinstance(gradient := update.target, ast.Attribute) and gradient.attr == "grad"):
        return
    spelled, site = ast.unparse(gradient), facts.site(update)
    stores = [
        facts.site(node)
        for node in facts.occurrences("grad")
        if isinstance(outer := facts.parent(node), ast.Assign) and node in outer.targets
        if ast.unparse(node) == spelled
    ]
    tests = facts.guards.controlling_tests(facts.module, update)
    if not stores or any(spelled in ast.unparse(test) for test in tests):
        return
    for name in facts.occurrences("zero_grad", running_scope(site)):
        match facts.parent(name):
            case ast.Call(ast.Attribute(optimizer), [], []) as call:
                held, zeroing = _parameters(optimizer, facts), facts.site(call)
                near = [each for each in stores if running_scope(each) is running_scope(site)]
                is_lost = all(can_follow(site, zeroing, each) for each in near or [zeroing])
                if ast.unparse(gradient.value) in held and is_lost:
                    edit = change_call(call, add={"set_to_none": "False"})
                    is_alone = len(held) == 1
                    fix = Fix(
                        "the gradient is a tensor of zeros again",
                        [edit],
                        either_way=is_alone,
                        needs="torch 1.7",
                    )
                    notes = [Note(update, "this needs the gradient to be a tensor")]
                    when = {"no `backward()` fills the gradient in between": UNKNOWN}
                    message = f"`zero_grad()` now sets `{spelled}` to None"
                    yield Finding(call, message, notes, fix, when=when)


def _parameters(optimizer: ast.expr, facts: Facts) -> list[str]:
    """The tensors that one of torch's optimizers is built with, if they are listed there."""
    match facts.definitions(optimizer).items:
        case [made] if facts.about(made).callee(made.node).startswith("torch.optim."):
            assert isinstance(made.node, ast.Call)
            named = [each.value for each in made.node.keywords if each.arg == "params"]
            for listed in [*named, *made.node.args][:1]:
                return [*map(ast.unparse, getattr(listed, "elts", ()))]
    return []
