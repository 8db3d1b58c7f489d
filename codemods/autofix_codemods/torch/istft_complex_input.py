"""`torch.istft` takes a complex tensor, not real pairs.

Before complex tensors, a spectrum had a last axis of two: the real and the imaginary part.

Example:
    - wave = torch.istft(pairs, 512)
    + wave = torch.istft(torch.view_as_complex(pairs.contiguous()), 512)

Safety:
    Safe where the source shows real pairs. A name that may hold either form is converted only
    when it is not complex.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, replace, rule, safe, unsafe
from autofix_codemods.torch._calls import code, is_plain, torch_call
from autofix_codemods.torch._values import is_complex, is_real_pairs, knows_complex

SIGNATURES = {"istft": "input, n_fft, *args, **kwargs"}
CONVERTED, NEEDS = "torch.view_as_complex($x.contiguous())", "torch 1.7"


@rule("istft-complex-input", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    spectrum = old.arguments.get("input") if old else None
    if spectrum is None or is_complex(spectrum, facts):
        return
    message = "`torch.istft` takes a complex tensor, not real pairs"
    converted = replace(spectrum, code(CONVERTED, x=spectrum))
    if is_real_pairs(spectrum, facts):
        fix = safe("the pairs are the same numbers", converted, needs=NEEDS)
        yield Finding(call, message, fix=fix)
    elif not knows_complex(facts):
        fix = unsafe("the spectrum is real pairs", converted, needs=NEEDS)
        if is_plain(spectrum):
            either = code(f"$x if $x.is_complex() else {CONVERTED}", x=spectrum)
            fix = safe("a complex tensor passes unchanged", replace(spectrum, either), needs=NEEDS)
        yield Finding(call, message, fix=fix, severity="warning")
