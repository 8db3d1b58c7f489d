"""Runs the user's command once, with the probe in its Python processes and edits in force."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from autofix.errors import AutofixError
from autofix.failures import ErrorKind
from autofix.report.words import without_colour
from autofix.source.statements import statement_spans
from autofix.trace.endings import bad_ends
from autofix.trace.events import Events
from autofix.trace.observations import Line, Outcome
from autofix.trace.overlay import prepare_command, write_overlay
from autofix.trace.probe.kinds import fault_kind
from autofix.trace.processes import Ending, supervise

if TYPE_CHECKING:
    from autofix.trace.snapshot.session import Snapshot

_NOT_PROBED = (
    "No Python process loaded the probe, so nothing was observed and no edit was in force. It "
    "needs Python 3.6 or later on this machine, started without -E, -I or -S, and the "
    "PYTHONPATH that autofix sets."
)
_TESTS_CUT = (
    "Tests that reached the step limit were stopped there and count as skipped, so their later "
    "steps and their assertions are untried. `--steps 0` runs them to their end."
)


class Mode(Enum):
    TRACE = "trace"
    """Follows every tensor operation, to explain an in-place fault."""
    RECORD = "record"
    """Leaves autograd as it is, and records losses and gradients."""
    REFERENCE = "reference"
    """Records too, with saved tensors cloned and the pieces of a split as ordinary views."""
    COMPILED = "compiled"
    """Records too, and is the one mode of `autofix run` that leaves `torch.compile` on."""
    OPERATIONS = "operations"
    """Records too, and also what each operation of the project takes and gives in two steps."""
    PLAIN = "plain"
    """Only puts the edits in force and protects files: nothing is seeded or counted."""


@dataclass(frozen=True)
class Program:
    """The user's command and its bounds. It runs in the working directory, without stdin."""

    command: tuple[str, ...]
    root: Path
    """Code under this folder is the project's."""
    steps: int | None = None
    """Stop after this many optimizer steps; without an optimizer, backward passes."""
    timeout: float | None = None
    """Seconds for each run."""
    echo: Callable[[str], None] | None = None
    """This function gets the command's output as it comes."""
    snapshot: Snapshot | None = None
    """The snapshot that undoes what each run does to the files."""


def launch(
    program: Program,
    edits: Mapping[Path, bytes],
    mode: Mode = Mode.TRACE,
    *,
    watch: Collection[Line] = (),
    python: str | None = None,
    may_repeat: bool = True,
    step: int = 0,
) -> Outcome:
    """Runs the command as if the files held `edits`; none of them is written.

    `watch` asks which lines run, `python` replaces the command's interpreter, and `step` is the
    last whose operations are recorded. Every process is stopped before this returns or raises. A
    command that cannot start is an `AutofixError`.
    """
    if not program.command:
        raise AutofixError("there is no command to run")
    outcome = _run(program, edits, mode, watch, python, thorough=False, step=step)
    if may_repeat and mode is Mode.TRACE and _missed_the_cause(outcome):
        return replace(_run(program, edits, mode, watch, python, thorough=True), runs=2)
    return outcome


def _missed_the_cause(outcome: Outcome) -> bool:
    """Whether a slower run would see more: it follows backward, and every handled exception."""
    if not outcome.probed or outcome.timed_out:
        return False
    if outcome.failure is None:
        has_exited = (outcome.exit_status or 0) > 0 or "exit status" in outcome.hidden_failure
        return has_exited or fault_kind(outcome.output) is not None
    fault = outcome.failure.fault
    is_traced = not (outcome.torch_version or "0.").startswith(("0.", "1."))
    return is_traced and fault is not None and fault.kind is ErrorKind.SAVED and not fault.writes


def _run(
    program: Program,
    edits: Mapping[Path, bytes],
    mode: Mode,
    watch: Collection[Line],
    python: str | None,
    thorough: bool,
    step: int = 0,
) -> Outcome:
    spans = _spans(watch, edits)
    watched: dict[str, list[int]] = {}
    for (path, _), span in spans.items():
        watched.setdefault(os.path.realpath(path), []).extend(span)
    settings: dict[str, object] = {
        "mode": mode.value,
        "root": os.path.realpath(program.root),
        "steps": program.steps,
        "watch": watched,
        "thorough": thorough,
        "step": step,
    }
    undoing = program.snapshot.undoing() if program.snapshot else nullcontext(("", ()))
    with (
        undoing as (store, held),
        tempfile.TemporaryDirectory(prefix="autofix-", ignore_cleanup_errors=True) as folder,
    ):
        scratch = Path(folder).resolve()
        write_overlay(scratch, edits, settings | {"store": store})
        command, environment = prepare_command(scratch, program.command, python)
        ending = supervise(command, environment, scratch, program.timeout, program.echo, held)
        events = Events(scratch / "reports", program.root, [*edits, *(path for path, _ in watch)])
        return _outcome(ending, events, spans)


def _outcome(ending: Ending, events: Events, spans: Mapping[Line, range]) -> Outcome:
    ran, notes, is_probed = events.reached(), events.notes(), "group" in events.flags
    if not is_probed:
        notes.append(_NOT_PROBED)
    if "cut" in events.flags:
        notes.append(_TESTS_CUT)
    if spans and "displaced" in events.flags:
        notes.append("A debugger or coverage tool took over, so lines that ran may seem unreached.")
    pythons = events.pythons(ending.ended)
    bad, excused = bad_ends(pythons, ending.exit_status is None, "tests" in events.flags)
    notes += [f"{python.fate}, and the command went on." for python in excused]
    failed = bad[0] if bad else None
    hidden = failed.fate if failed else "" if is_probed else "no Python was seen to start"
    output = without_colour(ending.output + (failed.logged() if failed else ""))
    return Outcome(
        ending.exit_status,
        stopped_at_limit=ending.stopped_at_limit,
        timed_out=ending.exit_status is None and not ending.stopped_at_limit,
        failures=events.failures(bool(ending.exit_status or failed), output),
        output=output,
        reached=frozenset(
            line
            for line, span in spans.items()
            if any((line[0].absolute(), n) in ran for n in span)
        ),
        steps=events.steps(),
        passes=events.passes(),
        operations=events.operations(),
        probed=is_probed,
        torch_version=events.torch_version(),
        environments=events.environments(),
        notes=tuple(notes),
        hidden_failure="" if ending.exit_status else hidden,
        stopped_in=events.stop_stack(),
        compiles="compiles" in events.flags,
    )


def _spans(watch: Collection[Line], edits: Mapping[Path, bytes]) -> dict[Line, range]:
    """Maps each watched line to its statement's lines, since Python may report any of them."""
    by_file = {
        path: statement_spans(edits[path] if path in edits else path.read_bytes())
        for path in {path for path, _ in watch}
    }
    return {(path, line): by_file[path].get(line, range(line, line + 1)) for path, line in watch}
