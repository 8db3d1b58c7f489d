"""Findings for a file that does not parse, where its syntax is merely old."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from autofix.analysis.module import Module
from autofix.engine.proposal import Change, FileResult, Proposal, ProposedFix, Span, digest
from autofix.engine.rule import Rule
from autofix.engine.suppression import silences
from autofix.rewrite.splice import Splice, hunks
from autofix.source.file import SourceFile
from autofix.source.old_syntax import Repair, repairs


def propose_repairs(
    source: SourceFile, error: SyntaxError, rules: Mapping[str, Rule], result: FileResult
) -> None:
    """The file counts as skipped until the repairs are applied and it is checked again."""
    result.skipped = f"does not parse: line {error.lineno or 1}: {error.msg}"
    found, text_only = repairs(source, error), Module(source, ast.Module([], []))
    for repair in found:
        line = source.line_of(repair.start)
        if repair.kind not in rules or silences(rules[repair.kind], text_only, line, line):
            result.skipped += f"; the rule {repair.kind} would repair it"
            return
    if found:
        result.digests[source.path] = digest(source.data)
        result.proposals += [_proposal(source, repair) for repair in found]


def _proposal(source: SourceFile, repair: Repair) -> Proposal:
    def span(start: int, end: int) -> Span:
        return Span(source.path, source.byte_offset(start), source.byte_offset(end))

    changes = tuple(
        Change(span(start, end), tuple(hunks(source, Splice(start, end, text))), shared=False)
        for start, end, text in repair.edits
    )
    fix = ProposedFix("safe" if repair.is_safe else "unsafe", repair.reason, False, changes)
    at = span(repair.start, repair.end)
    return Proposal(repair.kind, "error", at, repair.message, "", (), fix)
