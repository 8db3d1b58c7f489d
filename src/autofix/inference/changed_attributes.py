"""Attributes that a constructor or a class sets, and that the project changes somewhere else."""

from __future__ import annotations

import ast
import os
import re

from autofix.inference import sequences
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
from autofix.semantic.module import FunctionNode, Site

_TESTS = (ast.If, ast.IfExp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.For, ast.comprehension)
_CHANGE = r"\s*(?:[-+|&]?=[^=]|\.(?:append|extend|insert)\()"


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
        is_changed = _by_a_method(owner, name) or _from_outside(state, name)
        other = (state.fresh(None, site), UNUSUAL | state.conditions.fresh()[0])
        state.memo[key] = UnionValue([(value, ALWAYS), other]) if is_changed else value
    return state.memo[key]


def _by_a_method(owner: Value, name: str) -> bool:
    change = re.compile(rf"self\.{re.escape(name)}{_CHANGE}")
    return any(
        change.search(of.module.source.text, *of.module.source.span(method))
        for of in (owner.of.lineage if type(owner) is InstanceValue else ())
        for method in of.node.body
        if isinstance(method, FunctionNode) and method.name != "__init__"
    )


def _from_outside(state: State, name: str) -> bool:
    word, project = re.escape(name), state.names.project
    change = rf"""\.{word}(?<!\bself\.{word}){_CHANGE}|setattr\([^,\n]+,\s*["']{word}["']"""
    search = re.compile(os.fsencode(change)).search
    return any(search(project.code(path)) for path in project.mentioning(name))
