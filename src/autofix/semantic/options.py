"""The keyword arguments that reach a call through `**options`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from autofix.semantic.answers import Answer, Found, known, unknown
from autofix.semantic.defuse import DefUse, reaching
from autofix.semantic.module import Site
from autofix.semantic.references import is_of_self

if TYPE_CHECKING:
    from autofix.source.option_syntax import Entry, Syntax

_READING_METHODS = ("get", "items", "keys", "values", "copy")


class WrittenKey(ast.expr):
    """The name of an option in a file that is not Python."""

    entry: Entry
    syntax: Syntax


class Option(NamedTuple):
    name: str
    key: Site
    """A string literal, or a keyword of `dict` or `update`, or a `WrittenKey`."""
    value: Site


@dataclass(frozen=True)
class Options:
    entries: Found[Option]
    """What the dicts may hold. It is incomplete if one escapes or gets a computed key."""
    readers: Found[Site]
    """The other calls that get the dicts by `**`, and each other read of them as a bare name."""
    taken_out: frozenset[object]
    """The keys that `pop` or `del` removes somewhere."""

    def named(self, *names: str) -> list[Option]:
        return [each for each in self.entries if each.name in names]

    def holds(self, *names: str) -> Answer:
        """Whether the call gets one of the keywords on some path."""
        if self.taken_out.intersection(names):
            return unknown("the key is also taken out")
        return self.entries.any(lambda each: known(each.name in names))


def options_of(
    call: Site, defuse: DefUse, sources: Callable[[Site], list[Site]] = lambda table: []
) -> Options:
    """Reads all the `**` arguments of a call. Without any, the result is empty and complete.

    With the points-to analysis as `sources`, it also reads the dicts that other functions make.
    """
    assert isinstance(call.node, ast.Call)
    spread = (call.at(each.value) for each in call.node.keywords if each.arg is None)
    return options_in(spread, defuse, sources)


def options_in(
    tables: Iterable[Site], defuse: DefUse, sources: Callable[[Site], list[Site]]
) -> Options:
    """As `options_of`, for any expressions that hold dicts."""
    search = _Search(defuse)
    for given in tables:
        search.add_table(given)
        for table in sources(given) if search.missing else ():
            search.unseen = search.missing
            search.add_table(table)
    readers = [search.add_use(use) for use in search.uses()]
    others = (reader for use, reader in filter(None, readers) if use not in search.tables)
    return Options(
        Found(tuple(dict.fromkeys(search.entries)), search.missing or search.unseen),
        Found(tuple(others), search.unseen),
        frozenset(search.taken_out),
    )


class _Search:
    def __init__(self, defuse: DefUse) -> None:
        self._defuse = defuse
        self._uses: list[Site] = []
        self.tables: set[Site] = set()
        """The expressions through which the entries get to the call."""
        self.entries: list[Option] = []
        self.taken_out: set[object] = set()
        self.missing = ""
        """Why there may be more entries."""
        self.unseen = ""
        """Why there may be more uses."""

    def add_table(self, table: Site) -> None:
        if table in self.tables:
            return
        self.tables.add(table)
        match node := table.node:
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    self._add(table, key, value)
            case ast.Call(ast.Name("dict")):
                self._add_arguments(table, node)
            case ast.Call(ast.Attribute(original, "copy"), []):
                self.add_table(table.at(original))
            case ast.IfExp(_, one, other) | ast.BinOp(one, ast.BitOr(), other):
                self.add_table(table.at(one))
                self.add_table(table.at(other))
            case ast.Name():
                self._add_variable(table)
            case ast.Attribute() if is_of_self(node):
                self._add_variable(table)
            case _:
                self.missing = f"the keys of `{table.text}` are not written out"

    def _add_variable(self, read: Site) -> None:
        values = self._defuse.definitions(read)
        self.missing = self.missing or values.missing
        found = [self._defuse.readers(value) for value in values]
        for bound in reaching(read.module, read.node) if isinstance(read.node, ast.Name) else ():
            if isinstance(bound.node, ast.arg):
                found.append(self._defuse.reads_of(read.at(bound.node)))
        for reads in found:
            self._uses += reads
            self.unseen = self.unseen or reads.missing
        for value in values:
            self.add_table(value)

    def _add(self, at: Site, key: ast.AST | None, value: ast.expr) -> None:
        match key:
            case None | ast.keyword(None):
                self.add_table(at.at(value))
            case ast.Constant(str(name)) | ast.keyword(str(name)):
                self.entries.append(Option(name, at.at(key), at.at(value)))
            case _:
                self.missing = f"the key `{at.at(key).text}` is computed"

    def _add_arguments(self, at: Site, call: ast.Call) -> None:
        for table in call.args:
            self.add_table(at.at(table))
        for keyword in call.keywords:
            self._add(at, keyword, keyword.value)

    def uses(self) -> Iterator[Site]:
        """Each read of the dicts once, with those that turn up while the earlier ones are added."""
        seen = set[Site]()
        for use in self._uses:
            if use not in seen:
                seen.add(use)
                yield use

    def add_use(self, use: Site) -> tuple[Site, Site] | None:
        """Notes what the use writes. If it also reads, the result is the use and its reader."""
        parent = use.module.parent(use.node)
        match parent, parent and use.module.parent(parent):
            case ast.keyword(None), ast.Call() as call:
                return use, use.at(call)
            case ast.Subscript(table, key), ast.Assign([target], value) if (
                table is use.node and target is parent
            ):
                self._add(use, key, value)
                return None
            case ast.Attribute(_, "update"), ast.Call(callee) as call if callee is parent:
                self._add_arguments(use, call)
                return None
            case ast.Attribute(_, "setdefault"), ast.Call(_, [key, value]):
                self._add(use, key, value)
            case (ast.Subscript(_, ast.Constant(name), ast.Del()), _) | (
                ast.Attribute(_, "pop"),
                ast.Call(_, [ast.Constant(name), *_]),
            ):
                self.taken_out.add(name)
            case (ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.FormattedValue(), _):
                pass
            case ast.Attribute(_, method), _ if method in _READING_METHODS:
                pass
            case _ if use not in self.tables:
                self.missing = f"other code may change `{use.text}`"
        return use, use
