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

from autofix.codemod import Definition, Facts, Finding, change_call, rule, safe, unsafe
from autofix_codemods.python._python2 import says_python2, was_translated

ROUND = Definition(
    "_round",
    '''def _round(number):
    """The nearest whole float. A half goes away from zero, as in Python 2."""
    fraction, whole = math.modf(number)
    return whole + math.copysign(abs(fraction) >= 0.5, fraction)''',
    ["math"],
)
MESSAGE = "`round` now takes a half to the even neighbour, not away from zero"


@rule("python2-round", group="python", on=ast.Module, triggers=["round"])
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not (was_translated(facts) or says_python2(facts)):
        return
    for call in facts.module.nodes_on(facts.module.lines_naming("round")):
        match call:
            case ast.Call(_, [number], []) if facts.callee(call) == "builtins.round":
                edit = change_call(call, callee=ROUND)
            case _:
                continue
        if isinstance(number, ast.Starred):
            continue
        if was_translated(facts):
            yield Finding(call, MESSAGE, fix=safe("it rounds as Python 2 did", edit))
        else:
            fix = unsafe("the file ran on Python 2", edit)
            yield Finding(call, MESSAGE, fix=fix, severity="warning")
