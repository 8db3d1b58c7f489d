"""Each file's result from earlier runs, with the queries that its check made of the project.

A check learns about the project through those queries alone. While they get the same replies,
under the same rules and settings, it would give the same result.
"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from autofix import cache_folder
from autofix.engine.cache.encoding import decode, encode
from autofix.engine.cache.fingerprints import ABOUT_LAYOUT, Fingerprints, fingerprint
from autofix.engine.cache.stamps import is_settled, stamp
from autofix.engine.proposal import FileResult, digest
from autofix.semantic.outline import Imported, Outline
from autofix.semantic.project import CONTENT, WORD, Project
from autofix.source.file import SourceFile

# Beside those of this run, for a change that is undone, or another branch.
_OLDER_ENTRIES_KEPT = 2
_MOST_EDITS_KEPT = 5_000
_EMPTY: dict[str, Any] = {"files": [], "words": {}, "replies": [], "entries": {}, "sound": []}

Reply = tuple[str, ...]
"""A query, then the fingerprint of its reply. Checks share many, so entries hold their numbers."""
Entry = list[Any]
"""The layout's fingerprint, the result, the sought words, and three lists of replies: all of
them, those about the consulted files, and those about the skimmed ones."""


class Results:
    def __init__(self, project: Project, fingerprints: Fingerprints, key: Sequence[str]) -> None:
        """`key` stands for the rules and the settings."""
        self._project, self._fingerprints = project, fingerprints
        self._paths = fingerprints.paths
        self._listing = project.layout, fingerprint(self._paths)
        self._name = fingerprint([_top(list(self._paths)), *key])
        self._stamped_at = time.time_ns()
        self._stamps = {name: stamp(name) for name in self._paths}
        record = cache_folder.load(self._name) or _EMPTY
        self._replies: list[Reply] = list(map(tuple, record["replies"]))
        self._numbers = {reply: number for number, reply in enumerate(self._replies)}
        self._older: dict[str, list[Entry]] = record["entries"]
        self._used: dict[str, list[Entry]] = {}
        self._sound = dict.fromkeys(record["sound"])
        self._is_changed = self._catch_up(record["files"], record["words"])

    @property
    def _layout(self) -> str:
        """The fingerprint of the list of files, which grows when a fix makes a file."""
        if self._listing[0] is not self._project.layout:
            self._listing = self._project.layout, fingerprint(self._project.files)
        return self._listing[1]

    def _catch_up(self, files: list[list[str]], words: dict[str, list[int]]) -> bool:
        """Takes over what is known of the files. Returns whether any has been touched since."""
        fingerprints, paths = self._fingerprints, self._paths
        changed, is_touched = dict(paths), len(files) != len(paths)
        for name, old_stamp, content in files:
            if name not in paths:
                is_touched = True
            elif old_stamp == self._stamps[name]:
                del changed[name]
                if content:
                    fingerprints.on_disk[name] = content
            else:
                is_touched = True
                if content and content == fingerprints.of((CONTENT, name)):
                    del changed[name]
        by_number = [paths.get(name) for name, _, _ in files]
        known = {word: filter(None, map(by_number.__getitem__, at)) for word, at in words.items()}
        self._project.words.resume(known, changed.values())
        return is_touched

    def get(self, paths: Sequence[Path], phase: str) -> dict[Path, FileResult]:
        """Returns the results that hold for the project as it is now."""
        replies, layout, found = self._replies, self._layout, {}
        about_layout = {number for number, reply in enumerate(replies) if reply[0] in ABOUT_LAYOUT}

        @cache
        def holds(number: int) -> bool:
            return self._fingerprints.of(replies[number][:-1]) == replies[number][-1]

        for path in paths:
            name = f"{path}\0{phase}"
            for entry in (*self._used.get(name, ()), *self._older.get(name, ())):
                doubtful = set(entry[3]) - about_layout if entry[0] == layout else entry[3]
                if all(map(holds, doubtful)):
                    entry[0] = layout
                    self._use(name, entry)
                    found[path] = self._result(path, entry)
                    break
        return found

    def _result(self, path: Path, entry: Entry) -> FileResult:
        imports, (*signs, statements), rest = entry[1]
        skipped, proposals, digests, incomplete, verdicts = decode(rest) or (None, [], {}, (), ())
        names = ((self._replies[number][1] for number in numbers) for numbers in entry[4:])
        consulted, skimmed = (frozenset(self._paths.get(n) or Path(n) for n in ns) for ns in names)
        sought = frozenset(entry[2].encode().split())
        result = FileResult(path, proposals, skipped, consulted, skimmed, sought, digests)
        result.incomplete, result.verdicts, result.imports = incomplete, verdicts, tuple(imports)
        result.outline = Outline._make([*signs, tuple(map(Imported._make, statements))])
        return result

    def put(self, result: FileResult, phase: str) -> None:
        if (used := result.dependencies) is None:
            return
        self._is_changed = True
        for word, names in used.words.items():
            self._project.words.known[word] = dict.fromkeys(self._paths[name] for name in names)
        self._fingerprints.on_disk.update(used.on_disk)
        replies = {q: self._number((*q, answer)) for q, answer in sorted(used.fingerprints.items())}
        parsed = (sorted(map(str, paths)) for paths in (result.consulted, result.skimmed))
        rest = result.skipped, result.proposals, result.digests, result.incomplete, result.verdicts
        outline = [*result.outline[:-1], list(map(list, result.outline.imports))]
        entry = [
            self._layout,
            [list(result.imports), outline, encode(rest) if any(rest) else None],
            b" ".join(sorted(result.sought)).decode(),
            list(replies.values()),
            *([replies[CONTENT, name] for name in names] for names in parsed),
        ]
        self._use(f"{result.path}\0{phase}", entry)

    def _number(self, reply: Reply) -> int:
        if reply not in self._numbers:
            self._numbers[reply] = len(self._replies)
            self._replies.append(reply)
        return self._numbers[reply]

    def is_sound_edit(self, before: SourceFile, after: SourceFile) -> bool:
        """Spares the compiler the edits that it has passed before."""
        key = fingerprint([after.path, digest(before.data).hex(), digest(after.data).hex()])
        if key not in self._sound:
            if not after.is_sound_edit_of(before):
                return False
            self._sound[key] = None
            self._is_changed = True
        return True

    def _use(self, name: str, entry: Entry) -> None:
        if entry not in (used := self._used.setdefault(name, [])):
            used.append(entry)

    def save(self) -> None:
        """Writes the record. The object cannot be used afterwards."""
        # What was learnt of a file that changed meanwhile may be of either version.
        if not self._is_changed or any(stamp(n) != s for n, s in self._stamps.items()):
            return
        names = (name for name in self._older | self._used if name.split("\0")[0] in self._paths)
        entries = {name: self._entries(name) for name in names}
        replies = self._drop_unused_replies([entry for each in entries.values() for entry in each])
        asked = {reply[1] for reply in replies if reply[0] == WORD}
        known = self._project.words.known
        number = {path: at for at, path in enumerate(self._paths.values())}
        settled = {name: s for name, s in self._stamps.items() if is_settled(s, self._stamped_at)}
        on_disk = self._fingerprints.on_disk
        record = {
            "files": [[name, settled.get(name), on_disk.get(name)] for name in self._paths],
            "words": {
                word: [number[path] for path in known[word]] for word in asked & known.keys()
            },
            "replies": replies,
            "entries": entries,
            "sound": list(self._sound)[-_MOST_EDITS_KEPT:],
        }
        cache_folder.save(self._name, record)

    def _drop_unused_replies(self, entries: Sequence[Entry]) -> list[Reply]:
        """Returns those that are left, and renumbers the entries."""
        used = sorted(set[int]().union(*(entry[3] for entry in entries)))
        if len(used) < len(self._replies):
            renumbered = {old: new for new, old in enumerate(used)}.__getitem__
            for entry in entries:
                entry[3:] = (list(map(renumbered, numbers)) for numbers in entry[3:])
        return [self._replies[number] for number in used]

    def _entries(self, name: str) -> list[Entry]:
        older = self._older.get(name, [])
        if (used := self._used.get(name)) is None:
            return older
        return used + [entry for entry in older if entry not in used][:_OLDER_ENTRIES_KEPT]


def _top(names: Sequence[str]) -> str:
    """Returns the common folder of sorted names, which is that of the first and the last."""
    return os.path.commonpath([names[0], names[-1]]) if names else ""
