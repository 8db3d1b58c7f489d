"""A write to a column that was taken from a DataFrame no longer reaches the frame.

Since pandas 3.0 every selection acts as a copy. `df["a"][rows] = v` and
`df["a"].fillna(0, inplace=True)` only warn, and leave `df` as it was.

Example:
    - df["age"][df["age"] < 0] = 0
    + df.loc[df["age"] < 0, "age"] = 0

Safety:
    Safe where the key is a mask or a label. An integer was a position if the rows had other labels
    than integers. pandas now raises if the column's dtype cannot hold the value.

Source:
    https://pandas.pydata.org/docs/user_guide/copy_on_write.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    NO,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Operand,
    bind_result,
    can_reorder,
    change_call,
    is_pure,
    literal,
    proven,
    replace,
    rule,
)
from autofix_codemods.pandas._frames import has_integer_index, is_a, is_mask, is_text, made_at

MESSAGE = "this writes to a copy since pandas 3.0, and leaves the frame as it was"
ADVICE = "Write to the frame in one step, as in `df.loc[rows, column] = value`."
KEEP_THE_ROWS = ("fillna", "replace", "interpolate", "clip", "where", "mask", "ffill", "bfill")


@rule(
    "pandas-chained-assignment",
    group="pandas",
    on=(ast.Assign, ast.AugAssign, ast.Expr),
    breaks_in="pandas 3.0",
    needs_word="pandas",
)
def check(statement: ast.stmt, facts: Facts) -> Iterator[Finding]:
    match statement:
        case ast.Assign([ast.Subscript() as target]) | ast.AugAssign(ast.Subscript() as target):
            yield from _of_item(target, facts)
        case ast.Expr(ast.Call(ast.Attribute(column, name)) as call) if name in KEEP_THE_ROWS:
            yield from _of_method(statement, call, column, facts)


def _of_item(target: ast.Subscript, facts: Facts) -> Iterator[Finding]:
    column, key, indexer = target.value, target.slice, ""
    match column:
        case ast.Attribute(inner, "loc" | "at" | "iloc" | "iat" as indexer):
            column = inner
        case ast.Subscript(ast.Attribute(frame, "loc" | "iloc")):
            # This reached the frame only if all columns had one dtype.
            if is_a(frame, facts, "DataFrame").is_yes:
                yield Finding(target, MESSAGE, advice=ADVICE, severity="warning")
            return
    if not (found := _column(column, facts)):
        return
    frame, name, is_column = found
    requires = {"the order of evaluation does not matter": can_reorder(key, column, facts)}
    if indexer in ("iloc", "iat") or (isinstance(key, ast.Slice) and not indexer):
        template = "$frame.iloc[$key, $frame.columns.get_loc($name)]"
        requires["the frame can be evaluated twice"] = is_pure(frame, facts)
    else:
        template = "$frame.loc[$key, $name]"
        is_label = indexer or is_mask(facts.origin(key)) or is_text(facts.site(key), facts)
        requires["the key is no position"] = YES if is_label else has_integer_index(frame, facts)
    edit = replace(target, Code(template, frame=frame, key=key, name=name))
    fix = Fix("it writes to the same cells", [edit], requires)
    when = {"it is a column of a DataFrame": is_column}
    yield Finding(target, MESSAGE, fix=None if isinstance(key, ast.Tuple) else fix, when=when)


def _of_method(
    statement: ast.Expr, call: ast.Call, column: ast.expr, facts: Facts
) -> Iterator[Finding]:
    flags = [k.value for k in call.keywords if k.arg == "inplace" and literal(k.value) is True]
    if flags and (found := _column(column, facts)):
        edits = [bind_result(statement, column), change_call(call, remove=flags)]
        requires = {"the column can be evaluated twice": is_pure(column, facts)}
        fix = Fix("the result is assigned", edits, requires)
        yield Finding(call, MESSAGE, fix=fix, when={"it is a column of a DataFrame": found[2]})


def _column(node: ast.expr, facts: Facts) -> tuple[ast.expr, Operand, Answer] | None:
    """The frame, the column's name, and whether the expression is such a column."""
    name: Operand
    match node:
        case ast.Attribute(frame, word):
            name, is_one = f'"{word}"', is_a(node, facts, "Series")
        case ast.Subscript(frame, ast.expr() as name) if not isinstance(name, ast.Slice | ast.List):
            is_one = NO if is_mask(facts.origin(name)) else proven(_is_one_label(name, facts))
        case _:
            return None
    if is_one.is_no or isinstance(frame, ast.Subscript):
        return None
    is_column = is_one & is_a(frame, facts, "DataFrame")
    return None if is_column.is_no or _may_be_series(frame, facts) else (frame, name, is_column)


def _may_be_series(frame: ast.expr, facts: Facts) -> bool:
    """`table[key]` is a frame for a list of names, and a column for one name."""
    sources = (each.node for each in made_at(facts.site(frame), facts))
    return any(isinstance(s, ast.Subscript) and not isinstance(s.slice, ast.List) for s in sources)


def _is_one_label(name: ast.expr, facts: Facts) -> bool:
    sources = facts.instances.sources(facts.site(name))
    return bool(sources) and all(isinstance(s.node, ast.Constant | ast.JoinedStr) for s in sources)
