"""Each file's result from earlier runs, with all that its check asked of the project.

A check learns about the project through those questions alone. So while they get the same
answers, under the same rules and settings, it would give the same result.
"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autofix.analysis.project import CONTENT, Project
from autofix.engine.cache import folder
from autofix.engine.cache.answers import ABOUT_LAYOUT, Answers, short
from autofix.engine.cache.encoding import decode, encode
from autofix.engine.cache.stamps import is_settled, stamp
from autofix.engine.proposal import FileResult, digest
from autofix.source.file import SourceFile

# Beside those of this run, for a change that is undone, or another branch.
_OLDER_ENTRIES_KEPT = 2
_MOST_EDITS_KEPT = 5_000
_EMPTY: dict[str, Any] = {"files": [], "searches": [], "entries": {}, "sound": []}

Entry = list[Any]
"""The list of files in short; each question, ending in its answer; consulted files; the rest."""


class Results:
    def __init__(self, project: Project, answers: Answers, key: Sequence[str]) -> None:
        """`key` stands for the rules and the settings."""
        self._project, self._answers = project, answers
        self._paths = {str(path): path for path in project.files}
        self._listing = project.layout, short(self._paths)
        self._name = short([_top(list(self._paths)), *key])
        self._stamped_at = time.time_ns()
        self._stamps = {name: stamp(name) for name in self._paths}
        record = folder.load(self._name) or _EMPTY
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

    def get(self, path: Path) -> FileResult | None:
        name = str(path)
        for entry in (*self._used.get(name, ()), *self._older.get(name, ())):
            layout, questions, consulted, rest = entry
            is_laid_out_alike = layout == self._layout
            if all(
                (is_laid_out_alike and question[0] in ABOUT_LAYOUT)
                or self._answers.to(tuple(question[:-1])) == question[-1]
                for question in questions
            ):
                entry[0] = self._layout
                self._use(name, entry)
                skipped, proposals, digests = decode(rest) if rest else (None, [], {})
                read = frozenset(self._paths.get(each) or Path(each) for each in consulted)
                return FileResult(path, proposals, skipped, read, digests)
        return None

    def put(self, result: FileResult) -> None:
        if (evidence := result.evidence) is None:
            return
        self._is_changed = True
        self._project.searches.known.update(
            (search, tuple(self._paths[name] for name in names))
            for search, names in evidence.searches.items()
        )
        self._answers.on_disk.update(evidence.on_disk)
        questions = [[*question, answer] for question, answer in sorted(evidence.answers.items())]
        rest = result.skipped, result.proposals, result.digests
        entry = [self._layout, questions, sorted(map(str, result.consulted))]
        self._use(str(result.path), [*entry, encode(rest) if any(rest) else None])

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
        # What was learnt of a file that changed meanwhile may be of either version.
        if not self._is_changed or any(stamp(n) != s for n, s in self._stamps.items()):
            return
        entries = {name: kept for name in self._paths if (kept := self._entries(name))}
        asked = {tuple(q[:-1]) for each in entries.values() for entry in each for q in entry[1]}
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
            "entries": entries,
            "sound": list(self._sound)[-_MOST_EDITS_KEPT:],
        }
        folder.save(self._name, record)

    def _entries(self, name: str) -> list[Entry]:
        older = self._older.get(name, [])
        if (used := self._used.get(name)) is None:
            return older
        return used + [entry for entry in older if entry not in used][:_OLDER_ENTRIES_KEPT]


def _top(names: Sequence[str]) -> str:
    """`names` are sorted, so all share what the first and the last do."""
    return os.path.commonpath([names[0], names[-1]]) if names else ""
