"""Says what a release has under a name, from its source alone. A doubt gives unknown."""

from __future__ import annotations

import ast

from autofix.environment.members import COMPUTED, Kind, Member, Parameter, ParameterKind, Signature
from autofix.releases.dataclass_init import dataclass_init
from autofix.releases.definitions import Place, Reader, reader_of
from autofix.releases.module_text import dotted_name
from autofix.releases.sources import Sources

Function = ast.FunctionDef | ast.AsyncFunctionDef
_TRANSPARENT = frozenset({"staticmethod", "classmethod", "abstractmethod", "abc.abstractmethod"})


class SourceApi:
    def __init__(self, sources: Sources, *, is_shared: bool = True) -> None:
        """Unless it `is_shared`, what it parses is freed with it."""
        self.reader = reader_of(sources) if is_shared else Reader(sources)

    def look_up(self, dotted: str) -> Member:
        place = self.reader.find(dotted)
        if place.kind == "missing":
            owner = dotted.rpartition(".")[0]
            is_first = self.reader.find(owner).kind != "missing"
            return Member(dotted, "missing") if is_first else self.look_up(owner)
        if place.kind == "module":
            return Member(dotted, "present", "module", defined_as=place.module)
        if isinstance(place.node, ast.ClassDef):
            bases = (each.dotted for each in self.reader.ancestry(place)[1:])
            known = tuple(each for each in bases if each not in ("", "builtins.object"))
            called, unwrapped = self._constructor(place)
            return Member(dotted, "present", "class", called, unwrapped, place.dotted, known)
        if isinstance(place.node, Function):
            decorators = set(map(dotted_name, place.node.decorator_list))
            if any(each.endswith(("property", ".setter")) for each in decorators):
                return Member(dotted, "present", "value", defined_as=place.dotted)
            is_plain = "." not in place.name or decorators & {"staticmethod", "classmethod"}
            kind: Kind = "function" if is_plain else "method"
            called, unwrapped = _signatures(place.node, int("classmethod" in decorators))
            return Member(dotted, "present", kind, called, unwrapped, place.dotted)
        if place.node:
            return Member(dotted, "present", "value", defined_as=place.dotted)
        return Member(dotted, "unknown", defined_as=place.dotted * (place.kind == "outside"))

    def _constructor(self, cls: Place) -> tuple[Signature | None, Signature | None]:
        if made := dataclass_init(self.reader, cls):
            return _signatures(made, 1)
        is_wrapped = False
        for each in self.reader.ancestry(cls):
            if not isinstance(each.node, ast.ClassDef):
                break
            is_wrapped |= bool(each.node.decorator_list or each.node.keywords)
            own = {s.name: s for s in each.node.body if isinstance(s, Function)}
            if "__init__" in own:
                called, unwrapped = _signatures(own["__init__"], 1)
                return None if is_wrapped or "__new__" in own else called, unwrapped
            # A decorator such as `dataclass` may write the method.
            if each.node.decorator_list:
                break
        return None, None


def _signatures(function: Function, bound: int) -> tuple[Signature | None, Signature]:
    written = signature_of(function)
    written = written if written[:1] and written[0].kind == "*" else written[bound:]
    is_wrapped = not _TRANSPARENT.issuperset(map(dotted_name, function.decorator_list))
    return None if is_wrapped else written, written


def signature_of(function: Function) -> Signature:
    listed = function.args
    positional = [*listed.posonlyargs, *listed.args]
    defaults = [*[None] * (len(positional) - len(listed.defaults)), *listed.defaults]
    found = []
    for each, default in zip(positional, defaults, strict=True):
        kind: ParameterKind = "positional" if each in listed.posonlyargs else "either"
        found.append(Parameter(each.arg, kind, _default(default)))
    found += [Parameter(listed.vararg.arg, "*")] if listed.vararg else []
    for each, default in zip(listed.kwonlyargs, listed.kw_defaults, strict=True):
        found.append(Parameter(each.arg, "keyword", _default(default)))
    return (*found, *([Parameter(listed.kwarg.arg, "**")] if listed.kwarg else []))


def _default(node: ast.expr | None) -> str | None:
    if node is None:
        return None
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return COMPUTED
    return COMPUTED if value is ... else repr(value)
