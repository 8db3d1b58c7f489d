"""NumPy has dropped the keywords `normed`, `interpolation` and `newshape`.

The histograms take `density`, the percentiles take `method`, and `np.reshape` takes its shape by
position.

Example:
    - np.percentile(errors, 90, interpolation="nearest")
    + np.percentile(errors, 90, method="nearest")

Safety:
    Safe, unless `np.histogram` may have bins of unequal width, which `normed` scaled differently.
"""

import ast
from collections.abc import Iterator
from itertools import pairwise

from autofix.codemod import (
    Answer,
    Call,
    Facts,
    Finding,
    Fix,
    bind,
    change_call,
    literal,
    proven,
    replace,
    rule,
)

OLD = {
    **dict.fromkeys(("histogram", "histogram2d", "histogramdd"), "normed"),
    **dict.fromkeys(("percentile", "nanpercentile", "quantile", "nanquantile"), "interpolation"),
    "reshape": "newshape",
}
SAME = "only the keyword's name changed"


@rule("numpy-renamed-keyword", group="numpy", on=ast.Call, triggers=sorted(set(OLD.values())))
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    if given.keys().isdisjoint(OLD.values()):
        return
    owner, _, name = facts.callee(call).rpartition(".")
    if owner != "numpy" or (old := OLD.get(name)) not in given:
        return
    since, fix = "numpy 2.4", None
    if old == "interpolation":
        fix = Fix(SAME, [change_call(call, rename={old: "method"})], needs="numpy 1.22")
    elif old == "newshape" and (all_ := bind(call, "a, newshape, order=")) and not all_.hidden:
        order = {"order": all_["order"]} if "order" in all_ else {}
        new = Call(call, call.func, [all_["a"], all_["newshape"]], order)
        fix = Fix(SAME, [replace(call, new)])
    elif old == "normed" and "density" in given:
        edit = change_call(call, remove=[given[old]])
        since, fix = "numpy 1.24", Fix("`normed` was ignored where `density` was given", [edit])
    elif old == "normed":
        since, fix = "numpy 1.24", Fix(SAME, [change_call(call, rename={old: "density"})])
        if name == "histogram" and literal(given[old]):
            fix = fix.given("the bins are of equal width", _has_equal_bins(call, facts))
    advice = "" if fix else "Pass the shape by position."
    yield Finding(call, f"`np.{name}` takes no `{old}`", fix=fix, advice=advice, breaks_in=since)


def _has_equal_bins(call: ast.Call, facts: Facts) -> Answer:
    """Never gives no, as `density` is what the author of unequal bins most likely meant."""
    given = bind(call, "a, bins=, *args, **kwargs")
    if given is None or "bins" not in given:
        return proven(given is not None and given.omits("bins"))
    if isinstance(edges := given.literal("bins"), list | tuple):
        return proven(len({round(b - a, 12) for a, b in pairwise(edges)}) == 1)
    bins = facts.value(given["bins"])
    is_even = bins.all(lambda each: proven(each.made_by in ("numpy.linspace", "numpy.arange")))
    return is_even | bins.is_a("number", "str", "range")
