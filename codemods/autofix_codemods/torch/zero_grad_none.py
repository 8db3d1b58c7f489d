"""`zero_grad()` sets gradients to None instead of filling them with zeros.

Code that writes or reads `.grad` after `zero_grad()` and before the next `backward()` raises, or
silently skips every parameter behind an `is not None` check.

Example:
    - optimizer.zero_grad()
    + optimizer.zero_grad(set_to_none=False)
      for p, g in zip(model.parameters(), averaged):
          p.grad.add_(g)

Safety:
    Safe where nothing in between can compute gradients and the project has no `zero_grad` of its
    own. Code that is ready for None is left alone, unless its check skips a write of new values
    and no pin shows that it was written for torch 2.
    Parameters that get no gradient in some steps also changed: they no longer move by
    momentum or weight decay. The source does not show that, so it is not reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Note,
    change_call,
    is_pure,
    last_name,
    method,
    proven,
    rule,
)

LISTING = ("parameters", "named_parameters", "items", "values", "zero_grad")
OF_A_MODEL = ("weight", "bias", "param")
TAKE_VALUES = ("add_", "sub_", "copy_", "addcmul_", "addcdiv_", "index_add_", "scatter_add_")


@rule(
    "zero-grad-none",
    group="torch",
    on=ast.Expr,
    triggers=["zero_grad"],
    breaks_in="torch 2.0",
    is_silent=True,
)
def check(statement: ast.Expr, facts: Facts) -> Iterator[Finding]:
    call = statement.value
    if not isinstance(call, ast.Call) or method(call) != "zero_grad":
        return
    if call.args or call.keywords:
        return
    block = facts.module.block(statement)
    rest = block[block.index(statement) + 1 :]
    for later in rest if any(facts.occurrences("grad", each) for each in rest) else ():
        nodes = list(ast.walk(later))
        if any(_may_fill_gradients(node, facts) for node in nodes) or _handles_none(nodes):
            return
        if use := next((node for node in nodes if _needs_a_tensor(node, call, facts)), None):
            edit = change_call(call, add={"set_to_none": "False"})
            is_own = facts.references.defines("zero_grad", facts.site(call))
            when = {"this is torch's `zero_grad`, not the project's own": proven(is_own.is_no)}
            fix = Fix("the gradients are zeros again", [edit], needs="torch 1.7")
            notes = [Note(use, "this needs the gradient to be a tensor")]
            yield Finding(call, "`zero_grad()` now leaves `.grad` as None", notes, fix, when=when)
            return


def _is_grad(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "grad"


def _needs_a_tensor(node: ast.AST, zeroing: ast.Call, facts: Facts) -> bool:
    if not isinstance(node, ast.Attribute) or node.attr != "grad" or facts.library_name(node):
        return False
    is_used = isinstance(
        facts.parent(node), ast.Attribute | ast.Subscript | ast.AugAssign | ast.BinOp
    )
    if not is_used or not _may_be_zeroed(node.value, zeroing, facts):
        return False
    if facts.is_guarded(node, errors=("AttributeError", "TypeError", "BaseException")).is_yes:
        return False
    earlier = facts.guards.controlling_tests(facts.module, zeroing)
    tests = (t for t in facts.guards.controlling_tests(facts.module, node) if t not in earlier)
    checks = [test for test in tests if any(map(_is_grad, ast.walk(test)))]
    if not checks:
        return True
    is_skipped = all(_only_skips(check, facts) for check in checks) and _takes_values(node, facts)
    return is_skipped and not facts.predates("torch 2.0").is_no


def _only_skips(check: ast.expr, facts: Facts) -> bool:
    """Whether nothing else is done where the gradient is None."""
    match facts.parent(check), check:
        case ast.If(_, otherwise), ast.Compare(_, [ast.Is() | ast.Eq()]):
            pass
        case ast.If(_, _, otherwise), _:
            pass
        case _:
            return False
    return all(isinstance(statement, ast.Continue | ast.Pass) for statement in otherwise)


def _may_be_zeroed(owner: ast.expr, zeroing: ast.Call, facts: Facts) -> bool:
    """A tensor with a name of its own is an input, unless the optimizer is built with it."""
    if not isinstance(owner, ast.Name) or not (made := facts.definitions(owner).items):
        return True
    parts = [part for each in made for part in ast.walk(each.node)]
    if any(
        isinstance(p, ast.Subscript) or last_name(p).lower().startswith(OF_A_MODEL) for p in parts
    ):
        return True
    built = facts.definitions(zeroing.func.value) if isinstance(zeroing.func, ast.Attribute) else ()
    return any(each.module.occurrences(owner.id, each.node) for each in built)


def _takes_values(gradient: ast.AST, facts: Facts) -> bool:
    """To read, scale or clear zeros changes nothing, so to skip that loses nothing."""
    for outer in facts.ancestors(gradient):
        if isinstance(outer, ast.AugAssign):
            return outer.target is gradient and isinstance(outer.op, ast.Add | ast.Sub)
        if not isinstance(outer, ast.Attribute | ast.Subscript):
            return isinstance(outer, ast.Assign) and gradient in outer.targets
        if last_name(outer) in TAKE_VALUES:
            return True
        gradient = outer
    return False


def _handles_none(nodes: list[ast.AST]) -> bool:
    """Whether a gradient is assigned before it is used."""
    return any(isinstance(n, ast.Assign) and any(map(_is_grad, n.targets)) for n in nodes)


def _may_fill_gradients(node: ast.AST, facts: Facts) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = last_name(node.func)
    if "backward" in name or name in ("step", "closure"):
        return True
    if facts.library_name(node.func) or name in LISTING or name.endswith("_"):
        return False
    return not (any(map(_is_grad, ast.walk(node.func))) or is_pure(node, facts).is_yes)
