"""A keyword of a torch function was renamed, removed or made required.

`linspace` and `logspace` lost their default of 100 steps, and `multinomial` its default of one
sample. `backward` calls `retain_variables` `retain_graph`. `onnx.export` dropped options that it
had long ignored.

Example:
    - grid = torch.linspace(-1, 1)
    + grid = torch.linspace(-1, 1, steps=100)

Safety:
    Safe, unless a removed keyword's value may have an effect when it is evaluated.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Fix,
    bind,
    change_call,
    is_pure,
    known,
    method,
    rule,
    torch_call,
)


@dataclass(frozen=True)
class Keyword:
    function: str
    """The name below `torch.`; `Tensor.NAME` is a method."""
    old: str
    new: str | None
    """None if the keyword is gone."""
    breaks_in: str
    needs: str = "torch 1.0"


@dataclass(frozen=True)
class Default:
    function: str
    signature: str
    keyword: str
    value: str
    breaks_in: str


_IGNORED_BY_EXPORT = ("example_outputs", "enable_onnx_checker", "strip_doc_string")
KEYWORDS = (
    Keyword("Tensor.backward", "retain_variables", "retain_graph", "torch 1.0"),
    Keyword("autograd.backward", "retain_variables", "retain_graph", "torch 1.0"),
    Keyword("Tensor.cuda", "device_id", "device", "torch 1.0"),
    Keyword("normal", "means", "mean", "torch 1.0"),
    Keyword("split", "split_size", "split_size_or_sections", "torch 1.0"),
    Keyword("hub.load", "github", "repo_or_dir", "torch 1.7", "torch 1.7"),
    Keyword("linalg.solve", "input", "A", "torch 1.13", "torch 1.13"),
    Keyword("linalg.solve", "other", "B", "torch 1.13", "torch 1.13"),
    *(
        Keyword("onnx.export", old, None, "torch 1.11", "torch 1.10")
        for old in (*_IGNORED_BY_EXPORT, "use_external_data_format", "_retain_param_name")
    ),
)
DEFAULTS = (
    Default("linspace", "start, end, steps=, *args, **kwargs", "steps", "100", "torch 1.11"),
    Default("logspace", "start, end, steps=, *args, **kwargs", "steps", "100", "torch 1.11"),
    Default("multinomial", "input, num_samples=, replacement=", "num_samples", "1", "torch 1.0"),
)
TRIGGERS = {
    *(
        row.function.rpartition(".")[2] if row.old in ("input", "other") else row.old
        for row in KEYWORDS
    ),
    *(row.function for row in DEFAULTS),
}


@rule("torch-keywords", group="torch", on=ast.Call, triggers=TRIGGERS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    written = {keyword.arg: keyword.value for keyword in call.keywords}
    for row in KEYWORDS:
        if row.old in written and row.new not in written:
            yield _changed(call, row, written[row.old], facts)
    function = facts.callee(call)
    for default in DEFAULTS:
        if default.function != (function.rpartition(".")[2] or method(call)):
            continue
        given = bind(call, default.signature, method=not function)
        is_omitted = given and given.omits(default.keyword)
        if old := is_omitted and torch_call(call, facts, {default.function: default.signature}):
            edit = change_call(call, add={default.keyword: default.value})
            fix = Fix(f"{default.value} was the default", [edit])
            message = f"`{default.function}` needs `{default.keyword}`"
            yield Finding(call, message, fix=fix, breaks_in=default.breaks_in, when=old.when)


def _changed(call: ast.Call, row: Keyword, value: ast.expr, facts: Facts) -> Finding:
    if row.new:
        message = f"`{row.function}` calls `{row.old}` `{row.new}` now"
        edit = change_call(call, rename={row.old: row.new})
        fix = Fix("only the name changed", [edit], needs=row.needs)
    else:
        message = f"`{row.function}` no longer takes `{row.old}`"
        requires = {"evaluating the argument has no effect": is_pure(value, facts)}
        edit = change_call(call, remove=[value])
        fix = Fix("the argument was ignored", [edit], requires, needs=row.needs)
    when = {"the call is torch's": _calls(call, row, facts)}
    return Finding(call, message, fix=fix, breaks_in=row.breaks_in, when=when)


def _calls(call: ast.Call, row: Keyword, facts: Facts) -> Answer:
    function, name = facts.callee(call), row.function.removeprefix("Tensor.")
    if function or name == row.function or method(call) != name:
        return known(function == f"torch.{row.function}")
    # Outside the project, only torch has a method of this name with this keyword.
    own = facts.references.definitions(name, facts.site(call))
    return own.all(lambda each: known(not each.module.occurrences(row.old, each.node)))
