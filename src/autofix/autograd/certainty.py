"""Weighs the hazards of one line against what all the runs that reach the line show."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from autofix.autograd.hazard import Hazard
from autofix.autograd.modes import is_second_mode
from autofix.inference.conditions import EVALUATING, UNUSUAL
from autofix.inference.contexts import Contexts
from autofix.inference.events import EventLog, Write


def under_callers(
    found: list[Hazard],
    alone: list[Hazard],
    contexts: Contexts,
    writes: Mapping[EventLog, list[Write]],
) -> list[Hazard]:
    """Drops the hazards that no training reaches, and confirms those that a caller only blurs.

    `alone` holds the hazards that the function has under unknown arguments.
    """
    called = (log for log in contexts.outer if not log.is_exercised)
    seen = [(log, w) for log in called for w in writes.get(log, ()) if not w.when & UNUSUAL]
    if seen and all(write.when & EVALUATING for _, write in seen):
        kept = [hazard for hazard in found if not hazard.saves or contexts.has_unseen_callers]
        return [replace(each, is_certain=False) if each.saves else each for each in kept]
    if untracked := [(log, write) for log, write in seen if not write.tracked]:
        found = [hazard for hazard in found if not hazard.is_at_inference]
    if any(not is_second_mode(log, write.when) for log, write in untracked):
        # A run without gradients chose the second mode outright, so that is what the mode is for.
        found = [h for h in found if not (h.saves and is_second_mode(h.log, h.write.when))]
    # A caller that picks the layer from a table, or loses its result, changes nothing inside it.
    causes = {hazard.cause for hazard in alone if hazard.is_certain and hazard.saves}
    for hazard in found:
        if hazard.cause in causes and not (hazard.is_at_inference or hazard.is_backward_doubtful):
            hazard.is_certain = True
    return found
