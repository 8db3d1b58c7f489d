"""Finds the strings of a `setup.py` that reach its requirements, through any variables."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

_OPTIONS = ("install_requires", "extras_require", "setup_requires", "tests_require")
_ADDING = ("append", "extend", "insert", "add", "update")


class SetupString(NamedTuple):
    node: ast.Constant
    prefix: str
    """The name that it leaves out, as `python_requires` does."""
    is_conditional: bool
    is_whole: bool
    """It is not joined to other text or filled in."""


def setup_strings(tree: ast.AST) -> Iterator[SetupString]:
    given: dict[str, list[ast.expr]] = defaultdict(list)
    conditional, parts = set[ast.AST](), set[ast.AST]()
    for node in ast.walk(tree):
        for name, value in _bindings(node):
            given[name].append(value)
        if node in conditional or _is_branch(node):
            conditional.update(ast.iter_child_nodes(node))
        if isinstance(node, ast.BinOp | ast.JoinedStr) or getattr(node, "attr", "") == "format":
            parts.update(ast.iter_child_nodes(node))
    for prefix, options in (("", _OPTIONS), ("python", ("python_requires",))):
        for string in _reaching(options, given):
            yield SetupString(string, prefix, string in conditional, string not in parts)


def _is_branch(node: ast.AST) -> bool:
    return isinstance(node, ast.If | ast.IfExp) and "__name__" not in ast.dump(node.test)


def _bindings(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """Returns each variable, keyword, key or function that gets a value here, with the value."""
    match node:
        case ast.keyword(str(name), value) if name in (*_OPTIONS, "python_requires"):
            return [(name, value)]
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return [(str(key.value), it) for key, it in pairs if isinstance(key, ast.Constant)]
        case ast.Assign(targets, value):
            return [(name, value) for target in targets for name in _names(target)]
        case (
            ast.AnnAssign(target, _, ast.expr() as value)
            | ast.AugAssign(target, _, value)
            | ast.For(target, value)
        ):
            return [(name, value) for name in _names(target)]
        case ast.Call(ast.Attribute(target, method), values) if method in _ADDING:
            return [(name, value) for name in _names(target) for value in values]
        case ast.FunctionDef(name):
            returns = (each for each in ast.walk(node) if isinstance(each, ast.Return))
            return [(name, each.value) for each in returns if each.value]
    return []


def _names(target: ast.expr) -> list[str]:
    match target:
        case ast.Name(name):
            return [name]
        case ast.Subscript(owner, key):
            return _names(owner) + ([str(key.value)] if isinstance(key, ast.Constant) else [])
    return []


def _reaching(options: tuple[str, ...], given: dict[str, list[ast.expr]]) -> list[ast.Constant]:
    waiting: list[ast.AST] = [value for name in options for value in given[name]]
    seen, strings = set[ast.AST](), list[ast.Constant]()
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        match node:
            case ast.Constant(str()):
                strings.append(node)
            case ast.Name(name):
                waiting += given[name]
            case ast.Dict(_, values):
                waiting += values
            case ast.IfExp(_, body, otherwise):
                waiting += [body, otherwise]
            case ast.Subscript(value) | ast.comprehension(_, value):
                waiting.append(value)
            case _:
                waiting += ast.iter_child_nodes(node)
    return sorted(strings, key=lambda string: (string.lineno, string.col_offset))
