"""A file is now opened either for text or for bytes; in Python 2 the mode made no difference.

`pickle` needs bytes, and `csv`, `json.dump` and `print` need text.

Example:
    - vocabulary = pickle.load(open(path))
    + vocabulary = pickle.load(open(path, mode="rb"))

Safety:
    Safe where every use of the file needs the other mode. A pickle that Python 2 wrote may also
    need `encoding="latin1"`, which only the data shows.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    bind,
    call_on,
    call_with,
    change_call,
    method,
    proven,
    rule,
)
from autofix_codemods.python._python2 import may_be_python2

BYTES = tuple(f"{home}.{name}" for home in ("pickle", "cPickle") for name in ("load", "dump"))
BYTES += ("torch.load", "torch.save", "numpy.load", "numpy.save")
TABLES = ("csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter")
TEXT = (*TABLES, "json.dump", "builtins.print", "write")


@rule("python2-file-mode", group="python", on=ast.Call, triggers=["open"], applies=may_be_python2)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = bind(call, "file, mode=") if facts.callee(call) == "builtins.open" else None
    mode = given.literal("mode", "r") if given is not None else None
    if given is None or not isinstance(mode, str) or not set(mode) <= set("rwab+"):
        return
    reads = facts.readers(call)
    takers = {read: _taker(read, facts.about(read)) for read in reads}
    wrong = [read for read in reads if takers[read] in (TEXT if "b" in mode else BYTES)]
    failing = [read for read in wrong if _surely_fails(call, read, facts)]
    if not failing or not facts.dialect.runs_on_python3(call).is_yes:
        return
    needed = "text" if "b" in mode else "bytes"
    message = f"this file has to be opened for {needed}"
    notes = [Note(failing[0], f"this needs {needed}")]
    if any(read not in wrong and takers[read] != "close" for read in reads):
        advice = f"Open it for {needed}, and encode or decode at its other uses."
        yield Finding(call, message, notes, advice=advice)
        return
    new = f'"{mode.replace("b", "") if "b" in mode else mode + "b"}"'
    added = {"newline": '""'} if set(takers.values()) & set(TABLES) else {}
    edit = change_call(call, add={"mode": new, **added})
    if "mode" in given:
        edit = change_call(call, values={given["mode"]: new}, add=added)
    # The file is closed after a `with` block, wherever else its name is known.
    is_closed = isinstance(facts.parent(call), ast.withitem)
    requires = {"the file has no other use": proven(is_closed or reads.is_complete)}
    yield Finding(call, message, notes, Fix("the same bytes are read or written", [edit], requires))


def _surely_fails(call: ast.Call, read: Site, facts: Facts) -> bool:
    is_guarded = facts.is_guarded(read, errors=["TypeError"])
    return (facts.defuse.reaches(facts.site(call), read) & ~is_guarded).is_yes


def _taker(read: Site, facts: Facts) -> str:
    """The function that gets the file, `write` if that gets text, or `close`."""
    if call := call_on(read):
        if method(call) == "write" and call.args and _is_text(call.args[0]):
            return "write"
        return "close" if method(call) in ("close", "flush") else ""
    name = facts.callee(call) if (call := call_with(read)) else ""
    return "" if call and name == "builtins.print" and read.node in call.args else name


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, operator, right):
            return _is_text(left) or (isinstance(operator, ast.Add) and _is_text(right))
        case ast.Call(ast.Attribute(owner, "format" | "join")):
            return _is_text(owner)
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
