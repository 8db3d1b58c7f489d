"""Which layers can get a hook whose module the source does not show.

A layer that the project never names, other than to build and call it, can be picked only from
outside, and a user can put a hook of their own on any layer as well.
"""

from __future__ import annotations

import ast
import os
import re
from functools import cached_property
from pathlib import Path

from autofix.inference.events import ModuleCall
from autofix.semantic.module import Module
from autofix.semantic.project import Project

_LISTS_OF_LAYERS = ("children())[", "modules())[", "_modules.values())[")
# It is called, assigned, asked for a weight, or named as it is built: `("relu", nn.ReLU())`.
_OTHER_USE = rb"\s*(?:\(|=[^=]|\.(?:weight|bias|running_|in_|out_|num_)|[\"'],\s*[\w.]+\()"
_CONTEXT = 16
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


class PickedLayers:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._named: dict[tuple[Path, str], bool] = {}

    def include(self, call: ModuleCall) -> bool:
        match call.site.node:
            case ast.Call(ast.Attribute(ast.Name("self"), name)):
                key = call.site.module.path, name
                if key not in self._named:
                    self._named[key] = self._is_any_by_position or self._is_named(*key)
                return self._named[key]
        return True

    @cached_property
    def _is_any_by_position(self) -> bool:
        listing = self._project.holding(*_LISTS_OF_LAYERS)
        return any(re.search(_ONE_OF_THEM, self._project.code(path)) for path in listing)

    def _is_named(self, home: Path, name: str) -> bool:
        word = re.compile(re.escape(os.fsencode(name)) + rb"\b(?!%s)" % _OTHER_USE)
        for path in self._project.mentioning(name):
            data = self._project.code(path)
            for found in word.finditer(data):
                before = data[max(found.start() - _CONTEXT, 0) : found.start()]
                # In another file, `self` is an object of another class.
                if before.endswith(b".") and (path == home or not before.endswith(b"self.")):
                    return True
                if before.endswith((b'"', b"'")) and not before[:-1].endswith(b"nonlinearity="):
                    return True
        return False
