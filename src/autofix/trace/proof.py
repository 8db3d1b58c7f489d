"""Decides whether the edited program computes what the unedited one meant."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from autofix.trace.launch import Program
from autofix.trace.observations import Outcome


class Verdict(Enum):
    EQUAL = "gradients equal"
    NOT_COMPARED = "runs, not compared"
    DIFFERS = "gradients differ"
    FAILS = "still fails"


@dataclass(frozen=True)
class Difference:
    step: int
    name: str
    """`loss`, or such as `gradient of Net.head.weight[0, 2]`."""
    expected: float | None
    """None where that run has no such value."""
    actual: float | None
    process: str = ""


@dataclass(frozen=True)
class EditedLines:
    """Adjacent changed lines, numbered as in the edited file."""

    path: Path
    first: int
    last: int


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    detail: str
    """Follows the verdict after a colon: what was compared with what, why not, or what differs."""
    outcome: Outcome
    """The untraced run of the edited program."""
    difference: Difference | None = None
    unreached: tuple[EditedLines, ...] = ()


def prove(
    program: Program,
    edits: Mapping[Path, bytes],
    *,
    baseline: Mapping[Path, bytes] | None = None,
    against: str | None = None,
) -> Proof:
    """Runs the edited program untraced, and compares it with the files as they are on disk.

    The reference is the unedited program with saved tensors cloned, or as it is under the Python
    `against`. If it cannot run, `baseline` stands in: the edits that are not about in-place writes.
    """
    raise NotImplementedError
