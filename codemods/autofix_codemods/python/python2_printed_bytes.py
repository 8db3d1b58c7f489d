"""`print` shows encoded text as `b'...'`, where Python 2 wrote the text itself.

Only files that were Python 2 are looked at, and only an `encode` whose result is printed at once.

Example:
    - print(sentence.encode("utf-8"))
    + print(sentence)

Safety:
    Safe for UTF-8 in a file that only Python 2 could run. Another encoding is reported, since it
    now belongs to the stream. A file with weaker signs gets a warning.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
import codecs
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, replace, rule
from autofix_codemods.python._python2 import RAN_ON_PYTHON_2, says_python2

MESSAGE = "this prints `b'...'`, not the text"
ADVICE = "Print the text, and give the encoding to the stream."


@rule(
    "python2-printed-bytes",
    group="python",
    on=ast.Call,
    triggers=["encode"],
    applies=says_python2,
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    match call:
        case ast.Call(ast.Attribute(text, "encode"), [ast.Constant(str(encoding)), *_]):
            is_printed = facts.callee(facts.parent(call) or call) == "builtins.print"
        case _:
            return
    if not is_printed or not facts.dialect.runs_on_python3(call).is_yes:
        return
    try:
        codec = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        return  # A tokenizer has an `encode` too, which takes any text.
    if codec == "utf-8":
        fix = Fix("the same text is printed", [replace(call, Code("$text", text=text))])
        yield Finding(call, MESSAGE, fix=fix, when={RAN_ON_PYTHON_2: facts.dialect.is_python2})
    else:
        yield Finding(call, MESSAGE, advice=ADVICE, severity="warning")
