"""Makes autograd work as old code meant: no write spoils a save, and any view takes a write."""

import inspect
import sys
from typing import Any, Tuple

from .patching import wrap
from .values import is_tensor

torch: Any = sys.modules["torch"]


def install() -> None:
    hooks = _Hooks()
    wrap(torch._C._autograd, "_saved_tensors_hooks_disable", hooks.disable)
    wrap(torch._C._autograd, "_saved_tensors_hooks_enable", hooks.enable)
    for name in ("split", "split_with_sizes", "chunk", "unbind"):
        wrap(torch.Tensor, name, _ordinary_pieces)
        wrap(torch, name, _ordinary_pieces)
        # TorchScript knows operations by identity, and would try to compile the wrapper.
        torch.jit._builtins._register_builtin(getattr(torch, name), "aten::" + name)
    # Since torch 2.14 this is a native class method, which has no `__func__`.
    apply = inspect.getattr_static(torch.autograd.Function, "apply")

    def applied(function: Any, *args: Any, **kwargs: Any) -> Any:
        result = apply.__get__(None, function)(*args, **kwargs)
        # A module's backward hooks look for this function's node, so its views are cloned later.
        return result if function.__name__ == "BackwardHookFunction" else _own_outputs(result)

    torch.autograd.Function.apply = classmethod(applied)
    for name in ("setup_input_hook", "setup_output_hook"):
        wrap(torch.utils.hooks.BackwardHook, name, _hooked)


class _Hooks:
    """The hooks that clone saved tensors. They step aside for `torch.func`, which refuses any."""

    def __init__(self) -> None:
        self._context = torch.autograd.graph.saved_tensors_hooks(_pack, _unpack)
        self._context.__enter__()
        self._are_set = True

    def disable(self, original: Any, *args: Any, **kwargs: Any) -> None:
        if self._are_set:
            self._are_set = False
            self._context.__exit__()
        original(*args, **kwargs)

    def enable(self, original: Any) -> None:
        original()
        if not self._are_set:
            self._are_set = True
            self._context.__enter__()


def _pack(tensor: Any) -> Tuple[Any, int, Any]:
    return tensor.detach(), tensor._version, tensor.detach().clone()


def _unpack(packed: Tuple[Any, int, Any]) -> Any:
    # A write through `.data` has always reached backward, so it must here too.
    tensor, version, copy = packed
    return tensor if tensor._version == version else copy


def _ordinary_pieces(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Cuts the same pieces again, one at a time."""
    pieces = original(*args, **kwargs)
    whole: Any = args[0] if args else kwargs.get("input", kwargs.get("tensor"))
    if not is_tensor(whole) or whole.layout != torch.strided or whole.is_nested:
        return pieces
    position = 1 if original.__name__ == "unbind" else 2
    dim = args[position] if len(args) > position else kwargs.get("dim", kwargs.get("axis", 0))
    if original.__name__ == "unbind":
        return tuple(whole.select(dim, index) for index in range(len(pieces)))
    cut, start = [], 0
    for piece in pieces:
        cut.append(whole.narrow(dim, start, piece.size(dim)))
        start += piece.size(dim)
    return tuple(cut)


def _hooked(original: Any, *args: Any) -> Any:
    return _own_outputs(original(*args))


def _own_outputs(result: Any) -> Any:
    if type(result) is tuple:
        return tuple(map(_own_outputs, result))
    is_restricted = is_tensor(result) and result._base is not None and result.requires_grad
    return result.clone() if is_restricted else result
