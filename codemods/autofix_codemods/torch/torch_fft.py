"""`torch.rfft`, `irfft`, `fft` and `ifft` were removed in favour of the `torch.fft` module.

The old functions held complex numbers as real pairs on a last axis, and their second argument
counted axes, where the new ones take a length. Without `signal_sizes`, `irfft` gave an odd
length. It also read other entries than today's functions do, which shows on a spectrum that is
not that of a real signal.

Example:
    - spectrum = torch.rfft(x, 2, normalized=True)
    + spectrum = torch.view_as_real(torch.fft.rfft2(x.contiguous(), norm="ortho"))

Safety:
    Safe. Where the options are not literals, and for an `irfft` that is two-sided or has several
    axes, a small function with the old behaviour is added and called.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Call,
    Code,
    Facts,
    Finding,
    Operand,
    Symbol,
    TorchCall,
    can_repeat,
    code,
    replace,
    rule,
    torch_call,
)
from autofix_codemods.torch._removed import rewritten, stood_in

_COMPLEX = "input, signal_ndim, normalized="
SIGNATURES = {
    "fft": _COMPLEX,
    "ifft": _COMPLEX,
    "rfft": f"{_COMPLEX}, onesided=",
    "irfft": f"{_COMPLEX}, onesided=, signal_sizes=",
}


@rule("torch-fft", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 1.8")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old:
        return
    if new := _new_call(call, old):
        why = "the same axes are transformed, and complex numbers stay real pairs"
        yield rewritten(call, old, "torch 1.8", why, replace(call, new))
    else:
        yield stood_in(call, old)


def _new_call(call: ast.Call, old: TorchCall) -> Operand | None:
    arguments = old.arguments
    axes, onesided = arguments.literal("signal_ndim"), arguments.literal("onesided", True)
    normalized = arguments.literal("normalized", False)
    if arguments.hidden or not isinstance(axes, int) or ... in (onesided, normalized):
        return None
    # The old result was always contiguous, and the new one follows the layout of its input.
    signal = Code("$x.contiguous()", x=arguments["input"])
    if old.name != "rfft":
        signal = code("torch.view_as_complex($x)", x=signal)
    keywords: dict[str, Operand] = {}
    if old.name == "irfft":
        if axes > 1 or not onesided or not (length := _length(old)):
            return None
        keywords["n"] = length
    elif axes > 2:
        keywords["dim"] = str(tuple(range(-axes, 0)))
    if normalized:
        keywords["norm"] = '"ortho"'
    name = "fft" if old.name == "rfft" and not onesided else old.name
    suffix = {1: "", 2: "2"}.get(axes, "n")
    new = Call(call, Symbol(f"torch.fft.{name}{suffix}"), [signal], keywords)
    return new if old.name == "irfft" else code("torch.view_as_real($new)", new=new)


def _length(old: TorchCall) -> Operand | None:
    """The length of the signal, unless it may be `None` or needs the input twice."""
    match old.arguments.get("signal_sizes"):
        case ast.Tuple([length]) | ast.List([length]) if not isinstance(length, ast.Starred):
            return length
        case ast.Attribute(_, "shape") | ast.Subscript(ast.Attribute(_, "shape")) as sizes:
            return Code("$sizes[0]", sizes=sizes)
        case None if can_repeat(pairs := old.arguments["input"], old.facts):
            return Code("2 * $x.shape[-2] - 1", x=pairs)
    return None
