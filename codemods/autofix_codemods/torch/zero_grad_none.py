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
    own. Code that is ready for None is left alone, unless its check skips a write of new values.
    Parameters that get no gradient in some steps also changed: they no longer move by
    momentum or weight decay. The source does not show that, so it is not reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Note,
    Severity,
    change_call,
    last_name,
    method,
    rule,
    safe,
    unsafe,
)
from autofix_codemods.torch._none_checks import none_checks, only_skips
from autofix_codemods.torch._project import project_defines

LISTING = ("parameters", "named_parameters", "items", "values", "zero_grad")
OF_A_MODEL = ("weight", "bias", "param", "[")
TAKE_VALUES = ("add_", "sub_", "copy_", "addcmul_", "addcdiv_", "index_add_", "scatter_add_")
NEEDS = "torch 1.7"


@rule("zero-grad-none", group="torch", on=ast.Expr, triggers=["zero_grad"], breaks_in="torch 2.0")
def check(statement: ast.Expr, facts: Facts) -> Iterator[Finding]:
    call = statement.value
    if not isinstance(call, ast.Call) or method(call) != "zero_grad":
        return
    if call.args or call.keywords:
        return
    block = facts.module.block(statement)
    for later in block[block.index(statement) + 1 :]:
        nodes = list(ast.walk(later))
        if any(_may_fill_gradients(node, facts) for node in nodes) or _handles_none(nodes):
            return
        if use := next((node for node in nodes if _needs_a_tensor(node, call, facts)), None):
            edit = change_call(call, add={"set_to_none": "False"})
            fix = safe("the gradients are zeros again", edit, needs=NEEDS)
            if project_defines("zero_grad", facts):
                fix = unsafe(
                    "this is torch's `zero_grad`, not the project's own", edit, needs=NEEDS
                )
            message = "`zero_grad()` now leaves `.grad` as None"
            notes = [Note(use, "this needs a tensor")]
            severity: Severity = "error" if fix.holds.is_yes else "warning"
            yield Finding(call, message, notes, fix, severity)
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
    checks = list(none_checks(node, zeroing.lineno, facts))
    return not checks or (all(map(only_skips, checks)) and _takes_values(node, facts))


def _may_be_zeroed(owner: ast.expr, zeroing: ast.Call, facts: Facts) -> bool:
    """A tensor with a name of its own is an input, unless the optimizer is built with it."""
    made = facts.assigned_values(owner) if isinstance(owner, ast.Name) else []
    if made and any(word in ast.unparse(each).lower() for each in made for word in OF_A_MODEL):
        return True
    built = facts.assigned_values(getattr(zeroing.func, "value", zeroing))
    names = {getattr(node, "id", "") for each in built for node in ast.walk(each)}
    return not made or ast.unparse(owner) in names


def _takes_values(gradient: ast.AST, facts: Facts) -> bool:
    """To read, scale or clear zeros changes nothing, so to skip that loses nothing."""
    for outer in facts.ancestors(gradient):
        if isinstance(outer, ast.AugAssign):
            return outer.target is gradient and isinstance(outer.op, ast.Add | ast.Sub)
        if not isinstance(outer, ast.Attribute | ast.Subscript):
            return isinstance(outer, ast.Assign) and gradient in outer.targets
        if getattr(outer, "attr", "") in TAKE_VALUES:
            return True
        gradient = outer
    return False


def _handles_none(nodes: list[ast.AST]) -> bool:
    """A gradient is assigned before it is used."""
    return any(isinstance(n, ast.Assign) and any(map(_is_grad, n.targets)) for n in nodes)


def _may_fill_gradients(node: ast.AST, facts: Facts) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = last_name(node.func)
    if "backward" in name or name in ("step", "closure"):
        return True
    if facts.library_name(node.func) or name in LISTING or name.endswith("_"):
        return False
    receiver = getattr(node.func, "value", node.func)
    return not any(map(_is_grad, ast.walk(receiver))) and name not in ("clone", "detach", "to")
