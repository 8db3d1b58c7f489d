"""Tells an update of a leaf from a computation that starts from one, and edits the update."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from autofix.autograd.edit_forms import stands_alone
from autofix.autograd.fault import Remedy
from autofix.inference.callers import unit_of
from autofix.inference.events import CopyPoint, EventLog, Write
from autofix.inference.values import NeedsGrad
from autofix.semantic.module import FunctionNode
from autofix.semantic.scopes import statements
from autofix.semantic.syntax import last_name


def takes_gradient(write: Write) -> bool:
    return write.value_need >= NeedsGrad.LIKELY and write.value_from_layer


def is_in_computation(write: Write, log: EventLog) -> bool:
    """Whether this write, or another of its pass, brings a layer's gradient into the tensor."""
    own = {ref.obj for ref in write.ref.lineage()}
    ends = [each.time for each in log.backwards]
    return any(
        other.tracked
        and takes_gradient(other)
        and (other.time < write.time or other.ref.obj in own)
        and not any(min(other.time, write.time) < end < max(other.time, write.time) for end in ends)
        for other in write.ref.obj.meta.storage.writes
    )


def unbinds_parameter(point: CopyPoint, write: Write) -> bool:
    """Whether a copy here would take the variable that a parameter was made for."""
    made = write.leaf
    if not made or not write.ref.obj.meta.is_state or point.kind in ("alias", "expression"):
        return False
    rebound = node.target if isinstance(node := point.site.node, ast.AugAssign) else node
    match made.module.parent(made.node), point.rebinds or rebound:
        case ast.Assign(targets), ast.Name(name) if unit_of(made) == unit_of(point.site):
            return any(isinstance(each, ast.Name) and each.id == name for each in targets)
    return False


def may_collect(write: Write) -> bool:
    """Whether a new, unused leaf takes a value whose gradient `no_grad` would cut off."""
    meta = write.ref.obj.meta
    storage = meta.storage
    if not write.value_need or meta.is_state or storage.is_argument:
        return False
    if "grad" in map(last_name, ast.walk(write.site.node)):
        return False
    writing = {other.site for other in storage.writes}
    return not any(r.time < storage.writes[0].time and r.site not in writing for r in storage.reads)


def feeds_result(write: Write, log: EventLog) -> bool:
    """Whether the function goes on to compute with the leaf and returns, as a `forward` would."""
    unit, storage = unit_of(write.site), write.ref.obj.meta.storage
    body = statements(unit.node.body if isinstance(unit.node, FunctionNode) else [])
    returns = any(isinstance(each, ast.Return) and each.value for each in body)
    is_training_loop = any(each.site and unit_of(each.site) == unit for each in log.backwards)
    later = {read.site for read in storage.reads if read.tracked and read.time > write.time}
    uses = later - {other.site for other in storage.writes}
    return returns and not is_training_loop and any(use and unit_of(use) == unit for use in uses)


def under_no_grad(write: Write, logs: Sequence[EventLog]) -> tuple[Remedy, ...]:
    """Puts the write, and the leaf updates next to it, into one block."""
    module = write.site.module
    updates = {
        module.statement(other.site.node)
        for log in logs
        for other in log.writes
        if other.site.module is module
        and other.leaf
        and other.tracked
        and not other.value_from_layer
        and (other.site == write.site or not is_in_computation(other, log))
        and (other.site == write.site or not may_collect(other))
        and stands_alone(other.site)
    }
    if not stands_alone(write.site):
        return ()
    statement = module.statement(write.site.node)
    block = module.block(statement)
    first = last = block.index(statement)
    while first and block[first - 1] in updates:
        first -= 1
    while last + 1 < len(block) and block[last + 1] in updates:
        last += 1
    return (Remedy("no_grad", write.site.at(block[first]), {}, tuple(block[first : last + 1])),)
