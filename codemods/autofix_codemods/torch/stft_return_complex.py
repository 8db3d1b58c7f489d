"""`torch.stft` needs `return_complex` for a real signal.

It used to return real pairs on a last axis. Adding `return_complex=True` alone drops that axis,
so a following `.pow(2).sum(-1)` sums over time without an error.

Example:
    - frames = torch.stft(wave, 512)
    + frames = torch.view_as_real(torch.stft(wave, 512, return_complex=True))

Safety:
    Safe, unless the file makes complex tensors, for which `stft` has always returned complex ones.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, change_call, rule, safe, unsafe
from autofix_codemods.torch._calls import code, torch_call
from autofix_codemods.torch._project import project_says
from autofix_codemods.torch._values import is_complex, may_be_spectrum

SIGNATURES = {
    "stft": "input, n_fft, hop_length=, win_length=, window=, center=, pad_mode=, normalized=, "
    "onesided=, return_complex=, align_to_window="
}


@rule("stft-return-complex", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or "return_complex" in old.arguments:
        return
    if old.arguments.hidden and project_says(facts, ["return_complex"]):
        return
    given = [old.arguments[name] for name in ("input", "window") if name in old.arguments]
    answers = [is_complex(node, facts) for node in given]
    if True in answers:
        return
    around = code("torch.view_as_real($call)")
    edit = change_call(call, add={"return_complex": "True"}, around=around)
    message = "`torch.stft` needs `return_complex` for a real signal"
    if None in answers or any(may_be_spectrum(node, facts) for node in given):
        fix = unsafe("the signal is real", edit, needs="torch 1.7")
        yield Finding(call, message, fix=fix, severity="warning")
    else:
        fix = safe("the result stays real pairs", edit, needs="torch 1.7")
        yield Finding(call, message, fix=fix)
