"""Runs whole-file codemods on one file, each once and on what the one before it left."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from autofix.engine.own.alignment import plain_text, rewrites
from autofix.engine.own.bundles import Bundle, bundles
from autofix.engine.own.loading import explained
from autofix.engine.own.places import Place
from autofix.engine.proposal import Change, FileResult, Proposal, ProposedFix, Span, digest
from autofix.engine.suppression import silences
from autofix.engine.weave import Weave
from autofix.rewrite.splice import CannotEdit, Splice, hunks
from autofix.rules.rule import Rule, Transformed
from autofix.semantic.module import Module
from autofix.source.differences import common_start
from autofix.source.file import SourceFile, Unreadable

_BLOCKED = "No edit is offered: it would break a line that has an `autofix: ignore` comment."


def stages(module: Module, rules: Sequence[Rule]) -> list[FileResult]:
    """Returns a result for each codemod that has findings. Raises Unreadable if one fails."""
    found = []
    for rule in rules:
        try:
            if proposals := list(_proposals(rule, module)):
                digests = {module.path: digest(module.source.data)}
                found.append(FileResult(module.path, proposals, digests=digests))
                changes = [c for each in proposals if each.fix for c in each.fix.changes]
                module = _edited(module, changes)
        except (Unreadable, CannotEdit) as problem:
            raise Unreadable(f"the codemod {rule.id} cannot be applied: {problem}") from problem
    return found


def _transformed(rule: Rule, source: SourceFile) -> Transformed:
    assert rule.transform
    try:
        return rule.transform(plain_text(source), source.path)
    except Unreadable:
        raise
    except (Exception, SystemExit) as problem:
        raise Unreadable(f"it raised {explained(problem, rule.file)}") from problem


def _proposals(rule: Rule, module: Module) -> Iterator[Proposal]:
    source = module.source
    result = _transformed(rule, source)
    if not silences(rule, module, 1, 1):
        for warning in dict.fromkeys(result.warnings):
            yield Proposal(rule.id, "warning", Span(source.path, 0, 0), warning, "", (), None)
    if result.before == result.after or not (edits := list(rewrites(source, result))):
        return
    new = _edited(module, [_change(Place(source, e.first, e.stop, e.text)) for e in edits])

    def is_silenced(place: Place) -> bool:
        return silences(rule, module, place.first + 1, place.stop)

    for bundle in bundles(module, new.tree, edits, is_silenced):
        yield _proposal(rule, bundle)


def _proposal(rule: Rule, bundle: Bundle) -> Proposal:
    places = sorted(bundle.places, key=lambda place: place.is_import)
    first, *others = (_changed_part(_change(place)) for place in places)
    notes = tuple((span, "changes with it") for span in others)
    message = rule.summary.removesuffix(".")
    if bundle.is_blocked:
        return Proposal(rule.id, "error", first, message, _BLOCKED, notes, None)
    changes = tuple(map(_change, [*bundle.imports, *bundle.places]))
    fix = ProposedFix("your codemod makes this edit", changes)
    advice = " ".join(f"`{name}` is still used, and no longer defined." for name in bundle.dangling)
    return Proposal(rule.id, "error", first, message, advice, notes, fix)


def _change(place: Place) -> Change:
    """Marks new lines as shared, which puts them ahead of an edit to the next line."""
    source = place.source
    start, end = source.line_start(place.first + 1), source.line_start(place.stop + 1)
    span = Span(source.path, source.byte_offset(start), source.byte_offset(end))
    # Without the line end, no hunk can meet one of the next place.
    kept = common_start(_line_end(place.old)[::-1], _line_end(place.new)[::-1])
    splice = Splice(start, end - kept, place.new[: len(place.new) - kept])
    return Change(span, tuple(hunks(source, splice)), shared=start == end)


def _line_end(text: str) -> str:
    return text[len(text.rstrip("\r\n")) :]


def _changed_part(change: Change) -> Span:
    if not change.hunks:
        return change.span
    return Span(change.span.path, change.hunks[0].start, change.hunks[-1].end)


def _edited(module: Module, changes: Sequence[Change]) -> Module:
    edits = (hunk for each in sorted(changes, key=lambda c: not c.shared) for hunk in each.hunks)
    weave = Weave.of(module.source.data).with_hunks(dict.fromkeys(edits, frozenset({0})))
    source = SourceFile(module.path, weave.content())
    try:
        tree: ast.Module = source.parse()
    except SyntaxError as problem:
        why = f"line {problem.lineno}: {problem.msg}"
        raise Unreadable(f"its result does not compile ({why})") from problem
    if not source.is_sound_edit_of(module.source):
        besides = ", or it changes a magic or the order of cells" * bool(module.source.cells)
        raise Unreadable(f"its result does not compile{besides}")
    return Module(source, tree)
