"""`map`, `filter`, `zip`, `range` and a dict's `keys`, `values` and `items` no longer give lists.

Code that indexes, adds, sorts or shuffles the result raises, and NumPy silently makes an array of
one object of it. An iterator that is looped over twice is empty the second time.

Example:
    - order = range(len(samples))
    + order = list(range(len(samples)))
      random.shuffle(order)

Safety:
    Safe where the use raises without a list, or the file had Python 2 syntax. Elsewhere the code
    may rely on today's result, as of `range(2) == [0, 1]`, and an object that the source does not
    show to be a dict may be a table. A second loop over an iterator may be meant to go on from the
    first. Dicts now keep the order of insertion, where Python 2 had an arbitrary one.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Note,
    Severity,
    Symbol,
    change_call,
    method,
    replace,
    rule,
    safe,
    unsafe,
)
from autofix_codemods._written import project_defines
from autofix_codemods.python._dicts import is_dict
from autofix_codemods.python._list_uses import ITERATORS, fails_today, needs_a_list, second_pass
from autofix_codemods.python._python2 import (
    looks_like_python2,
    may_be_guarded,
    may_be_python2,
    was_translated,
)
from autofix_codemods.python._reads import is_sure, uses_of

VIEWS = ("keys", "values", "items")
CALLS = ("map(", "filter(", "zip(", "range(", ".keys(", ".values(", ".items(")


@rule("python2-lazy-result", group="python", on=ast.Module)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not may_be_python2(facts):
        return
    texts = facts.module.source.lines
    lines = [n for n in facts.module.lines_holding(CALLS) if not _is_only_looped(texts[n - 1])]
    for node in facts.module.nodes_on(lines):
        if isinstance(node, ast.Call) and (name := _lazy_name(node, facts)):
            yield from _padding(node) if _pads(node, name) else _findings(node, name, facts)


def _is_only_looped(line: str) -> bool:
    return sum(map(line.count, CALLS)) == 1 and " in " in line and line.endswith(("):\n", "):\r\n"))


def _lazy_name(call: ast.Call, facts: Facts) -> str:
    name = getattr(call.func, "id", "")
    if name in (*ITERATORS, "range"):
        return name if facts.callee(call) == f"builtins.{name}" else ""
    is_view = method(call) in VIEWS and not call.args and not call.keywords
    return method(call) if is_view else ""


def _pads(call: ast.Call, name: str) -> bool:
    return name == "map" and len(call.args) > 1 and getattr(call.args[0], "value", ...) is None


def _padding(call: ast.Call) -> Iterator[Finding]:
    listed = Symbol("builtins.list")
    edit = change_call(call, callee=listed, remove=call.args[:1])
    if len(call.args) > 2:
        longest, around = Symbol("itertools.zip_longest"), Code("$list($call)", list=listed)
        edit = change_call(call, callee=longest, remove=call.args[:1], around=around)
    fix = safe("shorter sequences are padded with None, as they were", edit)
    is_hidden = any(isinstance(each, ast.Starred) for each in call.args)
    advice = "Use `itertools.zip_longest` for several sequences, and `list` for one." * is_hidden
    yield Finding(call, "`map` no longer takes None", fix=None if is_hidden else fix, advice=advice)


def _findings(call: ast.Call, name: str, facts: Facts) -> Iterator[Finding]:
    if name == "filter" and (listed := _listed_digits(call, facts)):
        fix = safe("it gave a string of a string", replace(listed, Code('"".join($c)', c=call)))
        yield Finding(call, "`filter` no longer gives a string", fix=fix)
        return
    uses = uses_of(call, facts)
    needing = [use for use in uses if needs_a_list(use, name, facts)]
    failing = [
        use
        for use in needing
        if was_translated(facts) or (fails_today(use, facts) and is_sure(use, call, facts))
    ]
    use = next(iter(failing or needing), None) or (
        second_pass(call, uses, facts) if name in ITERATORS else None
    )
    doubt = _doubt(call, name, facts) if use else None
    if use is None or doubt is None:
        return
    if not failing:
        doubt = "the file was written for Python 2" if needing else "each loop wants all the items"
    doubt = doubt or may_be_guarded(use, facts)
    edit = change_call(call, around=Code("$list($call)", list=Symbol("builtins.list")))
    if name == "filter" and _filters_text(call, facts):
        edit = change_call(call, around=Code('"".join($call)'))
    fix = unsafe(doubt, edit) if doubt else safe("the items are the same", edit)
    note = "this needs a list" if needing else "this may find it used up"
    notes = [Note(use, note)] if use is not call else []
    severity: Severity = "warning" if doubt else "error"
    yield Finding(call, f"`{name}` no longer gives a list", notes, fix, severity)


def _doubt(call: ast.Call, name: str, facts: Facts) -> str | None:
    """None where the call is most likely another one."""
    if name not in VIEWS or not isinstance(call.func, ast.Attribute):
        return ""
    if known := is_dict(call.func.value, facts):
        return ""
    others = ["pandas", *(["sparse", ".indices()", "nested"] if name == "values" else [])]
    if known is False or facts.module.lines_holding(others) or project_defines(name, facts):
        return None
    return "" if name != "values" and looks_like_python2(facts) else "it is a dict"


def _listed_digits(call: ast.Call, facts: Facts) -> ast.expr | None:
    """The argument in `int(filter(...))`, which a translation has wrapped in `list`."""
    outer = facts.parent(call) or call
    given = (
        outer if isinstance(outer, ast.Call) and facts.callee(outer) == "builtins.list" else call
    )
    is_number = facts.callee(facts.parent(given) or given) in ("builtins.int", "builtins.float")
    return given if is_number else None


def _filters_text(call: ast.Call, facts: Facts) -> bool:
    """Of a string, `filter` gave a string."""
    return len(call.args) == 2 and facts.value(call.args[1]).is_always("str")
