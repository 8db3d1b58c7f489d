"""Finds the entries in each kind of file that lists requirements, and where they stand.

The text has `\\n` for its line ends. Nothing is run, and what is faulty is passed over.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from autofix.source import parsing
from autofix.source.file import Unreadable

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
            yield entry._replace(text=content)
        elif key == "python_requires":
            yield entry._replace(text=f"python{content}")


def setup_entries(text: str) -> Iterator[Entry]:
    """Yields the strings of its lists, since the call of `setup` gets them in many ways."""
    try:
        waiting: list[tuple[ast.AST, bool]] = [(parsing.parse(text), False)]
    except (SyntaxError, Unreadable):
        return
    lines = text.split("\n")
    for node, is_conditional in waiting:
        is_main = isinstance(node, ast.If) and "__name__" in ast.dump(node.test)
        is_conditional |= isinstance(node, ast.If | ast.IfExp) and not is_main
        waiting += [(child, is_conditional) for child in ast.iter_child_nodes(node)]
        for name, item in _listed(node):
            if isinstance(item, ast.Constant) and _OPERATOR.search(str(item.value)):
                line = lines[item.lineno - 1]
                start = len(line.encode()[: item.col_offset].decode())
                entry = _in_line(str(item.value), line, item.lineno, start)
                yield entry._replace(text=name + entry.text, is_conditional=is_conditional)


def _listed(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """The expressions that may be requirements, each with the name that it leaves out."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Attribute(_, "append"), items):
            return [("", item) for item in items]
        case ast.keyword("install_requires", value):
            return [("", value)]
        case ast.keyword("python_requires", value):
            return [("python", value)]
    return []


def toml_entries(text: str) -> Iterator[Entry]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError):
        return
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    lists = [
        project.get("dependencies"),
        *_table(project, "optional-dependencies").values(),
        *_table(document, "dependency-groups").values(),
    ]
    items = (item for each in lists if isinstance(each, list) for item in each)
    for item in dict.fromkeys(item for item in items if isinstance(item, str)):
        # The quotes of a marker may be escaped, so the search stops before them.
        head = item.partition(";")[0]
        pattern = rf"""["']{re.escape(head)}(?=["';])"""
        for entry in _found(item, pattern, text):
            yield entry._replace(end=entry.end and entry.end + len(item) - len(head))
    groups = (_table(each, "dependencies") for each in _table(poetry, "group").values())
    tables = [
        {"python": project.get("requires-python")},
        *(_table(poetry, key) for key in ("dependencies", "dev-dependencies")),
        *groups,
        *(_table(document, key) for key in ("packages", "dev-packages")),
    ]
    for name, value in (item for table in tables for item in table.items()):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(bounds := each.get("version") if isinstance(each, dict) else each, str):
                key = rf"""(?:^\W?|\.|requires-){re.escape(name)}\W?\s*[=\]]"""
                pattern = rf"""{key}(?s:.{{0,400}}?)["']{re.escape(bounds)}(?=["'])"""
                for entry in _found(f"{name} {bounds}", pattern, text):
                    yield entry._replace(syntax="poetry", is_conditional=each is not value)


def lock_entries(text: str) -> Iterator[Entry]:
    """Reads the lock files of Poetry, uv, PDM, Pipenv, conda-lock and Pixi, and `pylock.toml`."""
    line, at = 1, 0
    for found in _LOCKED.finditer(text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        yield Entry("==".join(filter(None, found.groups())), line)


def _in_line(content: str, line: str, number: int, start: int = 0) -> Entry:
    at = line.find(content, start)
    return Entry(content, number, None if at < 0 else at + len(content))


def _found(content: str, pattern: str, text: str) -> list[Entry]:
    """Returns an entry for each match outside a comment, or else one that has no place."""
    entries = []
    for found in re.finditer(pattern, text, re.MULTILINE):
        start = text.rfind("\n", 0, found.end()) + 1
        if not re.search(r"(?:^|\s)#", text[start : found.end()]):
            entries.append(Entry(content, text.count("\n", 0, start) + 1, found.end() - start))
    return entries or [Entry(content, 1)]


def _table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}
