"""Fingerprints of the project's replies to queries, which show later if a reply has changed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from autofix.engine.proposal import Dependencies, digest
from autofix.semantic.project import (
    CONFIG,
    CONTENT,
    DATE,
    FILES,
    IMPORT,
    MEMBER,
    OPTIONS,
    PIN,
    ROOTS,
    WORD,
    Project,
    Query,
)
from autofix.source.file import Unreadable

ABOUT_LAYOUT = frozenset({FILES, IMPORT, MEMBER})
"""The replies to these queries follow from the list of files."""


def fingerprint(texts: Iterable[object]) -> str:
    return digest(os.fsencode("\0".join(map(str, texts)))).hex()


class Fingerprints:
    def __init__(self, project: Project) -> None:
        self.on_disk: dict[str, str] = {}
        """The fingerprints of unedited files, by name."""
        self.paths = {str(path): path for path in project.files}
        """The files that the run began with, by name."""
        self._project = project
        self._latest: dict[Query, tuple[object, str]] = {}
        self._words_sent = set[str]()

    def dependencies(self) -> Dependencies:
        """Returns those of the check that has just ended."""
        replies = {query: self.of(query) for query in list(self._project.asked)}
        words = {query[1] for query in replies if query[0] == WORD} - self._words_sent
        self._words_sent |= words
        read = (query[1] for query in replies if query[0] == CONTENT)
        return Dependencies(
            replies,
            {word: list(map(str, self._project.words.known[word])) for word in words},
            {name: self.on_disk[name] for name in read if name in self.on_disk},
        )

    def of(self, query: Query) -> str:
        project = self._project
        kind, *arguments = query
        if kind == CONTENT:
            return self._of_content(query)
        if kind == IMPORT:
            return str(project.layout.candidate(arguments[0], arguments[1], int(arguments[2])))
        if kind == MEMBER:
            return str(project.layout.below(Path(arguments[0]), arguments[1:]))
        if kind == DATE and project.dating:
            return fingerprint(project.dating().verdict(Path(arguments[0]), arguments[1]))
        if kind == PIN and project.dating:
            return fingerprint(project.dating().pinned(Path(arguments[0]), arguments[1]))
        if kind == CONFIG:
            return fingerprint(sorted(project.config_keys(arguments[0])))
        if kind == OPTIONS:
            return fingerprint(
                (path, digest(data)) for path, data in project.option_texts().items()
            )
        if kind == ROOTS:
            return fingerprint(project.roots)
        return self._hashed(query, project.words.find(*arguments) if arguments else project.files)

    def _of_content(self, query: Query) -> str:
        project, name = self._project, query[1]
        path = self.paths.get(name) or Path(name)
        if path not in project.layout.known:
            return "no such file"
        if path in project.edited:
            edited = self._hashed(query, project.edited[path])
            return f"{edited} edited, {path in project.translated}"
        if name not in self.on_disk:
            try:
                self.on_disk[name] = digest(project.read(path)).hex()
            except Unreadable as problem:
                return str(problem)
        return self.on_disk[name]

    def _hashed(self, query: Query, reply: bytes | Iterable[Path]) -> str:
        """Hashes a reply once, however many checks depend on it."""
        if self._latest.get(query, (None,))[0] is not reply:
            hashed = digest(reply).hex() if isinstance(reply, bytes) else fingerprint(reply)
            self._latest[query] = reply, hashed
        return self._latest[query][1]
