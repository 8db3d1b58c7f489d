"""Wraps functions of other modules, once the program has imported them."""

import functools
import sys
from typing import Any, Callable, Dict, List

from .session import harmless

_waiting: Dict[str, List[Callable[[Any], None]]] = {}


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Calls of `owner.name(...)` become `wrapper(original, ...)`."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def wrap_builtin(module: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Wraps a function so that it does not turn into a method when a class holds it."""
    original = getattr(module, name)
    wrapped = functools.update_wrapper(_Unbound(wrapper, original), original)
    wrapped.__module__ = module.__name__  # Pickle looks it up there.
    setattr(module, name, wrapped)


class _Unbound(functools.partial):  # type: ignore[type-arg]
    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self

    def __reduce__(self) -> Any:
        return self.__name__  # type: ignore[attr-defined]


def after_import(name: str, action: Callable[[Any], None]) -> None:
    if name in sys.modules:
        with harmless():
            action(sys.modules[name])
        return
    _waiting.setdefault(name, []).append(action)
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for action in _waiting.pop(name, ()):
            with harmless():
                action(module)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader)
                return spec
        return None


_FINDER = _Finder()
