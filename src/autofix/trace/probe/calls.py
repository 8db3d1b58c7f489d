"""Hands the logbook each call that the project makes of torch, and each call of a library's layer.

It wraps Python attributes, as releases before torch 2 offer nothing else. What a function does
inside differs between releases, so only the calls in the project's own code can be compared.
"""

import functools
import inspect
import re
import sys
from typing import Any, Dict, List, Tuple

from .logbook import Logbook
from .patching import after_import, wrap, wrap_builtin
from .places import in_project

torch: Any = sys.modules["torch"]

_MODULES = "nn.functional nn.init nn.utils linalg fft special".split()
_OPERATORS = dict(
    zip("add sub mul truediv div floordiv mod pow matmul".split(), "+ - * / / // % ** @".split())
)
_SPECIAL = {"__neg__": "-", "__invert__": "~", "__setitem__": "[]="}
# These compute nothing, or give memory that nothing has filled.
_IDLE = re.compile(
    r"_.*|is_.*|.*empty.*|new|resize.*|set_?|.*storage.*|.*hook|backward|retain_grad|detach_?"
    r"|requires_grad_|size|dim|ndimension|numel|nelement|stride|data_ptr|element_size|get_device"
    r"|item|tolist|numpy|has_.*|handle_torch_function|.*(spectral|weight)_norm"
)
_CONVERSIONS = {"tensor", "as_tensor", "asarray", "from_numpy", "new_tensor"}


def install(logbook: Logbook) -> None:
    for name in {*dir(torch._C._VariableFunctions), *torch.functional.__all__, *_CONVERSIONS}:
        _wrap_function(logbook, torch, name)
    for name in _MODULES:
        after_import(f"torch.{name}", functools.partial(_wrap_module, logbook))
    for name in dir(torch.Tensor):
        label = _label_of_method(name)
        # A descriptor such as that of `shape` counts as a routine, but cannot be called.
        if label and _is_function(inspect.getattr_static(torch.Tensor, name, None)):
            wrap(torch.Tensor, name, functools.partial(_called, logbook, label, 2))
    wrap(torch.nn.Module, "__call__", functools.partial(_layer_called, logbook))


def _is_function(value: Any) -> bool:
    return inspect.isroutine(value) and callable(value) and not isinstance(value, staticmethod)


def _wrap_module(logbook: Logbook, module: Any) -> None:
    for name, value in list(vars(module).items()):
        if (getattr(value, "__module__", None) or "torch").startswith("torch"):
            _wrap_function(logbook, module, name)


def _wrap_function(logbook: Logbook, module: Any, name: str) -> None:
    if _is_function(vars(module).get(name)) and not _IDLE.fullmatch(name):
        label = f"{module.__name__}.{name}"
        wrap_builtin(module, name, functools.partial(_called, logbook, label, 1))


def _label_of_method(name: str) -> str:
    match = re.fullmatch(r"__([ri]?)(\w+)__", name)
    if match and match[2] in _OPERATORS:
        return _OPERATORS[match[2]] + "=" * (match[1] == "i")
    return _SPECIAL.get(name) or ("" if _IDLE.fullmatch(name) else f"Tensor.{name}")


def _called(*given: Any, **kwargs: Any) -> Any:
    logbook, label, depth, original, *args = given
    if not (in_project(sys._getframe(depth).f_code.co_filename) and logbook.is_open):
        return original(*args, **kwargs)
    is_conversion = label.rpartition(".")[2] in _CONVERSIONS
    arguments = _labelled(args, kwargs, is_method=label.startswith("Tensor."))
    return logbook.call(label, lambda: original(*args, **kwargs), arguments, is_conversion)


def _layer_called(*given: Any, **kwargs: Any) -> Any:
    logbook, original, layer, *args = given
    # A layer that holds the project's own would take the blame for them.
    if not logbook.is_open or any(in_project(_file_of(each)) for each in layer.modules()):
        return original(layer, *args, **kwargs)
    weights = [(f"`{name}`", it) for name, it in layer.named_parameters()]
    arguments = [*_labelled(args, kwargs, is_method=False), *weights]
    return logbook.call(type(layer).__name__, lambda: original(layer, *args, **kwargs), arguments)


def _file_of(layer: Any) -> str:
    return str(getattr(getattr(layer.forward, "__code__", None), "co_filename", "<none>"))


def _labelled(args: List[Any], kwargs: Dict[str, Any], is_method: bool) -> List[Tuple[str, Any]]:
    labels = ["the tensor"] * is_method + [f"argument {n + 1}" for n in range(len(args))]
    return [*zip(labels, args), *((f"`{name}`", value) for name, value in kwargs.items())]
