"""Picks out, mostly by text, the few functions of a file that could write to a tensor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.analysis.flow.callers import scope_of, unit_of
from autofix.analysis.module import FunctionNode, Module, Site
from autofix.analysis.project import Project

# Each starts with a literal character, which lets the search skip ahead quickly.
_AUGMENTED = re.compile(r"=(?<=[-+*/%&|^]=)")
_STORE = re.compile(r"\](?<![\"']\])(?:\s*,[^=\n]*)?[ \t]*=(?!=)")
_METHOD = re.compile(r"_\((?<!__\()")
_STEP = re.compile(r"\.step\(")
_SPREAD = re.compile(r"\*\*(?!kw)[A-Za-z_][\w.]*\s*[,)]")
_KEPT = re.compile(r"self\.\w+(?:\.append\(|[\w., ]*=).*\b(?:list|tuple|chunk|split|unbind)\(")
_FLAG = re.compile(r"inplace|(?:LU6?|Dropout\w*|Hard\w+|Mish)\([^()]*True")
_TEXT = (ast.JoinedStr, ast.List, ast.Tuple, ast.ListComp, ast.Dict, ast.Lambda)
_TORCH_WORDS = (b"import torch", b"from torch")


def writing_units(module: Module, project: Project) -> list[Site]:
    if not _may_handle_tensors(module, project):
        return []
    units: dict[Site, None] = {}
    text = module.source.text
    patterns = [_AUGMENTED, _STORE, _METHOD, _STEP, _KEPT, _FLAG]
    patterns += [_SPREAD] if "no_grad" in text or "inference_mode" in text else []
    lines = sorted({line for pattern in patterns for line in module.lines_matching(pattern)})
    for node in module.nodes_on(lines):
        if _may_write(node, module):
            site = Site(module, node)
            units.update(dict.fromkeys(_users(unit_of(site), node)))
    return list(units)


def _may_handle_tensors(module: Module, project: Project) -> bool:
    """A file that does not import torch counts if one that does names it, or it has `x.add_(`."""
    data = module.source.data
    if any(word in data for word in _TORCH_WORDS) or b"import *" in data:
        return True
    if b"import tensorflow" in data or b"import jax" in data:
        return False
    if re.search(rb"\.[a-z]+(?:_[a-z]+)?_\(", data):
        return True
    name = module.path.parent.name if module.path.stem == "__init__" else module.path.stem
    return not set(project.mentioning(name)).isdisjoint(project.mentioning("torch"))


def _may_write(node: ast.AST, module: Module) -> bool:
    if isinstance(node, ast.AugAssign):
        return not _is_text(node.value)
    if isinstance(node, ast.Subscript):
        parent = module.parent(node)
        stores_text = isinstance(parent, ast.Assign) and _is_text(parent.value)
        return (
            isinstance(node.ctx, ast.Store)
            and not _is_text(node.slice, (ast.JoinedStr,))
            and not stores_text
            and not isinstance(parent, ast.AugAssign)
        )
    if not isinstance(node, ast.Call):
        return False
    name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
    if name in ("list", "tuple", "chunk", "split", "unbind"):
        return bool(_KEPT.search(module.source.lines[node.lineno - 1])) and not any(
            map(_is_text, node.args)
        )
    if name.endswith("_") and not name.startswith("_"):
        # A write through `.data` has a version counter of its own, so nothing can refuse it.
        return (
            getattr(getattr(node.func, "value", None), "attr", "") != "data"
            and name != "requires_grad_"
        )
    if name == "step":
        return b"retain_graph" in module.source.data or module.source.data.count(b"backward(") > 1
    is_spread = any(
        k.arg is None and not getattr(k.value, "id", "").startswith("kw") for k in node.keywords
    )
    return _sets_flag(node, name) or (is_spread and _is_untracked(node, module))


def _is_text(node: ast.expr, kinds: tuple[type[ast.expr], ...] = _TEXT) -> bool:
    while isinstance(node, ast.BinOp):
        node = node.left
    return isinstance(node, kinds) or isinstance(getattr(node, "value", None), str | bytes)


def _sets_flag(call: ast.Call, name: str) -> bool:
    flags = [keyword.value for keyword in call.keywords if keyword.arg == "inplace"]
    if flags:
        return getattr(flags[0], "value", True) is not False
    return bool(_FLAG.match(f"{name[-4:]}(True") or _FLAG.search(f"{name}(True")) and any(
        getattr(a, "value", None) is True for a in call.args
    )


def _is_untracked(node: ast.AST, module: Module) -> bool:
    for outer in module.ancestors(node):
        managers = [item.context_expr for item in getattr(outer, "items", ())]
        for each in (*managers, *getattr(outer, "decorator_list", ())):
            if re.search("no_grad|inference_mode", module.source.segment(each)):
                return True
    return False


def _users(unit: Site, node: ast.AST) -> Iterator[Site]:
    """An in-place layer that a constructor builds writes when the other methods call it."""
    owner = scope_of(unit)
    name = (
        (getattr(node.func, "attr", None) or getattr(node.func, "id", ""))
        if isinstance(node, ast.Call)
        else ""
    )
    builds_layer = isinstance(node, ast.Call) and _sets_flag(node, name)
    if (
        builds_layer
        and isinstance(owner, ast.ClassDef)
        and getattr(unit.node, "name", "") == "__init__"
    ):
        methods = [
            m
            for m in owner.body
            if isinstance(m, FunctionNode) and m is not unit.node and len(m.args.args) > 1
        ]
        yield from map(unit.at, methods)
        if methods:
            return
    yield unit
