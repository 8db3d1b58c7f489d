"""`torch.rfft`, `irfft`, `fft` and `ifft` were removed in favour of the `torch.fft` module.

The old functions held complex numbers as real pairs on a last axis, and their second argument
counted axes, where the new ones take a length. Without `signal_sizes`, `irfft` gave an odd
length. With `onesided=False` it still read only half its input, so `ifft(...).real` differs on a
filtered spectrum.

Example:
    - spectrum = torch.rfft(x, 2, normalized=True)
    + spectrum = torch.view_as_real(torch.fft.rfft2(x, norm="ortho"))

Safety:
    Safe. Where the options are not literals, a small function with the old behaviour is added and
    called.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Code, Facts, Finding, Operand, Symbol, replace, rule
from autofix_codemods.torch._calls import TorchCall, code, is_plain, scope_of, torch_call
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
    if new := _new_call(call, old, facts):
        why = "the same axes are transformed, and complex numbers stay real pairs"
        yield rewritten(call, old, "torch 1.8", why, replace(call, new))
    else:
        yield stood_in(call, old)


def _new_call(call: ast.Call, old: TorchCall, facts: Facts) -> Operand | None:
    arguments = old.arguments
    axes, onesided = arguments.literal("signal_ndim"), arguments.literal("onesided", True)
    normalized = arguments.literal("normalized", False)
    if arguments.hidden or not isinstance(axes, int) or ... in (onesided, normalized):
        return None
    signal: Operand = arguments["input"]
    if old.name != "rfft":
        signal = code("torch.view_as_complex($x.contiguous())", x=signal)
    elif _is_viewed_later(call, facts):
        signal = Code("$x.contiguous()", x=signal)
    keywords: dict[str, Operand] = {}
    if old.name == "irfft":
        if not (size := _size(old, axes, bool(onesided))):
            return None
        keywords["n" if axes == 1 else "s"] = size
    elif axes > 2:
        keywords["dim"] = str(tuple(range(-axes, 0)))
    if normalized:
        keywords["norm"] = '"ortho"'
    name = "fft" if old.name == "rfft" and not onesided else old.name
    suffix = {1: "", 2: "2"}.get(axes, "n")
    new = Call(call, Symbol(f"torch.fft.{name}{suffix}"), [signal], keywords)
    return new if old.name == "irfft" else code("torch.view_as_real($new)", new=new)


def _size(old: TorchCall, axes: int, onesided: bool) -> Operand | None:
    """The length or shape of the signal, unless it may be `None` or needs the input twice."""
    pairs, sizes = old.arguments["input"], old.arguments.get("signal_sizes")
    if isinstance(sizes, ast.Tuple | ast.List) and len(sizes.elts) == axes:
        if any(isinstance(each, ast.Starred) for each in sizes.elts):
            return None
        return sizes.elts[0] if axes == 1 else sizes
    if sizes:
        is_shape = any(getattr(node, "attr", "") in ("shape", "size") for node in ast.walk(sizes))
        if not is_shape or isinstance(sizes, ast.IfExp | ast.BoolOp):
            return None
        return Code("$sizes[0]", sizes=sizes) if axes == 1 else sizes
    if not is_plain(pairs) or (onesided and axes > 1):
        return None
    if axes > 1:
        return Code(f"$x.shape[{-axes - 1}:-1]", x=pairs)
    return Code("2 * $x.shape[-2] - 1" if onesided else "$x.shape[-2]", x=pairs)


def _is_viewed_later(call: ast.Call, facts: Facts) -> bool:
    """The old result was always contiguous; the new one follows the layout of its input."""
    return any(
        isinstance(node, ast.Attribute)
        and node.attr in ("view", "view_as")
        and node.lineno >= call.lineno
        for node in ast.walk(scope_of(call, facts))
    )
