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

from autofix.codemod import Call, Facts, Finding, bind, change_call, replace, rule, safe, unsafe
from autofix_codemods._written import written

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
        fix = safe(SAME, change_call(call, rename={old: "method"}), needs="numpy 1.22")
    elif old == "newshape" and (all_ := bind(call, "a, newshape, order=")) and not all_.hidden:
        order = {"order": all_["order"]} if "order" in all_ else {}
        fix = safe(SAME, replace(call, Call(call, call.func, [all_["a"], all_["newshape"]], order)))
    elif old == "normed" and "density" in given:
        since, fix = "numpy 1.24", safe("`density` won", change_call(call, remove=[given[old]]))
    elif old == "normed":
        since, edit = "numpy 1.24", change_call(call, rename={old: "density"})
        is_same = (
            name != "histogram"
            or _has_equal_bins(call, facts)
            or not getattr(given[old], "value", 1)
        )
        fix = safe(SAME, edit) if is_same else unsafe("the bins are of equal width", edit)
    advice = "" if fix else "Pass the shape by position."
    yield Finding(call, f"`np.{name}` takes no `{old}`", fix=fix, advice=advice, breaks_in=since)


def _has_equal_bins(call: ast.Call, facts: Facts) -> bool:
    given = bind(call, "a, bins=, *args, **kwargs")
    if given is None or "bins" not in given:
        return given is not None and given.omits("bins")
    bins = written(given["bins"], facts)
    if isinstance(edges := given.literal("bins"), list | tuple):
        return len({round(b - a, 12) for a, b in pairwise(edges)}) == 1
    is_even = facts.callee(bins) in ("numpy.linspace", "numpy.arange", "builtins.range")
    kinds = facts.value(given["bins"]).kinds
    return is_even or (bool(kinds) and kinds <= {"number", "str"})
