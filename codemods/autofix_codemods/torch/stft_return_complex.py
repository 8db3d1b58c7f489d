"""`torch.stft` needs `return_complex` for a real signal.

It used to return real pairs on a last axis. Adding `return_complex=True` alone drops that axis,
so a following `.pow(2).sum(-1)` sums over time without an error.

Example:
    - frames = torch.stft(wave, 512)
    + frames = torch.view_as_real(torch.stft(wave, 512, return_complex=True))

Safety:
    Safe. A complex signal or window has always given a complex result, so where the source does not
    prove both real, the call goes to a small function that tests them when it runs.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Definition,
    Facts,
    Finding,
    Fix,
    all_of,
    change_call,
    code,
    options_of,
    rule,
    torch_call,
)

MESSAGE = "`torch.stft` needs `return_complex` for a real signal"
SIGNATURES = {
    "stft": "input, n_fft, hop_length=, win_length=, window=, center=, pad_mode=, normalized=, "
    "onesided=, return_complex=, align_to_window="
}
HELPER = Definition(
    "stft_by_dtype",
    '''\
def stft_by_dtype(*args, return_complex=None, **kwargs):
    """A real signal gives real pairs, as `torch.stft` did, and a complex one a complex result."""
    if return_complex is None:
        given = [*args, *kwargs.values()]
        return_complex = any(torch.is_tensor(each) and each.is_complex() for each in given)
    spectrum = torch.stft(*args, return_complex=True, **kwargs)
    return spectrum if return_complex else torch.view_as_real(spectrum)
''',
    ["torch"],
)


@rule("stft-return-complex", group="torch", on=ast.Call, triggers=SIGNATURES, breaks_in="torch 2.0")
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or "return_complex" in old.arguments:
        return
    options = options_of(facts.site(call), facts.defuse)
    is_omitted = ~options.holds("return_complex")
    if is_omitted.is_unknown and _passes_the_keyword_on(facts):
        return
    given = [
        facts.site(old.arguments[name]) for name in ("input", "window") if name in old.arguments
    ]
    given += [each.value for each in options.named("input", "window")]
    is_real = all_of(~facts.value(each).is_complex for each in given)
    is_starred = any(isinstance(each, ast.Starred) for each in call.args)
    if (is_real & is_omitted & old.is_torchs).is_yes and not is_starred:
        around = code("torch.view_as_real($call)")
        edit = change_call(call, add={"return_complex": "True"}, around=around)
    else:
        edit = change_call(call, callee=HELPER, prepend=[old.arguments["input"]] * old.is_method)
    fix = Fix(
        "the result keeps its form", [edit], either_way=old.is_torchs is YES, needs="torch 1.7"
    )
    when = {"the signal is real": is_real, "`return_complex` is omitted": is_omitted, **old.when}
    yield Finding(call, MESSAGE, fix=fix, when=when)


def _passes_the_keyword_on(facts: Facts) -> bool:
    """Whether this file gives `return_complex` to something that may forward it."""
    return any(
        not isinstance(each, ast.keyword)
        or facts.callee(facts.parent(each) or each) != "torch.stft"
        for each in facts.occurrences("return_complex")
    )
