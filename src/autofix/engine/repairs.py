"""Findings for a file that does not parse, where its syntax is merely old."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from autofix.engine.needs import of_translation
from autofix.engine.proposal import (
    Assumption,
    Change,
    FileResult,
    Proposal,
    ProposedFix,
    Span,
    digest,
)
from autofix.engine.suppression import silences
from autofix.rewrite.splice import CannotEdit, Hunk, Splice, hunks
from autofix.rules.rule import Rule
from autofix.semantic.module import Module
from autofix.semantic.project import Project
from autofix.source.encodings import WAY_OUT
from autofix.source.file import SourceFile, Unreadable
from autofix.source.old_syntax import Repair, repairs
from autofix.source.parsing import is_about_encoding


def propose_repairs(
    source: SourceFile,
    error: SyntaxError,
    rules: Mapping[str, Rule],
    result: FileResult,
    project: Project,
) -> None:
    """Proposes the repairs. The file counts as skipped until it is checked again with them."""
    result.skipped = f"does not parse: line {error.lineno or 1}: {error.msg}"
    if (at := source.stray_byte) is not None and is_about_encoding(error):
        result.skipped = (
            f"Python cannot decode it: the byte {source.data[at]:#x} in line "
            f"{source.byte_line(at)} is not valid {source.encoding.upper()}; {WAY_OUT}"
        )
    data, source = source.data, source.without_magics()
    found, text_only = repairs(source, error), Module(source, ast.Module([], []))
    for repair in found:
        line = source.line_of(repair.start)
        if repair.kind not in rules or silences(rules[repair.kind], text_only, line, line):
            result.skipped += f"; the rule {repair.kind} would repair it"
            return
    word = max((repair.renames for repair in found), default="")
    if word and _may_be_read_by_name(word, project):
        claim = f"none of the project's own methods looks `{word}` up in its `**` options"
        found = [replace(repair, is_safe=False, reason=claim) for repair in found]
    if found:
        result.digests[source.path] = digest(data)
        result.proposals += [_proposal(source, repair, rules[repair.kind]) for repair in found]


def _may_be_read_by_name(word: str, project: Project) -> bool:
    """Reads the text, as a file that has the word seldom parses."""
    texts, quoted = map(project.code, project.mentioning(word)), f"[\"']{word}[\"']".encode()
    return any(b"**" in text and re.search(quoted, text) for text in texts)


def propose_cell_repairs(
    source: SourceFile, rules: Mapping[str, Rule], result: FileResult, project: Project
) -> None:
    """Proposes repairs for the cells that do not parse, and marks the notebook as skipped."""
    reasons = []
    for cell, problem in source.faulty_cells.items():
        alone = FileResult(source.path, skipped=f"is {problem}")
        if isinstance(problem, SyntaxError):
            with suppress(Unreadable, CannotEdit):
                propose_repairs(
                    SourceFile(Path(), cell.python, "utf-8"), problem, rules, alone, project
                )
        reasons.append(f"cell {cell.number} {alone.skipped}")
        result.proposals += [_moved(each, source.path, cell.start) for each in alone.proposals]
    if reasons:
        result.digests[source.path] = digest(source.data)
        result.skipped = "; ".join([*reasons, "any other cells were read"])


def _moved(proposal: Proposal, path: Path, by: int) -> Proposal:
    def span(old: Span) -> Span:
        return Span(path, old.start + by, old.end + by)

    assert proposal.fix
    changes = tuple(
        Change(span(c.span), tuple(Hunk(h.start + by, h.end + by, h.data) for h in c.hunks), False)
        for c in proposal.fix.changes
    )
    return proposal._replace(span=span(proposal.span), fix=proposal.fix._replace(changes=changes))


def _proposal(source: SourceFile, repair: Repair, rule: Rule) -> Proposal:
    def span(start: int, end: int) -> Span:
        return Span(source.path, source.byte_offset(start), source.byte_offset(end))

    changes = tuple(
        Change(span(start, end), tuple(hunks(source, Splice(start, end, text))), shared=False)
        for start, end, text in repair.edits
    )
    fix = ProposedFix(repair.reason, changes)
    if not repair.is_safe:
        fix = fix._replace(assumptions=(Assumption(repair.reason),))
    fix = fix._replace(needs=of_translation(rule))
    at = span(repair.start, repair.end)
    return Proposal(repair.kind, "error", at, repair.message, "", (), fix)
