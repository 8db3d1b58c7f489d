"""Faults whose write is not in the source: it is a library model's, or the optimizer's."""

from __future__ import annotations

from collections.abc import Iterator

from autofix.analysis.autograd.fault import Fault, Remedy
from autofix.analysis.autograd.hazards import reaches
from autofix.analysis.flow import sequences
from autofix.analysis.flow.callers import unit_of
from autofix.analysis.flow.conditions import DOUBTFUL, UNUSUAL
from autofix.analysis.flow.events import ModelCall, Trace
from autofix.analysis.flow.values import Core, Need, Table, Thing, things
from autofix.analysis.module import Site

_LABEL_WORDS = ("label", "position", "target")


def is_open(unit: Site, trace: Trace) -> bool:
    """A frozen model gets the caller's inputs, or a caller's value is cut into pieces and kept."""
    return any(
        call.step is None and any(core.base.memory.is_argument for core in _inputs(call))
        for call in trace.model_calls
        if unit_of(call.site) == unit
    ) or any(unit_of(site) == unit for site in trace.kept_items)


def faults_in(unit: Site, trace: Trace) -> Iterator[Fault]:
    yield from _shared_inputs(unit, trace)
    for thing, when in trace.kept_pieces:
        made = thing.core.restriction
        if made and unit_of(made.site) == unit and not when & UNUSUAL:
            is_certain = thing.core.base.need == Need.YES and not when & DOUBTFUL
            source = thing.core.base.leaf or made.site
            yield Fault(
                "kept pieces",
                made.site,
                f"`{made.site.text}`",
                made.operation,
                source,
                is_certain,
            )


def _inputs(call: ModelCall) -> set[Core]:
    """The unknown mapping behind the `**`, and the entries that a model may treat as labels."""
    mapping = call.mapping.value
    if type(mapping) is not Table:
        return {thing.core for thing, _ in things(mapping)}
    named = [
        mapping.slots[key]
        for key in sequences.keys(mapping)
        if any(word in str(key) for word in _LABEL_WORDS)
    ]
    found: list[Thing] = [thing for value in named for thing, _ in things(value)]
    return {thing.core for thing in (*found, *([mapping.copy_of] if mapping.copy_of else []))}


def _shared_inputs(unit: Site, trace: Trace) -> Iterator[Fault]:
    for second in trace.model_calls:
        if second.step is not None or second.mapping.site is None or unit_of(second.site) != unit:
            continue
        for first in trace.model_calls:
            when = first.when | second.when
            if (
                first.step is None
                or first.time > second.time
                or first.callee is second.callee
                or not _inputs(first) & _inputs(second)
                or not trace.conditions.possible(when)
            ):
                continue
            later = (
                b
                for b in trace.backwards
                if b.time > first.time and reaches(b, first.step, when) is not None
            )
            backward = next(later, None)
            if backward and backward.time > second.time:
                mapping = second.mapping.site
                yield Fault(
                    "shared inputs",
                    second.site,
                    f"`{mapping.text}`",
                    "",
                    first.site,
                    is_certain=False,
                    backward=backward.site,
                    remedies=(Remedy("clone values", mapping),),
                    assumption="nothing relies on this model changing its inputs",
                )
                break
