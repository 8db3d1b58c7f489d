"""Finds the optimizer steps that rewrite weights which a later backward still needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from autofix.autograd.detection import hazard_of
from autofix.autograd.graph import paths
from autofix.autograd.hazard import Hazard
from autofix.autograd.writers import loops_that_pick, takes_its_loss
from autofix.inference.callers import unit_of
from autofix.inference.conditions import DOUBTFUL
from autofix.inference.contexts import ContextBuilder, Question
from autofix.inference.events import Backward, EventLog, Step, Write
from autofix.semantic.module import Site


def early_steps(unit: Site, cheap_pass: EventLog, builder: ContextBuilder) -> list[Hazard]:
    """Gives a hazard for each line of the function that steps too early."""
    steps = _Steps(unit)
    logs = [cheap_pass]
    if steps.of(cheap_pass) and takes_its_loss(unit):
        question = Question(steps.lacks_loss, lambda log: (), is_cheap_pass=True)
        logs = builder.contexts(unit, question).outer or logs
    if not any(_may_be_early(log, step) for log in logs for step in steps.of(log)):
        return []
    question = Question(steps.is_open, needs_builder=steps.lacks_optimizer, follows_steps=True)
    contexts = builder.contexts(unit, question)
    logs = [contexts.own, *contexts.outer]
    found = [hazard for log in logs for hazard in steps.hazards(log)]
    shown = {step.site for log in logs for step in steps.of(log) if step.optimizer}
    for log in logs:
        unknown = (step for step in steps.of(log) if step.site not in shown)
        found += (hazard for step in unknown for hazard in _whichever_it_holds(log, step))
    return sorted(found, key=lambda hazard: not hazard.is_certain)


class _Steps:
    """The steps that one function takes."""

    def __init__(self, unit: Site) -> None:
        self._unit = unit

    def of(self, log: EventLog) -> list[Step]:
        """In its own run, they include those of the helpers in its file."""
        if log.root == self._unit:
            return [step for step in log.steps if step.site.module is self._unit.module]
        return [step for step in log.steps if unit_of(step.site) == self._unit]

    def lacks_loss(self, log: EventLog) -> bool:
        """Whether a caller computes a loss, and so decides what its graph holds."""
        return any(backward.is_given for backward in _real(log))

    def lacks_optimizer(self, log: EventLog) -> bool:
        shown = {step.site for step in self.of(log) if step.optimizer}
        return any(step.site not in shown for step in self.of(log))

    def is_open(self, log: EventLog) -> bool:
        return (self.lacks_optimizer(log) or self.lacks_loss(log)) and not any(self.hazards(log))

    def hazards(self, log: EventLog) -> Iterator[Hazard]:
        for step in self.of(log):
            for write in step.writes if step.optimizer else ():
                hazard = hazard_of(log, write)
                if hazard and hazard.backward and _has_gradient(log, step, write):
                    is_paired = _takes_turns(step, hazard.backward)
                    yield replace(hazard, is_certain=hazard.is_certain and not is_paired)


def _real(log: EventLog) -> list[Backward]:
    return [backward for backward in log.backwards if backward.site]


def _may_be_early(log: EventLog, step: Step) -> bool:
    """Whether a graph outlives the step, and may hold a model that an earlier backward reached."""
    earlier = [each for each in _real(log) if each.time < step.time]
    later = [each for each in _real(log) if each.time > step.time]
    if not later:
        # The next pass of a loop may run a graph again that the last backward kept.
        return any(each.retains_graph and not each.when & DOUBTFUL for each in earlier[-1:])
    older = {node for each in later for node in paths(each) if 0 < node.time < step.time}
    held = {log.makers.get(node, node) for node in older}
    earlier = [each for each in earlier if not each.when & DOUBTFUL] or earlier
    reached = {log.makers.get(node, node) for each in earlier for node in paths(each)}
    return bool(held) and (None in held or not held.isdisjoint(reached))


def _has_gradient(log: EventLog, step: Step, write: Write) -> bool:
    """An optimizer passes over a weight that no backward has reached since its last step."""
    earlier = (each for each in log.steps if each.optimizer is step.optimizer)
    sure = (each.time for each in earlier if each.time < step.time and not each.when & ~step.when)
    since = max(sure, default=0)
    return any(
        since < backward.time < step.time and node in paths(backward)
        for backward in _real(log)
        for node in write.ref.obj.meta.uses
    )


def _whichever_it_holds(log: EventLog, step: Step) -> list[Hazard]:
    """An unknown optimizer is too early if an older graph holds all that the last loss trained."""
    since = max((each.time for each in log.steps if each.time < step.time), default=0)
    reached = {node for b in _real(log) if since < b.time < step.time for node in paths(b)}
    trained = {weight for weight in log.used_weights if not reached.isdisjoint(weight.uses)}
    spoilt = (hazard_of(log, write) for write in step.writes if write.ref.obj.meta in trained)
    for hazard in filter(None, spoilt):
        later = (b for b in _real(log) if b.site == hazard.backward and b.time > step.time)
        older = {node for each in later for node in paths(each) if node.time < step.time}
        if not any(older.isdisjoint(weight.uses) for weight in trained):
            return [replace(hazard, is_certain=False)]
    return []


def _takes_turns(step: Step, backward: Site) -> bool:
    """Whether a loop picks an optimizer and a loss in each pass, which may well belong together."""
    around = set(backward.module.ancestors(backward.node))
    return not around.isdisjoint(loops_that_pick(step.site))
