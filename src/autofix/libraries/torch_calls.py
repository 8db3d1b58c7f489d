"""Matches a call of a torch function, or of the tensor method of the same name."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from autofix.rules.facts import Facts
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer
from autofix.semantic.arguments import BoundArguments, bind
from autofix.semantic.syntax import literal, method

_ONLY_TENSORS_HAVE = frozenset(
    "potrf potri potrs pstrf btrifact btrifact_with_info btrisolve gesv gels trtrs".split()
)
_ONLY_TENSORS_TAKE = frozenset({"signal_ndim", "onesided", "signal_sizes"})


@dataclass(frozen=True)
class TorchCall:
    name: str
    """The name without `torch.`."""
    arguments: BoundArguments
    is_method: bool
    facts: Facts
    is_torchs: Answer

    @property
    def when(self) -> dict[str, Answer]:
        return {"the method is called on a tensor": self.is_torchs}


def torch_call(call: ast.Call, facts: Facts, signatures: Mapping[str, str]) -> TorchCall | None:
    """The call of `torch.NAME` or of a tensor's method NAME, bound to the signature for NAME."""
    function = facts.library_name(call.func)
    if function and not function.startswith("torch."):
        return None
    name = function.removeprefix("torch.").removeprefix("Tensor.") if function else method(call)
    arguments = bind(call, signatures[name], method=not function) if name in signatures else None
    if arguments is None:
        return None
    is_torchs = YES if function else _is_tensor_method(call, facts)
    return None if is_torchs.is_no else TorchCall(name, arguments, not function, facts, is_torchs)


def _is_tensor_method(call: ast.Call, facts: Facts) -> Answer:
    """Gives no where nothing suggests a tensor, as a finding needs some evidence."""
    assert isinstance(call.func, ast.Attribute)
    if not facts.references.is_named("torch"):
        return NO
    name, receiver = call.func.attr, facts.value(call.func.value)
    if not (is_tensor := receiver.is_a("tensor")).is_unknown:
        return is_tensor
    is_own = facts.references.defines(name, facts.site(call))
    keywords = {each.arg for each in call.keywords}
    if is_own.is_no and (name in _ONLY_TENSORS_HAVE or keywords & _ONLY_TENSORS_TAKE):
        return YES
    counts_axes = name.endswith("fft") and call.args and literal(call.args[0]) in (1, 2, 3)
    is_rare = counts_axes or name == "symeig" or name in _ONLY_TENSORS_HAVE
    is_likely = is_rare and not is_own.is_yes and facts.occurrences("torch")
    return UNKNOWN if "tensor" in receiver.kinds or is_likely else NO
