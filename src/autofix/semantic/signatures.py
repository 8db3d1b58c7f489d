"""What a call gives to one of the project's functions, and what the function gives back."""

from __future__ import annotations

import ast

from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.scopes import statements


def arguments_of(call: Site, function: ast.FunctionDef, skip: bool = False) -> dict[str, Site]:
    """What a call shows for each parameter. `skip` leaves out the first, which is `self`."""
    assert isinstance(call.node, ast.Call)
    found = {each.arg: call.at(each.value) for each in call.node.keywords if each.arg}
    positional = [*function.args.posonlyargs, *function.args.args][skip:]
    for parameter, value in zip(positional, call.node.args, strict=False):
        if isinstance(value, ast.Starred):
            break
        found[parameter.arg] = call.at(value)
    return found


def default_of(parameter: Site, function: ast.FunctionDef) -> Site | None:
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args][::-1]
    pairs = [
        *zip(positional, signature.defaults[::-1], strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    return next((parameter.at(v) for p, v in pairs if p is parameter.node and v), None)


def returned_by(function: Site) -> list[Site]:
    assert isinstance(function.node, FunctionNode)
    returns = (each for each in statements(function.node.body) if isinstance(each, ast.Return))
    return [function.at(each.value) for each in returns if each.value]
