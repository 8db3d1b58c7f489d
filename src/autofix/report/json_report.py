"""`--format json`. Fields may be added, but none is ever removed or given another meaning."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Location, OutdatedPin, SuggestedFix
from autofix.engine.lines import LineEdit
from autofix.engine.scripts import Script
from autofix.report.installed import InstalledFault
from autofix.report.releases import pinned_target


def json_report(
    changes: ChangeSet,
    suspects: Collection[Diagnostic] | None = None,
    fault: InstalledFault | None = None,
    run: Mapping[str, object] | None = None,
) -> str:
    """`suspects` are the findings that explain a traceback, if one was given."""
    findings = [
        _finding(finding)
        | ({} if suspects is None else {"explains_traceback": finding in suspects})
        for finding in changes.findings
    ]
    numbers = {finding.id: number for number, finding in enumerate(changes.findings)}
    report = {
        "version": 1,
        "files_read": changes.files_read,
        "findings": findings,
        "skipped": [asdict(skipped) for skipped in changes.skipped],
        "passed_over": [asdict(each) for each in changes.passed_over],
        "incomplete": [
            {"function": each.function, **_fields(each.location)} for each in changes.incomplete
        ],
        "written_for": [
            {name: value for name, value in asdict(each).items() if value or name != "release"}
            for each in changes.written_for
        ],
        "not_downloaded": [asdict(each) for each in changes.not_downloaded],
        "later_targets": [each._asdict() for each in changes.later_targets],
        "unknown_libraries": changes.unknown_libraries,
        "needs": [dict(zip(("package", "release"), n.split(), strict=True)) for n in changes.needs],
        "pins": [_pin(pin, changes) for pin in changes.outdated_pins],
        "pinned_target": pinned_target(changes),
        "scripts": [_script(script, numbers) for script in changes.scripts],
    }
    if suspects is not None:
        report["installed_fault"] = _installed(fault) if fault else None
    if run is not None:
        report["run"] = run
    return json.dumps(report, indent=2)


def _finding(finding: Diagnostic) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "group": finding.group,
        "severity": finding.severity,
        "silent": finding.is_silent,
        **_fields(finding.location),
        "message": finding.message,
        "advice": finding.advice,
        "related": [{**_fields(r.location), "message": r.message} for r in finding.related],
        "fix": _fix(finding.fix) if finding.fix else None,
    }


def _fix(fix: SuggestedFix) -> dict[str, object]:
    return {"safety": fix.safety, "reason": fix.reason, "edits": list(map(_fields, fix.edits))}


def _script(script: Script, numbers: Mapping[int, int]) -> dict[str, object]:
    return {
        "path": script.path,
        "first_error": numbers[script.errors[0].id] if script.errors else None,
        "at_start": script.fails_early,
        "errors": len(script.errors),
        "unchecked": script.unchecked,
    }


def _installed(fault: InstalledFault) -> dict[str, object]:
    return {
        "package": fault.package,
        "version": fault.version or None,
        "path": fault.path,
        "line": fault.line,
        "checked": fault.is_here,
        "finding": _finding(fault.finding) if fault.finding else None,
        "upgrade": fault.upgrade or None,
        "command": fault.command or None,
    }


def _pin(pin: OutdatedPin, changes: ChangeSet) -> dict[str, object]:
    return {
        **_fields(pin.location),
        "old": pin.old,
        "new": pin.new if pin.finding in changes.applied else None,
        "locked": pin.is_locked,
        "from": pin.written_for or None,
    }


def _fields(at: Location | LineEdit) -> dict[str, object]:
    """Returns the fields that are set, so only a place in a notebook has a `cell`."""
    return {name: value for name, value in asdict(at).items() if value is not None}
