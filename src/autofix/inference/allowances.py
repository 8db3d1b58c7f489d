"""The work that a run spends on a call which leaves its focus."""

from __future__ import annotations

import ast
import re
from itertools import islice

from autofix.inference.callers import code_matches, name_of
from autofix.inference.state import State
from autofix.inference.values import Function
from autofix.semantic import scopes
from autofix.semantic.module import FunctionNode, Site

_ALLOWANCE = 1_200
"""The work, counted in expressions, for one call that leaves the focus."""
_ALLOWANCE_OF_A_PART = 300
_LATE_ALLOWANCE = 150
_LATE_AFTER = 3_000
_LATE_AFTER_FOR_A_FAULT = 6_000
_LATE_AFTER_FOR_A_STEP = 20_000
_TRIVIAL = 30
_TRIVIAL_STATEMENTS = 4
_BACKWARD = re.compile(r"backward\w*\(")


def for_call(state: State, function: Function, site: Site) -> int:
    """Gives the work that a call from a function in focus to one out of focus may take."""
    node, focus = function.node, state.focus
    late = _LATE_AFTER_FOR_A_FAULT if focus.notes_copies else _LATE_AFTER
    is_late = state.work > (_LATE_AFTER_FOR_A_STEP if focus.follows_steps else late)
    if name_of(node) == "__init__":
        return _ALLOWANCE if focus.expanded is None else _ALLOWANCE // 4
    trains = focus.is_cheap_pass and code_matches(Site(function.module, node), _BACKWARD)
    if focus.expanded is None or site.node in focus.expanded or trains:
        allowance = _ALLOWANCE // 2 if focus.is_cheap_pass else _ALLOWANCE
        return _LATE_ALLOWANCE if is_late else allowance
    state.log.expandable.add(site.node)
    return _TRIVIAL if not is_late and (isinstance(node, ast.Lambda) or _is_trivial(node)) else 0


def for_model(state: State, forward: Function, site: Site) -> int:
    """Gives the work that a `forward` may take beside its caller's, in a run that follows steps."""
    share = _ALLOWANCE_OF_A_PART if state.forward_depth else _ALLOWANCE
    return min(share, for_call(state, forward, site))


def _is_trivial(function: FunctionNode) -> bool:
    body = function.body[ast.get_docstring(function, clean=False) is not None :]
    return not any(islice(scopes.statements(body), _TRIVIAL_STATEMENTS, None))
