"""Reads a library's catalogue file. Its changes are parsed only once a project uses the library."""

from __future__ import annotations

import importlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autofix.errors import AutofixError
from autofix.libraries import schema
from autofix.semantic.packages import Package

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

if TYPE_CHECKING:
    from autofix.libraries.changes import Change

_FIRST_CHANGE = re.compile(r"^[ \t]*\[\[? *change *\]|\Z", re.MULTILINE)
_OWN_TABLE = re.compile(rb"\[ *library *\]|\[\[ *change *\]\]")


def is_catalogue(file: Path) -> bool:
    """A package may have TOML files for other purposes."""
    return file.is_file() and bool(_OWN_TABLE.search(file.read_bytes()))


class Catalogue:
    def __init__(self, file: Path, home: str = "") -> None:
        """`home` is the Python package that holds the file and its hooks, if it is in one."""
        self.file, self._home = file, home
        with self._naming(""):
            text = file.read_text("utf-8-sig")
            head = _FIRST_CHANGE.split(text, maxsplit=1)[0]
            # The blank lines keep the line numbers of the parser's errors right.
            self._body = "\n" * head.count("\n") + text[len(head) :]
            tables = tomllib.loads(head)
            schema.check(tables, schema.FILE, "library")
        self.library, self.examples = tables["library"], tables.get("examples", {})
        self.rules: dict[str, dict[str, str]] = tables.get("rules", {})
        with self._naming("[library]: "):
            schema.check(self.library, schema.LIBRARY, "name", "releases")
        self.package = Package(self.library, self._removed_names, self._successors, self._called)
        self.load = cache(self._load)

    @cached_property
    def changes(self) -> list[Change]:
        from autofix.libraries.changes import Change

        with self._naming(""):
            tables = tomllib.loads(self._body)
            if late := sorted(tables.keys() - {"change"}):
                raise ValueError(f"[{late[0]}] must come before the first [[change]]")
            if not isinstance(tables.get("change", []), list):
                raise ValueError("a change starts with [[change]], in double brackets")
        found = []
        for number, table in enumerate(tables.get("change", []), 1):
            with self._naming(f"change {number}: "):
                found.append(Change(table, self.package, self.load))
        return found

    @cached_property
    def by_word(self) -> dict[bytes, list[Change]]:
        """The changes that a file with a word may be affected by."""
        found = defaultdict[bytes, list["Change"]](list)
        for change in self.changes:
            for word in change.words | change.keywords:
                found[word.encode()] += change.stages
        return dict(found)

    def verify(self) -> None:
        """Checks all that a run would only read on demand."""
        from autofix.libraries.verification import verify_change, verify_library, verify_rule

        with self._naming("[library]: "):
            verify_library(self.package, self.library)
        with self._naming("[examples]: "):
            schema.check(self.examples, schema.EXAMPLES)
        for id, table in self.rules.items():
            with self._naming(f"[rules.{id}]: "):
                verify_rule(table)
                if "explain" in table:
                    self.load("explain", table["explain"])
        for number, change in enumerate(self.changes, 1):
            with self._naming(f"change {number}: "):
                verify_change(change, max(self.package.releases))

    def _removed_names(self) -> dict[str, str]:
        return {
            name: change.broke_in
            for change in self.changes
            if change.kind == "name" and not change.still_works
            if change["severity"] != "warning" and not change.back_in
            if not (change["hidden"] or change["raises"])
            for name in change.names
        }

    def _successors(self) -> dict[str, str]:
        return {
            name.replace(":", ".").rstrip("."): change.needs or change.broke_in
            for change in self.changes
            if change.kind in ("name", "call")
            for name in change.successors.values()
        }

    def _called(self) -> list[str]:
        calls = (each for each in self.changes if each.kind in ("call", "method"))
        return [name for each in calls for name in (*each.names, *each.members)]

    def _load(self, key: str, name: str) -> Any:
        """`module.function` names a hook beside the file, or a definition in `restored`."""
        module, _, member = name.rpartition(".")
        try:
            if key == "restore":
                from autofix.libraries.restored_files import restored_definition

                return restored_definition(self.file, name)
            if self._home:
                return vars(importlib.import_module(f"{self._home}.{module}"))[member]
            import runpy

            return runpy.run_path(str(self.file.with_name(f"{module}.py")))[member]
        except Exception as problem:
            raise ValueError(f"the {key} {name!r} does not load: {problem!r}") from problem

    @contextmanager
    def _naming(self, place: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as problem:
            raise AutofixError(f"{self.file}: {place}{problem}") from problem
