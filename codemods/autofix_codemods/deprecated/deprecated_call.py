"""A deprecated torch function has a successor with another signature.

Most of them still work and warn. Where the successor returns something else, as for `svd`, or
changes a state dict's keys, as for `weight_norm`, the finding says how.

Example:
    - factor = torch.cholesky(kernel, upper=flag, out=buffer)
    + factor = torch.linalg.cholesky(kernel, upper=flag, out=buffer)

Safety:
    Safe: every argument is passed on, and old defaults are written out.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Code, Edit, Facts, Finding, Symbol, replace, rule, safe
from autofix_codemods.deprecated._call_table import ADVICE, ROWS
from autofix_codemods.torch._calls import HIDDEN, TorchCall, torch_call

BY_NAME = {row.old: row for row in ROWS}
SIGNATURES = dict.fromkeys(ADVICE, "*args, **kwargs") | {row.old: row.signature for row in ROWS}
TRIGGERS = {name.rpartition(".")[2] for name in SIGNATURES}


@rule("deprecated-call", group="deprecated", on=ast.Call, triggers=TRIGGERS)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = torch_call(call, facts, SIGNATURES)
    if not old or (old.is_method and old.name == "norm"):
        return
    row, message = BY_NAME.get(old.name), f"`torch.{old.name}` is deprecated"
    edit = _edit(call, old, facts)
    if edit:
        fix = safe("it computes the same", edit, needs=row.needs if row else "torch 1.9")
        yield Finding(call, message, fix=fix, severity="warning")
    else:
        fallback = HIDDEN if old.arguments.hidden else f"Call `{row and row.new}` instead."
        yield Finding(call, message, severity="warning", advice=ADVICE.get(old.name, fallback))


def _edit(call: ast.Call, old: TorchCall, facts: Facts) -> Edit | None:
    if old.name == "chain_matmul":
        return _multi_dot(call)
    if old.name == "norm":
        order = old.arguments.literal("p", 2)
        is_number = isinstance(order, int | float) or "inf" in ast.unparse(
            old.arguments.get("p", call.func)
        )
        if not is_number or "sparse" in facts.module.source.text:
            return None
    row = BY_NAME.get(old.name)
    return row.edit(call, old.arguments, facts) if row else None


def _multi_dot(call: ast.Call) -> Edit | None:
    """`multi_dot` refuses a single matrix, which a starred list may be."""
    if len(call.args) < 2 or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    if any(keyword.arg != "out" for keyword in call.keywords):
        return None
    holes = {f"m{index}": matrix for index, matrix in enumerate(call.args)}
    matrices = Code("[" + ", ".join(f"${hole}" for hole in holes) + "]", **holes)
    keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    return replace(call, Call(call, Symbol("torch.linalg.multi_dot"), [matrices], keywords))
