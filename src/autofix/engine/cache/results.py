"""Each file's result from earlier runs, with all that its check asked of the project.

A check learns about the project through those questions alone. So while they get the same
answers, under the same rules and settings, it would give the same result.
"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from autofix.engine.cache import folder
from autofix.engine.cache.answers import ABOUT_LAYOUT, Answers, short
from autofix.engine.cache.encoding import decode, encode
from autofix.engine.cache.stamps import is_settled, stamp
from autofix.engine.proposal import FileResult, digest
from autofix.semantic.project import CONTENT, Project
from autofix.source.file import SourceFile

# Beside those of this run, for a change that is undone, or another branch.
_OLDER_ENTRIES_KEPT = 2
_MOST_EDITS_KEPT = 5_000
_EMPTY: dict[str, Any] = {"files": [], "searches": [], "facts": [], "entries": {}, "sound": []}

Fact = tuple[str, ...]
"""A question, then its answer. Many checks share one, so entries hold its number."""
Entry = list[Any]
"""The list of files in short; the facts; those that name the consulted files; the result."""


class Results:
    def __init__(self, project: Project, answers: Answers, key: Sequence[str]) -> None:
        """`key` stands for the rules and the settings."""
        self._project, self._answers = project, answers
        self._paths = answers.paths
        self._listing = project.layout, short(self._paths)
        self._name = short([_top(list(self._paths)), *key])
        self._stamped_at = time.time_ns()
        self._stamps = {name: stamp(name) for name in self._paths}
        record = folder.load(self._name) or _EMPTY
        self._facts: list[Fact] = list(map(tuple, record["facts"]))
        self._numbers = {fact: number for number, fact in enumerate(self._facts)}
        self._older: dict[str, list[Entry]] = record["entries"]
        self._used: dict[str, list[Entry]] = {}
        self._sound = dict.fromkeys(record["sound"])
        self._is_changed = self._catch_up(record["files"], record["searches"])

    @property
    def _layout(self) -> str:
        """The list of files in short. It grows when a fix makes a file."""
        if self._listing[0] is not self._project.layout:
            self._listing = self._project.layout, short(self._project.files)
        return self._listing[1]

    def _catch_up(self, files: list[list[str]], searches: list[list[Any]]) -> bool:
        """Takes over what is known of the files. Returns whether any has been touched since."""
        answers, paths = self._answers, self._paths
        changed, is_touched = dict(paths), len(files) != len(paths)
        for name, old_stamp, content in files:
            if name not in paths:
                is_touched = True
            elif old_stamp == self._stamps[name]:
                del changed[name]
                if content:
                    answers.on_disk[name] = content
            else:
                is_touched = True
                if content and content == answers.to((CONTENT, name)):
                    del changed[name]
        by_number = [paths.get(name) for name, _, _ in files]
        known = {
            tuple(search): tuple(filter(None, map(by_number.__getitem__, numbers)))
            for search, numbers in searches
        }
        self._project.searches.take_over(known, set(changed.values()))
        return is_touched

    def get(self, paths: Sequence[Path]) -> dict[Path, FileResult]:
        """Returns the results that hold for the project as it is now."""
        facts, layout, found = self._facts, self._layout, {}
        about_layout = {number for number, fact in enumerate(facts) if fact[0] in ABOUT_LAYOUT}

        @cache
        def holds(number: int) -> bool:
            return self._answers.to(facts[number][:-1]) == facts[number][-1]

        for path in paths:
            name = str(path)
            for entry in (*self._used.get(name, ()), *self._older.get(name, ())):
                doubtful = set(entry[1]) - about_layout if entry[0] == layout else entry[1]
                if all(map(holds, doubtful)):
                    entry[0] = layout
                    self._use(name, entry)
                    found[path] = self._result(path, entry)
                    break
        return found

    def _result(self, path: Path, entry: Entry) -> FileResult:
        skipped, proposals, digests, incomplete = decode(entry[3]) or (None, [], {}, ())
        names = (self._facts[number][1] for number in entry[2])
        consulted = frozenset(self._paths.get(name) or Path(name) for name in names)
        return FileResult(path, proposals, skipped, consulted, digests, incomplete=incomplete)

    def put(self, result: FileResult) -> None:
        if (evidence := result.evidence) is None:
            return
        self._is_changed = True
        self._project.searches.known.update(
            (search, tuple(self._paths[name] for name in names))
            for search, names in evidence.searches.items()
        )
        self._answers.on_disk.update(evidence.on_disk)
        facts = {q: self._number((*q, answer)) for q, answer in sorted(evidence.answers.items())}
        consulted = [facts[CONTENT, name] for name in sorted(map(str, result.consulted))]
        rest = result.skipped, result.proposals, result.digests, result.incomplete
        entry = [self._layout, list(facts.values()), consulted, encode(rest) if any(rest) else None]
        self._use(str(result.path), entry)

    def _number(self, fact: Fact) -> int:
        if fact not in self._numbers:
            self._numbers[fact] = len(self._facts)
            self._facts.append(fact)
        return self._numbers[fact]

    def is_sound_edit(self, before: SourceFile, after: SourceFile) -> bool:
        """Spares the compiler the edits that it has passed before."""
        key = short([after.path, digest(before.data).hex(), digest(after.data).hex()])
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
        entries = {name: kept for name in self._paths if (kept := self._entries(name))}
        facts = self._drop_unused_facts([entry for each in entries.values() for entry in each])
        asked = {fact[:-1] for fact in facts}
        known = self._project.searches.known
        number = {path: at for at, path in enumerate(self._paths.values())}
        record = {
            "files": [
                [
                    name,
                    s if is_settled(s, self._stamped_at) else "",
                    self._answers.on_disk.get(name),
                ]
                for name, s in self._stamps.items()
            ],
            "searches": [[s, [number[p] for p in known[s]]] for s in known if s in asked],
            "facts": facts,
            "entries": entries,
            "sound": list(self._sound)[-_MOST_EDITS_KEPT:],
        }
        folder.save(self._name, record)

    def _drop_unused_facts(self, entries: Sequence[Entry]) -> list[Fact]:
        """Gives those that are left, and renumbers the entries."""
        used = sorted(set[int]().union(*(entry[1] for entry in entries)))
        if len(used) < len(self._facts):
            renumbered = {old: new for new, old in enumerate(used)}.__getitem__
            for entry in entries:
                entry[1:3] = (list(map(renumbered, numbers)) for numbers in entry[1:3])
        return [self._facts[number] for number in used]

    def _entries(self, name: str) -> list[Entry]:
        older = self._older.get(name, [])
        if (used := self._used.get(name)) is None:
            return older
        return used + [entry for entry in older if entry not in used][:_OLDER_ENTRIES_KEPT]


def _top(names: Sequence[str]) -> str:
    """Returns the common folder of sorted names, which is that of the first and the last."""
    return os.path.commonpath([names[0], names[-1]]) if names else ""
