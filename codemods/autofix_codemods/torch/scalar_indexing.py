"""A loss or a sum has no axis to index.

Up to torch 0.3 a reduction had the shape (1,), and `loss.data[0]` gave its number. It stays right
for a loss with `reduction="none"`, for `mean(0)`, and for any batch or weight.

Example:
    - running += loss.data[0]
    + running += loss.item()

Safety:
    Safe where the source shows a tensor without axes, or calls `backward()` on it, which needs a
    single element.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Site, observed, replace, rule, safe, unsafe
from autofix_codemods._written import GAP
from autofix_codemods.torch._calls import scope_of
from autofix_codemods.torch._hints import can_search_callers
from autofix_codemods.torch._values import shown

MESSAGE = "a tensor without axes cannot be indexed"
FIRST = {
    b"data": re.compile(rf"\.data\[{GAP}0{GAP}\]"),
    b"numpy": re.compile(rf"\.numpy\({GAP}\)\[{GAP}0{GAP}\]"),
    b"cpu": re.compile(rf"\.cpu\({GAP}\)\[{GAP}0{GAP}\]"),
}
CONVERSIONS = ("numpy", "cpu", "detach")
_FLAT = re.compile(r"\.(?:(?:view|reshape)\(-1\)|flatten\(\))(?:\.(?:float|double|long)\(\))?$")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, "index of a 0-dim tensor|array is 0-dimensional", facts):
        match node:
            case ast.Subscript(indexed, ast.Constant(0), ast.Load()):
                if isinstance(facts.parent(node), ast.Attribute | ast.Subscript):
                    new = Code("$tensor.reshape(-1)[0]", tensor=indexed)
                else:
                    new = Code("$tensor.item()", tensor=_unwrapped(indexed))
                yield Finding(node, MESSAGE, fix=safe("it is the same element", replace(node, new)))


@rule(
    "scalar-indexing",
    group="torch",
    on=ast.Module,
    triggers=("data", "numpy", "cpu"),
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    patterns = (pattern for word, pattern in FIRST.items() if word in module.words)
    for node in module.nodes_on(sorted({n for p in patterns for n in module.lines_matching(p)})):
        if not isinstance(node, ast.Subscript) or not isinstance(node.ctx, ast.Load):
            continue
        tensor = _unwrapped(node.value)
        if getattr(node.slice, "value", None) != 0 or tensor is node.value:
            continue
        possible = shown(tensor, facts, can_search_callers(facts))
        if {each.kind for each in possible} - {None, "tensor"}:
            continue
        edit = replace(node, Code("$tensor.item()", tensor=tensor))
        scalars = [each.is_scalar or _reduces_flat(each.made_at) for each in possible if each.kind]
        if isinstance(facts.parent(node), ast.Attribute | ast.Subscript):
            # What follows needs a tensor, and works today if the element has axes of length one.
            if scalars and all(scalars):
                fix = safe("it is the same element", replace(node, node.value))
                yield Finding(node, MESSAGE, fix=fix)
        elif (scalars and all(scalars)) or _starts_backward(tensor, facts):
            yield Finding(node, MESSAGE, fix=safe("`item()` gives the same number", edit))
        elif (
            any(scalars)
            or any(each.is_scalar for each in possible)
            or (not scalars and "loss" in ast.unparse(tensor).lower())
        ):
            fix = unsafe("the tensor has a single element", edit)
            yield Finding(node, MESSAGE, fix=fix, severity="warning")


def _reduces_flat(made: Site | None) -> bool:
    """`x.view(-1).float().sum(0)` reduces the only axis."""
    match made and made.node:
        case ast.Call(ast.Attribute(inner, "sum" | "mean"), [ast.Constant(0)], []):
            return bool(_FLAT.search(ast.unparse(inner)))
    return False


def _unwrapped(node: ast.expr) -> ast.expr:
    match node:
        case ast.Attribute(inner, "data"):
            return _unwrapped(inner)
        case ast.Call(ast.Attribute(inner, name), [], []) if name in CONVERSIONS:
            return _unwrapped(inner)
    return node


def _starts_backward(tensor: ast.expr, facts: Facts) -> bool:
    """The name has one value, or is not assigned between its `backward()` and here."""
    if not isinstance(tensor, ast.Name):
        return False
    nodes = list(ast.walk(scope_of(tensor, facts)))
    names = [node for node in nodes if isinstance(node, ast.Name) and node.id == tensor.id]
    stores = [name.lineno for name in names if isinstance(name.ctx, ast.Store)]
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(ast.Name(tensor.id), "backward"), [], keywords):
                first, last = sorted((node.lineno, tensor.lineno))
                is_seeded = any(keyword.arg in ("gradient", None) for keyword in keywords)
                if not is_seeded and not any(first < line < last for line in stores):
                    return True
    return False
