"""The array that `values` or `to_numpy()` gives is read-only.

That holds for a Series, and for a DataFrame whose columns share one block of memory. A write used
to change the frame too.

Example:
    - labels = pd.read_csv(path)["label"].values
    + labels = pd.read_csv(path)["label"].to_numpy(copy=True)
      labels[labels < 0] = 0

Safety:
    Safe where the frame is not used afterwards, as it no longer sees the write.

Source:
    https://pandas.pydata.org/docs/user_guide/copy_on_write.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    UNKNOWN,
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    call_with,
    can_follow,
    method,
    proven,
    replace,
    rule,
    running_scope,
)
from autofix_codemods.pandas._columns import column_of
from autofix_codemods.pandas._frames import is_a

MESSAGE = "this array is read-only since pandas 3.0"
SHUFFLES = ("numpy.random.shuffle", "random.shuffle")


@rule(
    "pandas-read-only-values",
    group="pandas",
    on=ast.Attribute,
    triggers=["values", "to_numpy"],
    breaks_in="pandas 3.0",
    needs_word="pandas",
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    match node.attr, facts.parent(node):
        case "to_numpy", ast.Call(_, [], []) as call:
            array: ast.expr = call
        case "values", outer if method(outer) != "values":
            array = node
        case _:
            return
    write = next((read for read in facts.readers(array) if _is_written(read, facts)), None)
    if not write or (is_pandas := is_a(node.value, facts, "DataFrame", "Series")).is_no:
        return
    # The columns of a frame are copied into a new array, unless they are stored as one.
    is_view = is_pandas & (YES if is_a(node.value, facts, "Series").is_yes else UNKNOWN)
    if write.node is array:
        is_item = array is node and isinstance(facts.parent(node), ast.Subscript)
        if not (is_item and column_of(node.value, facts)):  # That is a chained assignment.
            advice = "Write to the object itself, through `iloc`."
            yield Finding(
                array,
                MESSAGE,
                advice=advice,
                when={"the array is a view of the frame's data": is_view},
            )
        return
    edit = replace(array, Code("$frame.to_numpy(copy=True)", frame=node.value))
    requires = {
        "the write is not meant to change the frame": _is_done_with(node.value, write, facts)
    }
    fix = Fix(
        "the copy has the same numbers",
        [edit],
        requires,
        either_way=is_pandas.is_yes,
        needs="pandas 0.24",
    )
    is_reached = facts.defuse.reaches(facts.site(array), write)
    when = {
        "the array is a view of the frame's data": is_view,
        "the later write goes to this array": is_reached,
    }
    yield Finding(array, MESSAGE, [Note(write, "the array is written to here")], fix, when=when)


def _is_written(read: Site, facts: Facts) -> bool:
    match read.module.parent(read.node):
        case ast.Subscript(array, _, ast.Store()) | ast.AugAssign(array):
            return array is read.node
    call = call_with(read)
    return call is not None and facts.about(read).callee(call) in SHUFFLES


def _is_done_with(part: ast.expr, write: Site, facts: Facts) -> Answer:
    """Whether the frame that this is a part of is made here, and not read after the write."""
    match part:
        case ast.Subscript(frame) | ast.Attribute(frame):
            return _is_done_with(frame, write, facts)
        case ast.Name():
            made = facts.definitions(part)
            is_new = made.all(lambda each: proven(isinstance(each.node, ast.Call)))
            scope = running_scope(write)
            reads = [facts.readers(each) for each in made]
            is_read = any(
                not found.is_complete or running_scope(read) is not scope or can_follow(read, write)
                for found in reads
                for read in found
            )
            return is_new & proven(not is_read)
    return proven(isinstance(part, ast.Call))
