"""Short forms of what a project answers, to tell later whether it would answer the same."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from autofix.engine.proposal import Evidence, digest
from autofix.semantic.project import (
    CONTENT,
    FILES,
    IMPORT,
    MEMBER,
    PACKAGES,
    ROOTS,
    SIZE,
    Project,
    Question,
)
from autofix.semantic.searches import TEXT, WORD
from autofix.source.file import Unreadable

ABOUT_LAYOUT = frozenset({FILES, IMPORT, MEMBER, PACKAGES, SIZE})
"""These answers follow from the list of files."""


def short(texts: Iterable[object]) -> str:
    return digest(os.fsencode("\0".join(map(str, texts)))).hex()


class Answers:
    def __init__(self, project: Project) -> None:
        self.on_disk: dict[str, str] = {}
        """The answers about unedited contents, by path."""
        self._project = project
        self._shortened: dict[Question, tuple[object, str]] = {}
        self.paths = {str(path): path for path in project.files}
        """The files that the run began with, by name."""
        self._told = set[Question]()

    def evidence(self) -> Evidence:
        """Of the check that has just ended."""
        asked, known = list(self._project.asked), self._project.searches.known
        answers = {question: self.to(question) for question in asked}
        new = [each for each in asked if each[0] in (WORD, TEXT) and each not in self._told]
        self._told.update(new)
        read = (each[1] for each in asked if each[0] == CONTENT and each[1] in self.on_disk)
        return Evidence(
            answers,
            {search: list(map(str, known[search])) for search in new},
            {name: self.on_disk[name] for name in read},
        )

    def to(self, question: Question) -> str:
        project = self._project
        kind, *arguments = question
        if kind == CONTENT:
            return self._content(question)
        if kind == IMPORT:
            return str(project.layout.find(arguments[0], arguments[1], int(arguments[2])))
        if kind == MEMBER:
            return str(project.layout.below(Path(arguments[0]), arguments[1:]))
        if kind == PACKAGES:
            return short(project.packages)
        if kind == ROOTS:
            return short(project.roots)
        if kind == SIZE:
            return str(project.size)
        found = project.files if kind == FILES else project.searches.find(question)
        if self._shortened.get(question, (None,))[0] is not found:
            self._shortened[question] = found, short(found)
        return self._shortened[question][1]

    def _content(self, question: Question) -> str:
        project, name = self._project, question[1]
        path = self.paths.get(name) or Path(name)
        if path not in project.layout.known:
            return "no such file"
        if (data := project.edited.get(path)) is not None:
            if self._shortened.get(question, (None,))[0] is not data:
                self._shortened[question] = data, digest(data).hex()
            return f"{self._shortened[question][1]} edited, {path in project.translated}"
        if name not in self.on_disk:
            try:
                self.on_disk[name] = digest(project.read(path)).hex()
            except Unreadable as problem:
                return str(problem)
        return self.on_disk[name]
