"""Finds a file's in-place faults by interpreting the functions that write, and their callers."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from autofix.autograd import certainty, sharing, steps, usage
from autofix.autograd.detection import hazard_of
from autofix.autograd.fault import Fault
from autofix.autograd.hazard import Hazard
from autofix.autograd.own_writes import OwnWrites, may_build_graphs
from autofix.autograd.remedies import Choice, Chooser
from autofix.inference.callers import scope_of, unit_of
from autofix.inference.contexts import ContextBuilder, Contexts, Question
from autofix.inference.events import EventLog, Write
from autofix.inference.values import NeedsGrad
from autofix.semantic.module import Site
from autofix.source.file import position

_MOST_HAZARDS_A_LINE = 12
_MODULE_ONLY = re.compile(r"(\w+\.)*(Module|object)")


def faults_in(units: Sequence[Site], builder: ContextBuilder) -> list[Fault]:
    chooser, found = Chooser(builder), dict[object, Fault]()
    for unit in units:
        for fault in _faults_in_unit(unit, builder, chooser):
            # The links of `x.sub_(a).div_(b)` start at one place, and are one finding.
            key = fault.kind, fault.site.module, position(fault.site.node)[:2]
            if key not in found or (fault.is_certain and not found[key].is_certain):
                found[key] = fault
    return sorted(found.values(), key=lambda fault: fault.site.order)


def _faults_in_unit(unit: Site, builder: ContextBuilder, chooser: Chooser) -> Iterator[Fault]:
    writes = OwnWrites(unit, builder.flows)
    cheap_pass = Question(
        writes.is_unsettled,
        writes.skipped,
        is_answered=writes.is_faulty,
        is_cheap_pass=True,
        is_relevant=partial(may_build_graphs, unit, builder.classes),
        needs_builder=writes.needs_builder,
    )
    cheaply = builder.contexts(unit, cheap_pass)
    if any(map(writes.is_faulty, (cheaply.own, *cheaply.outer))):
        found = _local_faults(writes, builder, chooser) or _faults(writes, builder, chooser)
        yield from (usage.weighed(fault, unit, builder) for fault in found)
    for hazard in steps.early_steps(unit, cheaply.own, builder):
        yield _fault([(hazard, Choice())])


def _faults(writes: OwnWrites, builder: ContextBuilder, chooser: Chooser) -> list[Fault]:
    question = Question(
        writes.is_unconfirmed,
        keeps=writes.is_faulty,
        needs_builder=writes.needs_builder,
        concerns_fault=True,
    )
    contexts = builder.contexts(writes.unit, question)
    shared = (fault for log in contexts.all for fault in sharing.faults_in(writes.unit, log))
    mended = (
        replace(fault, remedies=chooser.at_expression(fault.cause).remedies)
        if fault.kind == "expanded weight"
        else fault
        for fault in shared
    )
    return [*_faults_of(writes, contexts, chooser), *mended]


def _local_faults(writes: OwnWrites, builder: ContextBuilder, chooser: Chooser) -> list[Fault]:
    """The faults in the function's own tensors, if no caller can change the verdict on an edit.

    A lean run of the callers is then enough to confirm them. Otherwise the list is empty.
    """
    own = builder.contexts(writes.unit, Question(lambda log: False, concerns_fault=True)).own
    if not writes.is_unconfirmed(own) or not writes.is_local(own):
        return []
    faults = list(_faults_of(writes, Contexts(own, is_mentioned=True), chooser))
    for fault in faults:
        is_refuted = not fault.remedies and all(map(_is_always_read, own.writes_at[fault.site]))
        if not (fault.is_certain and (is_refuted or Choice(fault.remedies).is_safe)):
            return []
    lean = builder.contexts(writes.unit, Question(writes.is_unconfirmed, writes.skipped))
    shown = {fault.site for fault in faults}
    if not any(writes.certain_sites(log) == shown for log in lean.outer):
        return []
    at_sites = ({log: log.writes_at[site] for log in (*lean.outer, lean.own)} for site in shown)
    return faults if all(_hazards(lean, each)[0] for each in at_sites) else []


def _is_always_read(write: Write) -> bool:
    """Whether no argument can switch off a read that stands in the way of a copy."""
    storage = write.ref.obj.meta.storage
    writing = {other.site for other in storage.writes}
    reads = [read for read in storage.reads if read.site not in writing]
    return bool(reads) and not any(read.when & ~write.when for read in reads)


def _faults_of(question: OwnWrites, contexts: Contexts, chooser: Chooser) -> Iterator[Fault]:
    by_site: dict[Site, dict[EventLog, list[Write]]] = defaultdict(lambda: defaultdict(list))
    for log in (*contexts.outer, contexts.own):
        for write in question.writes(log):
            by_site[write.site][log].append(write)
    for site in sorted(by_site, key=lambda site: site.order):
        found, logs = _hazards(contexts, by_site[site])
        if found:
            yield _fault([(hazard, chooser.choose(hazard, logs)) for hazard in found])


def _hazards(
    contexts: Contexts, writes: dict[EventLog, list[Write]]
) -> tuple[list[Hazard], list[EventLog]]:
    """Gives the hazards of one line that count, and the logs that an edit has to respect."""
    own = contexts.own

    def found_in(log: EventLog) -> list[Hazard]:
        each = (hazard_of(log, write) for write in writes.get(log, ()))
        copies = (replace(hazard) for hazard in each if hazard)
        return [hazard for hazard in copies if _is_credible(hazard, contexts)]

    outer_writes = [write for log in contexts.outer for write in writes.get(log, ())]
    found = [hazard for log in contexts.outer for hazard in found_in(log)]
    alone, logs = found_in(own), contexts.all
    is_always_off = bool(outer_writes) and not any(write.tracked for write in outer_writes)
    if is_always_off:
        # Callers turn gradients off. Only a `forward` can be expected to be trained all the same.
        alone = [hazard for hazard in alone if hazard.write.in_forward or not hazard.write.tracked]
    if contexts.has_unseen_callers:
        found += alone
    elif not found and (is_always_off or not outer_writes):
        found, logs = [replace(hazard, is_certain=False) for hazard in alone], [*logs, own]
        alone = []  # Every caller avoids them, so they confirm nothing.
    found = certainty.under_callers(found, alone, contexts, writes)
    found = [hazard for hazard in found if hazard.is_certain] or found
    found = [
        hazard
        for hazard in found
        if hazard.kind == found[0].kind or (hazard.saves and found[0].saves)
    ]
    distinct = {
        (h.log, h.cause, tuple(t.copy_point.site for t in h.write.ref.lineage() if t.copy_point)): h
        for h in found[::-1]
    }
    return list(distinct.values())[::-1][:_MOST_HAZARDS_A_LINE], logs


def _is_credible(hazard: Hazard, contexts: Contexts) -> bool:
    """Lowers or drops a hazard that needs gradients on, where an unseen caller decides that."""
    log, write = hazard.log, hazard.write
    if hazard.saves or hazard.kind in ("overlap", "expanded", "filled") or write.in_forward:
        return True
    name = getattr(log.root.node, "name", "__init__")
    if name == "__init__" or any(backward.site for backward in log.backwards):
        return True
    owner = scope_of(log.root)
    bases = [ast.unparse(base) for base in owner.bases] if isinstance(owner, ast.ClassDef) else []
    is_hook = any(
        not _MODULE_ONLY.fullmatch(base) and not base.endswith("Optimizer") for base in bases
    )
    if (
        is_hook
        or (log is contexts.own and contexts.is_mentioned)
        or getattr(log.root.node, "decorator_list", None)
    ):
        hazard.is_certain = False
        return max(write.need, write.value_need) == NeedsGrad.YES
    return True


def _fault(choices: list[tuple[Hazard, Choice]]) -> Fault:
    """Edits that mend some of the callers are made; the rest is reported by the next pass."""
    usable = [pair for pair in choices if pair[1].is_safe] or [
        pair for pair in choices if pair[1].remedies
    ]
    hazard, choice = (usable or choices)[0]
    write = hazard.write
    later = [
        save.site
        for save in write.ref.obj.meta.saves
        if save.role == "labels" and save.step.time > write.time and choice.only_on_cpu
    ]
    views = (ref.obj for ref in write.ref.lineage())
    saved_calls = hazard.saves[0].callers if hazard.saves else ()
    return Fault(
        kind=hazard.kind,
        site=write.site,
        subject=_subject_of(write),
        operation=hazard.operation,
        cause=hazard.cause,
        is_certain=hazard.is_certain and not choice.may_work,
        role=hazard.saves[0].role if hazard.saves else "",
        calls=tuple(call for call in write.callers if call not in saved_calls)
        if hazard.cause.module is not write.site.module
        or unit_of(hazard.cause) != unit_of(write.site)
        else (),
        backward=hazard.backward,
        remedies=tuple(dict.fromkeys(remedy for _, each in usable for remedy in each.remedies)),
        conflicting_read=choice.conflicting_read or hazard.conflicting_read,
        only_on_cpu=choice.only_on_cpu,
        later_loss=later[0] if later else None,
        reshaping=next((obj.site for obj in views if obj.is_view_for_one_sample), None),
    )


def _subject_of(write: Write) -> str:
    """Names the written tensor as the source does."""
    node = write.site.node
    if isinstance(node, ast.Call):
        is_method = write.form == "method" and isinstance(node.func, ast.Attribute)
        if write.layer is not None and write.layer.site == write.site:
            return "the layer's input"
        node = getattr(node.func, "value", node) if is_method or not node.args else node.args[0]
    elif isinstance(node, ast.AugAssign | ast.AnnAssign):
        node = node.target
    elif isinstance(node, ast.Assign):
        node = next((t for t in node.targets if isinstance(t, ast.Subscript)), node.targets[0])
    if write.index is not None and isinstance(node, ast.Subscript):
        node = node.value
    return f"`{write.site.at(node).text}`"
