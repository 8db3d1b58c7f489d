"""Restates an expression of a constructor so that the model can compute it again later."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

from autofix.codemod import Facts, Library, Site, function_around, method, returned_by, statements
from autofix_codemods.transformers._modeling.parts import Held, Part

_PURE_LIBRARIES = ("torch.", "math.", "numpy.", "builtins.")
_UNREPEATABLE = r"rand|normal|uniform|empty|bernoulli|\.Tensor$|\.\w+Tensor$|load|open|[^_]_$"
_FACTORIES = "arange empty eye full hann_window ones rand randn tensor zeros"
_GIVE_NO_TENSOR = ("item", "tolist", "numpy", "size", "dim", "numel", "is_tensor", "finfo")
_SIMPLE = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Tuple, ast.List, ast.Subscript, ast.Slice)
_LONGEST = 300
_LONGEST_READABLE = 60
_CHANCE_OR_INPUT = r"rand|normal|uniform|bernoulli|multinomial|init\.|load|open\("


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


def config() -> ast.expr:
    return ast.Attribute(ast.Name("self"), "config")


def formula(
    site: Site, local: Mapping[str, object], value: Callable[[ast.AST], object], facts: Facts
) -> ast.expr | None:
    """None unless the expression is made of constants, the config and repeatable library calls.

    Each name that is left in it carries the library name that it stood for as `meaning`.
    """
    node = site.node
    if isinstance(node, ast.Constant):
        return node
    if isinstance(node, ast.Name) and node.id not in local:
        found = facts.names.resolve(site.module, node)
        if isinstance(found, Site) and isinstance(found.node, ast.Constant):
            return found.node
        meaning = facts.names.library_name(site.module, node) or ""
        if not f"{meaning}.".startswith(_PURE_LIBRARIES):
            return None
        name = ast.Name(node.id)
        name.__dict__["meaning"] = meaning
        return name
    if not isinstance(node, (*_SIMPLE, ast.Attribute, ast.Call, ast.IfExp)):
        return None
    if isinstance(node, ast.Call) and re.search(
        _UNREPEATABLE, ast.unparse(node.func).rpartition(")")[2]
    ):
        return None
    fields: dict[str, Any] = {}
    for field, old in ast.iter_fields(node):
        restated = [_restated(each, value) for each in (old if isinstance(old, list) else [old])]
        if ... in restated:
            return None
        fields[field] = restated if isinstance(old, list) else restated[0]
    result = type(node)(**fields)
    return result if sum(1 for _ in ast.walk(result)) < _LONGEST else None


def _restated(old: object, value: Callable[[ast.AST], object]) -> object:
    """`...` if it cannot be restated."""
    if isinstance(old, ast.keyword):
        inner = _restated(old.value, value)
        return ast.keyword(old.arg, inner) if isinstance(inner, ast.expr) else ...
    if not isinstance(old, ast.expr):
        return old
    return (
        found
        if isinstance(found := value(old), ast.expr) and type(found) is not ByItsShape
        else ...
    )


def offer_rebuilding(
    part: Part, call: Site, value: Callable[[ast.AST], object], facts: Facts
) -> None:
    """A module without parameters can be built again, to copy the buffers that it computes."""
    assert isinstance(call.node, ast.Call) and isinstance(part.cls, Site)
    if part.is_open or part.has_tensors() or not _is_repeatable(part.cls, facts):
        return
    if any(each.cls != Library("torch.nn.Dropout") for each in part.own_parts()[1:]):
        return
    given: list[Any] = [_restated(each, value) for each in (*call.node.args, *call.node.keywords)]
    if ... in given:
        return
    count = len(call.node.args)
    again = ast.Call(ast.Name(getattr(part.cls.node, "name", "")), given[:count], given[count:])
    for name, held in part.held.items():
        if not held.formula or sum(1 for _ in ast.walk(held.formula)) > _LONGEST_READABLE:
            part.held[name] = held._replace(formula=ast.Attribute(again, name))


def _is_repeatable(cls: Site, facts: Facts) -> bool:
    """Whether neither the constructor nor what it calls draws numbers or reads files."""
    pending = [facts.classes.declared(owner, "__init__") for owner in facts.classes.own(cls)]
    for function in filter(None, pending):
        for call in (node for node in ast.walk(function.node) if isinstance(node, ast.Call)):
            if re.search(_CHANCE_OR_INPUT, ast.unparse(call.func) + "("):
                return False
            found = facts.names.resolve(function.module, call.func)
            if getattr(getattr(call.func, "value", None), "id", "") == "self":
                found = facts.classes.member(cls, method(call))
            if isinstance(found, Library) and not found.name.startswith(_PURE_LIBRARIES):
                return False
            if isinstance(found, Site) and found not in pending:
                pending.append(found)
    return True


def means_the_same(formula: ast.expr, at: Site, facts: Facts) -> bool:
    """Whether the names in a formula stand for the same things at another place."""
    return all(
        getattr(facts.names.name(at.module, node.id, at.node), "name", None) == meaning
        for node in ast.walk(formula)
        if isinstance(node, ast.Name) and (meaning := node.__dict__.get("meaning"))
    )


def forget_changed(node: ast.expr, local: dict[str, Any], held: dict[str, Held]) -> None:
    """A write into a tensor, or a call that is made for its effect, ends what is known of it."""
    if method(node) in ("register_buffer", "__init__"):
        return
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute) and part.attr in held:
            held[part.attr] = held[part.attr]._replace(formula=None)
        elif isinstance(part, ast.Name) and _can_be_written(local.get(part.id)):
            local[part.id] = None


def _can_be_written(known: object) -> bool:
    """Without a call or a list in it, a formula gives a number or the config."""
    inside = ast.walk(known) if isinstance(known, ast.expr) else ()
    return any(isinstance(each, ast.Call | ast.List) for each in inside)


def makes_a_tensor(site: Site, facts: Facts, depth: int = 0) -> bool:
    """Whether the value is a tensor on the default device, by the way it is written."""
    inner: list[Site] = []
    match site.node:
        case ast.Call(func, args, keywords) if name := facts.names.library_name(site.module, func):
            owner, _, short = name.rpartition(".")
            devices = [ast.unparse(each.value) for each in keywords if each.arg == "device"]
            # The device of another tensor of the module is the default one too.
            if owner != "torch" or not all(re.match(r"self\.\w+\.device", d) for d in devices):
                return False
            if short in _FACTORIES.split():
                return True
            inner = [site.at(each) for each in args if short not in _GIVE_NO_TENSOR]
        case ast.Call(ast.Attribute(value, called)) if called not in _GIVE_NO_TENSOR:
            inner = [site.at(value)]
        case ast.Call(ast.Name() as func, args):
            found = facts.names.resolve(site.module, func)
            is_function = isinstance(found, Site) and isinstance(found.node, ast.FunctionDef)
            if is_function and isinstance(found, Site):
                # Inside another function, what goes in is the best sign of what comes out.
                inner = [*returned_by(found), *map(site.at, args if depth else ())]
        case ast.Name() as name:
            inner = _assigned_to(site.at(name))
        case ast.BinOp(left, _, right):
            inner = [site.at(left), site.at(right)]
        case ast.Tuple(items) | ast.List(items) if depth:
            inner = [site.at(each) for each in items]
        case ast.Subscript(value) if getattr(value, "attr", "") != "shape":
            inner = [site.at(value)]
    return depth < 12 and any(makes_a_tensor(each, facts, depth + 1) for each in inner)


def _assigned_to(name: Site) -> list[Site]:
    """What the function around a name assigns to it before this place."""
    function = function_around(name)
    return [
        name.at(each.value)
        for each in statements(function.body if function else [])
        if isinstance(each, ast.Assign) and each.lineno < name.line
        if ast.unparse(name.node) in map(ast.unparse, each.targets)
    ][-1:]
