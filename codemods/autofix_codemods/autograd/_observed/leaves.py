"""An update of a leaf belongs under `no_grad`. A computation that starts from one needs a copy.

No run can tell the two apart, since the unedited program never gets past the write.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import UNTESTED, Code, Facts, Fix, Symbol, observed, put_under, safe, unsafe
from autofix_codemods.autograd._observed import readers
from autofix_codemods.autograd._observed.places import Place
from autofix_codemods.autograd._observed.writes import Ways

_UPDATE = "the same values are stored, and no gradient can pass through this write"
_MEANT = "assumes that the stored values are meant to change, with no gradient through this line"
_COPY = "the result is the same, and a leaf cannot take it"
_NOT_MEANT = "assumes that the leaf is not meant to change"


def fixes(
    fault: observed.InPlaceError, write: observed.Access, written: list[Place], facts: Facts
) -> Iterator[Fix]:
    if not written:
        return
    place, ways = written[0], Ways(fault, write, written, facts)
    statement, holders = place.statement, place.frame.holders
    is_variable = all(name.isidentifier() for name in holders)
    in_forward = any(frame.function == "forward" for frame in write.stack) and not write.in_hook
    is_step = "grad" in ast.unparse(statement).replace("requires_grad", "")
    if not _stands_alone(place, write):
        computes = write.in_library or (is_variable and not is_step)
    else:
        is_used = is_variable and any(_is_used_later(name, place) for name in holders)
        computes = is_used and not is_step and _may_take_gradient(place, facts)
        if not computes:
            edit = put_under([statement], Code("$no_grad()", no_grad=Symbol("torch.no_grad")))
            is_clear = is_step or not (in_forward or _may_take_gradient(place, facts))
            yield safe(_UPDATE, place.edit(edit)) if is_clear else unsafe(_MEANT, place.edit(edit))
            return
    # Autograd never let a pass change its leaves, so no later pass can rely on the write.
    for fix in [*ways.shown_safe(), *ways.unread(), *ways.assumed()]:
        is_clear = computes and (
            write.in_library
            or all(each.is_yes or each is UNTESTED for each in fix.requires.values())
        )
        yield safe(_COPY, *fix.edits) if is_clear else unsafe(_NOT_MEANT, *fix.edits)


def _stands_alone(place: Place, write: observed.Access) -> bool:
    """The statement is there for the write, so `no_grad` around it takes no other gradient away."""
    statement = place.statement
    if write.in_library and (len(write.stack) < 2 or not write.stack[-2].in_project):
        return False
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Subscript) for target in statement.targets) and (
            place.node in statement.targets
        )
    if isinstance(statement, ast.AugAssign):
        return place.node is statement or place.node is statement.target
    link = statement.value if isinstance(statement, ast.Expr) else None
    while isinstance(link, ast.Call) and link is not place.node:
        method = link.func
        link = (
            method.value if isinstance(method, ast.Attribute) and method.attr[-1] == "_" else None
        )
    return link is not None and link is place.node


def _is_used_later(name: str, place: Place) -> bool:
    """Not as the variable of a loop over parameters, which only ever updates them."""
    around = place.site.module.ancestors(place.statement)
    targets = [node for up in around if isinstance(up, ast.For) for node in ast.walk(up.target)]
    is_looped = any(getattr(target, "id", None) == name for target in targets)
    return not is_looped and readers.is_read_later(name, place)


def _may_take_gradient(place: Place, facts: Facts) -> bool:
    """The written value names a tensor that needs a gradient, or calls what may be a layer."""
    held = {value.name: value for value in place.frame.values}
    statement = place.statement
    sources = observed.arguments(place.node)
    if isinstance(statement, ast.Assign | ast.AugAssign):
        sources = [statement.value]
    for node in (part for source in sources for part in ast.walk(source)):
        if isinstance(node, ast.Call):
            owner = ast.unparse(getattr(node.func, "value", node.func))
            if owner not in held and not facts.names.library_name(place.site.module, node.func):
                return True
        value = held.get(ast.unparse(node)) if isinstance(node, ast.expr) else None
        if value and value.requires_grad and value.name not in place.frame.holders:
            return True
    return False
