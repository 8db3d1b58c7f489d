"""Which library class an object is of, by the catalogue's lists of what makes each class."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING

from autofix.rules.facts import Facts
from autofix.semantic.answers import UNKNOWN, Answer, Found, known, unknown
from autofix.semantic.module import Site
from autofix.semantic.names import Library
from autofix.semantic.syntax import is_super, literal

if TYPE_CHECKING:
    from autofix.inference.possibilities import ValueKind

_INTERPRETED: dict[str, ValueKind] = {"torch.Tensor": "tensor", "numpy.ndarray": "array"}
"""The interpreter knows more of these than a list could."""
_LITERALS = ast.Constant | ast.JoinedStr | ast.List | ast.Tuple | ast.Dict | ast.Set
_COMPREHENSIONS = ast.ListComp | ast.DictComp | ast.SetComp
_LONGEST_CHAIN = 12
_MOST_SOURCES = 100
"""One question looks at no more sources than this, as chains that branch have many paths."""
OWN = "builtins.object"
"""Stands for any class that is surely none of a library's."""


def library_classes(site: Site, facts: Facts) -> Found[str]:
    """The library classes that the value of an expression can be of, or extend."""
    facts.memo[_classes] = count()
    found = list(dict.fromkeys(_classes(site, facts, ())))
    is_complete = bool(found) and None not in found
    missing = "" if is_complete else f"the source does not show the class of `{site.text}`"
    return Found(tuple(filter(None, found)), missing)


def is_instance(site: Site, test: Callable[[str], bool], facts: Facts) -> Answer | None:
    """Whether an object's library class passes a test. None means that nothing suggests it."""
    if kinds := [kind for name, kind in _INTERPRETED.items() if test(name)]:
        value = facts.value(site)
        answer = value.is_a(*kinds)
        return None if answer.is_unknown and value.kinds.isdisjoint(kinds) else answer
    classes = library_classes(site, facts)
    truths = set(map(test, classes))
    if classes.is_complete and len(truths) == 1:
        return known(True in truths)
    return (unknown(classes.missing) if classes.missing else UNKNOWN) if True in truths else None


def _classes(site: Site, facts: Facts, active: tuple[Site, ...]) -> Iterator[str | None]:
    """Yields None for a value of unknown class. A cycle, as of `x = x.f()`, adds nothing."""
    if is_super(site.node):
        yield from _bases(facts.classes.around(site), facts)
    for source in () if is_super(site.node) else facts.instances.sources(site):
        if len(active) > _LONGEST_CHAIN or next(facts.memo[_classes]) > _MOST_SOURCES:
            yield None
        elif source not in active:
            yield from _of_source(source, facts, (*active, source))


def _of_source(source: Site, facts: Facts, active: tuple[Site, ...]) -> Iterator[str | None]:
    node = source.node
    if isinstance(node, _LITERALS | _COMPREHENSIONS):
        yield OWN
    elif isinstance(outer := source.module.parent(node), ast.withitem) and (
        outer.optional_vars is node
    ):
        yield from _classes(source.at(outer.context_expr), facts, active)
    elif own := [each for each in facts.instances.classes_of(source) if isinstance(each, Site)]:
        yield from (name for cls in own for name in _bases(cls, facts))
    else:
        for maker in _makers(source, facts, active):
            yield from _made_by(maker, facts) if maker else [None]


def _makers(source: Site, facts: Facts, active: tuple[Site, ...]) -> list[str | None]:
    """The names under which the catalogue may list an expression, such as `pandas.read_csv`."""

    def members(owner: ast.expr, exact: str, general: str = "") -> list[str | None]:
        return [
            each and each + (exact if not general or _is_listed(each + exact, facts) else general)
            for each in _classes(source.at(owner), facts, active)
        ]

    if named := facts.instances.classes_of(source):
        return [each.name if isinstance(each, Library) else None for each in named]
    if name := facts.names.library_name(source.module, source.node):
        return [name]
    match source.node, source.module.parent(source.node):
        case _, ast.Tuple(targets, ast.Store()) | ast.List(targets, ast.Store()):
            return _items(source, [*map(source.at, targets)].index(source), facts, active)
        case ast.Call(ast.Attribute(owner, name)), _:
            return members(owner, f".{name}")
        case ast.Attribute(owner, name, ast.Load()), _:
            return members(owner, f".{name}", ".__getattr__")
        case ast.Subscript(owner, index, ast.Load()), _:
            listed = _items(source, literal(index), facts, active)
            if all(each and _is_listed(each, facts) for each in listed):
                return listed
            return members(owner, f"[{type(literal(index)).__name__}]", "[]")
        case ast.BinOp(left), _:
            return members(left, ".__op__")
    return [None]


def _items(source: Site, index: object, facts: Facts, active: tuple[Site, ...]) -> list[str | None]:
    """One of several results is listed with its position, as `matplotlib.pyplot.subplots[1]`."""
    calls = [each for each in facts.instances.collections(source) if each not in active]
    makers = [maker for call in calls for maker in _makers(call, facts, (*active, call))]
    return [maker and f"{maker}[{index}]" for maker in makers] or [None]


def _is_listed(maker: str, facts: Facts) -> bool:
    return _made_by(maker, facts) != [None]


def _made_by(maker: str, facts: Facts) -> list[str | None]:
    package = facts.target.package_of(maker)
    if package and maker in package.makers:
        return [*package.makers[maker]]
    owner, _, name = maker.rpartition(".")
    if owner == "builtins":
        return [OWN if name in ("list", "dict", "set", "tuple", "str", "sorted") else None]
    is_class = name[:1].isupper() and name.isidentifier() and not name.isupper()
    is_member = bool(package and any(owner in classes for classes in package.makers.values()))
    return [maker if is_class and not is_member else None]


def _bases(cls: Site | None, facts: Facts) -> list[str | None]:
    order = facts.classes.order(cls) if cls else [None]
    names = [each.name for each in order if isinstance(each, Library)]
    listed = [name for base in names[:1] for name in _made_by(base, facts) if name] or names[:1]
    return [*listed] or [None if None in order else OWN]
