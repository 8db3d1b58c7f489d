"""Tells which release a file was written for: by `--from`, its imports, pins or dates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from autofix.errors import AutofixError
from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, unknown
from autofix.semantic.dead_imports import DeadImports
from autofix.semantic.packages import Package, Release
from autofix.semantic.target import Target, split_release
from autofix.source.file import Unreadable
from autofix.source.former_pins import FormerPins
from autofix.source.history import history_of, repository_of
from autofix.source.pins import Pin, pins_in, pins_of_notebook
from autofix.source.reading import read_source
from autofix.source.requirements import NEWEST, OLDEST, Requirement, canonical, parse_requirement
from autofix.source.written import holder

# People go on installing the old release for a while, and old code is put into new repositories.
_WELL_AFTER = timedelta(days=365)
_VENDORED = re.compile(r"(?i)_?(?:vendor(?:ed)?|(?:third|3rd)[-_]?party|extern(?:als?)?)")
_PATCH = re.compile(r"==\s*(\d+)\.(\d+)\.(\d+)")
_EXACT = re.compile(r"\s*[A-Za-z][\w.-]*\s*==\s*\d+(?:\.(?:[x*]|\d[\w.*+-]*))?\s*")


class Verdict(NamedTuple):
    """Whether a file predates a release, and what says so."""

    answer: Answer
    basis: Literal["from", "import", "pin", "dates", "nothing"]
    evidence: str = ""
    seems: Literal["older", "newer", ""] = ""
    """What dates suggest. They prove nothing."""


class Clues(NamedTuple):
    """What a project says of the release of one distribution that a file was written for."""

    pins: tuple[Pin, ...]
    """That of `--from`, or else those of the nearest folder that bounds the release."""
    cited: str
    is_stated: bool
    day: date | None
    """When the code of the file's repository last changed."""
    is_doubtful: bool = False
    """The pin holds only for some Pythons, or autofix raised it and the file was edited since."""


class Dating:
    def __init__(
        self,
        target: Target,
        stated: Sequence[str],
        files: Sequence[Path],
        roots: Sequence[Path],
        takes_any: bool = False,
    ) -> None:
        """If it `takes_any`, `stated` may name a distribution outside the catalogue."""
        self._dead_imports = DeadImports(files, roots)
        self._target, self.files, self.roots = target, files, roots
        self._stated = _stated(stated, target, takes_any)
        self._pins_in, self._history_of = cache(pins_in), cache(history_of)
        self._pins_of_notebook = cache(_pins_of_notebook)
        self._former, self._is_older_than = FormerPins(), cache(self._has_dead_import)
        self.verdict, self.clues = cache(self._verdict), cache(self._clues)

    def _clues(self, file: Path, distribution: str) -> Clues:
        root, name = self._root_of(file), _key(distribution, self._target)
        top = repository_of(file, root)
        day = history.last if top and (history := self._history_of(top)) else None
        if stated := self._stated.get(name):
            return Clues((stated,), _cited(stated, root), True, day)
        for pins in self._pins_around(file, root, is_same=False):
            named = (pin for pin in pins if _key(pin.requirement.name, self._target) == name)
            if own := tuple(pin for pin in named if pin.requirement[1:] != (OLDEST, NEWEST)):
                is_outdated = not any(own[0] in each for each in self._pins_around(file, root))
                is_partial = len(own) == 1 and own[0].is_conditional
                return Clues(own, _cited(own[0], root), False, day, is_outdated or is_partial)
        return Clues((), "", False, day)

    def pinned(self, file: Path, distribution: str) -> tuple[int, ...]:
        """The numbers of the one release that `--from` or a sure pin names, or else none."""
        clues = self.clues(file, distribution)
        found = [_PATCH.search(pin.text) for pin in clues.pins]
        if clues.is_doubtful or len(found) != 1 or not found[0]:
            return ()
        return tuple(map(int, found[0].groups()))

    def _root_of(self, file: Path) -> Path:
        return next((root for root in self.roots if file.is_relative_to(root)), file.parent)

    def _verdict(self, file: Path, since: str) -> Verdict:
        name, release = split_release(since)
        if (stated := self._stated.get(name)) and not _is_before(stated, release).is_unknown:
            return Verdict(_is_before(stated, release), "from", f"--from {stated.text}")
        root = self._root_of(file)
        nearest_first = list(self._pins_around(file, root))
        package = self._target.packages.get(name)
        verdict = None
        for pins in nearest_first:
            own = [pin for pin in pins if package and self._package(pin.requirement) is package]
            if verdict := _by_pins(own, release, root):
                break
        if verdict and verdict.answer.is_yes:
            return verdict
        # A file that cannot be imported on the pinned release was not written for it.
        if package and (gone := self._dead_imports.first(file, package, release)):
            place = file.relative_to(root).as_posix()
            return Verdict(YES, "import", f"the import of {gone} in {place}")
        # A file that was edited after autofix raised its pin may hold old code and new.
        for pins in self._pins_around(file, root, is_same=False):
            own = [pin for pin in pins if package and self._package(pin.requirement) is package]
            former = _by_pins(own, release, root)
            if former and former.answer.is_yes:
                return _suspicion("older", former.evidence)
            if former:
                break
        if verdict:
            return verdict
        if day := package and _day_of(package, release):
            pins = [*self._stated.values(), *(pin for pins in nearest_first for pin in pins)]
            others = [pin for pin in pins if self._package(pin.requirement) is not package]
            verdict = self._by_history(file, day, root, name)
            if verdict := verdict or self._by_other_pins(others, day, root):
                return verdict
        return Verdict(UNKNOWN, "nothing")

    def _pins_around(self, file: Path, root: Path, is_same: bool = True) -> Iterator[list[Pin]]:
        """Yields the nearest first. Those that autofix raised are as `FormerPins` gives them."""
        file = holder(file)
        own = self._pins_of_notebook(file)
        folders = (self._pins_in(each, root) for each in file.parents if each.is_relative_to(root))
        return (self._former.restored(pins, file, root, is_same) for pins in (own, *folders))

    def _package(self, requirement: Requirement) -> Package | None:
        return self._target.distribution(requirement.name)

    def _by_other_pins(self, pins: Sequence[Pin], day: date, root: Path) -> Verdict | None:
        """Suspects old code if each pinned library had a newer release before `day`.

        New pins suggest nothing, since bots raise them in code that nobody runs.
        """
        dated = {}
        for pin in pins:
            _, first, stop = pin.requirement
            if (package := self._package(pin.requirement)) and package.name != "python":
                if (_day_of(package, first) or date.min) > day:
                    return None
                if stop != NEWEST:
                    dated[pin] = _day_of(package, stop) or date.max
        if not dated or max(dated.values()) > day:
            return None
        newest = _cited(max(dated, key=dated.__getitem__), root)
        return _suspicion("older", f"{newest} is older")

    def _by_history(self, file: Path, day: date, root: Path, name: str) -> Verdict | None:
        top = repository_of(file := holder(file), root)
        if not top or not (history := self._history_of(top)) or str(file) not in history.files:
            return None
        if history.last < day:
            return _suspicion("older", f"the code last changed on {history.last}")
        is_vendored = any(map(_VENDORED.fullmatch, file.relative_to(top).parts))
        first = history.first
        if first and day + _WELL_AFTER < first < date.today() - _WELL_AFTER and not is_vendored:
            is_older = self._is_older_than(top, name, first - _WELL_AFTER)
            return None if is_older else _suspicion("newer", f"the history begins on {first}")
        return None

    def _has_dead_import(self, top: Path, name: str, day: date) -> bool:
        """Whether a repository imports something that the package had lost by that day."""
        package = self._target.packages[name]
        earlier = [each for each, out in package.releases.items() if out and out < day.isoformat()]
        files = (each for each in self.files if earlier and each.is_relative_to(top))
        return any(self._dead_imports.first(each, package, earlier[-1]) for each in files)


def _key(distribution: str, target: Target) -> str:
    """One name for all the spellings of a distribution."""
    package = target.distribution(distribution)
    return package.name if package else canonical(distribution)


def _stated(values: Sequence[str], target: Target, takes_any: bool) -> dict[str, Pin]:
    """Reads the values of `--from`."""
    stated: dict[str, Pin] = {}
    for value in values:
        if not _EXACT.fullmatch(value) or not (requirement := parse_requirement(value)):
            raise AutofixError(f"from {value!r} is not one release such as torch==1.4")
        if not (takes_any or target.distribution(requirement.name)):
            known = ", ".join(sorted(target.packages))
            raise AutofixError(f"from {value!r} names none of {known}; others need --download")
        pin = Pin(requirement, value.strip(), Path(), None)
        other = stated.setdefault(_key(requirement.name, target), pin)
        if other.requirement[1:] != requirement[1:]:
            raise AutofixError(f"from {value!r} contradicts {other.text!r}")
    return stated


def _pins_of_notebook(file: Path) -> list[Pin]:
    try:
        return pins_of_notebook(read_source(file))
    except Unreadable:
        return []


def _is_before(pin: Pin, release: Release) -> Answer:
    _, first, stop = pin.requirement
    return YES if stop <= release else NO if first >= release else UNKNOWN


def _by_pins(pins: Sequence[Pin], release: Release, root: Path) -> Verdict | None:
    answers = {_is_before(pin, release): pin for pin in reversed(pins)}
    if YES in answers and NO in answers:
        evidence = f"{_cited(answers[YES], root)} contradicts {_cited(answers[NO], root)}"
        return Verdict(unknown(evidence), "nothing", evidence)
    for answer in answers.keys() - {UNKNOWN}:
        alike = [pin for pin in pins if _is_before(pin, release) == answer]
        # A pin for some Pythons says nothing of the others, unless they have one that agrees.
        if any(not pin.is_conditional for pin in alike) or len(alike) == len(pins) > 1:
            return Verdict(answer, "pin", _cited(alike[0], root))
    return None


def _cited(pin: Pin, root: Path) -> str:
    if pin.path == Path():
        return f"--from {pin.text}"
    line = f":{pin.line}" if pin.line else ""
    until = f" until {pin.until}" if pin.until else ""
    return f"{pin.text} in {pin.path.relative_to(root).as_posix()}{line}{until}"


def _day_of(package: Package, release: Release) -> date | None:
    """When the first release came out that is at least this one."""
    day = next((day for each, day in package.releases.items() if each >= release), "")
    return date.fromisoformat(day) if day else None


def _suspicion(seems: Literal["older", "newer"], evidence: str) -> Verdict:
    return Verdict(unknown(evidence), "dates", evidence, seems)
