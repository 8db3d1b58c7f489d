"""Tells what an object is, and which arguments it takes.

A declared `__signature__` is not believed, as decorators declare the new form and accept the old.
"""

import ast
import inspect
import sys
from contextlib import contextmanager, suppress
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Dict, List, Optional, Set

from .fence import is_standard
from .sources import definition_of

Parameters = Optional[List[List[Any]]]
_KINDS = ("positional", "either", "*", "keyword", "**")
_COMPILED = ("builtin_function_or_method", "method_descriptor", "cython_function_or_method")
_TRANSPARENT = ("_lru_cache_wrapper", "_ArrayFunctionDispatcher")
"""These compiled wrappers hand on exactly what they get."""
_CONTEXT_MANAGER = contextmanager(iter).__code__
"""The wrapper that `@contextmanager` gives hands on its arguments as a tuple and a dict."""
_LONGEST_DEFAULT = 200
_LONGEST_EMPTY_CODE = 64
_MOST_OBJECTS = 500
_MOST_WRAPPERS = 20


def describe(value: Any, owner: Any) -> Dict[str, Any]:
    kind = type(value)
    if issubclass(kind, ModuleType):
        return {"kind": "module", "defined_as": vars(value).get("__name__", "")}
    if issubclass(kind, type):
        return _of_class(value)
    is_method = issubclass(type(owner), type) and kind not in (BuiltinFunctionType, MethodType)
    is_bound = kind in (classmethod, MethodType)
    if is_bound or kind is staticmethod:
        value, is_method = value.__func__, False
    if not (_is_function(value) or type(value).__name__ in _COMPILED):
        return {"kind": "value"}
    found = _of_function(value, is_bound)
    kind_name, is_hook = "method" if is_method else "function", is_method and _is_empty(value)
    return dict(found, kind=kind_name, defined_as=full_name(value), is_hook=is_hook)


def _is_empty(method: Any) -> bool:
    """Whether it has only a docstring, `pass` or a `raise`. Short bytecode spares the parsing."""
    is_short = type(method) is FunctionType and len(method.__code__.co_code) <= _LONGEST_EMPTY_CODE
    node = definition_of(method) if is_short else None
    return node is not None and all(
        isinstance(each, (ast.Pass, ast.Raise))
        or (isinstance(each, ast.Expr) and not isinstance(each.value, (ast.Call, ast.Yield)))
        for each in node.body
    )


def full_name(value: Any) -> str:
    return "{}.{}".format(getattr(value, "__module__", ""), getattr(value, "__qualname__", ""))


def innermost(function: Any) -> Any:
    for _ in range(_MOST_WRAPPERS):
        if _is_function(function):
            function = getattr(function, "__wrapped__", function)
    return function


def _is_function(value: Any) -> bool:
    return type(value) is FunctionType or type(value).__name__ in _TRANSPARENT


def _of_class(cls: type) -> Dict[str, Any]:
    new, init = (inspect.getattr_static(cls, name) for name in ("__new__", "__init__"))
    new = getattr(new, "__func__", new)
    has_new = type(new) is FunctionType and new.__module__ != "typing"
    found: Dict[str, Any] = {}
    if type(init) is FunctionType or has_new:
        found = _of_function(init if type(init) is FunctionType else new, True)
    elif init is object.__init__ and new is object.__new__:
        found = {"parameters": [], "unwrapped": []}
    # A metaclass, or `__new__`, may take the arguments elsewhere.
    call = inspect.getattr_static(type(cls), "__call__")
    if type(call) is FunctionType or (has_new and type(init) is FunctionType):
        words = sorted(_words([call, new, init], innermost(init)))
        found.update(parameters=None, wrapper_words=words)
    # Only `object.__new__` refuses an abstract class, and a base such as `dict` has its own.
    makers = [vars(base).get("__new__") for base in cls.__mro__[:-1]]
    is_checked = BuiltinFunctionType not in map(type, makers)
    abstract = sorted(vars(cls).get("__abstractmethods__", ())) if is_checked else []
    bases = [full_name(base) for base in cls.__mro__[1:-1]]
    return dict(found, kind="class", defined_as=full_name(cls), bases=bases, abstract=abstract)


def _of_function(function: Any, is_bound: bool) -> Dict[str, Any]:
    called = function
    for _ in range(_MOST_WRAPPERS):
        if _hands_all_on(called):
            called = called.__wrapped__
    found = {"parameters": _parameters(called), "unwrapped": _parameters(innermost(function))}
    if _is_written_by_hand(called):
        found["parameters"] = None
    for parameters in found.values():
        if is_bound and parameters and parameters[0][1] in _KINDS[:2]:
            del parameters[0]
    return dict(found, wrapper_words=sorted(_words([called], innermost(function))))


def _is_written_by_hand(function: Any) -> bool:
    """Python generates its C functions from their signatures. A library's may accept more."""
    if type(function).__name__ not in _COMPILED[:2]:
        return False
    name = getattr(function, "__objclass__", function).__module__
    file = getattr(sys.modules.get(name), "__file__", None)
    return name not in sys.builtin_module_names and not (file and is_standard([file]))


def _words(wrappers: List[Any], inner: Any) -> Set[str]:
    """The identifiers that wrappers have as constants or parameters, or hold in their closures."""
    found, seen, pending = set(), {id(inner)}, list(wrappers)
    for value in pending:
        if id(value) in seen or len(seen) > _MOST_OBJECTS:
            continue
        seen.add(id(value))
        if type(value) is str and value.isidentifier():
            found.add(value)
        elif type(value) in (tuple, list, set, frozenset, dict):
            pending += [*value, *value.values()] if type(value) is dict else value
        elif type(value) is FunctionType:
            pending += [value.__code__, *_closure(value).values()]
        elif type(value) is CodeType:
            pending += [*value.co_consts, *value.co_varnames]
    return found


def _parameters(function: Any) -> Parameters:
    if type(function) is FunctionType:
        bare = FunctionType(function.__code__, {}, None, None, function.__closure__)
        bare.__defaults__ = tuple(map(_visible, function.__defaults__ or ()))
        bare.__kwdefaults__ = {k: _visible(v) for k, v in (function.__kwdefaults__ or {}).items()}
        function = bare
    elif type(function).__name__ not in _COMPILED:
        return None
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError, AttributeError):
        return None
    return [[each.name, _KINDS[each.kind], _default(each)] for each in parameters]


def _visible(default: Any) -> Any:
    """A default of `Parameter.empty` would pass for no default."""
    return ... if default is inspect.Parameter.empty else default


def _default(parameter: inspect.Parameter) -> Optional[str]:
    if parameter.default is parameter.empty:
        return None
    code = repr(parameter.default) if _is_literal(parameter.default, 3) else "..."
    return code if len(code) <= _LONGEST_DEFAULT else "..."


def _is_literal(value: Any, depth: int) -> bool:
    if type(value) in (tuple, list, dict):
        items = [*value, *value.values()] if type(value) is dict else value
        return depth > 0 and all(_is_literal(item, depth - 1) for item in items)
    if type(value) is float:
        return abs(value) <= sys.float_info.max
    return type(value) in (type(None), bool, int, str, bytes)


def _hands_all_on(wrapper: Any) -> bool:
    """Whether a decorator's `f(*args, **kwargs)` gets the very arguments that it was given."""
    if not (_is_function(wrapper) and hasattr(wrapper, "__wrapped__")):
        return False
    wrapped = wrapper.__wrapped__
    if type(wrapper) is not FunctionType or wrapper.__code__ is _CONTEXT_MANAGER:
        return True
    node = definition_of(wrapper)
    if node is None or not (node.args.vararg and node.args.kwarg):
        return False
    given = node.args
    leading = [each.arg for each in [*getattr(given, "posonlyargs", ()), *given.args]]
    if given.kwonlyargs or leading not in ([], ["self"], ["cls"]):
        return False
    stars = [node.args.vararg.arg, node.args.kwarg.arg]
    whole = ast.parse("f({})".format(", ".join([*leading, "*" + stars[0], "**" + stars[1]])))
    expected = _arguments(next(n for n in ast.walk(whole) if isinstance(n, ast.Call)))
    holders = [name for name, held in _closure(wrapper).items() if held is wrapped]
    calls = [n for n in ast.walk(node) if isinstance(n, ast.Call)]
    handing = [call for call in calls if _arguments(call) == expected]
    inner = [call for call in handing if getattr(call.func, "id", "") in holders]
    called = [call for call in calls if getattr(call.func, "id", "") in holders]
    # Another function that gets the arguments, and whose result is returned, may take more.
    returned = [n.value for n in ast.walk(node) if isinstance(n, ast.Return)]
    reads = [n for n in ast.walk(node) if isinstance(n, ast.Name) and n.id in stars]
    is_diverted = any(call in returned and call not in inner for call in handing)
    return bool(inner) and inner == called and len(reads) == 2 * len(handing) and not is_diverted


def _arguments(call: ast.Call) -> List[str]:
    return [ast.dump(each) for each in [*call.args, *call.keywords]]


def _closure(function: Any) -> Dict[str, Any]:
    found = {}
    for index, name in enumerate(function.__code__.co_freevars):
        with suppress(ValueError):
            found[name] = function.__closure__[index].cell_contents
    return found
