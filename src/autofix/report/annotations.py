"""`--format github`: workflow commands that GitHub Actions shows beside the code."""

from __future__ import annotations

import os
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Location
from autofix.report.fixes import explanation
from autofix.report.words import INCOMPLETE, not_checked, printable, why_incomplete


def workflow_commands(changes: ChangeSet) -> str:
    skipped = (
        _command("warning", [s.reason], file=_in_workspace(s.path), title="autofix: file skipped")
        for s in changes.skipped
    )
    findings = (
        _annotation(f.severity, f.rule, explanation(f), changes.on_disk(f.location))
        for f in changes.findings
    )
    incomplete = (
        _annotation("warning", INCOMPLETE.lower(), [why_incomplete(i)], changes.on_disk(i.location))
        for i in changes.incomplete
    )
    lines = [*findings, *skipped, *incomplete]
    if changes.unknown_libraries:
        lines.append(_command("notice", [not_checked(changes)], title="autofix: not checked"))
    return "\n".join(lines)


def _annotation(level: str, title: str, lines: list[str], at: Location) -> str:
    span = {"line": at.line, "endLine": at.end_line}
    if at.line == at.end_line:  # GitHub takes columns on one line only.
        span |= {"col": at.column, "endColumn": at.end_column}
    return _command(level, lines, file=_in_workspace(at.path), **span, title=f"autofix: {title}")


def _in_workspace(path: str) -> str:
    """Returns the path from the top of the checkout, which is how GitHub reads it."""
    whole, top = Path(path).resolve(), Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return whole.relative_to(top).as_posix() if whole.is_relative_to(top) else path


def _command(level: str, lines: list[str], **properties: object) -> str:
    settings = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{level} {settings}::{'%0A'.join(map(_escaped, lines))}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
