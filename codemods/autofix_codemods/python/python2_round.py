"""In Python 2, `round` took a half away from zero and gave a float.

It now takes a half to the even neighbour, so `int(round(2.5))` is 2 where it was 3. Only files
that were Python 2 are looked at, and only calls without a number of digits.

Example:
    - width = int(round(size * 0.5))
    + width = int(_round(size * 0.5))

Safety:
    Safe in a file that had Python 2 syntax. A file that only says it is Python 2 gets a warning.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Definition, Facts, Finding, Fix, bind, change_call, rule
from autofix_codemods.python._python2 import RAN_ON_PYTHON_2, says_python2

ROUND = Definition(
    "_round",
    '''def _round(number):
    """The nearest whole float. A half goes away from zero, as in Python 2."""
    fraction, whole = math.modf(number)
    return whole + math.copysign(abs(fraction) >= 0.5, fraction)''',
    ["math"],
)
MESSAGE = "`round` now takes a half to the even neighbour, not away from zero"


@rule("python2-round", group="python", on=ast.Call, triggers=["round"], applies=says_python2)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, "number") if facts.callee(call) == "builtins.round" else None
    if given and not given.hidden:
        fix = Fix("it rounds as Python 2 did", [change_call(call, callee=ROUND)])
        yield Finding(call, MESSAGE, fix=fix, when={RAN_ON_PYTHON_2: facts.dialect.is_python2})
