"""Rows of several lengths that the source spells out, and a random choice among them."""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    Symbol,
    all_of,
    bind,
    can_repeat,
    change_call,
    code,
    proven,
    replace,
)

MESSAGE = "`np.random.choice` no longer takes options that differ in length"
REASON = "the same random numbers pick the same options"


def ragged_choice(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    is_choice = facts.callee(call) == "numpy.random.choice"
    given = bind(call, "a, size=, replace=, p=") if is_choice else None
    if not given or "a" not in given:
        return
    sources = facts.instances.sources(facts.site(options := given["a"]))
    if not (ragged := [each for each in sources if _has_ragged_items(each)]):
        return
    if given.omits("size") and can_repeat(options, facts):
        count, item = code("builtins.len($x)", x=options), Code("$x[$call]", x=options)
        edit = change_call(call, values={options: count}, around=item)
    else:
        array = code("$array($x, dtype=builtins.object)", array=Symbol("numpy.array"), x=options)
        edit = replace(options, array)
    is_as_shown = proven(ragged == sources) & all_of(
        proven(isinstance(each.node, ast.Tuple))
        | facts.readers(each).all(lambda read: proven(read.node is options))
        for each in ragged
    )
    when = {"the options are always those that the source shows": is_as_shown}
    yield Finding(call, MESSAGE, fix=Fix(REASON, [edit]), when=when)


def _has_ragged_items(source: Site) -> bool:
    """Only items that differ at the top level gave the one dimension that `choice` needs."""
    if not isinstance(source.node, ast.List | ast.Tuple) or not is_ragged([source.node]):
        return False
    items = source.node.elts
    lengths = {len(each.elts) for each in items if isinstance(each, ast.List | ast.Tuple)}
    return len(lengths) > 1 or any(isinstance(each, ast.Constant) for each in items)


def is_ragged(level: list[ast.expr]) -> bool:
    rows = [row.elts for row in level if isinstance(row, ast.List | ast.Tuple)]
    items = [item for row in rows for item in row]
    if not rows or any(isinstance(item, ast.Starred) for item in items):
        return False
    has_scalars = any(isinstance(row, ast.Constant) for row in level)
    return has_scalars or len(set(map(len, rows))) > 1 or is_ragged(items)
