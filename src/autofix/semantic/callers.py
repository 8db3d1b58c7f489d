"""The caller search: the expressions that may name a function or class, and its calls."""

from __future__ import annotations

import ast
import sys

from autofix.semantic.answers import Found
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site
from autofix.semantic.scopes import scopes_around
from autofix.semantic.syntax import last_name

# So many mentions show how a definition is used, and more would only cost time.
ENOUGH_MENTIONS = 32
_TAKE_A_CLASS = ("isinstance", "issubclass", "super")


def mentions(definition: Site, classes: Classes, enough: int | None = None) -> Found[Site]:
    """Where it may be called or handed on. Any `other.name` may be a method of that name.

    With `enough`, the search stays near: it ends after about so many results, and for a method
    whose name other classes have too, it prefers the files that name the class.
    """
    references, name = classes.references, vars(definition.node)["name"]
    cls = definition.at(next(scopes_around(definition.module, definition.node)))
    if isinstance(definition.node, ast.ClassDef) or not isinstance(cls.node, ast.ClassDef):
        found = references.to(definition, enough=enough or sys.maxsize)
    elif name.startswith("__") and name.endswith("__"):
        return Found((), f"Python itself calls `{name}`")
    else:
        family = classes.family(cls)
        owner = cls.node.name if enough and not references.is_unique(definition) else ""
        others = references.attributes(name, ast.Load, definition, of_self=False, beside=owner)
        own = (use for each in family for use in Classes.on_self(each, name, ast.Load))
        found = Found((*own, *others), family.missing or others.missing)
    return found.where(lambda mention: not _only_names_it(mention))


def calls_among(uses: Found[Site]) -> Found[Site]:
    """The calls of the mentioned function or class. They are not all if a use hands it on."""
    calls, missing = [], uses.missing
    for use in uses:
        match outer := use.module.parent(use.node):
            case ast.Call(callee) if callee is use.node:
                calls.append(use.at(outer))
            case ast.ClassDef() | ast.Attribute(attr="__init__" | "__name__"):
                pass
            case _:
                missing = missing or f"`{use.text}` is handed on"
    return Found(tuple(calls), missing)


def _only_names_it(mention: Site) -> bool:
    """Whether it stands as in `isinstance(m, Block)`, `super(Block, self)` or an annotation."""
    node = mention.node
    for outer in mention.module.ancestors(node):
        match outer:
            case ast.Call(callee):
                return node is not callee and last_name(callee) in _TAKE_A_CLASS
            case ast.Compare() | ast.arg():
                return isinstance(outer, ast.arg) or not isinstance(node, ast.Call)
            case ast.AnnAssign(annotation=annotation) | ast.FunctionDef(returns=annotation):
                return node is annotation
            case ast.stmt():
                break
        node = outer
    return False
