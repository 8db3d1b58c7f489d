"""The arguments that every scanning command shares, and the run that they describe."""

from __future__ import annotations

import functools
import glob
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import click

from autofix import ChangeSet, Diagnostic, Settings, load_settings
from autofix.cli.protection import warn_of_unfinished_runs
from autofix.cli.terminal import progress_bar
from autofix.engine.earlier import Earlier
from autofix.engine.own.output import printing_to_stderr
from autofix.engine.planning import plan_on

Command = Callable[..., None]


@dataclass(frozen=True)
class Scan:
    paths: Sequence[Path]
    folder: Path
    """The innermost folder that holds all the paths."""
    settings: Settings
    refuses_unsafe: bool
    """Whether --no-unsafe-fixes was given."""
    verbose: bool = False
    arguments: Sequence[str] = ()
    """The paths and options that make another command see the same code."""

    def plan(self, earlier: Earlier | None = None) -> ChangeSet:
        with progress_bar() as progress, printing_to_stderr():
            return plan_on(earlier or Earlier(), self.paths, self.settings, progress)


def finish(changes: ChangeSet, open_findings: Iterable[Diagnostic]) -> NoReturn:
    has_errors = any(finding.severity == "error" for finding in open_findings)
    sys.exit(1 if has_errors or changes.skipped or changes.held_back else 0)


class _Paths(click.Argument):
    """Expands `~` and patterns, which the shells of Windows leave to the program."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if isinstance(value, tuple | list):
            value = [path for word in map(str, value) for path in _expanded(word)]
        return super().type_cast_value(ctx, value)


def _expanded(word: str) -> list[str]:
    found = [] if os.path.lexists(word) else glob.glob(os.path.expanduser(word), recursive=True)
    return sorted(found) or [word]


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def _many(name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, metavar=metavar, multiple=True, help=help)


codemod_option = click.option(
    "--codemod",
    "codemods",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Also load this catalogue file, or this file of rules or codemods. May be repeated.",
)
_paths = click.argument(
    "paths", cls=_Paths, nargs=-1, type=click.Path(exists=True, readable=False, path_type=Path)
)
_shared = options(
    _many("--select", "RULES", "Run only these rule ids or groups, separated by commas."),
    _many("--ignore", "RULES", "Do not run these rule ids or groups."),
    _many("--exclude", "GLOB", "Leave out matching files and folders. May be repeated."),
    _many("--target", "RANGE", "Versions to run on, as 'torch>=1.8'. May be repeated."),
    _many("--from", "PKG==VERSION", "The release that the code was written for. May be repeated."),
    click.option(
        "--python", metavar="PATH", help="Check against the packages of this interpreter."
    ),
    click.option(
        "--download",
        is_flag=True,
        help="Restore what is gone from old releases on pip's index.",
    ),
    codemod_option,
    click.option(
        "--unsafe-fixes/--no-unsafe-fixes",
        default=None,
        help="Also apply fixes that rest on a stated assumption.",
    ),
    click.option(
        "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Number of worker processes."
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    click.option("--verbose", "-v", is_flag=True, help="Shorten and fold nothing in the report."),
)


def scanning(command: Command) -> Command:
    """Adds the shared arguments to a command, which gets them as one `Scan`."""
    return _paths(scanning_here(command))


def scanning_here(command: Command) -> Command:
    """Adds the shared options without PATHS, for a command that has other arguments."""

    @functools.wraps(command)
    def with_scan(paths: Sequence[Path] = (), **given: Any) -> None:
        arguments, verbose = _arguments(paths, given), given.pop("verbose")
        paths = paths or [Path()]
        common = Path(os.path.commonpath([os.path.realpath(path) for path in paths]))
        folder = common if common.is_dir() else common.parent
        warn_of_unfinished_runs(folder)
        refuses_unsafe = given["unsafe_fixes"] is False
        settings = _overridden(load_settings(folder), given)
        command(Scan(paths, folder, settings, refuses_unsafe, verbose, arguments), **given)

    return _shared(with_scan)


def _arguments(paths: Sequence[Path], given: dict[str, Any]) -> list[str]:
    words = ["./" * str(path).startswith("-") + str(path) for path in paths if path != Path()]
    values = {key: given[key] for key in ("select", "ignore", "exclude", "target", "from")}
    values |= {"codemod": given["codemods"], "python": filter(None, [given["python"]])}
    words += [word for key in values for value in values[key] for word in (f"--{key}", str(value))]
    unsafe = {True: ["--unsafe-fixes"], False: ["--no-unsafe-fixes"], None: []}
    return [*words, *["--download"] * given["download"], *unsafe[given["unsafe_fixes"]]]


def _overridden(saved: Settings, given: dict[str, Any]) -> Settings:
    """Takes the shared options out of `given`. `ignore` and `exclude` add; the others replace."""
    select, ignore = (
        tuple(name for value in given.pop(key) for name in value.replace(",", " ").split())
        for key in ("select", "ignore")
    )
    unsafe_fixes = given.pop("unsafe_fixes")
    return replace(
        saved,
        select=select or saved.select,
        ignore=(*(name for name in saved.ignore if name not in select), *ignore),
        exclude=(*saved.exclude, *map(_from_here, given.pop("exclude"))),
        target=given.pop("target") or saved.target,
        written_for=given.pop("from") or saved.written_for,
        python=given.pop("python"),
        download=given.pop("download"),
        unsafe_fixes=saved.unsafe_fixes if unsafe_fixes is None else unsafe_fixes,
        jobs=given.pop("jobs") or saved.jobs,
        cache=not given.pop("no_cache") and saved.cache,
        isolated=True,
        codemods=given.pop("codemods"),
    )


def _from_here(pattern: str) -> str:
    """Anchors a path at the working directory, and not at the settings file."""
    is_path = "/" in pattern.rstrip("/")
    return os.path.join(glob.escape(str(Path.cwd().resolve())), pattern) if is_path else pattern
