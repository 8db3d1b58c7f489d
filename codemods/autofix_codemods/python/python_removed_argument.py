"""The standard library no longer takes `json.loads(encoding=)`, the mode "U", or floats as counts.

Python 3 never used that encoding and always reads universal newlines, so both are dropped.
`math.factorial` and `random.randint` took only whole floats, so `int` changes no result.

Example:
    - config = json.load(open(path, "rU"), encoding="utf-8")
    + config = json.load(open(path, "r"))

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Symbol, bind, change_call, replace, rule

WHOLE = {
    "math.factorial": "python 3.10",
    "random.randint": "python 3.12",
    "random.randrange": "python 3.12",
}
TRIGGERS = ["encoding", "rU", "U", "Ur", "rbU", "rUb", "factorial", "randint", "randrange"]


@rule("python-removed-argument", group="python", on=ast.Call, triggers=TRIGGERS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    name = facts.callee(call)
    if name in ("json.load", "json.loads"):
        yield from _encoding(call, name)
    elif name in ("builtins.open", "io.open", "codecs.open"):
        yield from _mode(call, facts)
    elif name in WHOLE and (floats := [each for each in call.args if _is_float(each, facts)]):
        whole = [replace(f, Code("$int($f)", int=Symbol("builtins.int"), f=f)) for f in floats]
        fix = Fix("only whole numbers were ever accepted", whole)
        yield Finding(call, f"`{name}` no longer takes floats", fix=fix, breaks_in=WHOLE[name])


def _is_float(node: ast.expr, facts: Facts) -> bool:
    match facts.origin(node):
        case ast.BinOp(op=ast.Div()):
            return True
    return facts.value(node, follow_callers=False).is_floating.is_yes


def _encoding(call: ast.Call, name: str) -> Iterator[Finding]:
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    # A decoder class of one's own is handed the keyword, and may want it.
    if "encoding" in keywords and "cls" not in keywords:
        fix = Fix("Python 3 ignored it", [change_call(call, remove=[keywords["encoding"]])])
        yield Finding(call, f"`{name}` takes no `encoding`", fix=fix, breaks_in="python 3.9")


def _mode(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, "file|filename, mode=, *args, **kwargs")
    if given and isinstance(mode := given.literal("mode"), str) and "U" in mode and mode.isalpha():
        quote = facts.text(given["mode"])[-1]
        plain = "r" + mode.replace("U", "").replace("r", "")
        edit = replace(given["mode"], quote + plain + quote)
        fix = Fix("text is always read with universal newlines", [edit])
        yield Finding(call, 'the mode "U" was removed', fix=fix, breaks_in="python 3.11")
