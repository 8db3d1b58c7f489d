"""Gathers the old code that a definition needs. Whatever still exists today is imported."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable

from autofix.libraries.old_releases.excerpts import CannotCopy, Excerpt, paragraph_start
from autofix.libraries.old_releases.internals import losses, reliance_of, up_to
from autofix.libraries.old_releases.links import Links, ModuleCopy, import_line
from autofix.libraries.old_releases.package import Package
from autofix.libraries.old_releases.pairs import Pair
from autofix.libraries.old_releases.state import completions, writers
from autofix.libraries.old_releases.successors import is_tested_for
from autofix.libraries.old_releases.usage import Use
from autofix.releases.definitions import Place
from autofix.releases.module_text import DEFINITIONS, Bound, ModuleText, dotted_name, names_bound
from autofix.semantic.module import Import, first_line
from autofix.source.file import position
from autofix.source.parsing import compiles

MOST_LINES = 1500
MOST_LINES_IF_DEFUNCT = 4000
"""Such a copy can import nothing from the library, and takes the place of all of it."""
_ORDERS_A_LINE = 64
_OWN_NAMES = ("__name__", "__package__")
_FINDS_FILES = re.compile(r"resource|get_data|\bfiles$|import_module")
_BY_NAME = {
    "__file__": "it reads files that lie beside it in the library",
    "globals": "it looks names up in its module at run time",
}


class Closure(Links):
    def __init__(self, pair: Pair, package: Package) -> None:
        super().__init__(pair, package)
        self.variables: set[Place] = set()
        self.doubts: set[str] = set()
        """What must hold for the copy to work as the old code did, and cannot be shown."""
        self.lines = 0
        self._taken: set[ast.AST] = set()

    def force(self, classes: Iterable[Place]) -> None:
        """Has these definitions copied, though today's release has them."""
        for cls in set(classes) - self._forced:
            self._forced.add(cls)
            if cls.module in self.modules:
                self.modules[cls.module].names.discard(cls.name)
            is_class = isinstance(cls.node, ast.ClassDef)
            if is_class and self.pair.new and is_tested_for(self.pair.new, cls.name):
                self.doubts.add(
                    f"the library is never handed this object where it wants a `{cls.name}`"
                )

    def bind(self, module: str, name: str) -> None:
        copy = self.of(module)
        if name in copy.names:
            return
        copy.names.add(name)
        bounds = copy.text.bindings.get(name, [])
        place = self._old.member(Place("module", module), name)
        place = self._old.global_name(module, name) if name in copy.text.deleted else place
        is_own = place.module == module and place.name == name
        if self.package.has(copy.stem, name, as_definition=is_own and place in self._forced):
            copy.reused.add(name)
        elif not bounds:
            self._bind_unwritten(copy, name, place)
        elif all(each.alias and each.top is each.statement for each in bounds):
            self._bind_import(copy, name, bounds[-1])
        elif is_own and (path := self._today(place)):
            copy.imports.add(import_line(path, name))
        elif len(bounds) == 1 and not bounds[0].alias and not is_own and self._today(place):
            copy.imports.add(self._reference(place, name))
        else:
            self._define(copy, name, bounds)

    def bind_member(self, place: Place) -> str:
        """Copies a member of a class to the top of the module, and returns its name there."""
        copy, name, node = self.of(place.module), place.name.replace(".", "_"), place.node
        assert node
        if self.package.has(copy.stem, name):
            copy.reused.add(name)
            return name
        excerpt, member = Excerpt(copy.text, node), place.name.rpartition(".")[2]
        for decorator in getattr(node, "decorator_list", ()):
            if dotted_name(decorator) in ("staticmethod", "classmethod"):
                excerpt.drop_lines(decorator)
        if any(each.id in ("super", "__class__") for each in excerpt.globals()):
            raise CannotCopy("it calls `super()`, which works only inside its class")
        self._resolve(copy, excerpt)
        text = re.sub(
            rf"(?m)^((?:async )?def |){member}\b", rf"\g<1>{name}", excerpt.render(), count=1
        )
        self._keep(copy, node.lineno, node.lineno * _ORDERS_A_LINE + 1, text)
        return name

    def _bind_unwritten(self, copy: ModuleCopy, name: str, place: Place) -> None:
        """Binds a submodule, or what a star import gave."""
        if place.kind not in ("missing", "unknown"):
            copy.imports.add(self._reference(place, name))
        elif name in _BY_NAME:
            raise CannotCopy(_BY_NAME[name])
        elif not name.startswith("__"):
            stars = (each.statement for each in copy.text.bindings.get("*", ()))
            for origin in (copy.text.origin(s) for s in stars if isinstance(s, ast.ImportFrom)):
                member = self.pair.today.look_up(f"{origin}.{name}")
                if member.is_present:
                    copy.imports.add(import_line(member.name, name))
                    return
                if not member.is_missing and not hasattr(builtins, name):
                    copy.imports.add(f"from {origin} import *")

    def _bind_import(self, copy: ModuleCopy, name: str, bound: Bound) -> None:
        assert bound.alias and isinstance(bound.statement, Import)
        line = self._line(copy.text, bound.statement, bound.alias)
        # An import below the definitions is there to break a cycle.
        if line.startswith("from .") and any(
            isinstance(each, DEFINITIONS) and each.lineno < bound.top.lineno
            for each in copy.text.tree.body
        ):
            order = bound.top.lineno * _ORDERS_A_LINE + 1 + bound.statement.names.index(bound.alias)
            self._keep(copy, bound.top.lineno, order, line + "\n")
        else:
            copy.imports.add(line)

    def _define(self, copy: ModuleCopy, name: str, bounds: list[Bound]) -> None:
        text = copy.text
        is_variable = not any(b.alias or isinstance(b.statement, DEFINITIONS) for b in bounds)
        for bound in bounds:
            top = bound.top
            guard = top if isinstance(top, ast.If) and bound.statement in top.body else None
            if guard and dotted_name(guard.test).endswith("TYPE_CHECKING"):
                continue
            if guard and not guard.orelse:
                self._add(copy, bound.statement, guard, bound.alias)
            else:
                self._add(copy, top, None, bound.alias if top is bound.statement else None)
        if not any(each.alias for each in bounds):
            for statement in completions(text, name, is_variable):
                self._add(copy, statement)
        if is_variable:
            self.variables.add(Place("defined", text.name, name))
            self._refuse_registry(text, name)

    def _refuse_registry(self, text: ModuleText, name: str) -> None:
        for writer in writers(text, name):
            registers = re.compile(rf"^@?(?:\w+\.)*{writer}\b[(\n]", re.MULTILINE)
            for other in sorted(self._old.modules - {text.name}):
                if writer in self._old.text(other) and registers.search(self._old.text(other)):
                    raise CannotCopy(f"it needs `{name}`, which `{other}` fills on import")

    def _add(
        self,
        copy: ModuleCopy,
        statement: ast.stmt,
        guard: ast.If | None = None,
        alias: ast.alias | None = None,
    ) -> None:
        """Copies a statement. Of an import, only the name `alias` is taken."""
        if (alias or statement) in self._taken:
            return
        self._taken.add(alias or statement)
        excerpt, order = Excerpt(copy.text, statement, guard), statement.lineno * _ORDERS_A_LINE + 1
        self.lines += (statement.end_lineno or 0) - first_line(statement) + 1
        if self.lines > (most := MOST_LINES_IF_DEFUNCT if self.pair.is_defunct else MOST_LINES):
            raise CannotCopy(f"it would take more than {most:,} lines, too many to review")
        if alias and isinstance(statement, Import):
            order += statement.names.index(alias)
        else:
            order += min(statement.col_offset, _ORDERS_A_LINE - 2)
        if isinstance(statement, ast.ClassDef):
            self._choose_bases(Place("defined", copy.text.name, statement.name, statement))
        self._resolve(copy, excerpt, alias)
        is_classic = copy.text.was_python_2 and "division" not in copy.text.bindings
        if is_classic and any(isinstance(each, ast.Div) for each in excerpt.nodes):
            self.doubts.add(f"no `/` in `{copy.text.name}`, which is Python 2, divides integers")
        self._keep(copy, paragraph_start(copy.text, guard or statement), order, excerpt.render())
        for name in [] if alias else dict(names_bound(statement)):
            self.bind(copy.text.name, name)

    def _choose_bases(self, cls: Place) -> None:
        """Takes the old base where today's has lost what the class relies on."""
        assert isinstance(cls.node, ast.ClassDef)
        for base in self._old.bases(cls):
            if base.node and (path := self._today(base)):
                lost = losses(self.pair, base, path, reliance_of([cls.node]))
                self.force(up_to(self._old, base, lost))

    def _keep(self, copy: ModuleCopy, paragraph: int, order: int, text: str) -> None:
        if not compiles(text) and not self.pair.has_newer_python:
            raise CannotCopy(f"`{copy.text.name}` has syntax that this Python lacks")
        if "annotations" in copy.text.bindings:
            copy.imports.add("from __future__ import annotations")
        copy.pieces |= {paragraph * _ORDERS_A_LINE: "\n\n", order: text}

    def _resolve(self, copy: ModuleCopy, excerpt: Excerpt, only: ast.alias | None = None) -> None:
        """Provides what an excerpt takes from its module, and points its imports to today's."""
        for statement in excerpt.imports:
            if excerpt.is_required(statement):
                for origin in (
                    [copy.text.origin(statement)]
                    if isinstance(statement, ast.ImportFrom)
                    else [a.name for a in ([only] if only else statement.names)]
                ):
                    self._refuse_missing(origin)
            self._respell(copy, excerpt, statement, [only] if only else statement.names)
        for node in excerpt.nodes:
            for name in node.names if isinstance(node, ast.Global) else ():
                self._refuse_shared(copy.text, name)
                self.bind(copy.text.name, name)
        for read in sorted(excerpt.globals(), key=position):
            self._keep_if_refused(copy, excerpt, read)
            if read.id in _OWN_NAMES and _FINDS_FILES.search(excerpt.callee_around(read)):
                raise CannotCopy(_BY_NAME["__file__"])
            annotation = excerpt.annotation_around(read)
            if annotation and not self._is_at_hand(copy.text, excerpt, read):
                if "annotations" not in copy.text.bindings:
                    excerpt.quote(annotation)
            elif not self._reach(copy, excerpt, read):
                self.bind(copy.text.name, read.id)
        for node in excerpt.nodes:
            word = vars(node).get("attr") or vars(node).get("id") or vars(node).get("arg")
            if (why := self.package.failure(copy.stem, word)) and not excerpt.function_around(node):
                raise CannotCopy(f"it would fail on import: {why}")

    def _keep_if_refused(self, copy: ModuleCopy, excerpt: Excerpt, read: ast.Name) -> None:
        """Takes the old function or class where today's would refuse the call."""
        callee = excerpt.chain(read)[-1]
        call, place = excerpt.call_of(callee), self._old.resolve(copy.text.name, callee)
        if call and place.node and (path := self._today(place)):
            count = sum(not isinstance(each, ast.Starred) for each in call.args)
            use = Use(path, count, tuple(each.arg for each in call.keywords if each.arg))
            if use.is_refused_by(self.pair.today):
                self.force([place])
                copy.names.discard(read.id)
                copy.imports.discard(import_line(path, read.id))

    def _refuse_missing(self, module: str) -> None:
        if not module.startswith(".") and self.pair.is_installed(module).is_no:
            raise CannotCopy(f"it needs `{module.partition('.')[0]}`, which cannot be imported")

    def _refuse_idle_setting(self, copy: ModuleCopy, name: str) -> None:
        for other in (each for each in copy.text.tree.body if isinstance(each, DEFINITIONS)):
            reads = any(dotted_name(node) == name for node in ast.walk(other))
            if reads and self._today(Place("defined", copy.text.name, other.name, other)):
                raise CannotCopy(f"it sets `{name}`, which today's `{other.name}` would not see")

    def _refuse_shared(self, text: ModuleText, name: str) -> None:
        if self._today(self._old.global_name(text.name, name)):
            raise CannotCopy(f"it assigns `{text.name}.{name}`, which the library still has")

    def verify(self) -> None:
        """Refuses a copy that cannot be imported, or that sets what the library no longer reads."""
        for copy in self.modules.values():
            for origin in sorted(line.split()[1] for line in copy.imports):
                self._refuse_missing(origin)
        for variable in sorted(self.variables):
            copy = self.modules[variable.module]
            if copy.names.intersection(writers(copy.text, variable.name)):
                self._refuse_idle_setting(copy, variable.name)
        needs = {
            copy.stem: {line.split()[1][1:] for line in copy.imports if line.startswith("from .")}
            for copy in self.modules.values()
        }
        while ready := [stem for stem, others in needs.items() if others.isdisjoint(needs)]:
            needs = {stem: others for stem, others in needs.items() if stem not in ready}
        if needs:
            raise CannotCopy("the modules that it needs import each other")
