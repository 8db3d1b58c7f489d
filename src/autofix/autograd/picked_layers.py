"""Which layers can get a hook whose module the source does not show.

A layer that the project never names, other than to build and call it, can be picked only from
outside, and a user can put a hook of their own on any layer as well.
"""

from __future__ import annotations

import ast

from autofix.semantic.answers import YES, Answer, any_of, known
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site
from autofix.semantic.syntax import method

_LISTINGS = ("children", "modules", "named_children", "named_modules")
_NAMED_LISTINGS = ("named_children", "named_modules", "items")
_LAYER_SETTINGS = ("weight", "bias", "running_", "in_", "out_", "num_")


def is_sweep(hooked: Site) -> bool:
    """Whether a hook goes on each item of a loop, with no test of its name."""
    module, tested = hooked.module, set[str]()
    receiver = hooked.node.id if isinstance(hooked.node, ast.Name) else ""
    for outer in module.ancestors(hooked.node):
        match outer:
            case ast.If(ast.Compare(left, [ast.Eq() | ast.In()], [right]), body) if (
                module.statement(hooked.node) in body
            ):
                tested |= {side.id for side in (left, right) if isinstance(side, ast.Name)}
            case ast.For(target, source) if receiver in _names(target):
                is_named = any(method(part) in _NAMED_LISTINGS for part in ast.walk(source))
                return not (is_named and tested & (_names(target) - {receiver}))
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() | ast.Lambda():
                return True
            case ast.FunctionDef(name, signature):
                # A function of one module is made for `apply` or a loop, unless it is a method.
                is_parameter = receiver in (each.arg for each in signature.args)
                return is_parameter and name != "__init__"
    return False


def _names(target: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}


def is_picked(call: Site, classes: Classes) -> Answer:
    """Whether the project can single out the layer that a call runs, by name or by position."""
    references = classes.references
    match call.node:
        case ast.Call(ast.Attribute(ast.Name("self"), name) as layer):
            listings = [references.attributes(n, ast.Load, call) for n in (*_LISTINGS, "_modules")]
            return (
                classes.accesses(call.at(layer), ast.Load).any(_is_taken)
                | references.strings(name, call).any(_is_key)
                | any_of(found.any(_is_indexed) for found in listings)
            )
    return YES


def _is_taken(layer: Site) -> Answer:
    """Whether a use of a layer is more than a call of it, or a look at its weights and sizes."""
    match layer.module.parent(layer.node):
        case ast.Call(callee):
            return known(callee is not layer.node)
        case ast.Attribute(attr=name):
            return known(not name.startswith(_LAYER_SETTINGS))
    return YES


def _is_key(text: Site) -> Answer:
    """Whether a string may pick a layer. One that names a new layer or a gain does not."""
    match text.module.parent(text.node):
        case ast.Tuple([_, last]) | ast.Call(args=[_, last]):
            return known(not isinstance(last, ast.Call))
        case ast.keyword(name):
            return known(name != "nonlinearity")
    return YES


def _is_indexed(listing: Site) -> Answer:
    """Whether one layer is taken from a listing, as in `list(net.children())[2]`."""
    for outer in listing.module.ancestors(listing.node):
        if isinstance(outer, ast.Subscript):
            is_listed = isinstance(outer.value, ast.Call)
            return known(is_listed and not isinstance(outer.slice, ast.Slice))
        if not isinstance(outer, ast.Call | ast.Attribute):
            break
    return known(False)
