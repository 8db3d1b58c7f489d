"""Records the loss and the gradients of each backward pass, as a few numbers each."""

import gc
import os
import sys
import weakref
from typing import Any, Callable, Dict, List, Optional

from .names import named_by_statement
from .patching import after_import, wrap
from .places import in_project, outwards
from .session import emit, harmless
from .training import BackwardCall, Observer, graph_of, tensors_in
from .values import dtype_name

torch: Any = sys.modules["torch"]
_randint = torch.randint  # A program may replace it to fix its random numbers.

_MOST_PASSES = 256
_SAMPLES = 16
_CHUNK = 1 << 18


class Recorder(Observer):
    def __init__(self) -> None:
        self._passes = 0
        self._leaves: Dict[int, Any] = {}
        self._parameters: Dict[int, Any] = {}
        self._pattern = None
        self._is_done = self._has_scaler = False
        for name in ("torch.amp", "torch.cuda.amp"):
            after_import(name, self._watch_scaler)

    def _watch_scaler(self, amp: Any) -> None:
        def scale(original: Any, scaler: Any, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            self._has_scaler = self._has_scaler or scaler.is_enabled()
            return original(scaler, *args, **kwargs)

        if hasattr(amp, "GradScaler"):
            wrap(amp.GradScaler, "scale", scale)

    def backward(self, call: BackwardCall, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        if self._is_done:
            return run()
        try:
            if call.accumulates:
                with harmless():
                    self._find_leaves(call.roots)
            result = run()
            # A checkpointed block runs a pass of its own, whose leaves belong to the outer one.
            if not call.is_nested:
                with harmless(), torch.no_grad():
                    self._record(call, result)
            return result
        finally:
            if not call.is_nested:
                self._leaves.clear()

    def _find_leaves(self, roots: List[Any]) -> None:
        leaves = [node.variable for node in graph_of(roots) if hasattr(node, "variable")]
        for leaf in leaves + [root for root in roots if root.is_leaf]:
            self._leaves[id(leaf)] = leaf

    def _record(self, call: BackwardCall, result: Any) -> None:
        self._passes += 1
        leaves = [leaf for leaf in self._leaves.values() if leaf.grad is not None]
        tensors = [leaf.grad for leaf in leaves] if call.accumulates else tensors_in(result)
        is_scaled = self._has_scaler or any(it.dtype == torch.float16 for it in tensors)
        if self._passes > _MOST_PASSES:
            # From here on, only the first pass with a number that is not finite is of interest.
            checked = call.roots if is_scaled else call.roots + tensors
            self._is_done = not all(bool(torch.isfinite(_flat(it)).all()) for it in checked)
            if not self._is_done:
                return
        if call.accumulates:
            gradients = [
                dict(self._digest(name, it.grad), weight=self._sums(it)[1])
                for it, name in zip(leaves, self._names(leaves))
            ]
        else:
            found = enumerate(tensors)
            gradients = [self._digest(f"input {at} of autograd.grad", it) for at, it in found]
        losses = [self._digest("loss", root) for root in call.roots]
        emit(
            "pass",
            process=process_label(),
            step=call.step,
            losses=losses,
            gradients=gradients,
            random_state=self._random_state(),
            is_scaled=is_scaled,
        )

    def _names(self, leaves: List[Any]) -> List[str]:
        # The owner tells whether an address still stands; a weak reference to a parameter
        # itself would make `swap_tensors` fail.
        known = {key: it for key, it in self._parameters.items() if it[0]() is not None}
        if any(isinstance(it, torch.nn.Parameter) and id(it) not in known for it in leaves):
            known = _parameter_names()
        self._parameters = known
        names = {key: name for key, (_, name) in known.items()}
        if any(id(leaf) not in names for leaf in leaves):
            names = {**_variable_names(), **names}
        return [names.get(id(leaf), f"a tensor of shape {list(leaf.shape)}") for leaf in leaves]

    def _digest(self, name: str, tensor: Any) -> Dict[str, Any]:
        flat = _flat(tensor)
        count = flat.numel()
        indices = sorted({at * count // _SAMPLES for at in range(_SAMPLES)}) if count else []
        norm, projection = self._sums(flat)
        return {
            "name": name,
            "dtype": dtype_name(tensor.dtype),
            "shape": [count] if getattr(tensor, "is_nested", False) else list(tensor.shape),
            "samples": list(zip(indices, flat[indices].tolist())),
            "norm": norm,
            "projection": projection,
        }

    def _sums(self, tensor: Any) -> List[float]:
        """Computes the norm and the projection in pieces, to avoid a copy of the tensor."""
        if self._pattern is None:
            index = torch.arange(_CHUNK, dtype=torch.float64, device="cpu")
            self._pattern = (index * index % 8191).sin().sign() + (index % 8191 == 0).double()
        pattern: Any = self._pattern
        flat = _flat(tensor)
        squares = projection = 0.0
        for start in range(0, flat.numel(), _CHUNK):
            piece = flat[start : start + _CHUNK].cpu().double()
            squares += float((piece * piece).sum())
            projection += float((piece * pattern[: len(piece)]).sum())
        return [squares**0.5, projection]

    def _random_state(self) -> Optional[int]:
        """Gives the generator's next number, as its state's layout differs between releases."""
        state = torch.get_rng_state()
        copy = torch.Generator()
        copy.manual_seed(torch.initial_seed())
        if torch.equal(state, copy.get_state()):
            return None
        copy.set_state(state)
        return int(_randint(1 << 24, (1,), generator=copy, device="cpu"))


def _flat(tensor: Any) -> Any:
    tensor = tensor.detach()
    if hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    if getattr(tensor, "is_nested", False):
        tensor = torch.cat([part.reshape(-1) for part in tensor.unbind()])
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor + 0)
    return tensor.reshape(-1)


def _parameter_names() -> Dict[int, Any]:
    modules = [each for each in gc.get_objects() if issubclass(type(each), torch.nn.Module)]
    modules = [module for module in modules if "_modules" in vars(module)]
    inner = {id(child) for module in modules for child in module._modules.values()}
    # A parameter may have several owners. The shortest name does not depend on their order.
    found = [
        (f"{type(module).__name__}.{name}", id(parameter), module)
        for module in modules
        if id(module) not in inner
        for name, parameter in torch.nn.Module.named_parameters(module)
    ]
    found.sort(key=lambda each: (len(each[0]), each[0]), reverse=True)
    return {address: (weakref.ref(owner), name) for name, address, owner in found}


def _variable_names() -> Dict[int, str]:
    names: Dict[int, str] = {}
    for frame in outwards(sys._getframe()):
        if in_project(frame.f_code.co_filename):
            for name, value in sorted(named_by_statement(frame, 0, all_locals=True).items()):
                names.setdefault(id(value), name)
    return names


def process_label() -> str:
    distributed = getattr(torch, "distributed", None)
    if distributed and distributed.is_available() and distributed.is_initialized():
        return f"rank {distributed.get_rank()}"
    return "rank " + os.environ["RANK"] if "RANK" in os.environ else ""
