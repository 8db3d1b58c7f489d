"""Reads what a library's class does with its own instances."""

import ast
import re
import sys
from types import FunctionType
from typing import Any, Iterator, List, Tuple

from .signatures import innermost
from .sources import definition_of, text_of_module

_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.ExceptHandler, ast.FunctionDef, ast.Lambda)
_HEAP_TYPE = 1 << 9


def is_dynamic(cls: type) -> bool:
    """Whether the class computes attributes for its instances."""
    return any(
        "__getattr__" in vars(each) or type(vars(each).get("__getattribute__")) is FunctionType
        for each in cls.__mro__
    )


def may_be_set_on_instances(cls: type, name: str) -> bool:
    """Whether an instance may have another member of that name than its class has."""
    is_declared = any(name in vars(each) for each in cls.__mro__)
    if is_declared:
        pattern = rf"\.{name}\s*=(?!=)"
    elif is_dynamic(cls):
        return True
    else:
        pattern = rf"""\.{name}\b|["']{name}["']|\b{name}\s*:|setattr|__dict__|\bvars\("""
    for each in cls.__mro__[:-1]:
        text = text_of_module(sys.modules.get(each.__module__))
        is_compiled = not text or not each.__flags__ & _HEAP_TYPE
        if re.search(pattern, text) or (is_compiled and not is_declared):
            return True
    return False


def own_calls(cls: type, method: str) -> List[List[Any]]:
    """The calls of `self.method` in the methods that the class has or inherits."""
    found, seen = [], set()
    for owner in cls.__mro__:
        for name, value in list(vars(owner).items()):
            function = innermost(value.fget if type(value) is property else value)
            if name in seen or type(function) is not FunctionType:
                continue
            if "super" not in function.__code__.co_names:
                seen.add(name)
            node = definition_of(function) if method in function.__code__.co_names else None
            if node is None or not function.__code__.co_argcount:
                continue
            for call, is_conditional in _calls(node, False):
                if _is_on(call, function.__code__.co_varnames[0], method):
                    plain = [each for each in call.args if not isinstance(each, ast.Starred)]
                    keywords = [each.arg for each in call.keywords if each.arg]
                    has_stars = len(plain) + len(keywords) < len(call.args) + len(call.keywords)
                    caller = owner.__name__ + "." + name
                    found.append([caller, len(plain), keywords, has_stars, is_conditional])
    return found


def _is_on(call: ast.Call, receiver: str, method: str) -> bool:
    callee = call.func
    is_named = isinstance(callee, ast.Attribute) and callee.attr == method
    return is_named and getattr(vars(callee)["value"], "id", "") == receiver


def _calls(node: ast.AST, is_conditional: bool) -> Iterator[Tuple[ast.Call, bool]]:
    """Yields each call, and whether it may be skipped or have its error caught."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call):
            yield child, is_conditional
        is_branch = isinstance(child, _BRANCHES) or bool(getattr(child, "handlers", None))
        yield from _calls(child, is_conditional or is_branch)
