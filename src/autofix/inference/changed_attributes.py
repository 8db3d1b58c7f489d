"""Attributes that a constructor or a class sets, and that the project changes somewhere else."""

from __future__ import annotations

import ast

from autofix.inference import sequences
from autofix.inference.callers import name_of, unit_of
from autofix.inference.conditions import ALWAYS, UNUSUAL
from autofix.inference.state import State
from autofix.inference.values import (
    Const,
    InstanceValue,
    ListValue,
    TupleValue,
    UnionValue,
    Value,
    constant,
)
from autofix.semantic.module import Site
from autofix.semantic.references import is_change, is_of_self

_TESTS = (ast.If, ast.IfExp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.For, ast.comprehension)


def as_tested(state: State, owner: Value, name: str, value: Value, site: Site) -> Value:
    """An edit must also respect the branch that such a change switches on."""
    seq = sequences.contents(value) or TupleValue()
    is_fixed = type(value) is Const or (type(value) is ListValue and not seq.head and not seq.tail)
    function = state.frame.function.node if state.frame.function else None
    if (
        not is_fixed
        or getattr(function, "name", "") == "__init__"
        or not (type(constant(value)) is bool or isinstance(site.module.parent(site.node), _TESTS))
    ):
        return value
    key = (owner, name, value)
    if key not in state.memo:
        is_changed = _is_changed(state, owner, name, site)
        other = (state.fresh(None, site), UNUSUAL | state.conditions.fresh()[0])
        state.memo[key] = UnionValue([(value, ALWAYS), other]) if is_changed else value
    return state.memo[key]


def _is_changed(state: State, owner: Value, name: str, site: Site) -> bool:
    """Whether a method other than the constructor changes the attribute, or any other code does."""
    lineage = owner.of.lineage if type(owner) is InstanceValue else ()
    return (
        any(
            is_of_self(node)
            and is_change(of.module, node)
            and name_of(unit_of(Site(of.module, node)).node) != "__init__"
            for of in lineage
            for node in of.module.occurrences(name, of.node)
        )
        or not state.classes.references.is_changed_from_outside(name, site).is_no
    )
