"""Whether `density` gives what `normed` gave."""

import dataclasses
from itertools import pairwise

from autofix.codemod import Answer, Facts, Finding, Fix, LibraryCall, change_call, literal, proven


def normed(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    flag, fix = use.keyword("normed"), finding.fix
    if flag and use.keyword("density"):
        edit = change_call(use.call, remove=[flag])
        fix = Fix("`normed` was ignored where `density` was given", [edit])
    elif fix and use.name == "numpy.histogram" and literal(flag):
        fix = fix.given("the bins are of equal width", _has_equal_bins(use, facts))
    return dataclasses.replace(finding, fix=fix, advice="" if fix else finding.advice)


def _has_equal_bins(use: LibraryCall, facts: Facts) -> Answer:
    """Never gives no, as `density` is what the author of unequal bins most likely meant."""
    given = use.bind("a, bins=, *args, **kwargs")
    if given is None or "bins" not in given:
        return proven(given is not None and given.omits("bins"))
    if isinstance(edges := given.literal("bins"), list | tuple):
        return proven(len({round(b - a, 12) for a, b in pairwise(edges)}) == 1)
    bins = facts.value(given["bins"])
    is_even = bins.all(lambda each: proven(each.made_by in ("numpy.linspace", "numpy.arange")))
    return is_even | bins.is_a("number", "str", "range")
