"""What Python's own functions and constants give, where it does not depend on the arguments."""

from __future__ import annotations

import math


def _rows(home: str, **results: str) -> dict[str, str]:
    return {f"{home}{name}": result for result, names in results.items() for name in names.split()}


TEXT_METHODS = _rows(
    "",
    str="""strip rstrip lstrip lower upper title capitalize format join replace zfill ljust rjust
    center encode decode""",
    lines="split rsplit splitlines",
    int="find rfind",
    count="count index",
    bool="startswith endswith isdigit isalpha isspace",
)
RESULTS = {
    **_rows(
        "builtins.",
        int="int hash",
        count="ord",
        float="float",
        complex="complex",
        str="str repr chr format",
        file="open",
    ),
    **_rows(
        "math.",
        float="sqrt exp log log2 log10 log1p pow sin cos tan tanh asin acos atan atan2 fabs hypot",
        count="factorial gcd",
        bool="isnan isinf isclose",
    ),
    **_rows("random.", float="random uniform gauss", int="randint randrange"),
    **_rows("time.", float="time perf_counter"),
    **_rows("os.", str="path.join path.basename path.dirname path.abspath", lines="listdir"),
    **_rows("", file="io.open codecs.open gzip.open", dict="collections.defaultdict"),
    **_rows("collections.", dict="Counter"),
    **_rows("builtins.open().", str="read readline", lines="readlines"),
}
"""A `count` is an int that is not negative, and `lines` are a list of strings."""

ROUNDINGS = frozenset({"builtins.round", "math.floor", "math.ceil"})
"""With one argument these give an int. In Python 2 they gave a float."""

CONSTANTS: dict[str, float | None] = {
    **{
        f"{home}.{name}": getattr(math, name)
        for home in ("math", "numpy", "torch")
        for name in ("pi", "e", "inf")
    },
    "numpy.newaxis": None,
}
