"""`np.fromstring` no longer reads binary data.

`np.frombuffer` does, but its result is read-only and shares the buffer, so it is copied as the old
one was. With `sep=`, `np.fromstring` reads text and still works.

Example:
    - samples = np.fromstring(payload, dtype=np.int16)
    + samples = np.frombuffer(payload, dtype=np.int16).copy()

Safety:
    Safe, unless the data is text on only some paths.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Symbol,
    bind,
    change_call,
    proven,
    rule,
)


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
    is_text = _is_text(data, facts) if data else NO
    encoded = {data: Code("$text.encode()", text=data)} if data and is_text.is_yes else {}
    edit = change_call(
        call,
        callee=Symbol("numpy.frombuffer"),
        values=encoded,
        rename={"string": "buffer"},
        remove=[given["sep"]] if "sep" in given else [],
        around=Code("$call.copy()"),
    )
    requires = {"the data is always bytes or always text": is_text | ~is_text}
    fix = Fix("the copy holds the same numbers and can be written to", [edit], requires)
    yield Finding(call, "`np.fromstring` without `sep` was removed in NumPy 2.3", fix=fix)


def _is_text(node: ast.expr, facts: Facts) -> Answer:
    """Whether the data is a `str`, which `frombuffer` refuses. Data is taken to be bytes."""
    made = facts.origin(node)
    if isinstance(made, ast.JoinedStr) or facts.callee(made) == "builtins.str":
        return YES
    are_text = {isinstance(each.constant, str) for each in facts.value(node).possibilities}
    return proven(False not in are_text) if True in are_text else NO
