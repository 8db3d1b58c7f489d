"""Finds a project's requirements in its files. Nothing is run, and a faulty line is passed over."""

from __future__ import annotations

import ast
import codecs
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from autofix.source import parsing
from autofix.source.file import SourceFile, Unreadable
from autofix.source.magics import magics
from autofix.source.reading import read_stored
from autofix.source.requirements import Requirement, parse_requirement

# These list the oldest releases that a project is tested on, or what builds its manual.
_NOT_WHAT_RUNS = re.compile(r"(?<![a-z])(?:min|minimum|minimal|oldest|lowest|docs?)(?![a-z])")
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(?:file:)?(\S+)")
_INSTALL = re.compile(r"\b(?:pip[\d.]*|conda|mamba)\s+(?:-\S+\s+)*install\s([^;&|#]*)")
_REMARK = re.compile(r"(?:^|\s)#.*|\s--.*|\\$")


class Pin(NamedTuple):
    requirement: Requirement
    text: str
    path: Path
    line: int | None
    """None in a notebook."""
    is_conditional: bool = False
    """It holds only for some Pythons, or on one branch of `setup.py`."""


class _Entry(NamedTuple):
    text: str
    line: int | None
    is_conditional: bool = False


_Reader = Callable[[str], Iterable[_Entry]]


def pins_in(folder: Path, root: Path) -> list[Pin]:
    """Returns those of the folder's own files, and of the files below `root` that they include."""
    waiting = [(folder / name, read) for name in _names(folder) if (read := _reader(name))]
    lists = (folder / "requirements" / name for name in _names(folder / "requirements"))
    waiting += [(path, _list) for path in lists if path.suffix == ".txt"]
    pins, seen = list[Pin](), set[Path]()
    for path, read in waiting:
        real = Path(os.path.realpath(path))
        if real in seen or not real.is_relative_to(root):
            continue
        seen.add(real)
        for entry in read(_text(real)):
            if included := _INCLUDE.fullmatch(entry.text):
                waiting.append((path.parent / included[1].replace("\0", ""), _list))
            else:
                pins += _pins([entry], real)
    return pins


def pins_of_notebook(source: SourceFile) -> list[Pin]:
    """Returns what its `pip install` and `conda install` lines ask for."""
    lines = (line.decode(errors="replace") for cell in source.cells for line in magics(cell.data))
    words = (word for line in lines for listed in _INSTALL.findall(line) for word in listed.split())
    return list(_pins((_Entry(word.strip("'\""), None) for word in words), source.path))


def _pins(entries: Iterable[_Entry], path: Path) -> Iterator[Pin]:
    for text, line, is_conditional in entries:
        if requirement := parse_requirement(text):
            is_conditional |= "python" in text.partition(";")[2]
            yield Pin(requirement, text, path, line, is_conditional)


def _names(folder: Path) -> list[str]:
    try:
        return sorted(n for n in os.listdir(folder) if not _NOT_WHAT_RUNS.search(n.lower()))
    except OSError:
        return []


def _reader(name: str) -> _Reader | None:
    if re.fullmatch(r"(?i).*requirements?.*\.txt", name):
        return _list
    if re.fullmatch(r"(?i).*(?:env|conda|requirements).*\.ya?ml", name):
        return _conda
    readers = {"pyproject.toml": _toml, "Pipfile": _toml, "setup.py": _setup, "setup.cfg": _config}
    return readers.get(name)


def _text(path: Path) -> str:
    try:
        data = read_stored(path)
    except Unreadable:
        return ""
    # PowerShell writes the output of `pip freeze` in UTF-16.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\r\n?", "\n", data.decode("utf-16" if is_wide else "utf-8-sig", "replace"))


def _list(text: str) -> Iterator[_Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        yield _Entry(_REMARK.sub("", line.strip()).strip(), number)


def _conda(text: str) -> Iterator[_Entry]:
    is_inside = False
    for number, line in enumerate(text.split("\n"), 1):
        if line[:1].isalpha():
            is_inside = line.startswith("dependencies")
        elif is_inside and (item := line.strip()).startswith("- "):
            yield _Entry(_REMARK.sub("", item[2:].strip()).strip(" '\""), number)


def _config(text: str) -> Iterator[_Entry]:
    section, key = "", ""
    for line, (content, number, _) in zip(text.split("\n"), _list(text), strict=True):
        if line.startswith("["):
            section, key = content, ""
        elif line[:1].isalpha():
            key, _, content = (part.strip() for part in content.partition("="))
        if key == "install_requires" or (key and section == "[options.extras_require]"):
            yield _Entry(content, number)


def _setup(text: str) -> Iterator[_Entry]:
    """Yields the strings of its lists, since the call of `setup` gets them in many ways."""
    try:
        waiting: list[tuple[ast.AST, bool]] = [(parsing.parse(text), False)]
    except (SyntaxError, Unreadable):
        return
    for node, is_conditional in waiting:
        is_main = isinstance(node, ast.If) and "__name__" in ast.dump(node.test)
        is_conditional |= isinstance(node, ast.If | ast.IfExp) and not is_main
        waiting += [(child, is_conditional) for child in ast.iter_child_nodes(node)]
        items = node.elts if isinstance(node, ast.List | ast.Tuple) else []
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "append":
            items = node.args
        for item in items:
            if isinstance(item, ast.Constant) and isinstance(item.value, str):
                yield _Entry(item.value, item.lineno, is_conditional)


def _toml(text: str) -> Iterator[_Entry]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError):
        return
    lists = [
        _table(document, "project").get("dependencies"),
        *_table(document, "project", "optional-dependencies").values(),
        *_table(document, "dependency-groups").values(),
    ]
    for item in (item for each in lists if isinstance(each, list) for item in each):
        if isinstance(item, str):
            yield _Entry(item, _line_of(re.escape(item), text))
    tables = _table(document, "tool", "poetry", "dependencies") | _table(document, "packages")
    for name, value in tables.items():
        bounds = value.get("version") if isinstance(value, dict) else value
        if isinstance(bounds, str):
            yield _Entry(f"{name} {bounds}", _line_of(rf"(?m)^\W?{re.escape(name)}\W*=", text))


def _table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _line_of(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    return text.count("\n", 0, found.end() if found else 0) + 1
