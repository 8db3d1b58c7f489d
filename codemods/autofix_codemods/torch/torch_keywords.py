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

from autofix.codemod import Facts, Finding, bind, change_call, last_name, rule, safe, unsafe
from autofix_codemods.torch._calls import has_effects, torch_call
from autofix_codemods.torch._project import project_takes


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
        if row.old in written and row.new not in written and _calls(call, row, facts):
            finding = _changed(call, row, written[row.old], facts)
            yield from [finding] if facts.target_at(call).reaches(row.breaks_in) else []
    for default in (each for each in DEFAULTS if each.function.encode() in facts.module.words):
        # Resolving every callee on these lines would parse much of the project.
        name = last_name(call.func)
        if name != default.function and f"{default.function} as " not in facts.module.source.text:
            continue
        given = bind(call, default.signature, method=not facts.library_name(call.func))
        if not given or not given.omits(default.keyword):
            continue
        found = torch_call(call, facts, {default.function: default.signature})
        if found and facts.target_at(call).reaches(default.breaks_in):
            edit = change_call(call, add={default.keyword: default.value})
            message = f"`{default.function}` needs `{default.keyword}`"
            yield Finding(call, message, fix=safe(f"{default.value} was the default", edit))


def _calls(call: ast.Call, row: Keyword, facts: Facts) -> bool:
    name, method = facts.library_name(call.func), row.function.removeprefix("Tensor.")
    if name or method == row.function:
        return name == f"torch.{row.function}"
    # The keyword and the method's name together are evidence enough of a tensor or a module.
    return getattr(call.func, "attr", "") == method and not project_takes(method, row.old, facts)


def _changed(call: ast.Call, row: Keyword, value: ast.expr, facts: Facts) -> Finding:
    if row.new:
        fix = safe(
            "only the name changed", change_call(call, rename={row.old: row.new}), needs=row.needs
        )
        return Finding(call, f"`{row.function}` calls `{row.old}` `{row.new}` now", fix=fix)
    make = unsafe if has_effects(value, facts) else safe
    fix = make("the argument has no effect", change_call(call, remove=[value]), needs=row.needs)
    return Finding(call, f"`{row.function}` no longer takes `{row.old}`", fix=fix)
