"""The changes of SciPy that depend on how a result is used, or on the age of the code."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Row,
    Symbol,
    change_call,
    literal,
    replace,
)


def simpson(row: Row, use: ast.AST, facts: Facts) -> Row:
    """From 1.11 on, `simps` was just another name of `simpson`."""
    is_alias = facts.predates("scipy 1.11").is_no and not facts.occurrences("even")
    return changed(row, new=Symbol("scipy.integrate.simpson")) if is_alias else row


def root_alone(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """With `disp=False`, `sqrtm` gave the root and an estimate of its error."""
    given = use.bind("A, disp=, blocksize=")
    if not given or not use.is_direct or (disp := given.literal("disp", True)) is ...:
        return finding
    unwanted = [given[name] for name in ("disp", "blocksize") if name in given]
    edits = [change_call(use.call, remove=unwanted)]
    match facts.parent(use.call):
        case _ if disp:
            pass
        case ast.Subscript(_, index) as item if literal(index) == 0:
            edits = [replace(item, Code("$root($matrix)", root=use.call.func, matrix=given["A"]))]
        case ast.Assign([ast.Tuple([root, ast.Name() as error]) as both]) if (
            not facts.defuse.reads_of(facts.site(error)).items
        ):
            edits.append(replace(both, root))
        case _:
            return finding
    return changed(finding, fix=Fix("the new call gives the same matrix root", edits), advice="")


def indexed_mode(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """The mode of a vector is a scalar now, so code that indexes it is surely older.

    Other code gets the same number from it.
    """
    fields = (read.module.parent(read.node) for read in facts.readers(use.site))
    is_indexed = any(
        isinstance(field, ast.Subscript | ast.Attribute)
        and isinstance(facts.parent(field), ast.Subscript)
        for field in fields
    )
    if len(use.call.args) == 1 and not use.keyword("axis"):
        value = facts.value(use.call.args[0])
        is_flat = value.is_a("list").is_yes and all(
            each.items <= {"number"} for each in value.possibilities
        )
        if is_flat or value.has_rank(1).is_yes:
            return (
                changed(finding, changed_in=None)
                if is_indexed
                else changed(finding, is_drastic=False)
            )
    return finding


def milliseconds(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A GIF counts hundredths of a second, so a duration below 10 was meant as seconds."""
    if (duration := use.keyword("duration")) is None:
        return None
    match facts.origin(duration):
        case ast.Constant(int(seconds) | float(seconds)) if 0 < seconds < 10:
            is_written = isinstance(duration, ast.Constant)
            new = f"{seconds * 1000:g}" if is_written else Code("1000 * $x", x=duration)
        case ast.BinOp(ast.Constant(1), ast.Div()):
            new = Code("1000 * $x", x=duration)
        case _:
            return None
    fix = Fix(
        "the new value is the same duration in milliseconds",
        [replace(duration, new)],
        needs="imageio 2.28",
    )
    return changed(finding, fix=fix)
