"""What torch makes of a write to an expansion, and which expansions an object keeps."""

from __future__ import annotations

import ast
from typing import cast

from autofix.inference.callers import unit_of
from autofix.inference.events import EventLog, Write
from autofix.inference.tables.operations import FILLS_EVERY_REPEAT, MASKED_FILLS, OPERATIONS
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import assigned_whole
from autofix.semantic.module import Site
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import literal, method

_EXPANDING = tuple(name for name, row in OPERATIONS.items() if row.result == "expanded")
_Place = tuple[type[ast.expr], str]
"""An attribute of `self`, or a string key of any mapping."""


def is_refused(write: Write) -> bool:
    """Whether torch raises at once. An index that is not shown may pick a single repeat."""
    return write.operation not in (*FILLS_EVERY_REPEAT, "item", "unknown")


def is_fill(write: Write) -> bool:
    return write.operation in FILLS_EVERY_REPEAT


def is_masked_fill(write: Write) -> bool:
    """Whether it may pick only some repeats of an element, and yet reaches them all."""
    return write.operation in MASKED_FILLS and not _picks_by_value(write.site.node)


def _picks_by_value(store: ast.AST) -> bool:
    """Whether it is like `x[x < floor] = floor`, which treats all repeats alike."""
    match store:
        case ast.Assign([ast.Subscript(whole, ast.Attribute(mask, "data") | mask)], value):
            if isinstance(mask, ast.Compare) and ast.unparse(mask.left) == ast.unparse(whole):
                numbers = (value, *mask.comparators)
                is_one_bound = len(set(map(ast.unparse, numbers))) == 1
                return is_one_bound or all(type(literal(n)) in (int, float) for n in numbers)
    return False


def is_one_item(write: Write, log: EventLog) -> bool:
    """Whether a computed index picks the tensor from a list that holds plain ones too."""
    item = _written(write.site.node)
    if write.index or not isinstance(item, ast.Subscript) or type(literal(item.slice)) is int:
        return False
    return any(not each.ref.obj.expansion for each in log.writes_at[write.site])


def may_keep_size(expansion: Site) -> bool:
    """Whether the sizes are computed. Sizes that are all written out are taken to repeat."""
    match expansion.node:
        case ast.Call(ast.Attribute(_, name), sizes) if name in _EXPANDING:
            return not all(isinstance(literal(size), int) for size in sizes)
    return False


def only_adds_axis(expansion: Site) -> bool:
    """Whether it is like `expand(1, n)`, where the other sizes may well be the tensor's own."""
    given = expansion.node.args if isinstance(expansion.node, ast.Call) else []
    return bool(given) and literal(getattr(given[0], "elts", given)[0]) == 1


def kept_at(write: Write) -> Site | None:
    """An expansion that another method stores where this write takes its tensor from."""
    storage, module = write.ref.obj.meta.storage, write.site.module
    if not (storage.is_kept or storage.is_argument) or write.index or not is_refused(write):
        return None
    if not module.occurrences("expand") and not module.occurrences("expand_as"):
        return None
    owner = Classes.around(write.site)
    stored = _stored_expansions(owner) if owner else {}
    origin = write.ref.obj.site
    for node in (_written(write.site.node), origin.node if origin else None):
        for expansion in stored.get(_place(node), ()):
            if unit_of(expansion) != unit_of(write.site):
                return expansion
    return None


def _written(node: ast.AST) -> ast.AST:
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        node = node.func.value
    return node.target if isinstance(node, ast.AugAssign) else node


def _place(node: ast.AST | None) -> _Place | None:
    match node:
        case ast.Subscript(_, ast.Constant(str(key))):
            return ast.Subscript, key
        case ast.Attribute(_, name) if is_of_self(node):
            return ast.Attribute, name
    return None


def _stored_expansions(owner: Site) -> dict[_Place | None, list[Site]]:
    module, key = owner.module, (_stored_expansions, owner.node)
    if key not in module.memo:
        found: dict[_Place | None, list[Site]] = {}
        mentions = (node for name in _EXPANDING for node in module.occurrences(name, owner.node))
        for statement in map(module.statement, mentions):
            for target in statement.targets if isinstance(statement, ast.Assign) else ():
                value = assigned_whole(owner.at(target))
                if value and _place(target) and _repeats(value.node) and not _is_built(value):
                    found.setdefault(_place(target), []).append(value)
        module.memo[key] = found
    return cast(dict[_Place | None, list[Site]], module.memo[key])


def _repeats(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or method(node) not in _EXPANDING:
        return False
    sizes = [size for each in node.args for size in getattr(each, "elts", [each])]
    return any(literal(size) not in (1, -1) for size in sizes)


def _is_built(value: Site) -> bool:
    """The interpreter sees for itself what a constructor leaves in an attribute."""
    statement = value.module.statement(value.node)
    is_attribute = isinstance(statement, ast.Assign) and is_of_self(statement.targets[0])
    return is_attribute and getattr(unit_of(value).node, "name", "") == "__init__"
