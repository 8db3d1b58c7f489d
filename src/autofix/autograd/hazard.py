"""A write that autograd refuses in one run, and what its detectors share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import TypeVar, cast

from autofix.autograd.fault import FaultKind
from autofix.inference.events import EventLog, Save, Write
from autofix.inference.values import Reference
from autofix.semantic.module import Site

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


@dataclass(eq=False)
class Hazard:
    kind: FaultKind
    log: EventLog
    write: Write
    cause: Site
    operation: str
    is_certain: bool
    saves: list[Save] = field(default_factory=list)
    """The saved tensors that a later backward needs."""
    backward: Site | None = None
    conflicting_read: Site | None = None
    is_at_inference: bool = False
    """It lies on a branch that looks as if only inference takes it."""
    is_backward_doubtful: bool = False


def once_a_log(compute: Callable[[EventLog, K], V]) -> Callable[[EventLog, K], V]:
    @wraps(compute)
    def cached(log: EventLog, key: K) -> V:
        if (compute, key) not in log.memo:
            log.memo[compute, key] = compute(log, key)
        return cast(V, log.memo[compute, key])

    return cached


def is_tensor(ref: Reference) -> bool:
    meta = ref.obj.meta
    return any(each.obj.kind == "tensor" for each in ref.lineage() if each.obj.meta is meta)
