"""A list that holds slices no longer indexes an array as a tuple does.

It raises an IndexError. A list of integers is another kind of index, and is left alone, as are
tensors, which still take such a list.

Example:
    - index = [slice(None)] * image.ndim; crop = image[index]
    + index = [slice(None)] * image.ndim; crop = image[tuple(index)]

Safety:
    Safe: a tuple is what NumPy made of the list.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Symbol, observed, replace, rule, safe
from autofix_codemods._written import text_around


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, "only integers, slices", facts):
        if isinstance(node, ast.Subscript):
            held = observed.value(node.slice, failure)
            if held.kind == "list" if held else isinstance(node.slice, ast.Call):
                yield _finding(node, facts)


@rule(
    "numpy-list-index",
    group="numpy",
    on=ast.Module,
    triggers=["slice"],
    breaks_in="numpy 1.23",
    needs_word="numpy",
    explain=explain,
)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    near = list(module.nodes_on(module.lines_naming("slice")))
    lists = {name for node in near if (name := _list_filled_by(node, facts))}
    lines = {
        *module.lines_naming("slice"),
        *(n for name in lists for n in module.lines_naming(name)),
    }
    for node in module.nodes_on(sorted(lines)):
        if not isinstance(node, ast.Subscript):
            continue
        index = node.slice
        is_named = isinstance(index, ast.Name) and index.id in lists
        if not (is_named or _holds_slices(index, facts)) or not _is_array(node.value, facts):
            continue
        if not is_named or facts.value(index, follow_callers=False).is_always("list"):
            yield _finding(node, facts)


def _finding(node: ast.Subscript, facts: Facts) -> Finding:
    index = node.slice
    edit = replace(index, Code("$tuple($index)", tuple=Symbol("builtins.tuple"), index=index))
    message = f"`{facts.text(index)}` is a list with slices, which no longer indexes arrays"
    return Finding(node, message, fix=safe("NumPy read the list as this tuple", edit))


def _is_array(node: ast.expr, facts: Facts) -> bool:
    if b"torch" not in facts.module.words:
        return facts.value(node, follow_callers=False).kinds <= {"array", None}
    is_near = any(word in text_around(node, facts) for word in ("np.", "numpy"))
    return is_near and "array" in facts.value(node, follow_callers=False).kinds


def _list_filled_by(node: ast.AST, facts: Facts) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)], value) if _holds_slices(value, facts):
            return name
        case ast.AugAssign(ast.Name(name), _, value) if _holds_slices(value, facts):
            return name
        case ast.Call(ast.Attribute(ast.Name(name), "append"), [item]) if _is_slice(item, facts):
            return name
    return None


def _holds_slices(node: ast.expr, facts: Facts) -> bool:
    if isinstance(node, ast.BinOp):
        return _holds_slices(node.left, facts) or _holds_slices(node.right, facts)
    if isinstance(node, ast.ListComp):
        return _is_slice(node.elt, facts)
    return isinstance(node, ast.List) and any(_is_slice(item, facts) for item in node.elts)


def _is_slice(node: ast.expr, facts: Facts) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_slice(node.body, facts) or _is_slice(node.orelse, facts)
    return facts.callee(node) == "builtins.slice"
