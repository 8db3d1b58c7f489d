"""The questions about values that several rules put to the flow analysis."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from autofix.codemod import Facts, Site
from autofix_codemods.torch._project import project_defines, project_says

if TYPE_CHECKING:
    from autofix.codemod import Possibility

INTEGERS = ("uint8", "int8", "int16", "int32", "int64")
_ONLY_TENSORS_HAVE = re.compile(r"potr[fis]|pstrf|btri\w+|gesv|gels|trtrs|symeig")
_HAVE_THEM_TOO = ("gpytorch", "linear_operator")
_FOURIER = ("fft", "ifft", "rfft", "irfft")
_OLD_FOURIER_KEYWORDS = ("signal_ndim", "normalized", "onesided", "signal_sizes")
_GIVES_COMPLEX = re.compile(r"torch\.fft\.[ir]?fft[2n]?")
_COMPLEX_WORDS = (
    *("return_complex", "view_as_complex", "complex", "polar", "1j"),
    *("complex64", "complex128", "cfloat", "cdouble"),
)


def shown(
    node: ast.expr | Site, facts: Facts, follow_callers: bool = True, thorough: bool = False
) -> list[Possibility]:
    """What `node` can be, apart from None, in a fixed order."""
    found = facts.value(node, follow_callers=follow_callers, thorough=thorough).possibilities
    return sorted(
        (each for each in found if each.kind != "none"),
        key=lambda each: (str(each.made_at and each.made_at.order), str(each.dtype)),
    )


def is_tensor(node: ast.expr, facts: Facts) -> bool:
    """Some caller passes a tensor, and none passes anything else."""
    return {each.kind for each in shown(node, facts)} - {None} == {"tensor"}


def is_int(node: ast.expr, facts: Facts) -> bool:
    return {(each.kind, each.dtype) for each in shown(node, facts)} == {("number", "int64")}


def may_be_int(node: ast.expr, facts: Facts) -> bool:
    return any(type(each.constant) is int for each in shown(node, facts))


def is_tensor_method(call: ast.Call, facts: Facts) -> bool:
    assert isinstance(call.func, ast.Attribute)
    if not project_says(facts, ["torch"]):
        return False
    name, kinds = call.func.attr, {each.kind for each in shown(call.func.value, facts)}
    if kinds - {None}:
        return kinds - {None} == {"tensor"}
    has_old_keyword = any(each.arg in _OLD_FOURIER_KEYWORDS for each in call.keywords)
    counts_axes = bool(call.args) and getattr(call.args[0], "value", None) in (1, 2, 3)
    is_distinctive = _ONLY_TENSORS_HAVE.fullmatch(name) or (
        name in _FOURIER and (has_old_keyword or counts_axes)
    )
    if not is_distinctive or "torch" not in facts.module.source.text:
        return False
    return not project_defines(name, facts) and not project_says(facts, _HAVE_THEM_TOO)


def project_classes(node: ast.expr, facts: Facts) -> list[Site]:
    return [each.made_at for each in shown(node, facts) if each.kind == "instance" and each.made_at]


def knows_complex(facts: Facts) -> bool:
    """Code from before complex tensors has none of their words."""
    return project_says(facts, _COMPLEX_WORDS) or "view_as_complex" in facts.module.source.text


def makers(node: ast.expr, facts: Facts, depth: int = 4) -> Iterator[ast.Call]:
    """The calls whose results `node` is, or is computed from by operators."""
    if isinstance(node, ast.Call):
        yield node
    elif isinstance(node, ast.BinOp):
        for side in (node.left, node.right):
            yield from makers(side, facts, depth)
    elif depth:
        for each in shown(node, facts):
            made = each.made_at
            if made and made.module is facts.module and isinstance(made.node, ast.Call | ast.BinOp):
                yield from makers(made.node, facts, depth - 1)


def is_complex(node: ast.expr, facts: Facts) -> bool | None:
    """None where the file makes complex tensors, and this may be one."""
    if not knows_complex(facts):
        return False
    names = {facts.library_name(call.func) for call in makers(node, facts)}
    if names & {"torch.complex", "torch.polar", "torch.view_as_complex"}:
        return True
    words = set(re.findall(r"\w+", facts.module.source.text))
    return None if words & set(_COMPLEX_WORDS) - {"return_complex", "view_as_complex"} else False


def may_be_spectrum(node: ast.expr, facts: Facts) -> bool:
    """`torch.fft` makes complex tensors without any of their words."""
    if not project_says(facts, ["fft"]):
        return False
    made = (each.made_at for each in shown(node, facts, follow_callers=False) if each.made_at)
    names = (facts.names.library_name(at.module, getattr(at.node, "func", at.node)) for at in made)
    return any(_GIVES_COMPLEX.fullmatch(name or "") for name in names)


def is_real_pairs(node: ast.expr, facts: Facts) -> bool:
    """Two tensors stacked on the last axis, or what `view_as_real` gives."""
    for call in makers(node, facts):
        name = facts.library_name(call.func)
        if name == "torch.view_as_real":
            return True
        if name in ("torch.stack", "torch.cat") and len(call.args) + len(call.keywords) == 2:
            axis = [*call.args, *(keyword.value for keyword in call.keywords)][1]
            is_pair = len(getattr(call.args[0], "elts", ())) == 2 if call.args else False
            is_last = ast.unparse(axis) == "-1" and name == "torch.stack"
            if is_pair and (is_last or not knows_complex(facts)):
                return True
    return False
