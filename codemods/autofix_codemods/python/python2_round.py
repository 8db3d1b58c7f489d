"""In Python 2, `round` took a half away from zero and gave a float.

It now takes a half to the even neighbour, so `int(round(2.5))` is 2 where it was 3. `math.floor`
and `math.ceil` gave floats too, and are converted where the type is passed on. Only files that were
Python 2 are looked at.

Example:
    - width = int(round(size * 0.5))
    + width = int(_round(size * 0.5))

Safety:
    Safe in a file that only Python 2 could run. A file with weaker signs gets a warning.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    change_call,
    code,
    function_around,
    must_be_integer,
    restored_definition,
    rule,
)
from autofix_codemods.python._python2 import (
    RAN_ON_PYTHON_2,
    builtin_called,
    passes_its_type_on,
    says_python2,
)

MESSAGE = "`round` now takes a half to the even neighbour, not away from zero"
NAMES = ("round", "floor", "ceil")


@rule(
    "python2-round",
    group="python",
    on=ast.Call,
    triggers=NAMES,
    applies=says_python2,
    python2="differs",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    site, when = facts.site(call), {RAN_ON_PYTHON_2: facts.dialect.is_python2}
    old_round = restored_definition(__file__, "python2._round")
    is_round = builtin_called(call, facts) == "round"
    if is_round and not old_round.is_written_as(function_around(site)):
        fix = Fix(
            "the added function rounds as Python 2 did", [change_call(call, callee=old_round)]
        )
        yield Finding(call, MESSAGE, fix=fix, when=when)
    elif (name := facts.callee(call)) in ("math.floor", "math.ceil") and _matters(call, facts):
        edit = change_call(call, around=code("builtins.float($call)"))
        fix = Fix("the result is a float again, as in Python 2", [edit])
        yield Finding(call, f"`{name}` now gives an integer", fix=fix, when=when)


def _matters(call: ast.Call, facts: Facts) -> bool:
    """Old NumPy took a float as a size, where today only the integer works."""
    return passes_its_type_on(call, facts) and not must_be_integer(facts.site(call), facts)
