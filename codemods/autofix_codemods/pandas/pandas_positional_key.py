"""An integer key of a Series is a label, and no longer a position where the labels are text.

So `row[0]` raises a KeyError for a row of a DataFrame with named columns.

Example:
    - path = frame.iloc[index][0]
    + path = frame.iloc[index].iloc[0]

Safety:
    Safe. Only a frame whose column names the source shows, or reads from a header, is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    call_on,
    literal,
    proven,
    replace,
    rule,
)
from autofix_codemods.pandas._frames import has_text_columns, is_text

MESSAGE = "an integer key of a Series is read as a label since pandas 3.0, not as a position"
REDUCTIONS = ("mean", "std", "sum", "min", "max", "median")
TRIGGERS = ("iloc", "loc", "iterrows", "apply", "Series", *REDUCTIONS)


@rule(
    "pandas-positional-key",
    group="pandas",
    on=ast.Attribute,
    triggers=TRIGGERS,
    breaks_in="pandas 3.0",
    applies=lambda facts: (
        bool(facts.occurrences("iloc") or facts.occurrences("iterrows"))
        or facts.references.imports(facts.module, "pandas")
    ),
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    for read in _rows(node, facts):
        item = read.module.parent(read.node)
        if not isinstance(item, ast.Subscript) or type(literal(item.slice)) is not int:
            continue
        # A write to a row that has no variable is a chained assignment.
        is_chained = isinstance(item.ctx, ast.Store) and not isinstance(read.node, ast.Name)
        if not is_chained and _has_text_labels(node, facts).is_yes:
            edit = replace(item.value, Code("$row.iloc", row=item.value)).inside(read.module)
            is_only = not isinstance(read.node, ast.Name) or len(facts.instances.sources(read)) == 1
            requires = {"the variable always holds such a Series": proven(is_only)}
            yield Finding(
                read.at(item),
                MESSAGE,
                fix=Fix("`iloc` picks the same item by position", [edit], requires),
            )


def _rows(node: ast.Attribute, facts: Facts) -> Iterator[Site]:
    """The reads of a Series whose labels are the columns of `node.value`."""
    outer = facts.parent(node)
    match node.attr, outer, outer and facts.parent(outer):
        case "iloc" | "loc", ast.Subscript(_, key) as row, _:
            is_whole = isinstance(key, ast.Tuple) and ast.unparse(key.elts[-1]) == ":"
            if is_whole or not isinstance(key, ast.Tuple | ast.Slice):
                yield from facts.readers(row)
        case "iterrows", _, ast.For(ast.Tuple([_, row])) | ast.comprehension(ast.Tuple([_, row])):
            yield from facts.defuse.reads_of(facts.site(row)) if isinstance(row, ast.Name) else ()
        case "apply", ast.Call(_, [ast.Lambda(ast.arguments(args=[first]))], keywords), _:
            if any(each.arg == "axis" and literal(each.value) == 1 for each in keywords):
                yield from facts.defuse.reads_of(facts.site(first))
        case name, ast.Call(callee, given, keywords) as call, _ if callee is node:
            if name == "Series" or (name in REDUCTIONS and not (given or keywords)):
                yield from facts.readers(call)


def _has_text_labels(node: ast.Attribute, facts: Facts) -> Answer:
    if node.attr != "Series":
        return has_text_columns(node.value, facts)
    call = call_on(facts.site(node.value))
    if not call or facts.callee(call) != "pandas.Series":
        return NO
    labels = [each.value for each in call.keywords if each.arg == "index"]
    labels = labels or [each for each in call.args if isinstance(facts.origin(each), ast.Dict)]
    return proven(bool(labels) and is_text(facts.site(labels[0]), facts))
