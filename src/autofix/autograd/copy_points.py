"""Judges whether a copy at one place goes unnoticed, under every caller of its function."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from autofix.autograd.conflicting_reads import Excuse, conflicting_reads, storages_at
from autofix.autograd.hazard import is_tensor
from autofix.autograd.hooks import Hooks
from autofix.autograd.unseen_uses import has_hidden_caller, is_stack_taken_apart, may_write
from autofix.autograd.wrappers import Wrappers, held
from autofix.inference.callers import scope_of, unit_of
from autofix.inference.contexts import ContextBuilder, Question
from autofix.inference.events import CopyPoint, EventLog, Read
from autofix.inference.values import NeedsGrad, Reference
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, all_of, known, proven
from autofix.semantic.classes import Classes
from autofix.semantic.module import FunctionNode, Site

UNNOTICED = "no other reference to the tensor needs to see the write"
_CAN_COPY = "the tensor can be copied at that place"
_UNSEEN_CALLER = "no caller relies on the write reaching the tensor that it passed"
_UNSEEN_READER = "nothing reads the old tensor later through an attribute or a result that holds it"
_UNSEEN_WRITER = "no code that gets the tensor writes to it"
_LOST = "no code that autofix could not follow reads the tensor"
_WHOLE_STACK = "no code that takes the stack of layers apart needs to see the write"


@dataclass(frozen=True)
class Claims:
    requires: Mapping[str, Answer]
    """The claims on which a copy depends."""
    conflicting_read: Site | None = None
    """A read in the project that relies on the storage being shared."""

    @property
    def holds(self) -> Answer:
        return all_of(self.requires.values())


def _joined(parts: Iterable[Claims]) -> Claims:
    """The first part that is refuted, or else all parts together. No part at all proves nothing."""
    requires: dict[str, Answer] = {}
    for claims in parts:
        if claims.holds.is_no:
            return claims
        requires |= {c: requires.get(c, YES) & answer for c, answer in claims.requires.items()}
    return Claims(requires or {UNNOTICED: UNKNOWN})


class CopyPointJudge:
    def __init__(self, builder: ContextBuilder, classes: Classes) -> None:
        self._builder, self._classes = builder, classes
        self.hooks = Hooks(builder, classes)
        self._wrappers = Wrappers(classes)
        self._judged: dict[object, Claims] = {}

    def judge(
        self, point: CopyPoint, seen: Sequence[EventLog], excuse: Excuse | None = None
    ) -> Claims:
        """Judges a copy on every pass through its line, since an edit changes them all."""
        key = (point.kind, point.site, point.statement, excuse, tuple(seen))
        if key not in self._judged:
            self._judged[key] = _joined(self._at_point(point, seen, excuse))
        return self._judged[key]

    def judge_expression(self, site: Site, *, is_cloned: bool) -> Claims:
        """Judges a copy of any expression's value, whether or not a write to it is in sight.

        With `is_cloned`, the copy is made by `.clone()`, so the value must be a tensor.
        """

        def judge(log: EventLog) -> Iterator[Claims]:
            for point in log.passes["expression", site]:
                yield Claims({_CAN_COPY: known(not is_cloned or _can_copy(log, point))})
                yield from self._in_log(log, point, None)
                yield Claims({_UNSEEN_WRITER: proven(not _may_be_written_later(log, point))})

        question = Question(
            lambda log: _joined(judge(log)).holds.is_unknown, copied=site.node, concerns_fault=True
        )
        return _joined(each for log in self._logs(unit_of(site), question) for each in judge(log))

    def _logs(self, unit: Site, question: Question) -> list[EventLog]:
        found = self._builder.contexts(unit, question)
        return [*found.all, *[found.own] * has_hidden_caller(unit, self._builder.callers)]

    def _at_point(
        self, point: CopyPoint, seen: Sequence[EventLog], excuse: Excuse | None
    ) -> Iterator[Claims]:
        def passes(log: EventLog) -> list[CopyPoint]:
            return log.passes[point.kind, point.site]

        def is_open(log: EventLog) -> bool:
            objs = (ref.obj for each in passes(log) for ref, _ in each.references)
            return any(obj.meta.storage.is_argument or obj.from_setting for obj in objs)

        units: list[Site] | None = [unit_of(point.site)]
        if point.kind == "flag":
            units = self._users_of_flag(point, [each for log in seen for each in passes(log)])
            is_whole = is_stack_taken_apart(point.site, self._classes).is_no
            yield Claims({_CAN_COPY: known(units is not None), _WHOLE_STACK: proven(is_whole)})
        question = Question(is_open, concerns_fault=True)
        logs = [log for unit in units or () for log in self._logs(unit, question)]
        is_partly_marked = any(point.site.node in log.unmarked_results for log in (*seen, *logs))
        if point.kind == "expression" and is_partly_marked:
            # On another pass the call may hand back its argument, which a copy would cut off.
            logs += self._logs(unit_of(point.site), replace(question, copied=point.site.node))
        for log in dict.fromkeys([*seen, *logs]):
            for each in passes(log):
                yield Claims({_CAN_COPY: known(_can_copy(log, each))})
                yield from self._in_log(log, each, excuse)

    def _in_log(self, log: EventLog, point: CopyPoint, excuse: Excuse | None) -> Iterator[Claims]:
        storages = storages_at([point])
        writes = [write for storage in storages for write in storage.writes]
        reads = [read for storage in storages for read in storage.reads]
        for _, read in conflicting_reads(log, point, writes, reads, excuse):
            if read.site:
                yield Claims({UNNOTICED: NO}, read.site)
            is_argument = read.ref.obj.meta.storage.is_argument
            yield Claims({_UNSEEN_CALLER if is_argument else _UNSEEN_READER: UNKNOWN})
        kept = [*self.hooks.reads(log, storages), *self._wrappers.reads(log, storages)]
        for _, read in conflicting_reads(log, point, writes, kept, excuse):
            yield Claims({_unseen_by(read): UNKNOWN})
        given = [each for storage in storages for each in log.unseen_arguments_of[storage]]
        for call, read in conflicting_reads(log, point, given, [*reads, *kept], excuse):
            if call.site and call.site != read.site and may_write(call.site, self._classes):
                yield Claims({f"`{call.site.text}` does not write to the tensor": UNKNOWN})
        yield Claims({UNNOTICED: YES, **dict.fromkeys(_gaps(log, point), UNKNOWN)})

    def _users_of_flag(self, point: CopyPoint, passes: list[CopyPoint]) -> list[Site] | None:
        """The functions that can call the layer that is built at a point, or None if unknown."""
        unit, module = unit_of(point.site), point.site.module
        owner = scope_of(unit)
        call = next((n for n in module.ancestors(point.site.node) if isinstance(n, ast.Call)), None)
        if call is None:
            return None  # The flag is a default argument, which other layers may share.
        outer = module.parent(call)
        if isinstance(outer, ast.Call | ast.List) and all(each.in_sequential for each in passes):
            return []
        if not isinstance(owner, ast.ClassDef) or not isinstance(unit.node, FunctionNode):
            writes = (write for storage in storages_at(passes) for write in storage.writes)
            is_applied_here = any(write.site.node is call for write in writes)
            return [unit] if isinstance(unit.node, ast.Module) or is_applied_here else None
        if unit.node.name != "__init__":
            return [unit] if not isinstance(outer, ast.Return) else None
        if not self._classes.subclasses(unit.at(owner)).is_empty.is_yes:
            return None
        return [
            unit.at(m) for m in owner.body if isinstance(m, FunctionNode) and m is not unit.node
        ]


def _may_be_written_later(log: EventLog, point: CopyPoint) -> bool:
    """Whether unseen code holds one side of the point, and a write there could be missed."""
    storages = storages_at([point])
    reads = [read for storage in storages for read in storage.reads]
    left = [read for read in reads if read.site is None]
    escaped = [Read(ref, point.time, 0, None) for ref in held(log.escaped, storages)]
    return any(conflicting_reads(log, point, [*left, *escaped], reads))


def _gaps(log: EventLog, point: CopyPoint) -> Iterator[str]:
    """The claims that stand in for what the log does not show."""
    for ref, _ in point.references:
        storage = ref.obj.meta.storage
        hidden = () if ref.obj.from_setting or not storage.writes else storage.hidden
        is_written_by_caller = point.kind == "alias" and storage.is_argument and not storage.writes
        if storage.is_lost or log.is_partial or any(each.obj.kind for each in hidden):
            yield _LOST
        elif is_written_by_caller and unit_of(point.site) == log.root:
            yield _UNSEEN_CALLER


def _unseen_by(kept: Read) -> str:
    assert kept.site is not None
    place = f"{kept.site.module.path.name}:{kept.site.line}"
    name = f"`{kept.site.node.name}`" if isinstance(kept.site.node, FunctionNode) else "the hook"
    return f"{name} at {place} does not need to see the write"


def _can_copy(log: EventLog, point: CopyPoint) -> bool:
    refs = [ref for ref, _ in point.references]
    # A copy that is made while gradients are off would drop out of the graph.
    if not point.tracked and any(ref.obj.meta.need >= NeedsGrad.LIKELY for ref in refs):
        return False
    return point.kind not in ("before", "alias", "expression") or (
        not any(map(log.conditions.possible, point.without_tensor))
        and all(_can_clone(log, point, ref) for ref in refs)
    )


def _can_clone(log: EventLog, point: CopyPoint, ref: Reference) -> bool:
    obj = ref.obj
    if not is_tensor(ref) and not obj.meta.from_layer:
        return False
    if not obj.type_tested or obj.certain:
        return True
    return not log.conditions.possible(point.when | log.conditions.equals(obj, None)[0])
