"""A loss or a sum has no axis to index.

Up to torch 0.3 a reduction had the shape (1,), and `loss.data[0]` gave its number. It stays right
for a loss with `reduction="none"`, for `mean(0)`, and for any batch or weight.

Example:
    - running += loss.data[0]
    + running += loss.item()

Safety:
    Safe where the source shows a tensor without axes, or calls `backward()` on it, which needs a
    single element. In that case the new code tests for axes when it runs.

Source:
    https://github.com/pytorch/pytorch/releases/tag/v0.4.0
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    bind,
    call_on,
    last_name,
    method,
    observed,
    proven,
    reaching,
    replace,
    rule,
    running_scope,
)

MESSAGE, SAME = "a tensor without axes cannot be indexed", "the new code reads the same element"
REDUCTIONS = ("sum", "mean")
CONVERSIONS = ("numpy", "cpu", "detach")


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, "index of a 0-dim tensor|array is 0-dimensional", facts):
        match node:
            case ast.Subscript(indexed, ast.Constant(0), ast.Load()):
                if isinstance(facts.parent(node), ast.Attribute | ast.Subscript):
                    new = Code("$tensor.reshape(-1)[0]", tensor=indexed)
                else:
                    new = Code("$tensor.item()", tensor=_unwrapped(indexed))
                yield Finding(node, MESSAGE, fix=Fix(SAME, [replace(node, new)]))


@rule(
    "scalar-indexing",
    group="torch",
    on=ast.Subscript,
    triggers=["0"],
    applies=lambda facts: facts.references.is_named("torch"),
    explain=explain,
)
def check(node: ast.Subscript, facts: Facts) -> Iterator[Finding]:
    match node:
        case ast.Subscript(indexed, ast.Constant(0), ast.Load()):
            tensor = _unwrapped(indexed)
        case _:
            return
    is_bare = tensor is indexed
    if last_name(tensor) == "self" or (is_bare and not _may_be_reduced(tensor, facts)):
        return
    if isinstance(choice := facts.parent(node), ast.IfExp) and method(choice.test) == "dim":
        return
    value = facts.value(tensor)
    if value.kinds - {None, "none", "tensor"}:
        return
    ranks = {each.rank for each in value.possibilities if each.kind != "none"}
    has_no_axes = proven(ranks == {0})
    if is_bare and not (has_no_axes & value.is_a("tensor")).is_yes:
        return
    if isinstance(facts.parent(node), ast.Attribute | ast.Subscript):
        # What follows needs a tensor, and works today if the element has axes of length one.
        if has_no_axes.is_yes:
            yield Finding(node, MESSAGE, fix=Fix(SAME, [replace(node, indexed)]))
        return
    if ranks and not ranks & {0, None}:
        return
    is_single = not has_no_axes.is_yes and _starts_backward(tensor, facts)
    is_named_loss = any("loss" in last_name(part).lower() for part in ast.walk(tensor))
    if 0 in ranks or is_single or (is_named_loss and "tensor" not in value.kinds):
        # With the shape (1,), the old line still works and gives a tensor.
        new = "$old if $tensor.dim() else $tensor.item()" if is_single else "$tensor.item()"
        edit = replace(node, Code(new, old=node, tensor=tensor))
        fix = Fix("`item()` gives the same number", [edit], either_way=is_single)
        is_unguarded = ~facts.is_guarded(node, errors=["IndexError"])
        when = {"the tensor has no axes": has_no_axes, "no handler expects the error": is_unguarded}
        yield Finding(node, MESSAGE, fix=fix, when=when, fold="axes")


def _may_be_reduced(tensor: ast.expr, facts: Facts) -> bool:
    """Whether a variable is one of the results of a function of the project that reduces."""
    for binding in reaching(facts.module, tensor) if isinstance(tensor, ast.Name) else ():
        match facts.module.statement(binding.node):
            case ast.Assign([ast.Tuple()], ast.Call(callee)):
                if isinstance(found := facts.resolve(callee), Site):
                    return any(found.module.occurrences(word, found.node) for word in REDUCTIONS)
    return False


def _unwrapped(node: ast.expr) -> ast.expr:
    match node:
        case ast.Attribute(inner, "data"):
            return _unwrapped(inner)
        case ast.Call(ast.Attribute(inner, name), [], []) if name in CONVERSIONS:
            return _unwrapped(inner)
    return node


def _starts_backward(tensor: ast.expr, facts: Facts) -> bool:
    """Whether each definition that reaches here also reaches a `backward()` without a gradient."""
    if not isinstance(tensor, ast.Name):
        return False
    started = set()
    for mention in facts.occurrences(tensor.id, running_scope(facts.site(tensor))):
        call = call_on(facts.site(mention))
        if call and method(call) == "backward" and isinstance(mention, ast.Name):
            given = bind(call, "gradient=, *args, **kwargs")
            if given is not None and given.omits("gradient"):
                started.update(reaching(facts.module, mention))
    return bool(started) and started.issuperset(reaching(facts.module, tensor))
