"""A file is now opened either for text or for bytes; in Python 2 the mode made no difference.

`pickle` needs bytes, and `csv`, `json.dump` and `print` need text.

Example:
    - vocabulary = pickle.load(open(path))
    + vocabulary = pickle.load(open(path, mode="rb"))

Safety:
    Safe where every use of the file needs the other mode. A pickle that Python 2 wrote may also
    need `encoding="latin1"`, which only the data shows.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Note, bind, change_call, method, rule, safe
from autofix_codemods.python._python2 import may_be_guarded, may_be_python2
from autofix_codemods.python._reads import is_sure, uses_of

BYTES = tuple(f"{home}.{name}" for home in ("pickle", "cPickle") for name in ("load", "dump"))
BYTES += ("torch.load", "torch.save", "numpy.load", "numpy.save")
TABLES = ("csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter")
TEXT = (*TABLES, "json.dump", "builtins.print", "write")


@rule("python2-file-mode", group="python", on=ast.Module, triggers=["open"])
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    for call in module.nodes_on(module.lines_naming("open") if may_be_python2(facts) else []):
        if not isinstance(call, ast.Call) or facts.callee(call) != "builtins.open":
            continue
        given = bind(call, "file, mode=")
        mode = given.literal("mode", "r") if given is not None else None
        if given is None or not isinstance(mode, str) or not set(mode) <= set("rwab+"):
            continue
        takers = {use: _taker(use, facts) for use in uses_of(call, facts)}
        wrong = [use for use, taker in takers.items() if taker in (TEXT if "b" in mode else BYTES)]
        if not any(is_sure(use, call, facts) for use in wrong) or may_be_guarded(call, facts):
            continue
        needed = "text" if "b" in mode else "bytes"
        message, notes = (
            f"this file has to be opened for {needed}",
            [Note(wrong[0], f"this needs {needed}")],
        )
        if any(use not in wrong and taker != "close" for use, taker in takers.items()):
            advice = f"Open it for {needed}, and encode or decode at its other uses."
            yield Finding(call, message, notes, advice=advice)
            continue
        new = f'"{mode.replace("b", "") if "b" in mode else mode + "b"}"'
        added = {"newline": '""'} if set(takers.values()) & set(TABLES) else {}
        edit = change_call(call, add={"mode": new, **added})
        if "mode" in given:
            edit = change_call(call, values={given["mode"]: new}, add=added)
        yield Finding(call, message, notes, safe("the same bytes are read or written", edit))


def _taker(use: ast.expr, facts: Facts) -> str:
    """The function that gets the file, `write` if that gets text, or `close`."""
    user = facts.parent(use)
    if isinstance(user, ast.keyword):
        user = facts.parent(user)
    if isinstance(user, ast.Attribute) and isinstance(call := facts.parent(user), ast.Call):
        if method(call) == "write" and call.args and _is_text(call.args[0]):
            return "write"
        return "close" if method(call) in ("close", "flush") else ""
    name = facts.callee(user) if user else ""
    return "" if name == "builtins.print" and use in getattr(user, "args", ()) else name


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or (isinstance(node.op, ast.Add) and _is_text(node.right))
    if isinstance(node, ast.Call) and method(node) in ("format", "join"):
        return _is_text(node.func.__dict__["value"])
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
