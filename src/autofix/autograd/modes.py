"""Tells the branches that only inference seems to take. This only lowers findings."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.inference.callers import unit_of
from autofix.inference.conditions import DOUBTFUL, UNUSUAL, PathCondition
from autofix.inference.events import EventLog
from autofix.semantic.arguments import default_of
from autofix.semantic.classes import Classes
from autofix.semantic.defuse import assigned_value
from autofix.semantic.module import FunctionNode, Site
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import parameters
from autofix.semantic.syntax import last_name, literal

_TRAINING = re.compile(r"_?(is|in|do|for)?_?train(ing)?_?(mode|phase|flag)?", re.IGNORECASE)
_INFERENCE = re.compile(
    r"_?(is|in|do|for)?_?(test(ing)?|eval(uat(e|ing|ion))?|infer(ence)?|predict(ing)?|val(id)?)"
    r"_?(mode|phase|only|flag)?",
    re.IGNORECASE,
)


def is_named_inference(log: EventLog, when: PathCondition) -> bool:
    """Whether a path goes through a branch such as `if not self.is_train` or `mode == "test"`."""
    for _, flag, is_set in _flags_on(log, when):
        word = literal(flag) if isinstance(flag, ast.Constant) else last_name(flag)
        if isinstance(word, str) and (_INFERENCE if is_set else _TRAINING).fullmatch(word):
            return True
    return False


def is_second_mode(log: EventLog, when: PathCondition) -> bool:
    """Whether a path turns off a flag that is on by default, and then returns its own result."""
    for branch, flag, is_set in _flags_on(log, when):
        assert isinstance(branch.node, ast.If)
        first = branch.node.body if _flag(branch.node.test)[1] else branch.node.orelse
        returns = bool(first) and isinstance(first[-1], ast.Return)
        if returns and not is_set and _is_on_by_default(branch.at(flag)):
            return True
    return False


def _flags_on(log: EventLog, when: PathCondition) -> Iterator[tuple[Site, ast.expr, bool]]:
    """Yields each undecided `if` on a path, with its flag and whether that is set there."""
    for branch, *sides in log.branches:
        for outcome, side in zip((True, False), sides, strict=True):
            side &= ~(DOUBTFUL | UNUSUAL)
            if side and not side & ~when and isinstance(branch.node, ast.If):
                flag, is_positive = _flag(branch.node.test)
                if not isinstance(flag, ast.Call):
                    yield branch, flag, is_positive == outcome


def _flag(test: ast.expr) -> tuple[ast.expr, bool]:
    """The flag or the word that a test asks for, and whether the test holds if that is set."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            flag, is_positive = _flag(inner)
            return flag, not is_positive
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.NotEq() | ast.IsNot() as op], [right]):
            is_equal = isinstance(op, ast.Eq | ast.Is)
            if type(wanted := literal(right)) is bool:
                return left, is_equal == wanted
            if type(wanted) is str:
                return right, is_equal
    return test, True


def _is_on_by_default(flag: Site) -> bool:
    """Whether a parameter, or the one that an attribute is set from, has the default True."""
    if is_of_self(flag.node) and (owner := Classes.around(flag)):
        stores = Classes.on_self(owner, last_name(flag.node), ast.Store)
        values = filter(None, map(assigned_value, stores))
        return any(type(each.node) is ast.Name and _is_on_by_default(each) for each in values)
    function = unit_of(flag).node
    if not isinstance(flag.node, ast.Name) or not isinstance(function, FunctionNode):
        return False
    named = (each for each in parameters(function.args) if each.arg == flag.node.id)
    return any(literal(default_of(each, function)) is True for each in named)
