"""A NumPy scalar in a dict or list is written as `np.float64(0.5)`, which `literal_eval` refuses.

Before NumPy 2.0 it was written as `0.5`, so a program could save its results with `str` and read
them back. The fix writes the file under the old print options.

Example:
    - file.write(str(scores))
    + with np.printoptions(legacy="1.25"):
    +     file.write(str(scores))

Safety:
    Safe, since the options change only how NumPy's values are written. It is a warning, because
    the source seldom proves that a value is a NumPy scalar.

Source:
    https://numpy.org/neps/nep-0051-scalar-representation.html
"""

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.codemod import (
    UNKNOWN,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    Symbol,
    literal,
    method,
    put_under,
    reaching,
    rule,
)

_GIVE_SCALARS = "np numpy mean sum std max min".split()


@rule(
    "numpy-scalar-repr",
    group="numpy",
    on=ast.Call,
    triggers=["write", "file"],
    breaks_in="numpy 2.0",
    applies=lambda facts: facts.references.is_named("literal_eval"),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    statement = facts.parent(call)
    if not isinstance(statement, ast.Expr) or not (written := _written(call, facts)):
        return
    file, value = written
    if not (names := _file_names(facts.site(file), facts)) or _has_print_options(call, facts):
        return
    read = next((each for each in _parsed(facts) if names & _file_names(each, facts)), None)
    if read and facts.references.is_named("numpy") and _may_hold_scalars(value, facts):
        options = Code('$options(legacy="1.25")', options=Symbol("numpy.printoptions"))
        edit = put_under([statement], options)
        yield Finding(
            call,
            "a NumPy scalar is written here as `np.float64(0.5)`, which `literal_eval` refuses",
            [Note(read, "a file of that name is parsed here")],
            Fix("the file gets its old text", [edit], either_way=True, needs="numpy 2.0"),
            when={f"`{facts.text(value)}` holds a NumPy scalar": UNKNOWN},
        )


def _written(call: ast.Call, facts: Facts) -> tuple[ast.expr, ast.expr] | None:
    """The file, and the value whose text the call writes to it."""
    if facts.callee(call) == "builtins.print" and len(call.args) == 1:
        return next(((k.value, call.args[0]) for k in call.keywords if k.arg == "file"), None)
    for text in ast.walk(call) if method(call) == "write" else ():
        if isinstance(text, ast.FormattedValue) and not text.format_spec:
            return vars(call.func)["value"], text.value
        if facts.callee(text) in ("builtins.str", "builtins.repr") and vars(text)["args"]:
            return vars(call.func)["value"], vars(text)["args"][0]
    return None


def _parsed(facts: Facts) -> Iterator[Site]:
    for name in facts.references.named("literal_eval", facts.file):
        if isinstance(call := name.module.parent(name.node), ast.Call) and call.args:
            yield name.at(call.args[0])


def _file_names(site: Site, facts: Facts) -> set[str]:
    """The names that the path of an open file, or of one that a text is read from, is made of."""
    there = facts.about(site)
    steps = [step.node for step in there.backward_slice(site.node)]
    variables = [each for each in steps if isinstance(each, ast.Name)]
    for binding in (each for name in variables for each in reaching(site.module, name)):
        if isinstance(item := there.parent(binding.node), ast.withitem):
            steps += [step.node for step in there.backward_slice(item.context_expr)]
    texts = map(literal, steps)
    paths = (PurePosixPath(text) for text in texts if isinstance(text, str))
    return {path.name for path in paths if path.suffix}


def _has_print_options(call: ast.Call, facts: Facts) -> bool:
    blocks = (each for each in facts.ancestors(call) if isinstance(each, ast.With))
    managers = (facts.callee(item.context_expr) for block in blocks for item in block.items)
    is_set = facts.references.is_named("set_printoptions") and facts.references.is_named("legacy")
    return is_set or "numpy.printoptions" in managers


def _may_hold_scalars(value: ast.expr, facts: Facts) -> bool:
    """Whether a container may be filled with what NumPy computes."""
    if facts.value(value).kinds.isdisjoint(("dict", "list", "tuple")):
        return False
    return facts.may_involve(value, _GIVE_SCALARS)
