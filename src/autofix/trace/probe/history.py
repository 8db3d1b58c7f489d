"""Logs the accesses to each live storage. The log holds no tensor, and its size depends on the
number of call paths, not on how often they run."""

import sys
from types import FrameType
from typing import Any, Dict, FrozenSet, List, NamedTuple, Optional, Tuple

from .failures import without_probe
from .names import named_by_statement
from .places import in_project, outwards, place
from .values import is_tensor, storage_id

torch: Any = sys.modules["torch"]

# Roles of a tensor in an operation.
USE, READ, WRITE, VIEW = "use", "read", "write", "view"
"""A use is by an operation that autograd records, and so may save the tensor. A read is not."""

# Two thirds of a model's stack are these frames, which tell no two places apart.
_CALL, _WRAPPED_CALL = (
    getattr(getattr(torch.nn.Module, name, None), "__code__", None)
    for name in ("_call_impl", "_wrapped_call_impl")
)
_DEEPEST_STACK = 150
_MOST_CALL_PATHS = 20_000
_RECORDS_KEPT = 4
_FEWEST_THINNED = 32


class CallPath:
    """An operation, with the calls that led to it."""

    def __init__(self, op: str, frame: FrameType, grad_enabled: bool) -> None:
        self.op = op
        self.grad_enabled = grad_enabled
        self.in_optimizer = False
        self.in_backward = False
        self.calls = [(each.f_code, at, line) for each, at, line in _calls(frame)]
        self.holders: Dict[str, List[List[str]]] = {}
        self.layer_built: List[Dict[str, Any]] = []
        self.operands: Optional[List[Dict[str, Any]]] = None

    def find_holders(self, argument: str, storage: int, frame: FrameType) -> None:
        self.holders[argument] = [
            holders(each, line, storage) if in_project(each.f_code.co_filename) else []
            for each, _, line in _calls(frame)
        ]

    def stack(self, argument: str) -> List[Dict[str, Any]]:
        stack = [place(*call) for call in self.calls]
        for entry, names in zip(stack, self.holders.get(argument, ())):
            entry["holders"] = names
        return stack


def _calls(frame: FrameType) -> List[Tuple[FrameType, int, int]]:
    inward = [(each, each.f_lasti, each.f_lineno) for each in outwards(frame)][::-1]
    return without_probe(inward)[-_DEEPEST_STACK:]


def holders(frame: FrameType, line: int, storage: int) -> List[str]:
    named = named_by_statement(frame, line)
    return [name for name, it in named.items() if is_tensor(it) and storage_id(it) == storage]


class StorageEvent(NamedTuple):
    """One access to a storage. The history stores it as a plain tuple."""

    call_path: CallPath
    role: str
    argument: str
    time: int
    version: int
    tensor: int
    """The tensor's address."""
    link: int
    """For a use, the number of its backward node. For a view, the address of its base."""
    form: Any
    """For a use, the shape and the dtype."""


_NO_CALL_PATHS: FrozenSet[CallPath] = frozenset()


class History:
    __slots__ = ("is_written", "origins", "records", "reference", "thin_at")

    def __init__(self, reference: int) -> None:
        self.reference = reference
        self.is_written = False
        self.origins = _NO_CALL_PATHS
        self.records: List[Tuple[Any, ...]] = []
        self.thin_at = _FEWEST_THINNED
        """Most storages die with a few records, so they are thinned only at this length."""

    def thin(self) -> None:
        """Keeps the last few records of each call path."""
        kept: Dict[Tuple[Any, ...], List[Tuple[Any, ...]]] = {}
        count = len(self.records)  # Another thread may add more.
        for record in self.records[:count]:
            own = kept.setdefault(record[:3], [])
            if own and record[1] is USE and own[-1][4] == record[4]:
                own.pop()  # Of the uses of one version, backward meets the last first.
            own.append(record)
        self.records[:count] = [each for own in kept.values() for each in own[-_RECORDS_KEPT:]]
        self.thin_at = 2 * len(self.records) + _FEWEST_THINNED

    def events(self) -> List[StorageEvent]:
        self.thin()
        return sorted((StorageEvent(*each) for each in self.records), key=lambda event: event.time)


class AccessLog:
    def __init__(self) -> None:
        self.histories: Dict[int, History] = {}
        self._call_paths: Dict[Tuple[Any, ...], CallPath] = {}
        self._sweep_at = 256

    def call_path(self, op: str, innermost: FrameType, grad_enabled: bool) -> CallPath:
        # Hashing a code object is slow. The call path keeps it alive, so its address serves.
        parts: List[Any] = [op, grad_enabled]
        frame: Optional[FrameType] = innermost
        while frame is not None:
            code = frame.f_code
            if code is not _CALL and code is not _WRAPPED_CALL:
                parts.append(id(code))
                parts.append(frame.f_lasti)
            frame = frame.f_back
        # Recursion over trees has no end of stacks. Then their inner ends must do.
        key = tuple(parts if len(self._call_paths) < _MOST_CALL_PATHS else parts[:16])
        call_path = self._call_paths.get(key)
        if call_path is None:
            call_path = self._call_paths[key] = CallPath(op, innermost, grad_enabled)
        return call_path

    def open(self, storage: Any) -> History:
        if len(self.histories) >= self._sweep_at:
            self.sweep()
        # The weak reference frees the data as usual, but keeps the address from being used again.
        history = self.histories[storage._cdata] = History(storage._weak_ref())
        return history

    def written(self) -> List[List[StorageEvent]]:
        """The history of each live storage that has been written."""
        self.sweep()
        return [each.events() for each in list(self.histories.values()) if each.is_written]

    def sweep(self) -> None:
        storages = torch.UntypedStorage
        for address in list(self.histories):
            # Taking it out first keeps two threads from freeing one reference.
            history = self.histories.pop(address, None)
            if history is None:
                continue
            if storages._expired(history.reference):
                storages._free_weak_ref(history.reference)
            else:
                self.histories[address] = history
        self._sweep_at = 2 * len(self.histories) + 256
