"""`print` shows encoded text as `b'...'`, where Python 2 wrote the text itself.

Only files that were Python 2 are looked at, and only an `encode` whose result is printed at once.

Example:
    - print(sentence.encode("utf-8"))
    + print(sentence)

Safety:
    Safe for UTF-8 in a file that had Python 2 syntax. Another encoding is reported, since it now
    belongs to the stream. A file that only says it is Python 2 gets a warning.
"""

import ast
import codecs
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, replace, rule, safe, unsafe
from autofix_codemods.python._python2 import may_be_guarded, says_python2, was_translated

MESSAGE = "this prints `b'...'`, not the text"
ADVICE = "Print the text, and give the encoding to the stream."


@rule("python2-printed-bytes", group="python", on=ast.Module, triggers=["encode"])
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not (was_translated(facts) or says_python2(facts)):
        return
    for call in facts.module.nodes_on(facts.module.lines_naming("encode")):
        match call:
            case ast.Call(ast.Attribute(text, "encode"), [ast.Constant(str(encoding)), *_]):
                printer = facts.parent(call)
            case _:
                continue
        if not printer or facts.callee(printer) != "builtins.print" or may_be_guarded(call, facts):
            continue
        edit = replace(call, Code("$text", text=text))
        if encoding.lower() not in ("utf-8", "utf8", "utf_8"):
            # A tokenizer has an `encode` too, which takes any text.
            if _is_codec(encoding):
                yield Finding(call, MESSAGE, advice=ADVICE, severity="warning")
        elif was_translated(facts):
            yield Finding(call, MESSAGE, fix=safe("the same text is printed", edit))
        else:
            fix = unsafe("the file ran on Python 2", edit)
            yield Finding(call, MESSAGE, fix=fix, severity="warning")


def _is_codec(name: str) -> bool:
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        return False
    return True
