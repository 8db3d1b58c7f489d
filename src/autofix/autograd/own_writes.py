"""The writes that one function answers for, and whether its callers bear on them."""

from __future__ import annotations

import ast
import re
from functools import cache, partial

from autofix.autograd import sharing
from autofix.autograd.detection import hazard_of
from autofix.autograd.harmless import is_harmless
from autofix.autograd.hazard import is_tensor
from autofix.autograd.spoilt_saves import earlier_saves
from autofix.autograd.widening import takes_argument
from autofix.inference.callers import code_matches, name_of, unit_of
from autofix.inference.conditions import DOUBTFUL
from autofix.inference.declarations import is_library_function, is_parameter
from autofix.inference.events import EventLog, Write
from autofix.inference.flows import Flows
from autofix.inference.tables.training import is_trained_name
from autofix.inference.values import NeedsGrad
from autofix.semantic.classes import Classes
from autofix.semantic.module import Site

_BUILDS_GRAPHS = re.compile(
    r"\.(?:chunk|unbind|expand\w*|parameters|weight|bias|split(?<=torch\.split))\b"
    r"|backward\(|Parameter\(|requires_grad"
)


class OwnWrites:
    """The writes that one function answers for, and whether a log settles them."""

    def __init__(self, unit: Site, flows: Flows) -> None:
        self.unit = unit
        self._is_harmless = cache(partial(is_harmless, flows=flows))
        self._is_faulty: dict[EventLog, bool] = {}
        self._is_mine: dict[Site, bool] = {}

    def writes(self, log: EventLog) -> list[Write]:
        return [write for write in log.writes if write.form != "step" and self._owns(write)]

    def _owns(self, write: Write) -> bool:
        site = write.site
        if write.layer is not None and site == write.layer.site:
            # A layer of a Sequential is called by no line of its own.
            return write.function is self.unit.node or unit_of(write.layer.site) == self.unit
        if site.module is not self.unit.module:
            return write.layer is not None and unit_of(write.layer.site) == self.unit
        if site not in self._is_mine:
            self._is_mine[site] = unit_of(site) == self.unit
        return self._is_mine[site] or (
            write.layer is not None and unit_of(write.layer.site) == self.unit
        )

    def skipped(self, log: EventLog) -> list[ast.AST]:
        """A call that takes a tensor only after its last write cannot make that write a fault."""
        suspects = (write for write in self._suspects(log) if write.may_be_tensor)
        return [call for write in suspects for call in write.skipped_calls]

    def _suspects(self, log: EventLog) -> list[Write]:
        return [write for write in self.writes(log) if not self._is_harmless(write.site)]

    def is_faulty(self, log: EventLog) -> bool:
        if log not in self._is_faulty:
            is_spoilt = any(hazard_of(log, write) for write in self.writes(log))
            self._is_faulty[log] = is_spoilt or any(sharing.faults_in(self.unit, log))
        return self._is_faulty[log]

    def certain_sites(self, log: EventLog) -> set[Site]:
        found = (hazard_of(log, write) for write in self.writes(log))
        return {each.write.site for each in found if each and each.is_certain}

    def is_local(self, log: EventLog) -> bool:
        """Whether each write that callers bear on is a fault already, and of nothing they pass."""
        sites = self.certain_sites(log)
        return not sharing.is_open(self.unit, log) and all(
            write.site in sites and not _is_given(write) and not takes_argument(write)
            for write in self._suspects(log)
            if _hangs_on_callers(log, write)
        )

    def needs_builder(self, log: EventLog) -> bool:
        """Whether a write goes to the result of a layer or a model that was handed in."""
        objs = (ref.obj for write in self._suspects(log) for ref in write.ref.lineage())
        return any(obj.from_setting and obj.meta.from_layer for obj in objs)

    def is_unconfirmed(self, log: EventLog) -> bool:
        """No caller of a training loop can take back a fault that the loop itself shows."""
        is_training_loop = any(backward.site for backward in log.backwards)
        return not (is_training_loop and self.certain_sites(log)) and self.is_open(log)

    def is_unsettled(self, log: EventLog) -> bool:
        return not self.is_faulty(log) and self.is_open(log)

    def is_open(self, log: EventLog) -> bool:
        return (
            any(_hangs_on_callers(log, write) for write in self._suspects(log))
            or (
                getattr(self.unit.node, "name", "") != "__init__"
                and any(unit_of(layer.site) == self.unit for layer in log.idle_layers)
            )
            or sharing.is_open(self.unit, log)
        )


def _hangs_on_callers(log: EventLog, write: Write) -> bool:
    obj = write.ref.obj
    meta = obj.meta
    if obj.kind not in (None, "tensor") or (obj.kind is None and not write.may_be_tensor):
        return False
    if _is_given(write):
        return True
    if meta.storage.is_kept and not write.in_forward and name_of(log.root.node) != "__init__":
        return is_tensor(write.ref) or write.value_need >= NeedsGrad.LIKELY
    if write.tracked and (write.leaf or (obj.restriction and max(write.need, write.value_need))):
        return True
    if meta.is_state and is_tensor(write.ref) and _joins_graph(write):
        return True  # The next call writes to it again, perhaps before backward.
    is_spoiling = not write.in_forward and any(
        not _is_freed(log, write, s.step.time) and log.conditions.possible(s.when | write.when)
        for s in earlier_saves(write)
        if s.need >= NeedsGrad.LIKELY or not s.when & DOUBTFUL
    )
    hazard = hazard_of(log, write)
    # A caller can take an overlap back only by keeping the line from running.
    return is_spoiling or (hazard is not None and (hazard.kind != "overlap" or bool(write.when)))


def _is_given(write: Write) -> bool:
    is_argument = write.ref.obj.meta.storage.is_argument
    return is_argument or any(ref.obj.from_setting for ref in write.ref.lineage())


def _joins_graph(write: Write) -> bool:
    saves = write.ref.obj.meta.saves
    takes_gradient = write.tracked and write.value_need >= NeedsGrad.LIKELY
    return takes_gradient or any(save.need >= NeedsGrad.LIKELY for save in saves)


def _is_freed(log: EventLog, write: Write, saved: int) -> bool:
    return any(
        b.site and not b.retains_graph and saved < b.time < write.time for b in log.backwards
    )


def may_build_graphs(callee: Site, classes: Classes, caller: Site) -> bool:
    """Whether a caller's code has a word that brings in a tensor which autograd watches."""
    if is_trained_name(name_of(caller.node)) or code_matches(caller, _BUILDS_GRAPHS):
        return True
    if is_library_function(caller, classes):
        return True
    uses = map(caller.at, caller.module.occurrences(name_of(callee.node), caller.node))
    calls = (use.module.parent(use.node) for use in uses)
    given = (each for call in calls if isinstance(call, ast.Call) for each in call.args)
    return any(is_parameter(caller.at(each), classes) for each in given)
