"""Finds the faults whose write is a library model's or the optimizer's."""

from __future__ import annotations

from collections.abc import Iterator

from autofix.autograd.expansions import only_adds_axis
from autofix.autograd.fault import Fault, Remedy
from autofix.autograd.graph import reaches
from autofix.inference import sequences
from autofix.inference.callers import unit_of
from autofix.inference.conditions import DOUBTFUL, UNUSUAL
from autofix.inference.events import EventLog, ModelCall
from autofix.inference.values import AbstractObject, DictValue, NeedsGrad, Reference, references
from autofix.semantic.answers import UNKNOWN
from autofix.semantic.module import Site

_NOT_RELIED_ON = {"nothing relies on this model changing its inputs": UNKNOWN}
_LABEL_WORDS = ("label", "position", "target")


def is_open(unit: Site, log: EventLog) -> bool:
    """Whether a frozen model gets the caller's inputs, or pieces of an argument are kept."""
    return any(
        call.step is None and any(obj.meta.storage.is_argument for obj in _inputs(call))
        for call in log.model_calls
        if unit_of(call.site) == unit
    ) or any(unit_of(site) == unit for site in log.kept_items)


def faults_in(unit: Site, log: EventLog) -> Iterator[Fault]:
    yield from _shared_inputs(unit, log)
    yield from _expanded_parameters(unit, log)
    for ref, when in log.kept_pieces:
        made = ref.obj.restriction
        if made and unit_of(made.site) == unit and not when & UNUSUAL:
            is_certain = ref.obj.meta.need == NeedsGrad.YES and not when & DOUBTFUL
            source = ref.obj.meta.leaf or made.site
            yield Fault(
                "kept pieces",
                made.site,
                f"`{made.site.text}`",
                made.operation,
                source,
                is_certain,
            )


def _expanded_parameters(unit: Site, log: EventLog) -> Iterator[Fault]:
    for obj, when in log.expanded_parameters:
        made, meta = obj.site, obj.meta
        is_trained = meta.need == NeedsGrad.YES and meta.leaf and not meta.frozen_when
        if made and obj.expansion and is_trained and unit_of(made) == unit and not when & UNUSUAL:
            cause = obj.expansion[0]
            is_replaced = bool(obj.slots and "data" in obj.slots)
            is_certain = not (when & DOUBTFUL or is_replaced or only_adds_axis(cause))
            yield Fault("expanded weight", made, "this parameter", "expand", cause, is_certain)


def _inputs(call: ModelCall) -> set[AbstractObject]:
    """The unknown mapping behind the `**`, and the entries that a model may treat as labels."""
    mapping = call.mapping.value
    if type(mapping) is not DictValue:
        return {ref.obj for ref, _ in references(mapping)}
    named = [
        mapping.slots[key]
        for key in sequences.keys(mapping)
        if any(word in str(key) for word in _LABEL_WORDS)
    ]
    found: list[Reference] = [ref for value in named for ref, _ in references(value)]
    return {ref.obj for ref in (*found, *([mapping.copy_of] if mapping.copy_of else []))}


def _shared_inputs(unit: Site, log: EventLog) -> Iterator[Fault]:
    for second in log.model_calls:
        if second.step is not None or second.mapping.site is None or unit_of(second.site) != unit:
            continue
        for first in log.model_calls:
            when = first.when | second.when
            if (
                first.step is None
                or first.time > second.time
                or first.callee is second.callee
                or not _inputs(first) & _inputs(second)
                or not log.conditions.possible(when)
            ):
                continue
            later = (
                b
                for b in log.backwards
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
                    remedies=(Remedy("clone", mapping, _NOT_RELIED_ON, contents="mapping"),),
                )
                break
