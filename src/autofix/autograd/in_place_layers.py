"""Finds the layers that are built with `inplace=True`, and the functions that call them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from autofix.inference.callers import name_of, scope_of, unit_of
from autofix.inference.flows import Flows
from autofix.inference.tables.layers import LAYERS
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import last_name

_TAKES_FLAG = re.compile(r"(?:LU6?|(?:e|si)lu6?|[Dd]ropout\w*|[Hh]ard\w+|[Mm]ish)$")
_FLAGGED_LAYER = re.compile(r"self\.((?:drop|l?relu|act(?:iv|_f|\b)|nonlin)\w*)\(")


def sets_flag(site: Site) -> bool:
    call = site.node
    assert isinstance(call, ast.Call)
    for keyword in call.keywords:
        if keyword.arg == "inplace":
            return not (isinstance(keyword.value, ast.Constant) and keyword.value.value is False)
    is_true = any(isinstance(each, ast.Constant) and each.value is True for each in call.args)
    return is_true and _TAKES_FLAG.search(last_name(call.func)) is not None


def layer_users(unit: Site, layer: Site) -> list[Site]:
    """An in-place layer that a constructor builds writes when the other methods call it."""
    owner, module = scope_of(unit), unit.module
    if not isinstance(owner, ast.ClassDef) or name_of(unit.node) != "__init__":
        return [unit]
    match module.statement(layer.node):
        case ast.Assign([ast.Attribute(ast.Name("self"), name)]):
            uses = Classes.on_self(unit.at(owner), name, ast.Load)
            if uses and unit not in map(unit_of, uses):
                is_inner = _follows_plain_layer(layer)
                return [unit_of(use) for use in uses if not (is_inner and _is_called(use))]
    methods = (m for m in owner.body if isinstance(m, FunctionNode) and len(m.args.args) > 1)
    return [unit.at(each) for each in methods if each is not unit.node] or [unit]


def users_of_inherited_layers(module: Module, flows: Flows) -> Iterator[Site]:
    """The methods that call an in-place layer which only a related class builds."""
    for name in sorted(set(_FLAGGED_LAYER.findall(module.code.text))):
        for use in (Site(module, node) for node in module.occurrences(name)):
            cls = Classes.around(use) if is_of_self(use.node) and _is_called(use) else None
            if cls and not Classes.on_self(cls, name, ast.Store):
                built = (each for each in flows.stored(use) if isinstance(each.node, ast.Call))
                if any(map(sets_flag, built)):
                    yield unit_of(use)


def _follows_plain_layer(layer: Site) -> bool:
    """Whether the layer before it in a `Sequential` gives a new tensor, and does not save that."""
    match layer.module.parent(layer.node):
        case ast.Call(stack, layers) if last_name(stack) == "Sequential":
            match next((a for a, b in pairwise(layers) if b is layer.node), None):
                case ast.Call(ast.Attribute(ast.Name("nn"), name)) if name in LAYERS:
                    return LAYERS[name].has_weight
    return False


def _is_called(use: Site) -> bool:
    return getattr(use.module.parent(use.node), "func", None) is use.node
