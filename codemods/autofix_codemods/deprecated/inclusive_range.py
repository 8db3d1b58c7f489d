"""`torch.range` is deprecated in favour of `torch.arange`.

`range` includes its end and gives floats. `arange` does not, and gives integers for integers.

Example:
    - positions = torch.range(0, len(x) - 1)
    + positions = torch.arange(0, len(x), dtype=torch.get_default_dtype())

Safety:
    Safe where the source shows that the bounds are integers. Unsafe for other bounds, and no edit
    is made for a step that is not an integer literal.

Source:
    The documentation of `torch.range`, and its warning.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Operand,
    Symbol,
    bind,
    change_call,
    code,
    proven,
    rule,
)

ADVICE = "`torch.arange` leaves out its end, and gives integers unless `dtype` says otherwise."


@rule("inclusive-range", group="deprecated", on=ast.Call, triggers=["range"])
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.library_name(call.func) != "torch.range":
        return
    given = bind(call, "start, end, step=, *, out=, dtype=, **kwargs")
    step = given.literal("step", 1) if given else None
    message = "`torch.range` is deprecated"
    if not given or given.hidden or type(step) is not int or step == 0:
        yield Finding(call, message, severity="warning", advice=ADVICE)
        return
    has_dtype = "out" in given or given.literal("dtype") is not None
    values = {given["end"]: _moved(given["end"], 1 if step > 0 else -1)}
    floats = code("torch.get_default_dtype()")
    if "dtype" in given and not has_dtype:
        values[given["dtype"]], has_dtype = floats, True
    add = {} if has_dtype else {"dtype": floats}
    edit = change_call(call, callee=Symbol("torch.arange"), values=values, add=add)
    is_whole = all(facts.value(given[bound]).is_integral.is_yes for bound in ("start", "end"))
    fix = Fix(
        "the new call includes the same end and gives the same dtype",
        [edit],
        {"the bounds are whole numbers": proven(is_whole)},
    )
    yield Finding(call, message, fix=fix, severity="warning")


def _moved(end: ast.expr, by: int) -> Operand:
    match end:
        case ast.Constant(int(number)):
            return str(number + by)
        case ast.BinOp(rest, ast.Sub(), ast.Constant(1)) if by == 1:
            return rest
    return Code("$end + 1" if by == 1 else "$end - 1", end=end)
