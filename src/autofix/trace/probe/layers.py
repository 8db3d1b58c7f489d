"""Remembers where each of torch's in-place layers was built, since no later stack shows that."""

import sys
import weakref
from types import FrameType
from typing import Any, Dict, Iterable, List

from .patching import wrap
from .places import project_stack
from .session import harmless

torch: Any = sys.modules["torch"]
Stack = List[Dict[str, Any]]

_MODULES = (torch.nn.modules.activation, torch.nn.modules.dropout)
_FILES = {module.__file__ for module in _MODULES}
_built: Any = weakref.WeakKeyDictionary()
# A layer that `deepcopy` made was never built, and most likely copies the last of its class.
_last_built: Dict[type, Stack] = {}


def install() -> None:
    for kind in {
        each for module in _MODULES for each in vars(module).values() if type(each) is type
    }:
        code = getattr(vars(kind).get("__init__"), "__code__", None)
        if code is not None and "inplace" in code.co_varnames:
            wrap(kind, "__init__", _initialise)


def _initialise(original: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
    original(layer, *args, **kwargs)
    with harmless():
        if layer.inplace:
            _built[layer] = _last_built[type(layer)] = project_stack()


def where_built(frames: Iterable[FrameType]) -> Stack:
    """Gives the stack that built the in-place layer which one of these frames is running."""
    for frame in frames:
        if frame.f_code.co_name == "forward" and frame.f_code.co_filename in _FILES:
            layer = frame.f_locals.get("self")
            return _built.get(layer) or _last_built.get(type(layer), [])
    return []
