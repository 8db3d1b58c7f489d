"""Says which of the program's calls the step limit kept from running."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from autofix.failures import TracebackFrame
from autofix.report.words import count
from autofix.source.statements import own_parts, parsed, scope_at, statements_in
from autofix.trace.observations import Line, Outcome

_MOST_NAMED = 8
# Calls that only format or report say nothing about what is untried.
_TRIVIAL = {*dir(builtins), *"append debug format info item join time warning".split()} - {"open"}


def later_calls(stack: Sequence[TracebackFrame], read: Callable[[Path], bytes]) -> dict[Line, str]:
    """The statements that could still run in the frames of a stopped program, with their callees.

    Those of the innermost frame come first.
    """
    found: dict[Line, str] = {}
    for frame in reversed(stack):
        if tree := parsed(read(frame.path)):
            for statement in _still_to_come(scope_at(tree, frame.line), frame.line):
                if callee := next(_callees(statement), None):
                    found[frame.path, statement.lineno] = callee
    return found


def _still_to_come(scope: ast.AST, line: int) -> Iterator[ast.stmt]:
    statements = list(statements_in(scope))
    around = [each for each in statements if each.lineno <= line <= (each.end_lineno or 0)]
    start = min([line, *(it.lineno for it in around if isinstance(it, ast.For | ast.While))])
    handlers = [it for each in statements for it in getattr(each, "handlers", ())]
    on_errors = {inner for handler in handlers for inner in statements_in(handler)}
    for statement in statements:
        if statement.lineno >= start and statement not in on_errors:
            yield statement


def _callees(statement: ast.stmt) -> Iterator[str]:
    for part in () if isinstance(statement, ast.Raise) else own_parts(statement):
        if isinstance(part, ast.Call):
            name = ast.unparse(part.func)
            if name.replace(".", "").isidentifier() and name.rpartition(".")[2] not in _TRIVIAL:
                yield name


def untried_note(
    outcome: Outcome, calls: dict[Line, str], where: Callable[[Line], str], in_script: bool
) -> str:
    """Words what the step limit left untried. `in_script` means that a shell started the Python."""
    stop = f", at {where((at[-1].path, at[-1].line))}" if (at := outcome.stopped_in) else ""
    text = (
        f"It was stopped after {count(outcome.steps, 'step')}{stop}. That left untried the later "
        "steps and whatever follows them, such as evaluation and saving"
    )
    text += ", and any later command of a shell script." if in_script else "."
    missed: dict[str, Line] = {}
    for line, callee in calls.items():
        if line not in outcome.reached:
            missed.setdefault(callee, line)
    if named := [f"`{callee}` ({where(line)})" for callee, line in missed.items()][:_MOST_NAMED]:
        more = f" and {len(missed) - len(named)} more" if len(missed) > len(named) else ""
        text += f" These calls were not reached: {', '.join(named)}{more}."
    return f"{text} `--steps 0` runs it to its end."
