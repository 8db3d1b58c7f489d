"""Builds the edits of a fix, also in the forms that take its definitions from a shared module."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from autofix.engine import safety
from autofix.engine.needs import needs_of
from autofix.engine.proposal import Change, FileResult, ProposedFix, Span, Way, digest
from autofix.engine.suppression import silences
from autofix.rewrite.code import Definition, Home
from autofix.rewrite.editor import Editor
from autofix.rewrite.splice import CannotEdit, hunks
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix, Rule
from autofix.semantic.module import Module, Site

_LONGEST_COPY = 6
"""A definition of no more lines is copied rather than reached through `sys.path`."""
_LONGEST_IN_PLACE = 25
"""A definition of more lines goes into a module even if only one file needs it."""


def span_in(module: Module, start: int, end: int, result: FileResult) -> Span:
    source = module.source
    if module.path not in result.digests:
        result.digests[module.path] = digest(source.data)
    return Span(module.path, source.byte_offset(start), source.byte_offset(end))


def built(rule: Rule, finding: Finding, fix: Fix, facts: Facts, result: FileResult) -> ProposedFix:
    editors = _edited(fix, facts, None)
    needs = needs_of(rule, fix, editors, facts.site(finding.at), facts)
    added = [*editors[0].definitions] if len(editors) == 1 else []
    parts = (part for each in added for part in each.parts.items())
    return ProposedFix(
        fix.reason,
        _changes(rule, editors, result),
        safety.assumptions(finding, fix),
        fix.on_request,
        fix.either_way,
        fix.keeps_reference,
        tuple((name, digest(text.encode()).hex()) for name, text in parts),
        tuple(_ways(rule, fix, added, facts, result)) if added else (),
        needs,
    )


def _edited(fix: Fix, facts: Facts, home: Home | None) -> list[Editor]:
    editors: dict[Module, Editor] = {}
    for edit in fix.edits:
        module = edit.module or facts.module
        if module not in editors:
            editors[module] = Editor(module, facts.names, home)
        edit.build(editors[module])
    return list(editors.values())


def _ways(
    rule: Rule, fix: Fix, added: list[Definition], facts: Facts, result: FileResult
) -> Iterator[Way]:
    from autofix.libraries.homes import homes
    from autofix.rewrite.compat_module import is_movable, store

    project, edited = facts.project, fix.edits[0].module or facts.module
    there = facts.about(Site(edited, edited.tree))
    imports = [name for each in added for name in each.imports]
    if not all(map(is_movable, added)) or any(project.find(there.module.path, n) for n in imports):
        return
    lines = sum(each.source.count("\n") + 1 for each in added)
    is_short, is_long = lines <= _LONGEST_COPY, lines > _LONGEST_IN_PLACE
    for home in homes(rule.group, there):
        exists = project.submodule(home.path.parent, home.path.stem) is not None
        module = project.module(home.path) if exists else project.new_module(home.path)
        extends_path = home.climbs is not None
        if module and home.path != there.module.path and not (is_short and extends_path):
            with suppress(CannotEdit):
                shared = Editor(module, facts.names)
                for definition in added:
                    store(shared, definition, rule.group)
                editors = [*_edited(fix, facts, home), shared]
                yield Way(home.path, exists, _changes(rule, editors, result), extends_path, is_long)


def _changes(rule: Rule, editors: list[Editor], result: FileResult) -> tuple[Change, ...]:
    changes = []
    for editor in editors:
        module, source = editor.module, editor.source
        for splice in editor.splices:
            lines = source.line_of(splice.start), source.line_of(splice.end)
            if splice.end > splice.start and silences(rule, module, *lines):
                raise CannotEdit("a line that it would change has an `autofix: ignore` comment")
            span = span_in(module, splice.start, splice.end, result)
            changes.append(Change(span, tuple(hunks(source, splice)), splice.shared))
    return tuple(changes)
