"""Restates an expression of a constructor so that the model can compute it again later."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from autofix.codemod import Facts, Library, Site, last_name, method

from . import models
from .parts import Part

Restate = Callable[[ast.AST], object]
"""Gives the formula for an operand, or anything that is no expression."""
CONFIG = ast.Attribute(ast.Name("self"), "config")
_PURE_LIBRARIES = ("torch.", "math.", "numpy.", "builtins.")
_CHANCE_OR_INPUT = (
    "rand",
    "normal",
    "uniform",
    "bernoulli",
    "multinomial",
    "init.",
    "load",
    "open",
)
_COMPOSITE = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.Tuple, ast.List, ast.Subscript, ast.Slice),
    *(ast.Attribute, ast.Call, ast.keyword),
)
_LONGEST = 300
_LONGEST_READABLE = 60


class ByItsShape(ast.Name):
    """A buffer of `zeros`, `ones` or `positions`, whatever its shape came from."""


def by_its_shape(site: Site, facts: Facts) -> ByItsShape | None:
    match site.node:
        case ast.Call(ast.Attribute(ast.Call(func, [_], []), "expand" | "unsqueeze")) as call:
            is_row = ast.unparse(call).endswith(("((1, -1))", "(1, -1)", "unsqueeze(0)"))
            if is_row and facts.names.library_name(site.module, func) == "torch.arange":
                return ByItsShape("positions")
        case ast.Call(func):
            name = facts.names.library_name(site.module, func)
            if name in ("torch.zeros", "torch.ones"):
                return ByItsShape(name.removeprefix("torch."))
    return None


def formula(site: Site, restate: Restate, facts: Facts) -> ast.expr | None:
    """Gives None unless the node is made of constants, the config and repeatable library calls.

    Each name that is left in it carries the library name that it stood for as `meaning`.
    """
    match node := site.node:
        case ast.Constant():
            return node
        case ast.Name(word):
            match facts.names.resolve(site.module, node):
                case Site(_, ast.Constant() as constant):
                    return constant
                case Library(meaning) if f"{meaning}.".startswith(_PURE_LIBRARIES):
                    vars(name := ast.Name(word))["meaning"] = meaning
                    return name
        case ast.Call(func) if _draws(node) or "empty" in last_name(func):
            return None
        # These write in place, or leave a tensor without values if they get sizes.
        case ast.Call(func) if last_name(func).endswith(("_", "Tensor")):
            return None
    copy: ast.expr | None = _copy(node, restate) if isinstance(node, _COMPOSITE) else None
    return copy


def _copy(node: ast.AST, restate: Restate) -> Any:
    fields: dict[str, Any] = {}
    for name, old in ast.iter_fields(node):
        items = old if isinstance(old, list) else [old]
        new = [restate(it) if isinstance(it, ast.expr | ast.keyword) else it for it in items]
        for before, after in zip(items, new, strict=True):
            is_lost = not isinstance(after, ast.AST) or isinstance(after, ByItsShape)
            if is_lost and isinstance(before, ast.AST):
                return None
        fields[name] = new if isinstance(old, list) else new[0]
    result = type(node)(**fields)
    return result if _size(result) < _LONGEST else None


def rebuild(part: Part, call: ast.Call, restate: Restate, facts: Facts) -> None:
    """A module without parameters can be built again, to copy the buffers that it computes."""
    assert isinstance(part.cls, Site)
    has_layers = any(each.cls != Library("torch.nn.Dropout") for each in part.own_parts()[1:])
    if part.is_open or part.has_tensors() or has_layers or not _is_repeatable(part.cls, facts):
        return
    cls = ast.Name(models.name_of(part.cls))
    if again := _copy(call, lambda each: cls if each is call.func else restate(each)):
        for name in part.buffers:
            if not (known := part.formulas[name]) or _size(known) > _LONGEST_READABLE:
                part.formulas[name] = ast.Attribute(again, name)


def _is_repeatable(cls: Site, facts: Facts) -> bool:
    """Whether neither the constructor nor what it calls draws numbers or reads files."""
    pending = [facts.classes.declared(owner, "__init__") for owner in facts.classes.own(cls)]
    for function in filter(None, pending):
        for call in (node for node in ast.walk(function.node) if isinstance(node, ast.Call)):
            found = facts.names.resolve(function.module, call.func)
            if isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "self":
                found = facts.classes.member(cls, method(call))
            is_foreign = isinstance(found, Library) and not found.name.startswith(_PURE_LIBRARIES)
            if is_foreign or _draws(call):
                return False
            if isinstance(found, Site) and found not in pending:
                pending.append(found)
    return True


def _draws(call: ast.Call) -> bool:
    return any(word in ast.unparse(call.func) for word in _CHANCE_OR_INPUT)


def _size(formula: ast.AST) -> int:
    return len(list(ast.walk(formula)))


def means_the_same(formula: ast.expr, at: Site, facts: Facts) -> bool:
    """Whether the names in a formula stand for the same things at another place."""
    return all(
        facts.names.name(at.module, node.id, at.node) == Library(meaning)
        for node in ast.walk(formula)
        if isinstance(node, ast.Name) and (meaning := vars(node).get("meaning"))
    )


def is_mutable(known: object) -> bool:
    """Without a call or a list in it, a formula gives a number or the config."""
    inside = ast.walk(known) if isinstance(known, ast.expr) else ()
    return any(isinstance(each, ast.Call | ast.List | ByItsShape) for each in inside)
