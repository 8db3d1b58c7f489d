"""`np.fromstring` no longer reads binary data.

`np.frombuffer` does, but its result is read-only and shares the buffer, so it is copied as the old
one was. With `sep=`, `np.fromstring` reads text and still works.

Example:
    - samples = np.fromstring(payload, dtype=np.int16)
    + samples = np.frombuffer(payload, dtype=np.int16).copy()

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, bind, change_call, rule


@rule(
    "numpy-binary-fromstring",
    group="numpy",
    on=ast.Call,
    triggers=["fromstring"],
    breaks_in="numpy 2.3",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if facts.callee(call) != "numpy.fromstring":
        return
    given = bind(call, "string, dtype=, count=, sep=")
    if given is None or given.literal("sep", "") != "":
        return
    data = given.get("string")
    encoded = {data: Code("$text.encode()", text=data)} if data and _is_text(data, facts) else {}
    edit = change_call(
        call,
        callee=Symbol("numpy.frombuffer"),
        values=encoded,
        rename={"string": "buffer"},
        remove=[given["sep"]] if "sep" in given else [],
        around=Code("$call.copy()"),
    )
    fix = Fix("the copy holds the same numbers and can be written to", [edit])
    yield Finding(call, "`np.fromstring` without `sep` was removed in NumPy 2.3", fix=fix)


def _is_text(node: ast.expr, facts: Facts) -> bool:
    """Whether the data is a `str`, which `frombuffer` refuses."""
    values = facts.value(node).possibilities
    is_literal = bool(values) and all(isinstance(each.constant, str) for each in values)
    made = facts.origin(node)
    return is_literal or isinstance(made, ast.JoinedStr) or facts.callee(made) == "builtins.str"
