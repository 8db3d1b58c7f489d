"""Why a call does not fit a signature, in the order in which Python would object."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autofix.environment.members import COMPUTED, Parameter, ParameterKind, Signature
from autofix.semantic.arguments import default_of
from autofix.semantic.module import FunctionNode


class Arguments(NamedTuple):
    positional: int
    keywords: Sequence[str]
    is_complete: bool = True
    """No `*` or `**` may pass more."""


class Misfit(NamedTuple):
    complaint: str
    """It follows the name of the function."""
    parameter: str = ""


def arguments_of(positional: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> Arguments:
    plain = [each for each in positional if not isinstance(each, ast.Starred)]
    named = [each.arg for each in keywords if each.arg]
    return Arguments(len(plain), named, len(plain) + len(named) == len(positional) + len(keywords))


def misfits(given: Arguments, signature: Signature) -> Iterator[Misfit]:
    kinds = {each.name: each.kind for each in signature if each.kind not in ("*", "**")}
    takes_any = {each.kind for each in signature}
    by_position = [name for name, kind in kinds.items() if kind != "keyword"]
    filled, is_refused = by_position[: given.positional], False
    for keyword in given.keywords:
        if kinds.get(keyword) in ("either", "keyword"):
            if keyword in filled:
                yield Misfit(f"gets `{keyword}` both by position and by keyword", keyword)
        elif "**" not in takes_any:
            is_refused = True
            only = f"takes `{keyword}` only by position"
            yield Misfit(only if keyword in kinds else f"takes no keyword `{keyword}`", keyword)
    if given.positional > len(by_position) and "*" not in takes_any:
        most = f"{len(by_position)} positional argument{'s' * (len(by_position) != 1)}"
        yield Misfit(f"takes at most {most}, and gets {given.positional}")
    elif given.is_complete and not is_refused:
        required = (each.name for each in signature if each.is_required)
        if lacking := [name for name in required if name not in (*filled, *given.keywords)]:
            listed = ", ".join(f"`{name}`" for name in lacking)
            yield Misfit(f"needs the argument{'s' * (len(lacking) > 1)} {listed}", lacking[0])


def without_self(signature: Signature) -> Signature:
    return signature[1:] if signature and signature[0].kind != "*" else signature


def parameters_in(function: FunctionNode) -> Signature:
    """The signature of one of the project's functions."""
    given = function.args
    groups: dict[ParameterKind, Sequence[ast.arg | None]] = {
        "positional": given.posonlyargs,
        "either": given.args,
        "*": [given.vararg],
        "keyword": given.kwonlyargs,
        "**": [given.kwarg],
    }
    return tuple(
        Parameter(each.arg, kind, COMPUTED if default_of(each, function) else None)
        for kind, group in groups.items()
        for each in filter(None, group)
    )


def shown(signature: Signature) -> str:
    """The parameters as a definition lists them, without their defaults."""
    parts: list[str] = []
    for each in signature:
        if each.kind == "keyword" and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = each.kind if each.kind in ("*", "**") else ""
        parts.append(stars + each.name + ("" if each.default is None else "=..."))
    return ", ".join(parts)
