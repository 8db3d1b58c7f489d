"""Words a fault inside an installed package, and the ways to be rid of it."""

from __future__ import annotations

from dataclasses import dataclass

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.report.fixes import verdict
from autofix.report.words import count


@dataclass(frozen=True)
class InstalledFault:
    package: str
    version: str
    """Empty if it is not known."""
    path: str
    """Absolute, or from `site-packages` on if the file is not on this machine."""
    line: int = 0
    is_here: bool = True
    finding: Diagnostic | None = None
    changes: ChangeSet | None = None
    """The plan for that file, which holds the finding."""
    is_certain: bool = False
    newest: str = ""
    """The package's last release that autofix knows."""
    upgrade: str = ""
    command: str = ""
    """Mends the installed copy."""


def about_installed(fault: InstalledFault) -> list[str]:
    """Returns sentences, each for a line of its own."""
    where = f"the installed package {fault.package} {fault.version}".rstrip()
    where += f", at {fault.path}:{fault.line}"
    if not fault.is_here:
        return [
            f"The error comes from {where}, and that file is not on this machine.",
            "To have it checked, run this command where the error happened, or name an "
            "environment that has the same release with `--python PATH`.",
        ]
    if not (finding := fault.finding):
        return [f"The error comes from {where}. No rule explains it in that file."]
    verb = "is" if fault.is_certain else "may be"
    return [
        f"The fault {verb} in {where} ({finding.rule}): {finding.message}. "
        "autofix edits no installed package unless you name its file.",
        _upgrade(fault),
        _mend(fault, finding),
    ]


def _upgrade(fault: InstalledFault) -> str:
    if fault.newest and f"{fault.version}.".startswith(f"{fault.newest}."):
        return f"autofix knows no later release. To look for one, upgrade it: `{fault.upgrade}`"
    later = (
        f"Releases up to {fault.newest} exist" if fault.newest else "There may be a later release"
    )
    return f"{later}, and autofix has not checked for a fix there. To upgrade it: `{fault.upgrade}`"


def _mend(fault: InstalledFault, finding: Diagnostic) -> str:
    if not finding.fix or not fault.changes:
        return f"No command mends this copy. {finding.advice}".strip()
    how = "To mend this copy, until it is installed again"
    if finding.id not in fault.changes.applied:
        how += f", with a fix that is {verdict(finding.fix)}"
    elif others := len(fault.changes.applied) - 1:
        how += f", with {count(others, 'more fix')} in that file"
    return f"{how}: `{fault.command}`"
