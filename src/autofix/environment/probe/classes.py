"""Reads what a library's class does with its own instances."""

import ast
import inspect
import re
import sys
from types import CodeType, FunctionType
from typing import Any, Iterator, List, Tuple

from .signatures import full_name, innermost
from .sources import definition_of, text_of_module, texts_of_package

_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.ExceptHandler, ast.FunctionDef, ast.Lambda)
_HEAP_TYPE = 1 << 9
_SETTERS = {"setattr", "__setattr__", "__dict__", "vars", "add_module", "register_module"}
_FIND_WHAT_WAS_SET = ("torch.nn.modules.module.Module", "enum.EnumMeta", "enum.EnumType")
"""The `__getattr__` of these classes gives only what has been assigned to the instance."""


def is_dynamic(cls: type) -> bool:
    """Whether the class computes attributes for its instances."""
    return any(
        "__getattr__" in vars(each) or type(vars(each).get("__getattribute__")) is FunctionType
        for each in cls.__mro__
        if full_name(each) not in _FIND_WHAT_WAS_SET
    )


def may_differ_on_instances(cls: type, name: str) -> bool:
    """Whether what a call of the class gives may have another such member than the class has."""
    makers = inspect.getattr_static(cls, "__new__"), inspect.getattr_static(type(cls), "__call__")
    makers_in_python = [getattr(each, "__func__", each) for each in makers]
    if any(type(each) is FunctionType and each.__module__ != "typing" for each in makers_in_python):
        return True
    texts = [text_of_module(sys.modules.get(each.__module__)) for each in cls.__mro__[:-1]]
    if any(name in vars(each) for each in cls.__mro__):
        return any(re.search(rf"\.{name}\s*=(?!=)", text) for text in texts)
    is_compiled = not all(texts) or not all(e.__flags__ & _HEAP_TYPE for e in cls.__mro__[:-1])
    pattern = rf"""self\.{name}\b|\.{name}\s*=(?!=)|["']{name}["']|\b{name}\s*:"""
    return is_compiled or is_dynamic(cls) or any(re.search(pattern, text) for text in texts)


def sets_computed_names(cls: type) -> bool:
    own = (each for each in cls.__mro__ if full_name(each) not in _FIND_WHAT_WAS_SET)
    words = (word for each in own for _, code in _methods(each) for word in _words(code.__code__))
    return not _SETTERS.isdisjoint(words)


def is_set_from_outside(cls: type, name: str) -> bool:
    pattern = re.compile(rf"""(?<!self)\.{name}\s*=(?!=)|setattr.*["']{name}["']""")
    packages = {each.__module__.partition(".")[0] for each in cls.__mro__}
    texts = (text for package in packages for text in texts_of_package(sys.modules.get(package)))
    return any(name in text and pattern.search(text) for text in texts)


def users_of(cls: type, method: str) -> List[str]:
    """The methods that name another, to call it or to hand it on."""
    methods = (pair for owner in cls.__mro__ for pair in _methods(owner))
    return sorted({name for name, function in methods if method in _words(function.__code__)})


def _methods(cls: type) -> Iterator[Tuple[str, Any]]:
    for name, value in list(vars(cls).items()):
        function = innermost(value.fget if type(value) is property else value)
        if type(function) is FunctionType and function.__code__.co_argcount:
            yield name, function


def _words(code: CodeType) -> List[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(word for each in inner for word in _words(each))]


def own_calls(cls: type, method: str) -> List[List[Any]]:
    """The calls of `self.method` in the methods that the class has or inherits."""
    found, seen = [], set()
    for owner in cls.__mro__:
        for name, function in _methods(owner):
            if name in seen:
                continue
            if "super" not in function.__code__.co_names:
                seen.add(name)
            node = definition_of(function) if method in _words(function.__code__) else None
            if node is None:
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


def _through_partial(call: ast.Call) -> ast.Call:
    """`partial(f, a=1)` stands for `f(*more, a=1)`."""
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name != "partial" or not call.args:
        return call
    more = ast.Starred(ast.Name("more", ast.Load()), ast.Load())
    return ast.Call(call.args[0], [*call.args[1:], more], call.keywords)


def _calls(node: ast.AST, is_conditional: bool) -> Iterator[Tuple[ast.Call, bool]]:
    """Yields each call, and whether it may be skipped or have its error caught."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call):
            yield _through_partial(child), is_conditional
        is_branch = isinstance(child, _BRANCHES) or bool(getattr(child, "handlers", None))
        yield from _calls(child, is_conditional or is_branch)
