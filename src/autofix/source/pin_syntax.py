"""Finds the entries in each kind of file that lists requirements, and where they stand.

The text has `\\n` for its line ends. Nothing is run, and what is faulty is passed over.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import Literal, NamedTuple

from autofix.source import parsing
from autofix.source.file import Unreadable
from autofix.source.setup_strings import setup_strings
from autofix.source.toml_strings import toml_strings

Syntax = Literal["pip", "conda", "poetry"]
_REMARK = re.compile(r"(?:^|\s)#.*|\s--.*|\\$")
_CONDA_ITEM = re.compile(r"(\s*)-\s+(.*)")
_OPERATOR = re.compile("[<>=@/]")
_LOCKED = re.compile(
    r'^name = "([\w.-]+)"\nversion = "(\d[^"]*)"'
    r"""|^- name: ([\w.-]+)\n  version: ['"]?(\d[^'"\s]*)"""
    r"""|^ +"([\w.-]+)": \{[^{}]*?"version": "==([^"]+)"|/([\w.-]+?)-(\d[\w.]*)-\w+\.conda$""",
    re.MULTILINE,
)


class Entry(NamedTuple):
    text: str
    line: int
    end: int | None = None
    """The column at which the text ends, counted from 0. None if it is not written out so."""
    syntax: Syntax = "pip"
    is_conditional: bool = False


def list_entries(text: str) -> Iterator[Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        yield _in_line(_REMARK.sub("", line.strip()).strip(), line, number)


def conda_entries(text: str) -> Iterator[Entry]:
    is_inside, pip_indent = False, sys.maxsize
    for number, line in enumerate(text.split("\n"), 1):
        if line[:1].isalpha():
            is_inside = line.startswith("dependencies")
        elif is_inside and (item := _CONDA_ITEM.match(line)):
            content, indent = _REMARK.sub("", item[2].strip()).strip(" '\""), len(item[1])
            if indent <= pip_indent:
                pip_indent = indent if content == "pip:" else sys.maxsize
            syntax: Syntax = "pip" if indent > pip_indent else "conda"
            yield _in_line(content, line, number)._replace(syntax=syntax)


def config_entries(text: str) -> Iterator[Entry]:
    section, key = "", ""
    for line, entry in zip(text.split("\n"), list_entries(text), strict=True):
        content = entry.text
        if line.startswith("["):
            section, key = content, ""
        elif line[:1].isalpha():
            key, _, content = (part.strip() for part in content.partition("="))
        if key == "install_requires" or (key and section == "[options.extras_require]"):
            # On its key's own line, a list is split at semicolons and can have no markers.
            for item in content.split(";") if line[:1].isalpha() else [content]:
                yield _in_line(item.strip(), line, entry.line, line.find(content))
        elif key == "python_requires":
            yield entry._replace(text=f"python{content}")


def setup_entries(text: str) -> Iterator[Entry]:
    try:
        tree = parsing.parse(text)
    except (SyntaxError, Unreadable):
        return
    lines = text.split("\n")
    for node, prefix, is_conditional, is_whole in setup_strings(tree):
        for index, item in enumerate(list_entries(str(node.value))):
            if not _OPERATOR.search(item.text):
                continue
            number = min(node.lineno + index, node.end_lineno or node.lineno)
            before = lines[number - 1].encode()[: node.col_offset] if number == node.lineno else b""
            entry = _in_line(item.text, lines[number - 1], number, len(before.decode()))
            end = entry.end if is_whole else None
            yield Entry(prefix + item.text, number, end, is_conditional=is_conditional)


def toml_entries(text: str) -> Iterator[Entry]:
    for keys, value, offset, is_in_array in toml_strings(text):
        line = text.count("\n", 0, offset) + 1
        end = offset - (text.rfind("\n", 0, offset) + 1) + len(value)
        if name := _bounded_by(keys):
            yield Entry(f"{name} {value}", line, end, "poetry", is_conditional=is_in_array)
        elif _is_list(keys):
            yield Entry(value, line, end)


def _bounded_by(keys: tuple[str, ...]) -> str:
    """Returns the distribution whose bounds stand under these keys, if any does."""
    match keys:
        case ("project", "requires-python"):
            return "python"
        case (
            ("tool", "poetry", "dependencies" | "dev-dependencies", name, *rest)
            | ("tool", "poetry", "group", _, "dependencies", name, *rest)
            | ("packages" | "dev-packages", name, *rest)
        ) if rest in ([], ["version"]):
            return name
    return ""


def _is_list(keys: tuple[str, ...]) -> bool:
    return keys in (("project", "dependencies"), ("build-system", "requires")) or keys[:-1] in (
        ("project", "optional-dependencies"),
        ("dependency-groups",),
    )


def lock_entries(text: str) -> Iterator[Entry]:
    """Reads the lock files of Poetry, uv, PDM, Pipenv, conda-lock and Pixi, and `pylock.toml`."""
    line, at = 1, 0
    for found in _LOCKED.finditer(text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        yield Entry("==".join(filter(None, found.groups())), line)


def _in_line(content: str, line: str, number: int, start: int = 0) -> Entry:
    at = line.find(content, start)
    return Entry(content, number, None if at < 0 else at + len(content))
