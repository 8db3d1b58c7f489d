"""Finds the objects that a statement names, without running any of the program's code."""

import ast
import collections
import functools
import inspect
import sys
from types import FrameType, MemberDescriptorType
from typing import Any, Dict, Iterator, List, Tuple

from .places import real_path

_MISSING = object()
_MOST_ITEMS = 32


def named_by_statement(frame: FrameType, line: int, all_locals: bool = False) -> Dict[str, Any]:
    """Maps source text to what a statement names, and to the items of small containers."""
    variables = _variables(frame)
    scope = collections.ChainMap(variables, frame.f_globals)
    found: Dict[str, Any] = {}
    for node in _references(frame.f_code.co_filename).get(line, ()):
        text, value = _evaluate(node, scope)
        if value is not _MISSING:
            found[text] = value
    for text, value in list(found.items()):
        for key, item in _items(value):
            found.setdefault(f"{text}[{key!r}]", item)
    if all_locals:
        for name, value in variables.items():
            found.setdefault(name, value)
    return found


def _variables(frame: FrameType) -> Dict[str, Any]:
    snapshot = frame.f_locals
    variables = dict(snapshot)
    # Before Python 3.13 the frame keeps the snapshot, and with it tensors that the program drops.
    # Three references mean that the program has not kept `locals()` itself.
    code = frame.f_code
    is_copy = code.co_flags & inspect.CO_OPTIMIZED and type(snapshot) is dict
    if is_copy and sys.getrefcount(snapshot) <= 3:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            snapshot.pop(name, None)
    return variables


@functools.lru_cache(maxsize=None)
def _references(filename: str) -> Dict[int, List[ast.AST]]:
    """For each line, the names, attributes and subscripts of its statement."""
    try:
        with open(real_path(filename), "rb") as file:
            tree = ast.parse(file.read())
    except (OSError, SyntaxError, ValueError):
        return {}
    by_line: Dict[int, List[ast.AST]] = {}
    for statement in ast.walk(tree):
        if isinstance(statement, ast.stmt):
            nodes: List[Any] = [node for node in _header(statement) if hasattr(node, "lineno")]
            last = max([node.lineno for node in nodes] + [statement.lineno])
            wanted = [n for n in nodes if isinstance(n, (ast.Name, ast.Attribute, ast.Subscript))]
            for line in range(statement.lineno, last + 1):
                by_line.setdefault(line, []).extend(wanted)
    return by_line


def _header(statement: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, (ast.expr, ast.withitem)):
            yield from ast.walk(child)


def _evaluate(node: Any, scope: Any) -> Tuple[str, Any]:
    if isinstance(node, ast.Name):
        return node.id, scope.get(node.id, _MISSING)
    if isinstance(node, ast.Attribute):
        text, owner = _evaluate(node.value, scope)
        return text + "." + node.attr, _attribute(owner, node.attr)
    if isinstance(node, ast.Subscript):
        text, owner = _evaluate(node.value, scope)
        index: Any = node.slice
        index_text, key = _evaluate(
            index.value if type(index).__name__ == "Index" else index, scope
        )
        return f"{text}[{index_text}]", _item(owner, key)
    try:
        constant = ast.literal_eval(node)
    except (ValueError, TypeError):
        return "", _MISSING
    return repr(constant), constant


def _attribute(owner: Any, name: str) -> Any:
    if owner is _MISSING:
        return _MISSING
    if issubclass(type(owner), tuple) and name in getattr(type(owner), "_fields", ()):
        return getattr(owner, name)
    value = inspect.getattr_static(owner, name, _MISSING)
    if type(value) is MemberDescriptorType:
        return getattr(owner, name, _MISSING)
    for table in ("_parameters", "_buffers", "_modules"):
        if value is _MISSING:
            value = _item(inspect.getattr_static(owner, table, None), name)
    return value


def _plain(container: Any) -> Any:
    return container.data if issubclass(type(container), collections.UserDict) else container


def _item(container: Any, key: Any) -> Any:
    container = _plain(container)
    if issubclass(type(container), dict) and type(key) in (str, int):
        return dict.get(container, key, _MISSING)
    if type(container) in (list, tuple) and type(key) is int:
        return container[key] if -len(container) <= key < len(container) else _MISSING
    return _MISSING


def _items(container: Any) -> List[Tuple[Any, Any]]:
    container = _plain(container)
    if issubclass(type(container), dict) and dict.__len__(container) <= _MOST_ITEMS:
        return [(key, item) for key, item in dict.items(container) if type(key) in (str, int)]
    if type(container) in (list, tuple) and len(container) <= _MOST_ITEMS:
        return list(enumerate(container))
    return []
