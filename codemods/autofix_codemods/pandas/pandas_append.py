"""`DataFrame.append` and `Series.append` are gone.

`pandas.concat` joins frames, so a dict or a Series has to become a row first. Where the source does
not show what is appended, a small function decides that when the program runs.

Example:
    - log = log.append({"loss": loss}, ignore_index=True)
    + log = pd.concat([log, pd.DataFrame([{"loss": loss}])], ignore_index=True)

Safety:
    Safe where the object is shown to be pandas', or the call passes `ignore_index`. The integers of
    a row stay integers, where `append` made floats of them.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Call,
    Code,
    Facts,
    Finding,
    Fix,
    Operand,
    Symbol,
    Template,
    bind,
    replace,
    restored_definition,
    rule,
)
from autofix_codemods.pandas._frames import is_a, made_at

MESSAGE = "the method `append` was removed in pandas 2.0"
SIGNATURE = "self, other|to_append, ignore_index=, verify_integrity=, sort="


@rule(
    "pandas-append",
    group="pandas",
    on=ast.Call,
    triggers=["append"],
    breaks_in="pandas 2.0",
    applies=lambda facts: (
        bool(facts.occurrences("ignore_index")) or facts.references.imports(facts.module, "pandas")
    ),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if not isinstance(call.func, ast.Attribute) or call.func.attr != "append":
        return
    # A list's `append` takes no keyword, and nothing reads its result.
    if isinstance(facts.parent(call), ast.Expr) and not call.keywords:
        return
    given = bind(call, SIGNATURE, method=True)
    if not given or "other" not in given or facts.library_name(call.func):
        return
    frame, is_pandas = given["self"], is_a(given["self"], facts, "DataFrame", "Series")
    if "ignore_index" in given.keywords and not is_pandas.is_yes:
        is_own = facts.references.definitions("append", facts.site(call))
        is_pandas = YES if is_own.is_empty.is_yes else is_pandas
    options = {name: given[name] for name in given if name not in ("self", "other")}
    new: Operand
    if parts := _parts(frame, given["other"], facts):
        new = Call(call, Symbol("pandas.concat"), [parts], options)
        if _may_have_empty_columns(frame, facts):
            new = Code("$joined.infer_objects()", joined=new)
    else:
        new = Call(
            call,
            restored_definition(__file__, "frames.append_rows"),
            [frame, given["other"]],
            options,
        )
    is_guarded = facts.is_guarded(call, errors=["AttributeError"], names=["append"])
    when = {
        "the object is a DataFrame or a Series": is_pandas,
        "the code has no fallback for this failure": ~is_guarded,
    }
    fix = None if given.hidden else Fix("`concat` joins the same rows", [replace(call, new)])
    yield Finding(call, MESSAGE, fix=fix, when=when, advice="" if fix else "Use `pandas.concat`.")


def _parts(frame: ast.expr, other: ast.expr, facts: Facts) -> Code | None:
    """The list for `concat`, if the source shows what is appended."""
    origin = facts.origin(other)
    is_dict = isinstance(origin, ast.Dict | ast.DictComp) or facts.callee(origin) == "builtins.dict"
    if is_dict or (is_a(other, facts, "Series") & is_a(frame, facts, "DataFrame")).is_yes:
        return Template("[$frame, pandas.DataFrame([$other])]").code(frame=frame, other=other)
    is_series = is_a(frame, facts, "Series") & is_a(other, facts, "Series")
    is_alike = (is_a(other, facts, "DataFrame") | is_series).is_yes
    return Code("[$frame, $other]", frame=frame, other=other) if is_alike else None


def _may_have_empty_columns(frame: ast.expr, facts: Facts) -> bool:
    """The columns of `DataFrame(columns=...)` hold objects, and `concat` now keeps that dtype."""
    return any(
        isinstance(each.node, ast.Call) and any(k.arg == "columns" for k in each.node.keywords)
        for each in made_at(facts.site(frame), facts, "append infer_objects")
    )
