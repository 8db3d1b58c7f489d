"""What running the user's command on the mended code showed, as text, Markdown and JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from click import style

from autofix.engine.diagnostics import Diagnostic
from autofix.report.markdown import code, fenced, prose
from autofix.report.words import place, printable

_LINES_SHOWN = 40
_WIDEST = 1_000


@dataclass(frozen=True)
class Divergence:
    """The first operation at which the runs under two Pythons part."""

    operation: str
    path: str
    line: int
    step: int
    kind: str
    """`result` or `gradient` if that differs from the same values, and else `input`."""
    value: str
    """Which number differs, as in `gradient for argument 2 at [0, 3]`."""
    expected: float
    actual: float

    def __str__(self) -> str:
        where = f"`{self.operation}` at {self.path}:{self.line}"
        numbers = f"in step {self.step} the {self.value} is {self.actual:.7g}"
        numbers += f", against {self.expected:.7g}"
        if self.kind == "input":
            return (
                f"The first operation that gets other values is {where}: {numbers}. "
                "They come from code that is not compared, such as an edited line or NumPy."
            )
        return f"The first operation that differs is {where}. From the same values, {numbers}."


@dataclass(frozen=True)
class Trial:
    command: str
    verdict: str
    detail: str
    passed: bool
    notes: Sequence[str] = ()
    unreached: Sequence[str] = ()
    """The edits that did not run, each as `path:line`."""
    output: str = ""
    """The program's own words, if it failed."""
    found: Sequence[Diagnostic] = ()
    """The findings that the runs showed."""
    warning: str = ""
    """What must be read before the fixes are taken."""
    divergence: Divergence | None = None

    @property
    def last_lines(self) -> list[str]:
        # A progress bar redraws its line, and only the last drawing is seen.
        lines = (line.rstrip().rpartition("\r")[2] for line in self.output.rstrip().split("\n"))
        return [printable(line[:_WIDEST]) for line in lines][-_LINES_SHOWN:] if self.output else []


def trial_text(trial: Trial) -> Iterator[str]:
    """Yields the trial's paragraphs for a terminal."""
    if lines := trial.last_lines:
        yield "\n  ".join([style("The program's output ends with", bold=True), *lines])
    verdict = style(trial.verdict, fg="green" if trial.passed else "red", bold=True)
    lines = [f"{printable(trial.command)}", f"  {verdict}: {printable(trial.detail)}"]
    if trial.divergence:
        lines.append(f"  {printable(str(trial.divergence))}")
    if trial.unreached:
        lines.append(f"  Edits that the run never reached: {printable(', '.join(trial.unreached))}")
    yield "Ran " + "\n".join([*lines, *(f"  {printable(note)}" for note in trial.notes)])
    if trial.warning:
        yield style(trial.warning, fg="red", bold=True)


def trial_fields(trial: Trial) -> dict[str, object]:
    """The field `run` of a JSON report."""
    operation = asdict(trial.divergence) if trial.divergence else {}
    # JSON has no NaN and no infinity.
    odd = (
        name for name, it in operation.items() if isinstance(it, float) and not math.isfinite(it)
    )
    return {
        "command": trial.command,
        "verdict": trial.verdict,
        "detail": trial.detail,
        "passed": trial.passed,
        "notes": list(trial.notes),
        "unreached": list(trial.unreached),
        "operation": (operation | dict.fromkeys(odd)) or None,
    }


def trial_markdown(trial: Trial) -> str:
    lines = ["", f"### Run: {trial.verdict}", "", f"{code(trial.command)}: {prose(trial.detail)}"]
    if trial.divergence:
        lines += ["", prose(str(trial.divergence))]
    if trial.warning:
        lines += ["", f"**{prose(trial.warning)}**"]
    if trial.found:
        lines += ["", "What the runs showed:", ""]
    for finding in trial.found:
        lines.append(f"- {code(place(finding.location))}: {prose(finding.message)}")
        lines += [f"  - {code(place(r.location))}: {prose(r.message)}" for r in finding.related]
    if trial.unreached:
        lines += ["", "Edits that the run never reached:", ""]
        lines += [f"- {code(each)}" for each in trial.unreached]
    for note in trial.notes:
        lines += ["", prose(note)]
    if shown := trial.last_lines:
        lines += ["", "The program's output ends with:", "", fenced(shown)]
    return "\n".join([*lines, ""])
