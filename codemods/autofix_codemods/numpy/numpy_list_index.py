"""A list that holds slices no longer indexes an array as a tuple does.

It raises an IndexError. A list of integers is another kind of index, and is left alone, as are
tensors, which still take such a list.

Example:
    - index = [slice(None)] * image.ndim; crop = image[index]
    + index = [slice(None)] * image.ndim; crop = image[tuple(index)]

Safety:
    Safe: a tuple is what NumPy made of the list. A list that may also hold only integers goes
    through a small function that tests it when the program runs.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    observed,
    replace,
    restored_definition,
    rule,
    running_scope,
)


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for node in observed.failing(failure, "only integers, slices", facts):
        if isinstance(node, ast.Subscript):
            held = observed.value(node.slice, failure)
            if held.kind == "list" if held else isinstance(node.slice, ast.Call):
                yield _finding(node, YES, facts)


@rule(
    "numpy-list-index",
    group="numpy",
    on=ast.Subscript,
    breaks_in="numpy 1.23",
    needs_word="numpy",
    explain=explain,
    applies=lambda facts: bool(facts.occurrences("slice")),
)
def check(node: ast.Subscript, facts: Facts) -> Iterator[Finding]:
    if not _may_hold_slices(node.slice, facts):
        return
    index = facts.value(node.slice, follow_callers=False)
    if not index.is_a("list").is_yes or not any("slice" in e.items for e in index.possibilities):
        return
    indexed = facts.value(node.value).present
    is_likely = indexed.kinds == {None} and not facts.occurrences("torch")
    if is_likely or ("array" in indexed.kinds and "instance" not in indexed.kinds):
        yield _finding(node, indexed.is_a("array"), facts)


def _may_hold_slices(index: ast.expr, facts: Facts) -> bool:
    """Inference is slow, so the index must be a list from a function that names `slice`."""
    steps = facts.backward_slice(index)
    lists = steps.where(
        lambda step: (
            isinstance(step.node, ast.List | ast.ListComp)
            or facts.callee(step.node) == "builtins.list"
        )
    )
    return any(facts.occurrences("slice", running_scope(made)) for made in lists)


def _always_holds_slices(index: ast.expr, facts: Facts) -> bool:
    if isinstance(index, ast.List):
        return any(facts.callee(each) == "builtins.slice" for each in index.elts)
    held = [each.items for each in facts.value(index, follow_callers=False).possibilities]
    return bool(held) and all("slice" in kinds and kinds <= {"slice", "none"} for kinds in held)


def _finding(node: ast.Subscript, is_array: Answer, facts: Facts) -> Finding:
    index = node.slice
    as_index = restored_definition(__file__, "arrays.as_index")
    convert = Symbol("builtins.tuple") if _always_holds_slices(index, facts) else as_index
    edit = replace(index, Code("$convert($index)", convert=convert, index=index))
    return Finding(
        node,
        f"`{facts.text(index)}` is a list with slices, which no longer indexes arrays",
        fix=Fix("NumPy read the list as this tuple", [edit], either_way=True),
        when={f"`{facts.text(node.value)}` is an array": is_array},
    )
