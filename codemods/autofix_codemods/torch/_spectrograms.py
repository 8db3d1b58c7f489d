"""Whether `stft` and `istft` get real tensors, which decides their edits."""

import ast
import dataclasses

from autofix.codemod import (
    YES,
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    all_of,
    can_repeat,
    change_call,
    code,
    last_name,
    literal,
    proven,
    replace,
    restored_definition,
    spread_options,
)

CONVERTED = "torch.view_as_complex($x.contiguous())"
MAKE_COMPLEX = "return_complex view_as_complex complex polar complex64 complex128 cfloat".split()


def stft(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if not finding.fix or "return_complex" in use.arguments:
        return None
    options, is_torchs = spread_options(use, facts), all_of(finding.when.values())
    is_omitted = ~options.holds("return_complex")
    if is_omitted.is_unknown and _passes_the_keyword_on(facts):
        return None
    given = [use.site.at(use.arguments[n]) for n in ("input", "window") if n in use.arguments]
    given += [each.value for each in options.named("input", "window")]
    # A complex signal has no one-sided spectrum, and torch refused any before 1.7.
    is_real = proven(literal(use.arguments.get("onesided")) is True)
    if not is_real.is_yes:
        is_real = all_of(~facts.value(each).is_complex for each in given)
    if is_real.is_unknown and facts.predates("torch 1.7").is_yes:
        is_real = YES
    fix = dataclasses.replace(finding.fix, either_way=is_torchs.is_yes)
    is_starred = any(isinstance(each, ast.Starred) for each in use.positional)
    if (is_real & is_omitted & is_torchs).is_yes and not is_starred:
        around = code("torch.view_as_real($call)")
        edit = change_call(use.call, add={"return_complex": "True"}, around=around)
        fix = dataclasses.replace(fix, edits=[edit])
    when = {"the signal is real": is_real, "`return_complex` is omitted": is_omitted}
    return dataclasses.replace(finding, fix=fix).given(when)


def _passes_the_keyword_on(facts: Facts) -> bool:
    """Whether this file gives `return_complex` to something that may forward it."""
    return any(
        not isinstance(each, ast.keyword)
        or facts.callee(facts.parent(each) or each) != "torch.stft"
        for each in facts.occurrences("return_complex")
    )


def istft(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if (spectrum := use.arguments.get("input")) is None:
        return None
    value = facts.value(spectrum)
    is_real = ~value.is_complex
    may_be_pairs = any(each.is_floating for each in value.possibilities)
    if _is_converted(spectrum) or (not may_be_pairs and _is_newer(spectrum, facts)):
        return None
    if is_real.is_yes:
        new = code(CONVERTED, x=spectrum)
    elif can_repeat(spectrum, facts):
        new = code(f"$x if $x.is_complex() else {CONVERTED}", x=spectrum)
    else:
        convert = restored_definition(__file__, "fourier.as_complex")
        new = Code("$convert($x)", convert=convert, x=spectrum)
    edits, either_way = [replace(spectrum, new)], all_of(finding.when.values()).is_yes
    fix = Fix(
        "the complex tensor holds the same numbers as the pairs",
        edits,
        either_way=either_way,
        needs="torch 1.7",
    )
    return dataclasses.replace(finding, fix=fix).given({"the spectrum is real": is_real})


def _is_converted(spectrum: ast.expr) -> bool:
    return any(last_name(part) in ("is_complex", "as_complex") for part in ast.walk(spectrum))


def _is_newer(spectrum: ast.expr, facts: Facts) -> bool:
    """Whether the file makes complex tensors, and nothing suggests that this is a pair."""
    nearby = [step.node for step in facts.backward_slice(spectrum)]
    if any(facts.callee(each) in ("torch.view_as_real", "torch.stack") for each in nearby[:2]):
        return False
    is_imaginary = (isinstance(n, ast.Constant) and type(n.value) is complex for n in nearby)
    return any(is_imaginary) or any(map(facts.occurrences, MAKE_COMPLEX))
