"""How copied code reaches what it took from other modules: today's, or another copy's."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from autofix.libraries.old_releases.excerpts import CannotCopy, Excerpt
from autofix.libraries.old_releases.package import Package
from autofix.libraries.old_releases.pairs import Pair
from autofix.libraries.old_releases.reuse import reusable
from autofix.libraries.old_releases.state import is_rebound
from autofix.releases.definitions import Place
from autofix.releases.module_text import Bound, ModuleText, dotted_name
from autofix.semantic.module import Import


@dataclass
class ModuleCopy:
    text: ModuleText
    stem: str
    imports: set[str] = field(default_factory=set)
    pieces: dict[int, str] = field(default_factory=dict)
    """The statements, and the blank lines between them, by their order in the old module."""
    names: set[str] = field(default_factory=set)
    reused: set[str] = field(default_factory=set)
    """The names that the project's copy of the module has already."""


class Links(ABC):
    def __init__(self, pair: Pair, package: Package) -> None:
        self.pair, self.package, self._old = pair, package, pair.old
        self.modules: dict[str, ModuleCopy] = {}
        self._forced: set[Place] = set()

    @abstractmethod
    def bind(self, module: str, name: str) -> None:
        """Makes the copy of a module give a name the meaning that it had."""

    def of(self, module: str) -> ModuleCopy:
        if module not in self.modules:
            if not (text := self._old.module(module)):
                is_compiled = self._old.is_compiled(module)
                why = "needs compiled code" if is_compiled else "needs a module that cannot be read"
                raise CannotCopy(f"it {why}, `{module}`")
            self.modules[module] = ModuleCopy(text, self.package.stem(module))
        return self.modules[module]

    def _today(self, place: Place, asked: str = "") -> str | None:
        return None if place in self._forced else reusable(self.pair, place, asked)

    def _line(self, text: ModuleText, statement: Import, alias: ast.alias) -> str:
        """The import that gives today what one name of an old import gave."""
        written, local = _written(text, statement, alias), alias.asname or alias.name
        place = self._old.bound_to(
            text, local.partition(".")[0], Bound(statement, alias, statement, 0)
        )
        if not self._is_own(written) and place.kind == "outside":
            return _as_written(text, statement, alias)
        if isinstance(statement, ast.Import) and not alias.asname and self._is_own(written):
            is_there = not self.pair.today.look_up(written).is_missing
            return f"import {written if is_there else written.partition('.')[0]}"
        return self._reference(place, local, written)

    def _reference(self, place: Place, local: str, asked: str = "") -> str:
        """The import that binds `local` to what the old release had at a place."""
        if place.kind == "outside":
            return import_line(place.dotted, local)
        if place.kind == "module":
            if self.pair.today.look_up(place.module).is_missing:
                return import_line(f"..{self.of(place.module).stem}", local)
            return import_line(place.module, local)
        if path := self._today(place, asked):
            return import_line(path, local)
        if place.kind != "defined":
            if asked and self.pair.today.look_up(asked).is_present:
                return import_line(asked, local)
            if place.kind == "compiled":
                raise CannotCopy(f"it needs compiled code, `{place.dotted}`")
            raise CannotCopy(f"it needs `{asked or local}`, whose source cannot be found")
        self.bind(place.module, place.name)
        return import_line(f".{self.of(place.module).stem}.{place.name}", local)

    def _is_own(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self._old.modules

    def _respell(
        self, copy: ModuleCopy, excerpt: Excerpt, statement: Import, aliases: list[ast.alias]
    ) -> None:
        text, lines = copy.text, []
        is_own = any(self._is_own(_written(text, statement, each)) for each in aliases)
        if not is_own and len(aliases) == len(statement.names):
            return
        for alias in aliases:
            written = _written(text, statement, alias)
            is_compiled = self._old.find(written).kind in ("compiled", "missing", "unknown")
            if alias.name == "*" or (is_compiled and excerpt.may_fail(statement)):
                lines.append(_as_written(text, statement, alias))
                continue
            lines.append(self._line(text, statement, alias))
            if (function := excerpt.function_around(statement)) and lines[-1].startswith("from . "):
                local = alias.asname or alias.name
                for node in (n for n in ast.walk(function) if isinstance(n, ast.Attribute)):
                    if dotted_name(node.value) == local:
                        self.bind(self._old.find(written).module, node.attr)
        excerpt.replace_statement(statement, lines)

    def _is_at_hand(self, text: ModuleText, excerpt: Excerpt, read: ast.Name) -> bool:
        """Whether an annotation's name needs no copy, and no package that may be missing."""
        place = self._old.resolve(text.name, excerpt.chain(read)[-1])
        if place.kind == "outside":
            return self.pair.is_installed(place.dotted).is_yes
        return bool(self._today(place))

    def _reach(self, copy: ModuleCopy, excerpt: Excerpt, read: ast.Name) -> bool:
        """Handles the reads that need more than a binding. Returns whether it was one."""
        text, chain = copy.text, excerpt.chain(read)
        bounds = text.bindings.get(read.id, [])
        is_plain = bool(bounds) and all(
            each.alias and each.top is each.statement for each in bounds
        )
        place = self._old.global_name(text.name, read.id)
        if place.kind == "outside" and is_plain:
            self._reach_outside(copy, excerpt, chain, bounds)
            return True
        if place.kind == "module":
            return self._reach_through(copy, excerpt, chain, place)
        path = self._today(place) if place.module == text.name else None
        if path and is_rebound(text, read.id):
            excerpt.replace(read, self._spelled(copy, path))
            return True
        return False

    def _reach_outside(
        self, copy: ModuleCopy, excerpt: Excerpt, chain: list[ast.expr], bounds: list[Bound]
    ) -> None:
        """A package that may be missing is imported only where a function uses it."""
        spelled = {dotted_name(each) for each in chain}
        used = [b for b in bounds if b.alias and "." in b.alias.name and b.alias.name in spelled]
        for bound in used or bounds[-1:]:
            assert bound.alias and isinstance(bound.statement, Import)
            line = self._line(copy.text, bound.statement, bound.alias)
            written = _of(copy.text, bound)
            if self._is_own(written):  # The library only passed it on.
                written = self._old.find(written).dotted
            is_installed = self.pair.is_installed(written)
            failure = self.package.failure(copy.stem, written.rpartition(".")[2])
            if excerpt.function_around(chain[0]) and (failure or not is_installed.is_yes):
                excerpt.import_before(chain[0], line)
            elif failure:
                raise CannotCopy(f"it would fail on import: {failure}")
            elif is_installed.is_no:
                raise CannotCopy(
                    f"it needs `{written.partition('.')[0]}`, which cannot be imported"
                )
            else:
                copy.imports.add(line)

    def _reach_through(
        self, copy: ModuleCopy, excerpt: Excerpt, chain: list[ast.expr], place: Place
    ) -> bool:
        """Follows `module.member`, where the module is one of the library's own."""
        for link in chain[1:]:
            assert isinstance(link, ast.Attribute)
            owner, place = place.module, self._old.member(place, link.attr)
            if place.kind == "module":
                continue
            asked = f"{owner}.{link.attr}"
            path, now = self._today(place, asked), self.pair.today.look_up(asked)
            if not now.is_missing and (path or place.kind != "defined"):
                # Today's package may no longer import the submodule by itself.
                if link is not chain[1] and dotted_name(link) == asked:
                    copy.imports.add(f"import {owner}")
                return False
            if path or place.kind == "outside":
                excerpt.replace(link, self._spelled(copy, path or place.dotted))
                return True
            self._reference(place, link.attr, asked)
            if (stem := self.of(place.module).stem) != copy.stem:
                copy.imports.add(f"from . import {stem}")
            excerpt.replace(link, place.name if stem == copy.stem else f"{stem}.{place.name}")
            return True
        if self.pair.today.look_up(place.module).is_missing:
            raise CannotCopy(f"it hands on the whole module `{place.module}`")
        return False

    def _spelled(self, copy: ModuleCopy, path: str) -> str:
        """Reaches a name of today's through its module, so that it follows each assignment."""
        owner, _, name = path.rpartition(".")
        top = (owner or name).partition(".")[0]
        bounds = copy.text.bindings.get(top, [])
        if all(
            isinstance(b.statement, ast.Import) and b.alias and not b.alias.asname for b in bounds
        ):
            copy.imports.add(f"import {owner or name}")
            return path
        local = "_" + (owner or name).replace(".", "_")
        copy.imports.add(f"import {owner or name} as {local}")
        return f"{local}.{name}" if owner else local


def _of(text: ModuleText, bound: Bound) -> str:
    assert bound.alias and isinstance(bound.statement, Import)
    return _written(text, bound.statement, bound.alias)


def _written(text: ModuleText, statement: Import, alias: ast.alias) -> str:
    if isinstance(statement, ast.ImportFrom):
        return f"{text.origin(statement)}.{alias.name}"
    return alias.name


def _as_written(text: ModuleText, statement: Import, alias: ast.alias) -> str:
    head = f"from {text.origin(statement)} " if isinstance(statement, ast.ImportFrom) else ""
    return f"{head}import {ast.unparse(alias)}"


def import_line(dotted: str, local: str) -> str:
    owner, _, name = dotted.rpartition(".")
    return f"{f'from {owner} ' * bool(owner)}import {name}{f' as {local}' * (local != name)}"
