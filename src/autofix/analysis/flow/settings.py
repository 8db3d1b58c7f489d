"""Attributes that a constructor or a class sets, and that the project changes somewhere else."""

from __future__ import annotations

import ast
import os
import re

from autofix.analysis.flow import sequences
from autofix.analysis.flow.conditions import ALWAYS, UNUSUAL
from autofix.analysis.flow.run import Run
from autofix.analysis.flow.values import Box, Const, Either, Instance, Row, Value, constant
from autofix.analysis.module import FunctionNode, Site

_TESTS = (ast.If, ast.IfExp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.For, ast.comprehension)
_CHANGE = r"\s*(?:[-+|&]?=[^=]|\.(?:append|extend|insert)\()"


def as_tested(run: Run, owner: Value, name: str, value: Value, site: Site) -> Value:
    """An edit must also respect the branch that such a change switches on."""
    row = sequences.contents(value) or Row()
    is_fixed = type(value) is Const or (type(value) is Box and not row.head and not row.tail)
    function = run.frame.function.node if run.frame.function else None
    if (
        not is_fixed
        or getattr(function, "name", "") == "__init__"
        or not (type(constant(value)) is bool or isinstance(site.module.parent(site.node), _TESTS))
    ):
        return value
    key = (owner, name, value)
    if key not in run.memo:
        is_changed = _by_a_method(owner, name) or _from_outside(run, name)
        other = (run.fresh(None, site), UNUSUAL | run.conditions.fresh()[0])
        run.memo[key] = Either([(value, ALWAYS), other]) if is_changed else value
    return run.memo[key]


def _by_a_method(owner: Value, name: str) -> bool:
    change = re.compile(rf"self\.{re.escape(name)}{_CHANGE}")
    return any(
        change.search(of.module.source.text, *of.module.source.span(method))
        for of in (owner.of.lineage if type(owner) is Instance else ())
        for method in of.node.body
        if isinstance(method, FunctionNode) and method.name != "__init__"
    )


def _from_outside(run: Run, name: str) -> bool:
    word, project = re.escape(name), run.names.project
    change = rf"""\.{word}(?<!\bself\.{word}){_CHANGE}|setattr\([^,\n]+,\s*["']{word}["']"""
    search = re.compile(os.fsencode(change)).search
    return any(search(project.read(path)) for path in project.mentioning(name))
