"""Runs the user's command once, with the probe in its Python processes and edits in force."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from autofix.trace.observations import Line, Outcome


class Mode(Enum):
    TRACE = "trace"
    """Follows every tensor operation, to explain an in-place fault."""
    RECORD = "record"
    """Leaves autograd as it is, and records losses and gradients."""
    REFERENCE = "reference"
    """Records too, with saved tensors cloned and the pieces of a split as ordinary views."""


@dataclass(frozen=True)
class Program:
    """The user's command and its bounds. It runs in the working directory, seeded, without stdin."""

    command: tuple[str, ...]
    root: Path
    """Code under this folder is the project's."""
    steps: int | None = None
    """Stop after this many optimizer steps; without an optimizer, backward passes."""
    timeout: float | None = None
    """Seconds for each run."""
    echo: Callable[[str], None] | None = None
    """Is given the command's output as it comes."""


def launch(
    program: Program,
    edits: Mapping[Path, bytes],
    mode: Mode = Mode.TRACE,
    *,
    watch: Collection[Line] = (),
    python: str | None = None,
) -> Outcome:
    """Runs the command as if the files held `edits`; none of them is written.

    `watch` asks which lines run, and `python` replaces the command's interpreter. Every process
    is stopped before this returns or raises. A command that cannot start is an `AutofixError`.
    """
    raise NotImplementedError
