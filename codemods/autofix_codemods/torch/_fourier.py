"""The direct calls of `torch.fft` that can stand for a removed transform."""

import ast

from autofix.codemod import (
    BoundArguments,
    Call,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    Symbol,
    can_repeat,
    code,
    replace,
)
from autofix_codemods.torch._removed import preferring


def transform(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    new = _new_call(use, facts)
    why = "the same axes are transformed, and complex numbers stay real pairs"
    fix = Fix(why, [replace(use.call, new)], needs="torch 1.8") if new else None
    return preferring(fix, finding, use)


def _new_call(use: LibraryCall, facts: Facts) -> Operand | None:
    arguments, old = use.arguments, use.name.rpartition(".")[2]
    axes, onesided = arguments.literal("signal_ndim"), arguments.literal("onesided", True)
    normalized = arguments.literal("normalized", False)
    if arguments.hidden or not isinstance(axes, int) or ... in (onesided, normalized):
        return None
    # The old result was always contiguous, and the new one follows the layout of its input.
    signal = Code("$x.contiguous()", x=arguments["input"])
    if old != "rfft":
        signal = code("torch.view_as_complex($x)", x=signal)
    keywords: dict[str, Operand] = {}
    if old == "irfft":
        if axes > 1 or not onesided or not (length := _length(arguments, facts)):
            return None
        keywords["n"] = length
    elif axes > 2:
        keywords["dim"] = str(tuple(range(-axes, 0)))
    if normalized:
        keywords["norm"] = '"ortho"'
    name = "fft" if old == "rfft" and not onesided else old
    suffix = {1: "", 2: "2"}.get(axes, "n")
    new = Call(use.call, Symbol(f"torch.fft.{name}{suffix}"), [signal], keywords)
    return new if old == "irfft" else code("torch.view_as_real($new)", new=new)


def _length(arguments: BoundArguments, facts: Facts) -> Operand | None:
    """The length of the signal, unless it may be `None` or needs the input twice."""
    match arguments.get("signal_sizes"):
        case ast.Tuple([length]) | ast.List([length]) if not isinstance(length, ast.Starred):
            return length
        case ast.Attribute(_, "shape") | ast.Subscript(ast.Attribute(_, "shape")) as sizes:
            return Code("$sizes[0]", sizes=sizes)
        case None if can_repeat(pairs := arguments["input"], facts):
            return Code("2 * $x.shape[-2] - 1", x=pairs)
    return None
