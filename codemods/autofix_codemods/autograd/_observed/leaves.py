"""An update of a leaf belongs under `no_grad`. A computation that starts from one needs a copy.

No run can tell the two apart, since the unedited program never gets past the write.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from autofix.codemod import UNTESTED, Facts, Fix, Remedy, Site, last_name, observed, proven
from autofix.codemod.observed_writes import is_read_later, stands_alone
from autofix_codemods.autograd._edits import fix_for
from autofix_codemods.autograd._observed.places import Place
from autofix_codemods.autograd._observed.writes import Ways

_MEANT = "the stored values are meant to change, with no gradient through this line"
_COPY = "the result is the same, and a leaf cannot take it"
_NOT_MEANT = "the leaf is not meant to change"
_LONGEST_CHAIN = 3


def fixes(
    fault: observed.InPlaceError, write: observed.Access, written: list[Place], facts: Facts
) -> Iterator[Fix]:
    if not written:
        return
    place, ways = written[0], Ways(fault, write, written, facts)
    statement, holders = place.statement, place.frame.holders
    is_variable = all(name.isidentifier() for name in holders)
    in_forward = any(frame.function == "forward" for frame in write.stack) and not write.in_hook
    is_step = _uses_gradient(place.site.at(statement), facts, _LONGEST_CHAIN)
    is_deep = write.in_library and (len(write.stack) < 2 or not write.stack[-2].in_project)
    if is_deep or not stands_alone(place.site):
        computes = write.in_library or (is_variable and not is_step)
    else:
        is_used = is_variable and any(_is_used_later(name, place) for name in holders)
        computes = is_used and not is_step and _may_take_gradient(place, facts)
        if not computes:
            is_meant = proven(is_step or not (in_forward or _may_take_gradient(place, facts)))
            yield fix_for([Remedy("no_grad", place.site, {_MEANT: is_meant}, (statement,))])
            return
    # Autograd never let a pass change its leaves, so no later pass can rely on the write.
    for fix in [*ways.shown_safe(), *ways.flag_off(), *ways.unread(), *ways.assumed()]:
        is_unread = all(each.is_yes or each is UNTESTED for each in fix.requires.values())
        is_clear = computes and (write.in_library or is_unread)
        yield replace(fix, reason=_COPY, requires={_NOT_MEANT: proven(is_clear)})


def _uses_gradient(code: Site, facts: Facts, depth: int) -> bool:
    """Whether code reads a `.grad` or calls `grad`, directly or through its variables."""
    for part in map(code.at, ast.walk(code.node)):
        if isinstance(part.node, ast.Attribute) and part.node.attr == "grad":
            return True
        if isinstance(part.node, ast.Name) and isinstance(part.node.ctx, ast.Load):
            if facts.about(part).library_name(part.node) == "torch.autograd.grad":
                return True
            made = facts.definitions(part) if depth else ()
            if any(_uses_gradient(each, facts, depth - 1) for each in made):
                return True
    return False


def _is_used_later(name: str, place: Place) -> bool:
    """The variable of a loop over parameters does not count, since it only ever updates them."""
    around = place.site.module.ancestors(place.statement)
    targets = [node for up in around if isinstance(up, ast.For) for node in ast.walk(up.target)]
    return name not in map(last_name, targets) and not is_read_later(name, place.site).is_no


def _may_take_gradient(place: Place, facts: Facts) -> bool:
    """Whether the written value names a tensor that needs a gradient, or may call a layer."""
    held = {value.name: value for value in place.frame.values}
    statement = place.statement
    sources = observed.arguments(place.node)
    if isinstance(statement, ast.Assign | ast.AugAssign):
        sources = [statement.value]
    for node in (part for source in sources for part in ast.walk(source)):
        if isinstance(node, ast.Call) and not facts.about(place.site).callee(node):
            owner = node.func.value if isinstance(node.func, ast.Attribute) else node.func
            if ast.unparse(owner) not in held:
                return True
        value = held.get(ast.unparse(node)) if isinstance(node, ast.expr) else None
        if value and value.requires_grad and value.name not in place.frame.holders:
            return True
    return False
