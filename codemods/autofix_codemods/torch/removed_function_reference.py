"""A removed linear algebra or Fourier function is imported, or passed on as a value.

The rules for these functions rewrite their calls. This one mends what is left: an import that
nothing needs any more is removed, and any other mention gets a small function with the old
behaviour.

Example:
    - transform = functools.partial(torch.rfft, signal_ndim=2)
    + transform = functools.partial(_rfft, signal_ndim=2)

Safety:
    Safe: the added function takes the old arguments and gives the old results.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, called, rebind, replace, rule
from autofix_codemods.torch._stand_ins import STAND_INS

GONE = {
    **dict.fromkeys(("gesv", "potrf", "potri", "potrs", "trtrs", "pstrf"), "torch 1.2"),
    **dict.fromkeys(("btrifact", "btrifact_with_info", "btrisolve", "btriunpack"), "torch 1.2"),
    "gels": "torch 1.3",
    **dict.fromkeys(("rfft", "irfft", "ifft"), "torch 1.8"),
    "solve": "torch 1.12",
    **dict.fromkeys(("eig", "lstsq", "matrix_rank"), "torch 1.13"),
    "symeig": "torch 2.0",
}


@rule(
    "removed-function-reference",
    group="torch",
    on=(ast.Attribute, ast.Name, ast.alias),
    triggers=GONE,
)
def check(node: ast.Attribute | ast.Name | ast.alias, facts: Facts) -> Iterator[Finding]:
    parent = facts.parent(node)
    if isinstance(node, ast.alias):
        if isinstance(parent, ast.ImportFrom) and parent.module == "torch" and not parent.level:
            yield from _check_import(parent, node, facts)
        return
    name = (facts.library_name(node) or "").removeprefix("torch.")
    if not _is_gone(name, node, facts) or not isinstance(node.ctx, ast.Load):
        return
    if facts.library_name(node) == name or called(node, facts):
        return
    message = f"`torch.{name}` was removed"
    if stand_in := STAND_INS.get(name):
        edit = replace(node, stand_in.definition)
        fix = Fix("the added function behaves as it did", [edit], needs=stand_in.needs)
        yield Finding(node, message, fix=fix)
    else:
        yield Finding(node, message, advice="Call it in a `lambda`, and run autofix again.")


def _is_gone(name: str, at: ast.AST, facts: Facts) -> bool:
    return name in GONE and facts.target_at(at).reaches(GONE[name])


def _check_import(statement: ast.ImportFrom, alias: ast.alias, facts: Facts) -> Iterator[Finding]:
    if not _is_gone(alias.name, statement, facts):
        return
    reads = facts.defuse.reads_of(facts.site(alias))
    if reads.items:
        return
    message, stand_in = f"`torch.{alias.name}` was removed", STAND_INS.get(alias.name)
    if reads.is_complete:
        yield Finding(
            alias, message, fix=Fix("nothing uses it", [rebind(statement, {alias: None})])
        )
    elif stand_in:
        edit = rebind(statement, {alias: stand_in.definition})
        fix = Fix("other files may import it from here", [edit], needs=stand_in.needs)
        yield Finding(alias, message, fix=fix)
    else:
        yield Finding(alias, message, advice="Remove it here, and where it is imported from here.")
