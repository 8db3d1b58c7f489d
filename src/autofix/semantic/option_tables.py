"""The options in a project's configuration files and shell commands, in the form of a dict's."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from autofix.semantic.module import Module, Site, per_file
from autofix.semantic.options import Option, WrittenKey
from autofix.semantic.project import Project
from autofix.source.option_files import SYNTAXES
from autofix.source.option_syntax import UNSHOWN, Entry, Syntax, tables


class OptionTable(NamedTuple):
    """A mapping of a JSON or YAML file, or a command."""

    path: Path
    section: str
    """The key under which the mapping stands. It is empty at the top."""
    options: Sequence[Option]
    words: Sequence[str]
    """All words of a command. A mapping has none."""
    may_move: bool = False
    """Whether a command of the same file changes the working folder."""

    def is_named_by(self, text: str) -> bool:
        """Whether a path, which may be relative or start with a variable, leads to this file."""
        return _is_end_of(text, self.path)


def option_tables(project: Project, words: Iterable[str]) -> list[OptionTable]:
    """The tables of the files that hold one of the words."""
    return [table for module in project.option_files(words) for table in _tables(module)]


def scripts_of(command: OptionTable, project: Project) -> list[Path]:
    """The project's files that a command may start, as `python train.py` or `python -m train`."""
    for name in _script_names(command.words):
        found = [path for path in project.files if _is_end_of(name, path)]
        # A command is run from its own folder, or from one above it.
        near = (folder / name for folder in command.path.parents)
        if found:
            nearest = next(([path] for path in near if path in found), found)
            return found if command.may_move else nearest
    return []


def _script_names(words: Sequence[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if word.endswith(".py"):
            yield word
        elif before == "-m":
            yield word.replace(".", "/") + ".py"


def _is_end_of(text: str, path: Path) -> bool:
    parts = PurePosixPath(text).parts
    hidden = [at for at, part in enumerate(parts) if "$" in part or part in ("..", "/")]
    shown = parts[hidden[-1] + 1 :] if hidden else parts
    return bool(shown) and path.parts[-len(shown) :] == shown


@per_file
def _tables(module: Module) -> list[OptionTable]:
    path = module.path
    found = tables(module.source.text, SYNTAXES[path.suffix])
    may_move = any(word in ("cd", "pushd") for each in found for word in each.words)
    return [
        OptionTable(path, section, [_option(module, e, syntax) for e in entries], words, may_move)
        for syntax, section, entries, words in found
    ]


def _option(module: Module, entry: Entry, syntax: Syntax) -> Option:
    """The value has the place of its key, and is a name where the file shows no literal."""
    source, (start, end) = module.source, entry.key
    key, shown = WrittenKey(), cast(str, entry.value)
    key.entry, key.syntax = entry, syntax
    key.lineno = key.end_lineno = source.line_of(start)
    key.col_offset = len(source.encode(source.text[source.line_start(key.lineno) : start]))
    key.end_col_offset = key.col_offset + len(source.encode(source.text[start:end]))
    value = ast.Name("unshown") if entry.value is UNSHOWN else ast.Constant(shown)
    return Option(entry.name, Site(module, key), Site(module, ast.copy_location(value, key)))
