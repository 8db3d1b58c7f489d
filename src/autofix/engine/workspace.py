"""The files as the fixes so far leave them, held in memory."""

from __future__ import annotations

import keyword
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from autofix.engine.changeset import Location
from autofix.engine.earlier import KEPT
from autofix.engine.lines import LineEdit, line_edits
from autofix.engine.proposal import Change, FileResult, ProposedFix, Span, digest
from autofix.engine.weave import Weave
from autofix.rewrite.splice import Hunk
from autofix.semantic.module import words_in
from autofix.source.differences import differences
from autofix.source.file import SourceFile, Unreadable
from autofix.source.reading import read_source, source_of

_KEYWORDS = frozenset(word.encode() for word in keyword.kwlist)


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
        self._shared_names: dict[Path, dict[int, set[bytes]]] = defaultdict(dict)
        """The names in the imports and definitions that each fix has added."""

    def copy(self) -> Workspace:
        other = Workspace(self._is_sound_edit, self._existing)
        other.originals, other.weaves = dict(self.originals), dict(self.weaves)
        other._shared_names = deepcopy(self._shared_names)
        return other

    def admit(self, result: FileResult) -> bool:
        """Loads the files that a result points into. False if one is not what the worker read."""
        for path, expected in result.digests.items():
            if path not in self.originals:
                try:
                    is_new = path not in self._existing
                    self.originals[path] = SourceFile(path, b"") if is_new else read_source(path)
                except Unreadable:
                    return False
                self.weaves[path] = Weave.of(self.originals[path].data)
            if digest(self.weaves[path].content()) != expected:
                return False
        return True

    def start_from(self, contents: Mapping[Path, bytes]) -> dict[Path, bytes]:
        """Takes these files as edited by earlier fixes. Returns the code in each."""
        programs = {}
        for path, stored in contents.items():
            with suppress(Unreadable):
                original = read_source(path) if path.exists() else SourceFile(path, b"")
                programs[path] = source_of(path, stored).data
                # In Latin-1 each byte is a character, so the offsets count bytes.
                found = differences(
                    original.data.decode("latin-1"), programs[path].decode("latin-1")
                )
                changed = (Hunk(start, end, text.encode("latin-1")) for start, end, text in found)
                self.originals[path] = original
                self.weaves[path] = Weave.of(original.data).with_hunks(
                    dict.fromkeys(changed, frozenset([KEPT]))
                )
        return programs

    def locate(self, span: Span) -> Location:
        weave, source = self.weaves[span.path], self.originals[span.path]
        start = weave.original_offset(span.start)
        end = max(start, weave.original_offset(span.end, is_end=True))
        first, last = source.line_and_column(start), source.line_and_column(end)
        if cell := source.cell_at(first[0]):
            first, last = cell.position(*first), cell.position(*last)
        return Location(display_path(span.path), *first, *last, cell=cell.number if cell else None)

    def builds_on(self, fix: ProposedFix) -> frozenset[int]:
        found = set[int]()
        for change in fix.changes:
            span, weave = change.span, self.weaves[change.span.path]
            found |= weave.authors(span.start, span.end)
            if added := self._shared_names[span.path]:
                used = _names(_rebuilt(change, weave.content()))
                found |= {id for id, names in added.items() if names & used}
        return frozenset(found - {KEPT})

    def preview(self, fix: ProposedFix) -> tuple[LineEdit, ...]:
        return tuple(
            edit
            for path, weave in self._woven({-1: fix}).items()
            for edit in self._line_edits(path, weave.content())
        )

    def apply(self, fixes: Mapping[int, ProposedFix]) -> tuple[dict[Path, bytes], set[int]]:
        """Returns the new contents, and the fixes that were dropped for breaking a file."""
        woven, broken = self._woven(fixes), set[int]()
        if unsound := {path for path, weave in woven.items() if not self._is_sound(path, weave)}:
            kept: dict[int, ProposedFix] = {}
            for id, fix in fixes.items():
                suspects = unsound & {change.span.path for change in fix.changes}
                trial = self._woven({**kept, id: fix}) if suspects else {}
                if all(self._is_sound(path, trial[path]) for path in suspects):
                    kept[id] = fix
            woven, broken = self._woven(kept), fixes.keys() - kept.keys()
        self.weaves.update(woven)
        for id in fixes.keys() - broken:
            for change in fixes[id].changes:
                if change.shared:
                    names = self._shared_names[change.span.path].setdefault(id, set())
                    names |= _names(b" ".join(hunk.data for hunk in change.hunks))
        return {path: weave.content() for path, weave in woven.items()}, broken

    def _woven(self, fixes: Mapping[int, ProposedFix]) -> dict[Path, Weave]:
        owned: list[tuple[Change, int]] = [(c, id) for id in fixes for c in fixes[id].changes]
        hunks: dict[Path, dict[Hunk, frozenset[int]]] = defaultdict(dict)
        for change, id in sorted(owned, key=lambda pair: _rank(pair[0])):
            in_file = hunks[change.span.path]
            for hunk in change.hunks:
                in_file[hunk] = in_file.get(hunk, frozenset()) | {id}
        return {path: self.weaves[path].with_hunks(hunks[path]) for path in hunks}

    def _is_sound(self, path: Path, weave: Weave) -> bool:
        before = SourceFile(path, self.weaves[path].content())
        return self._is_sound_edit(before, SourceFile(path, weave.content()))

    def _line_edits(self, path: Path, after: bytes) -> Iterator[LineEdit]:
        source, weave = self.originals[path], self.weaves[path]
        before = SourceFile(path, weave.content())
        lines = before.data.splitlines(True)
        for edit in line_edits(display_path(path), source, before.data, after):
            above = lines[: before.lines_above(edit.cell) + edit.line - 1]
            offset = weave.original_offset(len(b"".join(above)))
            line, _ = source.line_and_column(offset)
            line += offset == len(source.data) and source.data.endswith((b"\n", b"\r"))
            yield replace(edit, line=line - source.lines_above(edit.cell))


def _rank(change: Change) -> tuple[bool, bool]:
    """At one place, imports come first, then definitions after their blank lines, then the rest."""
    opens_blank = bool(change.hunks) and change.hunks[0].data[:1].isspace()
    return not change.shared, change.shared and opens_blank


def _names(code: bytes) -> set[bytes]:
    return words_in(code) - _KEYWORDS


def _rebuilt(change: Change, content: bytes) -> bytes:
    """The code that the change puts in the place of its span."""
    start, code = change.span.start, bytearray(content[change.span.start : change.span.end])
    for hunk in sorted(change.hunks, reverse=True):
        code[hunk.start - start : hunk.end - start] = hunk.data
    return bytes(code)
