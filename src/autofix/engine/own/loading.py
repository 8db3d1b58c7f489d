"""Runs a file that the user named, or an installed module, and collects its codemods."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from autofix.engine.own.bowler_queries import disarmed_bowler, query_rules
from autofix.engine.own.libcst_codemods import class_rules
from autofix.engine.own.output import printing_to_stderr
from autofix.engine.proposal import digest
from autofix.errors import AutofixError
from autofix.libraries.catalogue import Catalogue
from autofix.libraries.catalogue_rules import own_catalogue_rules
from autofix.rules.rule import Rule


def rules_in_file(file: Path) -> Sequence[Rule]:
    try:
        return (_read if file.suffix == ".toml" else _run)(file, file.read_bytes())
    except OSError as problem:
        raise AutofixError(f"the codemod {file} cannot be read: {problem.strerror}") from problem


def installed_rules(imported: Callable[[], Iterable[ModuleType]]) -> list[Rule]:
    """Collects the rules of the modules that `imported` imports one by one."""
    rules = []
    with printing_to_stderr(), disarmed_bowler() as executed:
        for module in imported():
            rules += _rules_in(module, executed)
            executed.clear()
    return rules


def _rules_in(module: ModuleType, executed: Sequence[Any]) -> list[Rule]:
    """`executed` are the Bowler queries that the module tried to run as it was imported."""
    written = [found for found in vars(module).values() if isinstance(found, Rule)]
    rules = [*written, *class_rules(module), *query_rules(module, executed)]
    _check_names(written)
    file = Path(module.__file__ or "").resolve()
    return [replace(rule, file=file) for rule in rules]


def _check_names(rules: Iterable[Rule]) -> None:
    for name in (name for rule in rules for name in (rule.id, rule.group)):
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise AutofixError(f"{name!r} cannot be an id or a group; use words joined by hyphens")


@cache
def _read(file: Path, content: bytes) -> tuple[Rule, ...]:
    """Reads a catalogue file once for each `content` that it has."""
    if not (rules := own_catalogue_rules(Catalogue(file))):
        raise AutofixError(f"{file} holds no [[change]]")
    _check_names(rules)
    return tuple(rules)


@cache
def _run(file: Path, code: bytes) -> tuple[Rule, ...]:
    module = ModuleType(f"autofix_codemod_{digest(os.fsencode(file)).hex()}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    with _as_script(file), printing_to_stderr(), disarmed_bowler() as executed:
        try:
            try:
                exec(compile(code, file, "exec", dont_inherit=True), vars(module))
            except SystemExit as end:
                # Bowler scripts end in `sys.exit(query.retcode)`.
                if end.code or not executed:
                    raise
            rules = _rules_in(module, executed)
        except (Exception, SystemExit) as problem:
            why = explained(problem, file)
            raise AutofixError(f"the codemod {file} does not load: {why}") from problem
    if not rules:
        raise AutofixError(f"{file} holds no codemod: {_remedy(code)}")
    return tuple(rules)


def _remedy(code: bytes) -> str:
    if b"bowler" in code:
        return (
            "the file is imported, so neither `main()` nor the code under `__main__` runs. "
            "Make the query at module level, as in `query = Query().select_function(...)`"
        )
    if b"Transformer" in code:
        return (
            "a plain LibCST transformer is not run. Derive it from "
            "`libcst.codemod.VisitorBasedCodemodCommand`, whose constructor takes a context"
        )
    return (
        "it needs a function with `@rule`, a subclass of LibCST's `Codemod`, or a Bowler `Query`, "
        "at module level. To run a `Codemod` that it imports, subclass that"
    )


@contextmanager
def _as_script(file: Path) -> Iterator[None]:
    """Lets the file import its neighbours. They hide no installed module and get no bytecode."""
    saved = sys.argv, sys.dont_write_bytecode
    sys.argv, sys.dont_write_bytecode = [str(file), "."], True
    sys.path.append(folder := str(file.parent))
    try:
        yield
    finally:
        sys.argv, sys.dont_write_bytecode = saved
        if folder in sys.path:
            del sys.path[-1 - sys.path[::-1].index(folder)]


def explained(problem: BaseException, file: Path | None) -> str:
    """Describes an error in one line, with the codemod's last line that it passed through."""
    if isinstance(problem, AutofixError):
        return str(problem)
    text = ": ".join(filter(None, [type(problem).__name__, " ".join(str(problem).split())]))
    steps = traceback.walk_tb(problem.__traceback__)
    lines = [line for frame, line in steps if frame.f_code.co_filename == str(file)]
    return f"{text} ({file.name}, line {lines[-1]})" if file and lines else text
