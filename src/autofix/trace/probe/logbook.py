"""Records what each operation takes and gives, forwards and backwards, as a few numbers each."""

import itertools
import sys
from types import FrameType
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence, Tuple

from .places import in_project, outwards, real_path
from .recorder import Recorder, process_label
from .session import emit, harmless, settings
from .training import BackwardCall
from .values import is_tensor

torch: Any = sys.modules["torch"]

Json = Dict[str, Any]
Edge = Tuple[Any, int]
"""A node of the graph and one of its inputs, or the address of a leaf and 0."""

_MOST_ENTRIES = 50_000
_MOST_TENSORS = 32
_MOST_NODES = 20_000


class Logbook(Recorder):
    """Keeps the operations of the step in which two runs part, and of the step before."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: List[Json] = []
        self._numbers = itertools.count()
        self._written = 0
        self._last_step = 0

    @property
    def is_open(self) -> bool:
        is_due = settings["step"] - 2 <= self._last_step <= settings["step"]
        return bool(is_due) and self._written + len(self._entries) < _MOST_ENTRIES

    def backward(self, call: BackwardCall, run: Callable[[], Any]) -> Any:
        result = super().backward(call, run)
        if not call.is_nested:
            entries = self._entries[:]
            del self._entries[: len(entries)]
            self._written += len(entries)
            self._last_step = call.step
            emit("operations", process=process_label(), step=call.step, entries=entries)
        return result

    def step(self, optimizer: Any, has_closure: bool, run: Callable[[], Any]) -> Any:
        """Records the change of each parameter, which is too small to show in its value."""
        if not self.is_open or has_closure:
            return run()
        before = []
        with harmless():
            for group in optimizer.param_groups:
                for it in (each for each in group["params"] if each.grad is not None):
                    entry = self._entry(f"{type(optimizer).__name__}.step", [it, it.grad])
                    before.append(
                        (dict(entry, numbers=[float(group.get("lr", 0))]), it, it.data + 0)
                    )
        result = run()
        with harmless():
            for entry, parameter, old in (each for each in before if each[0]["path"]):
                change = self._digest("update", parameter.data - old)
                self._entries.append(dict(entry, step=self._last_step, results=[change]))
        return result

    def call(
        self,
        name: str,
        run: Callable[[], Any],
        arguments: Sequence[Tuple[str, Any]],
        is_conversion: bool = False,
    ) -> Any:
        """Runs and records an operation. A conversion only passes on what it is given."""
        entry, ends = None, {}
        operands = [(label, it) for label, value in arguments for it in _tensors(value)]
        with harmless():
            ends = _ends(operands)  # A write in place is about to change them.
            entry = self._entry(name, [it for _, it in operands])
            entry["numbers"] = [it for _, it in arguments if isinstance(it, (int, float))]
        result = run()
        with harmless():
            results = _tensors(arguments[0][1] if result is None and arguments else result)
            if entry and entry["path"] and results:
                entry["results"] = [self._digest("result", it) for it in results]
                entry["operands"] += entry["results"] * is_conversion
                self._entries.append(entry)
                _Gradients(entry, self._entries, self._digest).watch(results, ends)
        return result

    def _entry(self, name: str, operands: List[Any]) -> Json:
        frame = _in_project(sys._getframe())
        return {
            "id": next(self._numbers),
            "name": name,
            "path": real_path(frame.f_code.co_filename) if frame else "",
            "line": frame.f_lineno if frame else 0,
            "operands": [self._digest("", each) for each in operands[:_MOST_TENSORS]],
        }


class _Gradients:
    """Sums what one operation's own nodes pass to each operand. The graph stays as it is."""

    def __init__(
        self, entry: Json, entries: List[Json], digest: Callable[[str, Any], Json]
    ) -> None:
        self._id, self._entries, self._digest = entry["id"], entries, digest
        self._incoming: Dict[int, Json] = {}
        self._edges: Dict[str, int] = {}
        self._parts: Dict[str, List[Any]] = {}

    def watch(self, results: List[Any], ends: Dict[Edge, str]) -> None:
        seen = {node for node, _ in ends}
        pending = [each.grad_fn for each in results]
        while pending and len(seen) < _MOST_NODES:
            node = pending.pop()
            if node is None or node in seen or hasattr(node, "variable"):
                continue
            seen.add(node)
            pending += [following for following, _ in node.next_functions]
            labels = [ends.get(_edge(*each), "") for each in node.next_functions]
            for label in filter(None, labels):
                self._edges[label] = self._edges.get(label, 0) + 1
            own = {at: it.output_nr for at, it in enumerate(results) if it.grad_fn is node}
            if own or any(labels):
                node.register_hook(self._hook(own, labels))

    def _hook(self, own: Dict[int, int], labels: List[str]) -> Callable[[Any, Any], None]:
        def passed(outgoing: Any, incoming: Any) -> None:
            with harmless():
                for at, number in own.items():
                    if incoming[number] is not None:
                        self._incoming[at] = self._digest("", incoming[number])
                for label, gradient in zip(labels, outgoing):
                    if label:
                        self._add(label, gradient)

        return passed

    def _add(self, label: str, gradient: Any) -> None:
        self._parts.setdefault(label, []).append(gradient)
        if len(self._parts[label]) < self._edges[label]:
            return
        parts = [each.detach() for each in self._parts.pop(label) if each is not None]
        if parts:
            total = self._digest(f"gradient for {label}", sum(parts[1:], parts[0]))
            incoming = [it for _, it in sorted(self._incoming.items()) if it["norm"]]
            self._entries.append({"of": self._id, "incoming": incoming, "results": [total]})


def _ends(operands: List[Tuple[str, Any]]) -> Dict[Edge, str]:
    """The edges at which an operation's own part of the graph ends, each with its operand."""
    ends: Dict[Edge, str] = {}
    for label, tensor in operands:
        if tensor.requires_grad:
            node = tensor.grad_fn
            ends.setdefault((id(tensor), 0) if node is None else (node, tensor.output_nr), label)
    # A write to a view goes on to the history of its base.
    for base in (tensor._base for _, tensor in operands):
        if base is not None and base.grad_fn is not None:
            ends.setdefault((base.grad_fn, base.output_nr), "")
    return ends


def _edge(node: Any, number: int) -> Edge:
    return (id(node.variable), 0) if hasattr(node, "variable") else (node, number)


def _tensors(value: Any) -> List[Any]:
    return list(itertools.islice(_flattened(value, 3), _MOST_TENSORS))


def _flattened(value: Any, depth: int) -> Iterator[Any]:
    if is_tensor(value):
        yield value
    elif depth and isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        for item in itertools.islice(items, _MOST_TENSORS):
            yield from _flattened(item, depth - 1)


def _in_project(frame: FrameType) -> Optional[FrameType]:
    return next((each for each in outwards(frame) if in_project(each.f_code.co_filename)), None)
