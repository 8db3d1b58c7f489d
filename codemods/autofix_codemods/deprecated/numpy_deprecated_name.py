"""NumPy warns about `np.row_stack`, `np.core` and `np.random.random_integers`.

They still work. `random_integers` includes its upper end and `randint` does not, so one is added;
the draws stay the same.

Example:
    - die = np.random.random_integers(1, 6)
    + die = np.random.randint(1, 6 + 1)

Safety:
    Safe.
"""

import ast

from autofix.codemod import (
    Call,
    Code,
    Edit,
    Facts,
    Row,
    Symbol,
    bind,
    called,
    moved,
    removed_names,
    replace,
    within,
)


def _randint(use: ast.expr, facts: Facts) -> Edit | None:
    call = called(use, facts)
    given = bind(call, "low, high=, size=") if call else None
    if call is None or given is None or given.hidden or given.literal("high", 0) is None:
        return None
    low, high = (given["low"], given["high"]) if "high" in given else ("1", given["low"])
    size = {"size": given["size"]} if "size" in given else {}
    bounds = [low, Code("$high + 1", high=high)]
    return replace(call, Call(call, Symbol("numpy.random.randint"), bounds, size))


PUBLIC = {
    "numeric": "array asarray zeros ones full zeros_like ones_like indices inf nan roll ndarray",
    "fromnumeric": "argmax argmin clip mean prod reshape shape size sort squeeze sum transpose",
    "multiarray": "array arange concatenate dot dtype empty ndarray where zeros",
    "shape_base": "atleast_1d atleast_2d block hstack stack vstack",
    "function_base": "linspace logspace",
}

ROWS = [
    *moved("numpy 2.0", {"numpy.row_stack": "numpy.vstack"}),
    *moved(
        "numpy 2.0", {within(f"numpy.core.{m}", names): "numpy." for m, names in PUBLIC.items()}
    ),
    *moved(
        "numpy 2.0",
        {"numpy.core.defchararray": "numpy.char", "numpy.core.records": "numpy.rec"},
    ),
    Row(
        "numpy.random.random_integers",
        "numpy 1.11",
        advice="Use `randint(low, high + 1)`.",
        shortcut=_randint,
    ),
]

check = removed_names("numpy-deprecated-name", group="deprecated", rows=ROWS, doc=__doc__)
