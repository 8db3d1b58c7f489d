"""Binds a call's arguments to the parameters of a signature, as Python would."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from autofix.semantic.module import FunctionNode
from autofix.semantic.syntax import literal


@dataclass(frozen=True)
class BoundArguments(Mapping[str, ast.expr]):
    """The arguments that the source shows, by parameter, in the order they are written."""

    shown: dict[str, ast.expr]
    keywords: dict[str, str]
    """For each parameter that is passed by keyword, the keyword as written."""
    hidden: frozenset[str]
    """The parameters that a `*args` or `**kwargs` in the call may fill."""

    def __getitem__(self, parameter: str) -> ast.expr:
        return self.shown[parameter]

    def __iter__(self) -> Iterator[str]:
        return iter(self.shown)

    def __len__(self) -> int:
        return len(self.shown)

    def omits(self, parameter: str) -> bool:
        """Whether the parameter surely keeps its default."""
        return parameter not in self.shown and parameter not in self.hidden

    def literal(self, parameter: str, default: object = None) -> object:
        """The argument's literal value, `default` if it is omitted, and `...` if neither."""
        if parameter not in self.shown:
            return ... if parameter in self.hidden else default
        return literal(self.shown[parameter])


def signature_of(function: FunctionNode | ast.Lambda, *, bound: bool = False) -> str:
    """The signature of the project's own function, for `bind`. A `bound` one has no `self`."""
    given = function.args
    positional = [*given.posonlyargs, *given.args][bound:]
    parts = [each.arg + "=" * bool(default_of(each, function)) for each in positional]
    parts.append(f"*{given.vararg.arg}" if given.vararg else "*")
    parts += [each.arg + "=" * bool(default_of(each, function)) for each in given.kwonlyargs]
    return ", ".join([*parts, f"**{given.kwarg.arg}"] if given.kwarg else parts)


def default_of(parameter: ast.arg, function: FunctionNode | ast.Lambda) -> ast.expr | None:
    given = function.args
    positional = [*given.posonlyargs, *given.args][::-1]
    defaults: dict[ast.arg, ast.expr | None] = dict(
        zip(positional, given.defaults[::-1], strict=False)
    )
    defaults.update(zip(given.kwonlyargs, given.kw_defaults, strict=True))
    return defaults.get(parameter)


def bind(call: ast.Call, signature: str, *, method: bool = False) -> BoundArguments | None:
    """None if the call does not fit `signature`, which reads as "input, dim=, *, out=".

    `=` marks an optional parameter, and `input|self` one that has two keywords. A `*args` or
    `**kwargs` in the signature takes what is left over. With `method`, the object before the dot
    is the first argument.
    """
    positional, spellings, required, rest, _ = parameters_of(signature)
    written = list(call.args)
    if method:
        if not isinstance(call.func, ast.Attribute):
            return None
        written.insert(0, call.func.value)
    stars = [index for index, node in enumerate(written) if isinstance(node, ast.Starred)]
    if len(written) - len(stars) > len(positional) and "*" not in rest:
        return None
    shown = dict(zip(positional, written[: stars[0]] if stars else written, strict=False))
    hidden = set(positional) if stars else set()
    keywords = {}
    for keyword in call.keywords:
        parameter = spellings.get(keyword.arg or "")
        if keyword.arg is None:
            hidden.update(spellings.values())
        elif parameter in shown or (parameter is None and "**" not in rest):
            return None
        elif parameter:
            shown[parameter], keywords[parameter] = keyword.value, keyword.arg
    if not required <= hidden | set(shown):
        return None
    return BoundArguments(shown, keywords, frozenset(hidden - set(shown)))


class Parameters(NamedTuple):
    positional: list[str]
    spellings: dict[str, str]
    """The parameter of each keyword."""
    required: set[str]
    stars: set[str]
    defaults: dict[str, str]
    """The code of each default that is written out."""


@cache
def parameters_of(signature: str) -> Parameters:
    positional: list[str] = []
    spellings: dict[str, str] = {}
    required, rest, defaults, by_position = set(), set(), {}, True
    for part in re.findall(r"(?:\([^()]*\)|[^\s,])+", signature):
        if part.startswith("*"):
            by_position = False
            if part != "*":
                rest.add("*" * part.count("*"))
            continue
        names = part.partition("=")[0].split("|")
        spellings.update(dict.fromkeys(names, names[0]))
        if by_position:
            positional.append(names[0])
        if "=" not in part:
            required.add(names[0])
        elif default := part.partition("=")[2]:
            defaults[names[0]] = default
    return Parameters(positional, spellings, required, rest, defaults)
