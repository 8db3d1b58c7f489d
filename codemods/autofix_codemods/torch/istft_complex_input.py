"""`torch.istft` takes a complex tensor, not real pairs.

Before complex tensors, a spectrum had a last axis of two: the real and the imaginary part.

Example:
    - wave = torch.istft(pairs, 512)
    + wave = torch.istft(torch.view_as_complex(pairs.contiguous()), 512)

Safety:
    Safe. A spectrum that the source does not prove real is converted only when it is not complex.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Definition,
    Facts,
    Finding,
    Fix,
    can_repeat,
    code,
    last_name,
    replace,
    rule,
    torch_call,
)

MESSAGE = "`torch.istft` takes a complex tensor, not real pairs"
SIGNATURES = {"istft": "input, n_fft, *args, **kwargs"}
CONVERTED = "torch.view_as_complex($x.contiguous())"
HELPER = Definition(
    "as_complex",
    '''\
def as_complex(spectrum):
    """Real pairs become complex numbers, and a complex tensor passes unchanged."""
    return spectrum if spectrum.is_complex() else torch.view_as_complex(spectrum.contiguous())
''',
    ["torch"],
)
MAKE_COMPLEX = "return_complex view_as_complex complex polar complex64 complex128 cfloat".split()


@rule("istft-complex-input", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or (spectrum := old.arguments.get("input")) is None:
        return
    value = facts.value(spectrum)
    is_real = ~value.is_complex
    may_be_pairs = any(each.is_floating for each in value.possibilities)
    if _is_converted(spectrum) or (not may_be_pairs and _is_newer(spectrum, facts)):
        return
    if is_real.is_yes:
        new = code(CONVERTED, x=spectrum)
    elif can_repeat(spectrum, facts):
        new = code(f"$x if $x.is_complex() else {CONVERTED}", x=spectrum)
    else:
        new = Code("$convert($x)", convert=HELPER, x=spectrum)
    edits, either_way = [replace(spectrum, new)], old.is_torchs.is_yes
    fix = Fix("the pairs are the same numbers", edits, either_way=either_way, needs="torch 1.7")
    yield Finding(call, MESSAGE, fix=fix, when={"the spectrum is real": is_real, **old.when})


def _is_converted(spectrum: ast.expr) -> bool:
    return any(last_name(part) in ("is_complex", HELPER.name) for part in ast.walk(spectrum))


def _is_newer(spectrum: ast.expr, facts: Facts) -> bool:
    """Whether the file makes complex tensors, and nothing suggests that this is a pair."""
    nearby = [step.node for step in facts.backward_slice(spectrum)]
    if any(facts.callee(each) in ("torch.view_as_real", "torch.stack") for each in nearby[:2]):
        return False
    is_imaginary = (isinstance(n, ast.Constant) and type(n.value) is complex for n in nearby)
    return any(is_imaginary) or any(map(facts.occurrences, MAKE_COMPLEX))
