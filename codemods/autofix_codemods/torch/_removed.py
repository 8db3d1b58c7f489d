"""What the rules for torch's removed functions share."""

import ast
import dataclasses

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Row,
    called,
    is_partial,
    literal,
)

_ONLY_TENSORS_TAKE = ("signal_ndim", "onesided", "signal_sizes")


def preferring(plainer: Fix | None, finding: Finding, use: LibraryCall) -> Finding | None:
    """The finding with a plainer fix if there is one, in place of the restored function."""
    if not use.is_direct:
        return None  # `removed-function-reference` mends the place that names the function.
    if plainer is None and "out" in use.arguments:
        advice = "The new functions fill `out=` with other shapes: assign the results instead."
        return dataclasses.replace(finding, fix=None, advice=advice)
    return dataclasses.replace(finding, fix=plainer or finding.fix)


def uncalled(row: Row, at: ast.AST, facts: Facts) -> Row | None:
    """Calls have their own rules, and an import waits until those have mended its calls."""
    reads = facts.defuse.reads_of(facts.site(at)) if isinstance(at, ast.alias) else [facts.site(at)]
    for read in reads:
        is_reported = not row.new and is_partial(read.at(facts.parent(read.node) or at), facts)
        if is_reported or (isinstance(read.node, ast.expr) and called(read.node, facts)):
            return None
    return row


def is_tensor(method: ast.Attribute, facts: Facts) -> Answer:
    """Few other classes have `symeig`, or an `fft` that counts axes."""
    receiver, call = facts.value(method.value), called(method, facts)
    if not (is_shown := receiver.is_a("tensor")).is_unknown or not call:
        return is_shown
    is_own = facts.references.defines(method.attr, facts.site(method))
    if is_own.is_no and any(each.arg in _ONLY_TENSORS_TAKE for each in call.keywords):
        return YES
    is_rare = method.attr == "symeig" or (call.args and literal(call.args[0]) in (1, 2, 3))
    is_likely = is_rare and not is_own.is_yes and facts.occurrences("torch")
    return UNKNOWN if "tensor" in receiver.kinds or is_likely else NO
