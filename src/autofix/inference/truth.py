"""Decides when a value is true, and evaluates comparisons."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Hashable
from typing import Any

from autofix.inference import sequences
from autofix.inference.conditions import ALWAYS, UNUSUAL, PathCondition, consistent
from autofix.inference.models import indexing, tensor_calls
from autofix.inference.state import State
from autofix.inference.tables import dtypes
from autofix.inference.values import (
    CONTENTS,
    FALSE,
    TRUE,
    Argument,
    Arguments,
    Const,
    DictValue,
    External,
    InstanceValue,
    Layer,
    Reference,
    UnionValue,
    Value,
    constant,
    options,
)
from autofix.semantic.module import Site

Truth = tuple[PathCondition | None, PathCondition | None]
"""The conditions under which a test is true and false. None stands for never."""
YES: Truth = (ALWAYS, None)
NO: Truth = (None, ALWAYS)

_NEAR_THE_END = re.compile(r"[-+] ?[12]\b|len\(|last")
_ORDERINGS: dict[type[ast.cmpop], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
}
_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.NotEq: ast.Eq,
    ast.IsNot: ast.Is,
    ast.NotIn: ast.In,
    ast.GtE: ast.Lt,
    ast.LtE: ast.Gt,
}


def known(holds: object) -> Truth:
    return YES if holds else NO


def over_options(state: State, value: Value, test: Callable[[Value], Truth]) -> Truth:
    if type(value) is not UnionValue:
        return test(value)
    found = [(test(option), when) for option, when in value.options]
    true, false = (
        [
            side | when
            for truth, when in found
            if (side := truth[which]) is not None and consistent(state.when | side | when)
        ]
        for which in (0, 1)
    )
    if not true or not false:
        return known(true)
    return state.conditions.any_of(true), state.conditions.any_of(false)


def of(state: State, value: Value) -> Truth:
    return over_options(state, value, lambda option: _of_one(state, option))


def _of_one(state: State, value: Value) -> Truth:
    if type(value) is Const:
        return known(value.value)
    if type(value) is Reference:
        return value.obj.truth or state.conditions.named(value.obj)
    if (seq := sequences.contents(value)) is not None:
        return known(seq.head) if seq.head or not seq.tail else state.conditions.named(seq)
    if type(value) is DictValue or type(value) is External:
        return state.conditions.named(value.name if type(value) is External else object())
    return YES


def as_value(truth: Truth) -> Value:
    true, false = truth
    if true is None or false is None:
        return FALSE if true is None else TRUE
    return UnionValue([(TRUE, true), (FALSE, false)])


def compare(state: State, op: ast.cmpop, left: Argument, right: Argument, site: Site) -> Value:
    operands = [o for side in (left, right) for o, _ in options(side.value)]
    kinds = {o.obj.kind if type(o) is Reference else "plain" for o in operands}
    is_text = "str" in kinds or any(isinstance(constant(o), str | None) for o in operands)
    if type(op) in _ORDERINGS and not is_text and kinds & {None, "tensor", "array"}:
        name = _ORDERINGS[type(op)][0]
        result = tensor_calls.apply(state, name, Arguments([left, right]), site, is_torch=False)
        true, false = _decide_at(state, op, left.value, right.value, site)
        if type(result) is Reference and true is not None and false is not None:
            result.obj.truth = true, false
        return result
    return as_value(_decide_at(state, op, left.value, right.value, site))


def is_shown(state: State, test: Truth) -> bool:
    """Whether the branches that led here leave a test no way to be false."""
    return test[1] is None or not state.conditions.possible(state.when | test[1])


def differs(state: State, left: Value, right: Value) -> bool:
    """Whether the branches that led here show `left != right`."""
    pairs = ((left, right), (right, left))
    return any(is_shown(state, _decide(state, ast.NotEq, *pair)) for pair in pairs)


def _decide_at(state: State, op: ast.cmpop, left: Value, right: Value, site: Site) -> Truth:
    """In a loop's last pass, `i < n - 1` is false: the last layer often lacks its activation."""
    true, false = _decide(state, type(op), left, right)
    is_last = left in state.last_counts
    is_placed = (is_last or left in state.early_counts) and type(op) in _ORDERINGS
    if not is_placed or true is None or false is None or not _NEAR_THE_END.search(site.text):
        return true, false
    if isinstance(op, ast.Lt | ast.LtE | ast.NotEq) == is_last:
        return true | UNUSUAL, false
    return true, false | UNUSUAL


def _decide(state: State, op: type[ast.cmpop], left: Value, right: Value) -> Truth:
    if op in _OPPOSITES:
        return _decide(state, _OPPOSITES[op], left, right)[::-1]
    return over_options(
        state, left, lambda a: over_options(state, right, lambda b: _decide_one(state, op, a, b))
    )


def _decide_one(state: State, op: type[ast.cmpop], left: Value, right: Value) -> Truth:
    if op is ast.In:
        return _contains(state, left, right)
    if type(left) is Const and type(right) is Const:
        try:
            return known(_ORDERINGS.get(op, _ORDERINGS[ast.Eq])[1](left.value, right.value))
        except TypeError:
            return state.conditions.fresh()
    if op in (ast.Is, ast.Eq):
        if type(left) is Const:
            left, right = right, left
        if type(right) is Const:
            return _equals(state, left, right.value)
        if type(left) is External and type(right) is External:
            return known(left.name == right.name)
        if type(left) is Reference and type(right) is External and left.obj.kind == "dtype":
            # Code that serves old and new torch converts its byte masks under such a test.
            wanted = dtypes.named(right.name)
            if left.obj.dtype in ("uint8", "bool") and wanted:
                return known(wanted == left.obj.dtype)
        if left is right and type(left) in (Layer, InstanceValue):
            # In `layer is not self.layers[-1]`, the last pass has the last layer.
            same, other = state.conditions.named((left, "is itself"))
            return same, other | UNUSUAL
        if op is ast.Is and type(left) is Reference and type(right) is Reference:
            state.escaped += (left, right)  # A copy would be another object.
    return state.conditions.named((op.__name__, _key(left), _key(right)))


def _equals(state: State, value: Value, wanted: object) -> Truth:
    if type(value) is External:
        return NO if wanted is None else state.conditions.equals(value.name, wanted)
    if type(value) is not Reference or (
        wanted is None and value.obj.certain and value.obj.kind != "other"
    ):
        return NO
    if wanted is None:
        value.obj.type_tested = True
    true, false = state.conditions.equals(sequences.subject(value), wanted)
    if wanted is None or type(wanted) is bool:
        true |= (value.obj.truth or state.conditions.named(value.obj))[not wanted]
    return true, false


def _contains(state: State, element: Value, container: Value) -> Truth:
    seq = sequences.contents(container)
    if seq is not None and not seq.tail and all(type(each) is Const for each in seq.head):
        found = [_decide_one(state, ast.Eq, element, each) for each in seq.head]
        true = [when for when, _ in found if when is not None]
        if not true or YES in found:
            return known(true)
        false = ALWAYS
        for _, when in found:
            false |= when or ALWAYS
        return state.conditions.any_of(true), false
    # An entry that only some paths store is in the table too, so only absence proves anything.
    if (
        type(container) is DictValue
        and type(element) is Const
        and not container.copy_of
        and not container.slots.keys() & {element.value, CONTENTS}
    ):
        return NO
    if isinstance(text := constant(container), str) and isinstance(word := constant(element), str):
        return known(word in text)
    return state.conditions.named(("In", _key(element), _key(container)))


def _key(value: Value) -> Hashable:
    return value.name if type(value) is External else indexing.identity(value)
