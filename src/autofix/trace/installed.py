"""Looks for the cause of an error in the installed packages that it came from. None is edited."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from autofix.engine.changeset import ChangeSet
from autofix.engine.config import load_settings
from autofix.engine.diagnostics import Diagnostic
from autofix.engine.planning import plan
from autofix.engine.registry import known_packages
from autofix.engine.settings import Settings
from autofix.environment.distributions import Distribution, installed_on
from autofix.report.installed import InstalledFault
from autofix.semantic.target import Target
from autofix.source.file import Unreadable
from autofix.source.reading import read_stored
from autofix.source.words import words_in
from autofix.trace.pasted import Pasted, PastedFrame
from autofix.trace.suspects import is_certain, suspects

# These raise the errors that other code causes.
_BASES = ("torch", "numpy")
_MOST_FILES = 4
_NEXT_TRACEBACK = re.compile(r"Traceback \(most recent|The above exception|During handling of")
_PYTHON = re.compile(r"/python(\d\.\d+)/\w+-packages/")


def installed_fault(error: Pasted, sites: Sequence[str] = ()) -> InstalledFault | None:
    """`sites` are the folders in which to look for a file that is not where the error has it."""
    frames = [*{frame.parts: frame for frame in _failing(error)}.values()][-_MOST_FILES:]
    faults = []
    for frame in reversed(frames):
        faults.append(_examined(frame, error, sites))
        if faults[-1].is_certain:
            return faults[-1]
    return max(faults, key=lambda fault: fault.finding is not None, default=None)


def _failing(error: Pasted) -> Iterator[PastedFrame]:
    """Yields the installed frames that each traceback ends with. Those before only called."""
    run = list[PastedFrame]()
    for frame in error.frames:
        if not frame.is_installed:
            run = []
        elif frame.site and frame.parts[0] not in _BASES:
            run.append(frame)
        if _NEXT_TRACEBACK.search(frame.code):
            yield from run
            run = []
    yield from run


def _examined(frame: PastedFrame, error: Pasted, sites: Sequence[str]) -> InstalledFault:
    egg = frame.parts[: frame.parts[0].endswith(".egg")]
    top, name = frame.parts[len(egg)].removesuffix(".py"), "/".join(frame.parts)
    folders = (Path(os.path.abspath(os.path.expanduser(each))) for each in (frame.site, *sites))
    if not (site := next((each for each in folders if os.path.isfile(each / name)), None)):
        return InstalledFault(top, "", name, frame.line, is_here=False)
    file, installed = site / name, installed_on([str(site.joinpath(*egg)), str(site)])
    owners = (each for each in installed.values() if top in each.modules)
    owner = max(owners, key=lambda each: _records(each, name), default=None)
    fault = InstalledFault(owner.name if owner else top, owner.version if owner else "", str(file))
    known = Target.parse([], known_packages(cached=True))
    target = _target(file, {top, "torch"}, installed, known)
    # An environment inside a project would get its settings, which are not meant for this file.
    saved = load_settings(file.parent)
    changes = plan([file], Settings(target=target, cache=saved.cache, isolated=True))
    if not (found := suspects(error, changes)):
        return replace(fault, line=frame.line)
    package, python = known.distribution(fault.package), _python_of(site)
    return replace(
        fault,
        line=found[0].location.line,
        finding=found[0],
        changes=changes,
        is_certain=is_certain(error, found, changes),
        newest="{}.{}".format(*known.newest(package.name)) if package else "",
        upgrade=shlex.join([python, "-m", "pip", "install", "--upgrade", fault.package]),
        command=_command(file, found[0], changes, target, saved),
    )


def _records(distribution: Distribution, name: str) -> bool:
    """Whether it installed this file. Several may share a top-level package."""
    try:
        return os.fsencode(name) in read_stored(distribution.metadata / "RECORD")
    except Unreadable:
        return False


def _target(
    file: Path, modules: set[str], installed: dict[str, Distribution], known: Target
) -> list[str]:
    """The installed releases of what the file uses, as the mended copy has to run with those."""
    try:
        modules |= {word.decode(errors="replace") for word in words_in(read_stored(file))}
    except Unreadable:
        return []
    versions = {
        name: each.version
        for name, each in installed.items()
        if (package := known.distribution(name)) and not modules.isdisjoint(package.imports)
    }
    if python := _PYTHON.search(file.as_posix()):
        versions["python"] = python[1]
    return list(known.requirements_for(versions))


def _python_of(site: Path) -> str:
    choices = (site / "../../../bin/python", site / "../../Scripts/python.exe")
    return next(filter(os.path.isfile, map(os.path.normpath, choices)), "python")


def _command(
    file: Path, finding: Diagnostic, changes: ChangeSet, target: Sequence[str], saved: Settings
) -> str:
    """`saved` are the settings that the command will find, and has to overrule."""
    if not finding.fix:
        return ""
    asked = ["--no-unsafe-fixes"] if saved.unsafe_fixes else []
    if finding.id not in changes.applied:
        asked = ["--select", finding.rule, "--unsafe-fixes"]
    elif saved.select or saved.ignore:
        asked += ["--select", ",".join(sorted({each.rule for each in changes.fixed}))]
    targets = (word for each in target for word in ("--target", each))
    return shlex.join(["autofix", "fix", "--in-place", *asked, *targets, str(file)])
