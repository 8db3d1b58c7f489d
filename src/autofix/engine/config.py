"""Reads `[tool.autofix]` from the nearest `pyproject.toml` that has it."""

from __future__ import annotations

import os
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from autofix.engine.settings import Settings
from autofix.errors import AutofixError

_LISTS = ("select", "ignore", "exclude", "target", "from")
_SWITCHES = ("unsafe-fixes", "no-cache")
_KEYS = (*_LISTS, *_SWITCHES, "jobs")


def load_settings(start: str | os.PathLike[str] = ".") -> Settings:
    """Looks in `start` and above it, up to the top of its repository."""
    origin = Path(os.path.realpath(start))
    for folder in (origin, *origin.parents):
        file = folder / "pyproject.toml"
        if (table := _read_table(file)) is not None:
            return _settings(table, file)
        if os.path.exists(folder / ".git"):
            break
    return Settings()


def _read_table(file: Path) -> object:
    if not os.path.isfile(file):
        return None
    try:
        data = file.read_bytes()
    except OSError as problem:
        raise AutofixError(f"{file}: {problem.strerror}") from problem
    # An old project's broken file is none of our business unless it addresses us.
    if b"autofix" not in data:
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    except ValueError as problem:
        raise AutofixError(f"{file} is not valid TOML: {problem}") from problem
    return tools.get("autofix") if isinstance(tools, dict) else None


def _settings(table: Any, file: Path) -> Settings:
    if not isinstance(table, dict):
        raise AutofixError(f"{file}: tool.autofix must be a table")
    for key, value in table.items():
        if complaint := _complaint(key, value):
            raise AutofixError(f"{file}: [tool.autofix] {complaint}")
    select, ignore, exclude, target, written_for = (tuple(table.get(key, ())) for key in _LISTS)
    return Settings(
        select=select,
        ignore=ignore,
        exclude=exclude,
        target=target,
        written_for=written_for,
        unsafe_fixes=table.get("unsafe-fixes", False),
        jobs=table.get("jobs"),
        cache=not table.get("no-cache", False),
        root=file.parent,
    )


def _complaint(key: str, value: object) -> str | None:
    if key in _LISTS:
        is_strings = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return None if is_strings else f"{key} must be a list of strings"
    if key in _SWITCHES:
        return None if isinstance(value, bool) else f"{key} must be true or false"
    if key == "jobs":
        return None if type(value) is int and value > 0 else "jobs must be a whole number above 0"
    if key.startswith("codemod"):
        return f"cannot have {key!r}: settings never load code; pass --codemod FILE instead"
    if key in ("python", "download"):
        return f"cannot have {key!r}: settings start and fetch nothing; pass --{key} instead"
    close = get_close_matches(key, _KEYS, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(_KEYS)}"
    return f"has no setting {key!r}; {hint}"
