"""What one run of the user's command showed. Plain data, with paths as in the user's tree."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from autofix.failures import Failure, Stack, TracebackFrame
from autofix.report.words import count


@dataclass(frozen=True)
class Digest:
    """A few numbers that stand for a loss or a gradient."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    samples: tuple[tuple[int, float], ...]
    """Pairs of a flat index and its value, for every element if there are few."""
    norm: float
    projection: float
    """The product with a fixed vector, which depends on every element and its position."""
    weight: float = 0.0
    """For a gradient, the projection of the tensor that it belongs to."""


@dataclass(frozen=True)
class BackwardPass:
    """One call of `backward` or `autograd.grad`."""

    process: str
    """A label that is the same in every run: empty for the first process, else as `rank 1`."""
    step: int
    """The number of the step, counted from 1."""
    losses: tuple[Digest, ...]
    gradients: tuple[Digest, ...]
    random_state: int | None = None
    """A number that identifies the state of torch's generator, or None if nothing was drawn."""
    is_scaled: bool = False
    """A loss scaler may be at work, which lets gradients overflow and then skips the step."""


@dataclass(frozen=True)
class Operation:
    """A call that the project made of torch or of a library's layer, or one gradient of it."""

    id: int
    """A gradient has that of its call, and comes after it."""
    process: str
    step: int
    name: str
    path: Path
    line: int
    operands: tuple[Digest, ...]
    numbers: tuple[float, ...]
    """The arguments that are Python's numbers."""
    results: tuple[Digest, ...]
    incoming: tuple[Digest, ...] = ()
    """Of a gradient: those of the call's results."""
    is_gradient: bool = False


Line = tuple[Path, int]


@dataclass(frozen=True)
class Outcome:
    exit_status: int | None
    """None if autofix stopped the command. Negative for a signal."""
    stopped_at_limit: bool = False
    timed_out: bool = False
    failures: tuple[Failure, ...] = ()
    """Distinct failures, likeliest cause first. Handled exceptions count only if they are
    in-place faults or the command failed."""
    output: str = ""
    """The end of stdout and stderr, interleaved."""
    reached: frozenset[Line] = frozenset()
    """Those of the watched lines whose statement began to run."""
    steps: int = 0
    passes: tuple[BackwardPass, ...] = ()
    """The recorded backward passes. A traced run records none."""
    operations: tuple[Operation, ...] = ()
    """In the order in which they ended. Only `Mode.OPERATIONS` records them."""
    probed: bool = True
    """False if no Python process loaded the probe. Then the edits were not in force either."""
    torch_version: str | None = None
    environments: frozenset[str] = frozenset()
    """The `sys.prefix` of each process that loaded torch."""
    runs: int = 1
    """The number of runs, which is 2 if a slower one had to find the cause of a failure."""
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as what cannot be traced."""
    hidden_failure: str = ""
    """How a Python failed to reach its end, where the command's own status does not show it."""
    stopped_in: Stack = ()
    """The project's frames at the step limit."""
    compiles: bool = False
    """The program calls `torch.compile`, which this run turned off."""

    @property
    def failure(self) -> Failure | None:
        return self.failures[0] if self.failures else None

    @property
    def ok(self) -> bool:
        """Whether it ran to its end or to the step limit, and swallowed no in-place fault."""
        has_ended = self.exit_status == 0 or self.stopped_at_limit
        return has_ended and not self.failures and not self.hidden_failure

    @property
    def trouble(self) -> str:
        """Why a run that is not `ok` ended."""
        if self.failure:
            return failure_line(self.failure, 300)
        if self.hidden_failure:
            return self.hidden_failure
        if self.exit_status is None:
            steps = f"after {count(self.steps, 'step')}" if self.steps else "before its first step"
            return f"the time limit ended it {steps}"
        return exit_words(self.exit_status)


def blamed_frames(failure: Failure) -> list[TracebackFrame]:
    """The project's frames nearest to the error and to each write behind it."""
    writes = failure.fault.writes if failure.fault else ()
    return [frame for frame in (failure.frame, *(write.frame for write in writes)) if frame]


def exit_words(status: int) -> str:
    return f"exit status {status}" if status >= 0 else f"killed by signal {-status}"


def failure_line(failure: Failure, width: int, where: str = "") -> str:
    text = failure.message.strip().partition("\n")[0]
    if len(text) > width:
        text = text[:width].rsplit(" ", 1)[0] + " ..."
    return f"{failure.type}{where}: {text}" if text else failure.type + where
