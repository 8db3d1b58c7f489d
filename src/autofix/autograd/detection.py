"""Decides whether autograd refuses one write of one run, and why."""

from __future__ import annotations

from autofix.autograd import expansions, overlap
from autofix.autograd.fault import FaultKind
from autofix.autograd.graph import reaches
from autofix.autograd.hazard import Hazard, is_tensor, once_a_log
from autofix.autograd.spoilt_saves import at_backward, through_data
from autofix.autograd.stale_views import collects_inputs, stale_read
from autofix.inference.conditions import (
    DOUBTFUL,
    UNUSUAL,
    consistent,
)
from autofix.inference.events import EventLog, Write
from autofix.inference.values import NeedsGrad
from autofix.semantic.module import Site


@once_a_log
def hazard_of(log: EventLog, write: Write) -> Hazard | None:
    if write.when & UNUSUAL or not log.conditions.possible(write.when):
        return None
    if not is_tensor(write.ref) and write.need < NeedsGrad.LIKELY:
        return None
    found = _at_the_write(log, write) or at_backward(log, write) or stale_read(log, write)
    return found or _on_repeats(log, write) or through_data(log, write)


def _at_the_write(log: EventLog, write: Write) -> Hazard | None:
    obj, is_plain = write.ref.obj, not write.when & DOUBTFUL and is_tensor(write.ref)

    def found(kind: FaultKind, cause: Site, operation: str, is_certain: bool = True) -> Hazard:
        return Hazard(kind, log, write, cause, operation, is_certain and is_plain)

    if is_tensor(write.ref):
        if (
            (is_wrong := overlap.with_source(write)) is not None
            and write.value
            and write.value.site
        ):
            return found("overlap", write.value.site, "", is_wrong)
        if selected := overlap.with_selection(write):
            return found("overlap", selected, "")
        if obj.expansion and expansions.is_refused(write):
            is_shown = not expansions.is_one_item(write, log)
            return found("expanded", obj.expansion[0], "expand", is_shown)
    if not write.tracked or (write.operation == "unknown" and not is_tensor(write.ref)):
        return None
    if write.leaf and write.need >= NeedsGrad.LIKELY:
        frozen = [when for when in obj.meta.frozen_when if consistent(when | write.when)]
        if any(not when & ~write.when for when in frozen) or (frozen and not obj.meta.is_state):
            return None
        return found("leaf", write.leaf, "", is_certain=not frozen)
    restriction = obj.restriction
    if restriction and max(write.need, write.value_need) >= NeedsGrad.LIKELY:
        if collects_inputs(write):
            return None
        # That a `forward` is trained does not show that its argument needs a gradient.
        is_guess = (
            obj.meta.storage.is_argument
            and write.need < NeedsGrad.YES
            and not write.value_from_layer
            and write.value_need < NeedsGrad.YES
        )
        if restriction.kind != "no_grad" or is_tensor(write.ref):
            return found(restriction.kind, restriction.site, restriction.operation, not is_guess)
    return None


def _on_repeats(log: EventLog, write: Write) -> Hazard | None:
    """A fill of an expansion fails in backward, and without one it reaches every repeat."""
    obj = write.ref.obj
    if not obj.expansion:
        kept = expansions.kept_at(write)
        return Hazard("expanded", log, write, kept, "expand", is_certain=False) if kept else None
    if not is_tensor(write.ref) or not expansions.is_fill(write):
        return None
    is_trained = write.tracked and write.need >= NeedsGrad.LIKELY
    steps = [step for step, _ in obj.meta.graph_nodes if is_trained and step.time > write.time]
    for backward in log.backwards if steps else ():
        when = write.when | backward.when
        if log.conditions.possible(when) and reaches(backward, steps[0], when) is not None:
            cause, is_certain = obj.expansion[0], not when & (DOUBTFUL | UNUSUAL)
            return Hazard("filled", log, write, cause, "expand", is_certain, [], backward.site)
    if expansions.is_masked_fill(write):
        return Hazard("filled", log, write, obj.expansion[0], "expand", is_certain=False)
    return None
