"""In Python 2, `input` evaluated the line that it read.

It now gives the text, so `input() * 2` repeats the digits. Only files that were Python 2 are
looked at.

Example:
    - epochs = input("Epochs: ")
    + epochs = eval(input("Epochs: "))

Safety:
    Safe in a file that only Python 2 could run. A file with weaker signs gets a warning.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, code, rule
from autofix_codemods.python._python2 import (
    CONVERSIONS,
    RAN_ON_PYTHON_2,
    builtin_called,
    says_python2,
)


@rule(
    "python2-input",
    group="python",
    on=ast.Call,
    triggers=["input"],
    applies=says_python2,
    python2="differs",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    is_converted = builtin_called(facts.parent(call), facts) in CONVERSIONS
    if builtin_called(call, facts) == "input" and not is_converted:
        edit = change_call(call, around=code("builtins.eval($call)"))
        fix = Fix("the line is evaluated, as it was in Python 2", [edit])
        when = {RAN_ON_PYTHON_2: facts.dialect.is_python2}
        yield Finding(call, "`input` no longer evaluates the line", fix=fix, when=when)
