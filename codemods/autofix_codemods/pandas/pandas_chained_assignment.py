"""A write to a column that was taken from a DataFrame no longer reaches the frame.

Since pandas 3.0 every selection acts as a copy. `df["a"][rows] = v` and
`df["a"].fillna(0, inplace=True)` only warn, and leave `df` as it was.

Example:
    - df["age"][df["age"] < 0] = 0
    + df.loc[df["age"] < 0, "age"] = 0

Safety:
    Safe where the key is a mask or a label. An integer was a position if the rows had other labels
    than integers. A key that nothing shows to be a number counts as a label if the statement also
    reads by it, as a position would then raise. pandas also raises now if the column's dtype cannot
    hold the value.

Source:
    https://pandas.pydata.org/docs/user_guide/copy_on_write.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    bind_result,
    can_reorder,
    change_call,
    is_pure,
    literal,
    replace,
    rule,
)
from autofix_codemods.pandas._columns import column_of, is_label
from autofix_codemods.pandas._frames import is_a

MESSAGE = "this write goes to a copy since pandas 3.0, and no longer changes the DataFrame"
ADVICE = "Write to the frame in one step, as in `df.loc[rows, column] = value`."
KEEP_THE_ROWS = ("fillna", "replace", "interpolate", "clip", "where", "mask", "ffill", "bfill")


@rule(
    "pandas-chained-assignment",
    group="pandas",
    on=(ast.Assign, ast.AugAssign, ast.Expr),
    breaks_in="pandas 3.0",
    needs_word="pandas",
    is_silent=True,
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
        case ast.Attribute(inner, "loc" | "at" | "iloc" | "iat" | "values" as indexer):
            column = inner
        case ast.Subscript(ast.Attribute(frame, "loc" | "iloc")):
            # This reached the frame only if all columns had one dtype.
            if is_a(frame, facts, "DataFrame").is_yes:
                yield Finding(target, MESSAGE, advice=ADVICE, severity="warning")
            return
    if not (found := column_of(column, facts)):
        return
    frame, name, is_column = found
    requires = {
        "the order in which the operands are evaluated does not matter": can_reorder(
            key, column, facts
        )
    }
    template = "$frame.loc[$key, $name]"
    if indexer in ("iloc", "iat", "values") or (isinstance(key, ast.Slice) and not indexer):
        if ast.unparse(key) != ":":
            template = "$frame.iloc[$key, $frame.columns.get_loc($name)]"
            requires["evaluating the frame twice has no side effect"] = is_pure(frame, facts)
    elif not indexer:
        requires["the key is a label, not a position"] = is_label(target, frame, facts)
    edit = replace(target, Code(template, frame=frame, key=key, name=name))
    fix = (
        None
        if isinstance(key, ast.Tuple)
        else Fix("the new assignment writes the same cells", [edit], requires)
    )
    yield Finding(
        target,
        MESSAGE,
        fix=fix,
        advice="" if fix else ADVICE,
        when={"the code writes to a column of a DataFrame": is_column},
        together=f"the writes to `{facts.text(frame)}` in {facts.module.path.name}",
    )


def _of_method(
    statement: ast.Expr, call: ast.Call, column: ast.expr, facts: Facts
) -> Iterator[Finding]:
    flags = [k.value for k in call.keywords if k.arg == "inplace" and literal(k.value) is True]
    if flags and (found := column_of(column, facts)):
        edits = [bind_result(statement, column), change_call(call, remove=flags)]
        requires = {"evaluating the column twice has no side effect": is_pure(column, facts)}
        fix = Fix("the same result is assigned back to the column", edits, requires)
        yield Finding(
            call, MESSAGE, fix=fix, when={"the code writes to a column of a DataFrame": found[2]}
        )
