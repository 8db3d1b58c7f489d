"""Turns the files that the probe wrote into observations."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from autofix.failures import (
    Access,
    ErrorKind,
    Failure,
    InPlaceError,
    SavedGlobal,
    Stack,
    TracebackFrame,
    ValueRecord,
)
from autofix.report.words import without_colour
from autofix.trace.endings import Python
from autofix.trace.observations import BackwardPass, Digest, Line, Operation

Json = dict[str, Any]


class Events:
    def __init__(self, reports: Path, root: Path, known: Iterable[Path]) -> None:
        self._reports = reports
        self._root = root.absolute()
        self._real_root = root.resolve()
        self._spelling = {os.path.realpath(path): path.absolute() for path in known}
        self.flags = {path.suffix[1:] for path in reports.iterdir()}
        self._events: list[Json] = []
        for path in reports.glob("*.events"):
            for line in path.read_bytes().splitlines():
                with suppress(ValueError):  # A process was killed in the middle of a line.
                    self._events.append(json.loads(line) | {"pid": path.stem})
        self._events.sort(key=lambda event: event["time"])

    def _of(self, kind: str) -> list[Json]:
        return [event for event in self._events if event["event"] == kind]

    def notes(self) -> list[str]:
        return list(dict.fromkeys(event["text"] for event in self._of("note")))

    def pythons(self, ended: Set[int]) -> list[Python]:
        """Lists the Python processes in the order of their starts."""
        found, dismissed = {}, {event["target"] for event in self._of("dismissal")}
        for event in self._of("start"):
            pid = event["pid"]
            record = self._reports / f"{pid}.status"
            # A fork that ends first adds its own status.
            status = record.read_bytes()[-1:]
            found[pid] = Python(
                int(pid),
                tuple(event["arguments"]),
                event["in_project"],
                event["log"],
                status[0] if status else None,
                max(each.stat().st_mtime for each in (record, record.with_suffix(".events"))),
                is_running=not status and int(pid) not in ended,
                has_trained=record.with_suffix(".training").exists(),
                beside=frozenset(event["beside"]),
                is_dismissed=int(pid) in dismissed,
            )
        return list(found.values())

    def stop_stack(self) -> Stack:
        return next((self._stack(event["stack"]) for event in self._of("stop")), ())

    def environments(self) -> frozenset[str]:
        return frozenset(event["prefix"] for event in self._of("torch"))

    def torch_version(self) -> str | None:
        return next((event["version"] for event in self._of("torch")), None)

    def steps(self) -> int:
        return max((event["count"] for event in self._of("step")), default=0)

    def reached(self) -> set[Line]:
        return {(self._path(event["path"]), event["line"]) for event in self._of("reached")}

    def _labels(self) -> dict[tuple[str, str], str]:
        """A name for each process that trains, which is the same in every run."""
        labels: dict[tuple[str, str], str] = {}
        seen: Counter[str] = Counter()
        for event in self._of("pass"):
            rank = event["process"]
            if (event["pid"], rank) not in labels:
                seen[rank] += 1
                later = f"process {seen[rank]}" if seen[rank] > 1 else ""
                labels[event["pid"], rank] = " of ".join(filter(None, (rank, later)))
        return labels

    def passes(self) -> tuple[BackwardPass, ...]:
        labels, passes = self._labels(), []
        for event in self._of("pass"):
            losses, gradients = (_digests(event[key]) for key in ("losses", "gradients"))
            label = labels[event["pid"], event["process"]]
            rest = event["random_state"], event["is_scaled"]
            passes.append(BackwardPass(label, event["step"], losses, gradients, *rest))
        return tuple(passes)

    def operations(self) -> tuple[Operation, ...]:
        labels, calls, found = self._labels(), dict[tuple[str, int], Operation](), []
        path_of = cache(self._path)
        for event in self._of("operations"):
            pid, step = event["pid"], event["step"]
            label = labels.get((pid, event["process"]), "")
            for entry in event["entries"]:
                results, incoming = _digests(entry["results"]), _digests(entry.get("incoming", []))
                if "of" not in entry:
                    place = entry["name"], path_of(entry["path"]), entry["line"]
                    given = _digests(entry["operands"]), tuple(entry["numbers"])
                    call = Operation(
                        entry["id"], label, entry.get("step", step), *place, *given, results
                    )
                    calls[pid, call.id] = call
                    found.append(call)
                elif of := calls.get((pid, entry["of"])):
                    found.append(
                        replace(of, step=step, results=results, incoming=incoming, is_gradient=True)
                    )
        return tuple(found)

    def failures(self, command_failed: bool, output: str) -> tuple[Failure, ...]:
        fates = {event["id"]: event["fate"] for event in self._of("fate")}
        events = self._of("failure")
        final = [event for event in events if event["id"] in fates]
        ranked = []
        for event in events:
            fate = fates.get(event["id"], "handled")
            failure = self._failure(event, caught=fate != "uncaught")
            # A worker's exception comes back in the parent as another, which quotes it.
            is_quoted = fate == "handled" and any(_quotes(other, event) for other in final)
            is_cause = is_quoted or fate == "cause"
            is_final = is_cause or fate != "handled"
            # Programs get over many exceptions. One that they neither show nor exit on is no cause.
            may_be_cause = is_final or (failure.message or failure.type) in output
            is_hidden_crash = fate == "uncaught" and failure.frame
            if failure.fault or is_hidden_crash or (command_failed and may_be_cause):
                order = event["time"] if is_final or failure.fault else -event["time"]
                is_explained = bool(failure.fault and failure.fault.writes)
                rank = (not failure.frame, not is_explained, not is_final, not is_cause, order)
                ranked.append((rank, failure))
        distinct: dict[object, Failure] = {}
        for _, failure in sorted(ranked, key=lambda each: each[0]):
            writes = failure.fault.writes if failure.fault else ()
            stacks = (failure.stack, *(write.stack for write in writes))
            places = tuple((frame.path, frame.line) for stack in stacks for frame in stack)
            distinct.setdefault((failure.type, places), failure)
        # Launchers and test runners add errors of their own about the program's.
        own = tuple(each for each in distinct.values() if each.frame or each.fault)
        return own or tuple(distinct.values())

    def _failure(self, event: Json, caught: bool) -> Failure:
        return Failure(
            event["type"],
            without_colour(event["message"]),
            self._stack(event["stack"]),
            fault=self._fault(event["fault"]) if "fault" in event else None,
            op=event.get("op", ""),
            operands=tuple(map(_value, event.get("operands", ()))),
            caught=caught,
            origins=tuple(map(self._access, event.get("origins", ()))),
            saved=tuple(
                SavedGlobal(**_fields(each, path=each["path"] and self._path(each["path"])))
                for each in event.get("saved", ())
            ),
        )

    def _fault(self, fault: Json) -> InPlaceError:
        saved, alias, tensor = map(fault.get, ("saved", "alias", "tensor"))
        return InPlaceError(
            ErrorKind(fault["kind"]),
            writes=tuple(map(self._access, fault.get("writes", ()))),
            saved=self._access(saved) if saved else None,
            alias=self._access(alias) if alias else None,
            later_reads=tuple(map(self._access, fault.get("later_reads", ()))),
            node=fault.get("node", ""),
            tensor=_value(tensor) if tensor else None,
        )

    def _access(self, access: Json) -> Access:
        operands = tuple(map(_value, access.get("operands", ())))
        stacks = {key: self._stack(access.get(key, [])) for key in ("stack", "layer_built")}
        return Access(**_fields(access, **stacks, operands=operands))

    def _stack(self, frames: list[Json]) -> Stack:
        return tuple(map(self._frame, frames))

    def _frame(self, frame: Json) -> TracebackFrame:
        values = tuple(map(_value, frame.get("values", ())))
        return TracebackFrame(**_fields(frame, path=self._path(frame["path"]), values=values))

    def _path(self, real: str) -> Path:
        """Gives the path as the caller spells it, which may be through a link."""
        path = Path(real)
        if real in self._spelling:
            return self._spelling[real]
        if path.is_relative_to(self._real_root):
            return self._root / path.relative_to(self._real_root)
        return path


def _quotes(outer: Json, inner: Json) -> bool:
    return outer["pid"] != inner["pid"] and inner["message"] in outer["message"]


def _fields(stored: Json, **converted: object) -> Json:
    fields = stored | converted
    return {name: tuple(it) if isinstance(it, list) else it for name, it in fields.items()}


def _value(fields: Json) -> ValueRecord:
    return ValueRecord(**_fields(fields))


def _digests(stored: list[Json]) -> tuple[Digest, ...]:
    return tuple(Digest(**_fields(it, samples=tuple(map(tuple, it["samples"])))) for it in stored)
