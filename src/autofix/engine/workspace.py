"""The files as the fixes so far leave them, held in memory."""

from __future__ import annotations

import keyword
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from autofix.engine.diagnostics import Diagnostic, Location
from autofix.engine.earlier import KEPT
from autofix.engine.in_cells import in_cells, keeps_cells_apart, taken_apart, with_written
from autofix.engine.lines import LineEdit, line_edits
from autofix.engine.proposal import Change, FileResult, ProposedFix, Span, digest
from autofix.engine.weave import Weave
from autofix.rewrite.splice import Hunk
from autofix.source.differences import differences, spliced
from autofix.source.file import SourceFile, Unreadable
from autofix.source.option_files import is_option_file
from autofix.source.reading import read_source, read_stored, source_of
from autofix.source.text_file import TextFile
from autofix.source.words import words_in
from autofix.source.written import Written, holder, written_file

_KEYWORDS = frozenset(word.encode() for word in keyword.kwlist)
_Fixes = Mapping[int, ProposedFix]


def display_path(path: Path) -> str:
    return _seen_from(os.getcwd(), path)


@lru_cache(maxsize=1024)
def _seen_from(folder: str, path: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On another Windows drive.
        return path.as_posix()


class Workspace:
    def __init__(
        self, is_sound_edit: Callable[[SourceFile, SourceFile], bool], existing: Set[Path]
    ) -> None:
        """Any file but the `existing` starts empty, for a fix to make."""
        self._is_sound_edit, self._existing = is_sound_edit, existing
        self.originals: dict[Path, SourceFile] = {}
        self.weaves: dict[Path, Weave] = {}
        self._shared_names: dict[Path, dict[bytes, set[int]]] = defaultdict(dict)
        """Each name in an added import or definition, with the fixes that added it."""
        self._sources: dict[Path, SourceFile] = {}
        self._written: dict[Path, Written] = {}
        self.copies: set[Path] = set()
        """The files that got copied code. Their lines count as the fixes leave them."""

    @classmethod
    def of(cls, files: Mapping[SourceFile, Weave]) -> Workspace:
        """Holds the files of a finished plan."""
        workspace = cls(lambda before, after: after.is_sound_edit_of(before), frozenset())
        workspace.originals = {source.path: source for source in files}
        workspace.weaves = {source.path: weave for source, weave in files.items()}
        return workspace

    @property
    def made(self) -> list[Path]:
        """The files that are not on the disk, for a fix to make."""
        others = self.originals.keys() - self._existing
        return [path for path in others if not isinstance(self.originals[path], TextFile)]

    @property
    def woven(self) -> dict[Path, Weave]:
        """The weave of each real file. A notebook's takes in those of the files that it writes."""
        inside = defaultdict(list)
        for path in self._written.keys() & self.weaves.keys():
            inside[holder(path)].append((self._written[path], self.weaves[path]))
        real = (each for each in self.weaves.items() if each[0] not in self._written)
        joined = ((path, weave.with_imports_joined()) for path, weave in real)
        return {path: with_written(weave, inside[path]) for path, weave in joined}

    def written(self, path: Path) -> Written | None:
        """Returns the cells that hold a file, if it is not a real one. Raises Unreadable."""
        if path not in self._written and (notebook := holder(path)) != path:
            self.open(notebook)
            self._written[path] = written_file(self.originals[notebook], path)
        return self._written.get(path)

    def open(self, path: Path) -> SourceFile:
        """Returns a file as the fixes so far leave it. It need not be code. Raises Unreadable."""
        if path not in self.originals:
            self.originals[path] = self._source_of(path, read_stored(path))
            self.weaves[path] = Weave.of(self.originals[path].data)
        return self._current(path)

    def _source_of(self, path: Path, stored: bytes) -> SourceFile:
        is_code = path in self._existing or path.suffix in (".py", ".ipynb")
        return source_of(path, stored) if is_code else TextFile(path, stored)

    def copy(self) -> Workspace:
        other = Workspace(self._is_sound_edit, self._existing)
        other.originals, other.weaves = dict(self.originals), dict(self.weaves)
        other._shared_names = deepcopy(self._shared_names)
        other.copies, other._written = set(self.copies), dict(self._written)
        return other

    def admit(self, result: FileResult) -> bool:
        """Loads the files that a result points into. False if one is not what the worker read."""
        for path, expected in result.digests.items():
            if path not in self.originals:
                try:
                    self.originals[path] = self._read(path)
                except Unreadable:
                    return False
                self.weaves[path] = Weave.of(self.originals[path].data)
            if digest(self.weaves[path].content()) != expected:
                return False
        return True

    def _read(self, path: Path) -> SourceFile:
        if path in self._existing:
            return SourceFile(path, it.data) if (it := self.written(path)) else read_source(path)
        return TextFile(path, read_stored(path)) if is_option_file(path) else SourceFile(path, b"")

    def start_from(self, contents: Mapping[Path, bytes]) -> dict[Path, bytes]:
        """Takes these files as edited by earlier fixes. Returns the code in each."""
        programs = {}
        for path, stored in contents.items():
            with suppress(Unreadable):
                original = self._source_of(path, read_stored(path) if path.exists() else b"")
                for before, edited in taken_apart(original, self._source_of(path, stored)):
                    self._keep(before, edited)
                    if is_option_file(path) or not isinstance(before, TextFile):
                        programs[before.path] = edited
        return programs

    def _keep(self, original: SourceFile, edited: bytes) -> None:
        # In Latin-1 each byte is a character, so the offsets count bytes.
        found = differences(original.data.decode("latin-1"), edited.decode("latin-1"))
        changed = (Hunk(start, end, text.encode("latin-1")) for start, end, text in found)
        self.written(original.path)
        self.originals[original.path] = original
        self.weaves[original.path] = Weave.of(original.data).with_hunks(
            dict.fromkeys(changed, frozenset([KEPT]))
        )

    def locate(self, span: Span) -> Location:
        weave, source = self.weaves[span.path], self.originals[span.path]
        if span.path in self.copies:
            source, start, end = self._current(span.path), span.start, span.end
        else:
            start = weave.original_offset(span.start)
            end = max(start, weave.original_offset(span.end, is_end=True))
        if written := self._written.get(span.path):
            source, (start, end) = (
                self.originals[holder(span.path)],
                written.in_notebook(start, end),
            )
        first, last = source.line_and_column(start), source.line_and_column(end)
        if cell := source.cell_at(first[0]):
            first, last = cell.position(*first), cell.position(*last)
        return Location(
            display_path(source.path), *first, *last, cell=cell.number if cell else None
        )

    def relocated(self, finding: Diagnostic) -> Diagnostic:
        """A fixed finding in a copy, at the line where its fix has ended up."""
        for path in self.copies:
            if display_path(path) == finding.location.path:
                at = self.locate(Span(path, *self.weaves[path].last_edit(finding.id)))
                notes = (each for each in finding.related if each.location.path != at.path)
                return replace(finding, location=at, related=tuple(notes))
        return finding

    def builds_on(self, fix: ProposedFix) -> frozenset[int]:
        found = set[int]()
        for change in fix.changes:
            span, weave = change.span, self.weaves[change.span.path]
            found |= weave.authors(span.start, span.end)
            if added := self._shared_names[span.path]:
                code = spliced(weave.content(), sorted(change.hunks), span.start, span.end)
                found.update(*(added.get(name, ()) for name in _names(code)))
        return frozenset(found - {KEPT})

    def preview(self, fix: ProposedFix) -> tuple[LineEdit, ...]:
        return tuple(
            each
            for path, hunks in _hunks({-1: fix}).items()
            for edit in line_edits(display_path(path), self._current(path), hunks)
            for each in self._in_real_file(path, self._in_original(path, edit))
        )

    def apply(self, fixes: _Fixes) -> tuple[dict[Path, bytes], set[int]]:
        """Returns the new contents, and the fixes that were dropped for breaking a file."""
        woven, broken = self._woven(fixes), set[int]()
        if unsound := {path for path, weave in woven.items() if not self._is_sound(path, weave)}:
            kept = self._sound_part({}, list(fixes.items()), unsound)
            woven, broken = self._woven(kept), fixes.keys() - kept.keys()
        self.weaves.update(woven)
        for id in fixes.keys() - broken:
            for change in (each for each in fixes[id].changes if each.shared):
                self.copies.update([change.span.path] if change.copied_order else [])
                for name in _names(b" ".join(hunk.data for hunk in change.hunks)):
                    self._shared_names[change.span.path].setdefault(name, set()).add(id)
        return {path: weave.content() for path, weave in woven.items()}, broken

    def _sound_part(
        self, kept: _Fixes, candidates: Sequence[tuple[int, ProposedFix]], unsound: Set[Path]
    ) -> _Fixes:
        """Adds the candidates to `kept`, and bisects them to leave out those that break a file."""
        touched = {change.span.path for _, fix in candidates for change in fix.changes}
        trial = {**kept, **dict(candidates)}
        woven = self._woven(trial) if touched & unsound else {}
        if all(self._is_sound(path, woven[path]) for path in touched & unsound):
            return trial
        if half := len(candidates) // 2:
            for part in (candidates[:half], candidates[half:]):
                kept = self._sound_part(kept, part, unsound)
        return kept

    def _woven(self, fixes: _Fixes) -> dict[Path, Weave]:
        return {path: self.weaves[path].with_hunks(each) for path, each in _hunks(fixes).items()}

    def _is_sound(self, path: Path, weave: Weave) -> bool:
        if isinstance(self.originals[path], TextFile):
            return True
        if (written := self._written.get(path)) and not keeps_cells_apart(written, weave):
            return False
        return self._is_sound_edit(self._current(path), SourceFile(path, weave.content()))

    def _current(self, path: Path) -> SourceFile:
        content = self.weaves[path].content()
        if path not in self._sources or self._sources[path].data is not content:
            is_text = isinstance(self.originals.get(path), TextFile)
            self._sources[path] = SourceFile(path, content, "utf-8" if is_text else None)
        return self._sources[path]

    def _in_real_file(self, path: Path, edit: LineEdit) -> Iterable[LineEdit]:
        written = self._written.get(path)
        return in_cells(edit, written, display_path(holder(path))) if written else [edit]

    def _in_original(self, path: Path, edit: LineEdit) -> LineEdit:
        """Renumbers an edit to the current file with the line that the user's file has there."""
        if path in self.copies and edit.old:
            return edit
        source, current = self.originals[path], self._current(path)
        start = current.byte_line_start(current.lines_above(edit.cell) + edit.line)
        # Where a fix has removed a line, the indentation may be what is left of that one.
        start += sum(len(each) - len(each.lstrip(" \t")) for each in edit.old[:1])
        line = source.byte_line(offset := self.weaves[path].original_offset(start))
        line += offset == len(source.data) and source.data.endswith((b"\n", b"\r"))
        return replace(edit, line=line - source.lines_above(edit.cell))


def _hunks(fixes: _Fixes) -> dict[Path, dict[Hunk, frozenset[int]]]:
    """Returns each file's hunks, each with the fixes that ask for it."""
    owned = [(change, id) for id in fixes for change in fixes[id].changes]
    found: dict[Path, dict[Hunk, list[int]]] = {change.span.path: {} for change, _ in owned}
    for change, id in sorted(owned, key=lambda pair: _rank(pair[0])):
        in_file = found[change.span.path]
        for hunk in change.hunks:
            in_file.setdefault(hunk, []).append(id)
    return {path: {h: frozenset(ids) for h, ids in found[path].items()} for path in found}


def _rank(change: Change) -> tuple[int, int, int]:
    """Orders insertions at one offset by the code that they belong to.

    Imports and definitions open a place. Then come statements that go before, then parts of the
    statement that is there, and last the statements that go after it. Copied code keeps its order.
    """
    _, start, end = change.span
    text = b"".join(hunk.data for hunk in change.hunks)
    if change.copied_order:
        return start, end, 2 + change.copied_order
    if change.shared:
        return start, end, -1 if text[:1].isspace() else -2
    if text.endswith((b"\n", b"\r", b"; ")):
        return start, end, 0
    return start, end, 2 if text.startswith((b"\n", b"\r", b";")) else 1


def _names(code: bytes) -> set[bytes]:
    return words_in(code) - _KEYWORDS
