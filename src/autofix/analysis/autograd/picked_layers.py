"""Which layers can get a hook whose module the source does not show.

A layer that the project never names, other than to build and call it, can be picked only from
outside, and a user can put a hook of their own on any layer as well.
"""

from __future__ import annotations

import ast
import os
import re

from autofix.analysis.flow.events import ModuleCall
from autofix.analysis.module import Module
from autofix.analysis.project import Project

_LISTS_OF_LAYERS = ("children())[", "modules())[", "_modules.values())[")
_OTHER_USE = rb"\s*(?:\(|=[^=]|\.(?:weight|bias|running_|in_|out_|num_))"
_ONE_OF_THEM = rb"(?:children|modules|values)\(\)\)\[[^]:]+\]"


def is_sweep(module: Module, registration: ast.Call) -> bool:
    """The hook goes on each item of a loop, with no test of its name."""
    receiver: str = getattr(getattr(registration.func, "value", None), "id", "")
    tested: set[str] = set()
    for outer in module.ancestors(registration):
        match outer:
            case ast.If(ast.Compare(left, [ast.Eq() | ast.In()], [right]), body) if (
                module.statement(registration) in body
            ):
                tested |= {getattr(side, "id", "") for side in (left, right)}
            case ast.For(target, source) if receiver in _names(target):
                is_named = "named_" in ast.unparse(source) or ".items()" in ast.unparse(source)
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


def is_picked(call: ModuleCall, project: Project) -> bool:
    match call.site.node:
        case ast.Call(ast.Attribute(ast.Name("self"), name)):
            pass
        case _:
            return True
    word = re.escape(os.fsencode(name))
    # In `("relu", nn.ReLU())` the text names a layer that is being built.
    as_text = rb"(?<!nonlinearity=)[\"'](?:[^\s\"']*\.)?%s[\"'.](?!,\s*[\w.]+\()" % word
    for path in project.mentioning(name):
        # In another file, `self` is an object of another class.
        owner = b"" if path == call.site.module.path else rb"(?<!\bself)"
        as_value = owner + rb"\.%s\b(?!%s)" % (word, _OTHER_USE)
        if re.search(as_value + b"|" + as_text, project.read(path)):
            return True
    listing = project.holding(*_LISTS_OF_LAYERS)
    return any(re.search(_ONE_OF_THEM, project.read(path)) for path in listing)
