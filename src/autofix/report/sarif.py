"""`--format sarif`: SARIF 2.1.0, with related locations and fixes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Location
from autofix.engine.lines import LineEdit
from autofix.report.fixes import about_fixes
from autofix.report.line_hashes import LineHashes
from autofix.report.words import INCOMPLETE, headline, not_checked, printable, why_incomplete
from autofix.rules.rule import Rule
from autofix.source.differences import common_ends
from autofix.source.file import SourceFile

Json = dict[str, object]
_ROOT = "%SRCROOT%"


def sarif(changes: ChangeSet) -> str:
    from importlib.metadata import version

    ids = sorted({finding.rule for finding in changes.findings})
    rules = [_rule(changes.rule(id)) for id in ids]
    notices: list[Json] = [
        {
            "level": "error",
            "message": _message(f"Skipped: {file.reason}"),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(file.path)}}],
        }
        for file in changes.skipped
    ]
    notices += [
        {
            "level": "warning",
            "message": _message(f"{INCOMPLETE}: {why_incomplete(each)}"),
            "locations": [_location(each.location, changes)],
        }
        for each in changes.incomplete
    ]
    if changes.unknown_libraries:
        notices.append({"level": "note", "message": _message(not_checked(changes))})
    hashes = {path: LineHashes(source.data) for path, source in changes.sources.items()}
    run = {
        "tool": {"driver": {"name": "autofix", "version": version("autofix"), "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": [_result(f, ids.index(f.rule), changes, hashes) for f in changes.findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join((rule.why or rule.summary).split())},
        "help": {"text": rule.doc},
        "properties": {"tags": [rule.group]},
    }


def _result(
    finding: Diagnostic, rule_index: int, changes: ChangeSet, hashes: Mapping[str, LineHashes]
) -> Json:
    at = changes.on_disk(finding.location)
    result: Json = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _with_links(finding),
        "partialFingerprints": {"primaryLocationLineHash": hashes[at.path].of(at.line)},
        "locations": [_location(finding.location, changes)],
        "relatedLocations": [
            {"id": id, **_location(related.location, changes), "message": _message(related.message)}
            for id, related in enumerate(finding.related, 1)
        ],
    }
    edits = changes.edits_alone([finding]) if finding.fix else None
    # SARIF has no way to say that a file is made.
    if finding.fix and edits and changes.new_paths.isdisjoint(edit.path for edit in edits):
        files = [
            {
                "artifactLocation": _artifact(path),
                "replacements": [_replacement(edit, changes.sources[path]) for edit in in_file],
            }
            for path, in_file in groupby(edits, key=lambda edit: edit.path)
        ]
        safety = finding.fix.safety
        description = _message(about_fixes([finding]))
        result["fixes"] = [
            {"description": description, "artifactChanges": files, "properties": {"safety": safety}}
        ]
    return result


def _message(text: str) -> Json:
    # In SARIF's plain text, `[text](target)` is a link.
    return {"text": printable(text).replace("](", "] (")}


def _with_links(finding: Diagnostic) -> Json:
    """Links each related location from the message, as GitHub shows no other."""
    own = _message(". ".join(filter(None, [headline(finding), finding.advice])))
    labels = (re.sub(r"[][\\]", r"\\\g<0>", printable(each.message)) for each in finding.related)
    links = (f"[{label}]({id})" for id, label in enumerate(labels, 1))
    return {"text": "\n".join([str(own["text"]), *links])}


def _artifact(path: str) -> Json:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": _ROOT}


def _location(place: Location, changes: ChangeSet) -> Json:
    at = changes.on_disk(place)
    region = _region((at.line, at.column), (at.end_line, at.end_column))
    found: Json = {"physicalLocation": {"artifactLocation": _artifact(at.path), "region": region}}
    if place.cell is not None:
        found["properties"] = {"cell": place.cell, "line": place.line, "column": place.column}
    return found


def _region(start: tuple[int, int], end: tuple[int, int]) -> Json:
    keys = ("startLine", "startColumn", "endLine", "endColumn")
    return dict(zip(keys, (*start, *end), strict=True))


def _replacement(edit: LineEdit, source: SourceFile) -> Json:
    """Replaces only the characters that differ, so that two fixes can share a line."""
    old, new = ("".join(f"{line}\n" for line in side) for side in (edit.old, edit.new))
    start, tail = common_ends(old, new)
    if tail == 0 and start and old[start - 1] == "\n":
        # Keeps the place inside the last line, which may have no line end in the file.
        start, tail = start - 1, 1

    def position(offset: int) -> tuple[int, int]:
        return edit.line + old.count("\n", 0, offset), offset - old.rfind("\n", 0, offset)

    return {
        "deletedRegion": _region(position(start), position(len(old) - tail)),
        "insertedContent": {"text": new[start : len(new) - tail].replace("\n", source.newline)},
    }
