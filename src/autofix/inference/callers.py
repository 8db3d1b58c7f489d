"""Which functions and scripts may call a function, found by name and confirmed by tracing."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.names import Names
from autofix.semantic.project import Project
from autofix.semantic.scopes import bindings

_CALLED_THROUGH_THE_OBJECT = frozenset({"forward", "__call__", "__init__"})
_WORD_BYTE = re.compile(rb"\w")
_IMPORT_UP_TO_A_NAME = re.compile(rb" import (?:\([\w\s,]*|[\w ,]*)")
_MOST_FILES = 10
_FEW_FILES = 3
_MOST_CALLERS = 8


@dataclass(frozen=True)
class Callers:
    units: tuple[Site, ...]
    is_complete: bool
    """No mention of the name was left out."""
    is_only_definition: bool = False


def unit_of(site: Site) -> Site:
    """The function that a node is in, or else its module."""
    node = site.node
    for outer in site.module.ancestors(node):
        if isinstance(outer, FunctionNode) and isinstance(node, ast.stmt | ast.arguments):
            return site.at(outer)
        node = outer
    return site.at(site.module.tree)


def scope_of(unit: Site) -> ast.AST:
    """The class, function or module that a function is defined in."""
    scopes = ast.ClassDef | FunctionNode | ast.Module
    return next((n for n in unit.module.ancestors(unit.node) if isinstance(n, scopes)), unit.node)


def is_called_by_name(unit: Site) -> bool:
    name = getattr(unit.node, "name", "")
    return name not in _CALLED_THROUGH_THE_OBJECT or not isinstance(scope_of(unit), ast.ClassDef)


class CallerIndex:
    def __init__(self, project: Project, names: Names) -> None:
        self._project = project
        self._names = names
        self._found: dict[Site, Callers] = {}
        self._subclasses: dict[Site, list[Site]] = {}
        self._apart: dict[Path, tuple[str, ...]] = {}

    def of(self, unit: Site) -> Callers:
        if unit not in self._found:
            self._found[unit] = self._search(unit)
        return self._found[unit]

    def has_subclasses(self, definition: Site) -> bool:
        assert isinstance(definition.node, ast.ClassDef)
        name = definition.node.name
        paths = self._project.mentioning(name)
        return any(_derives_from(name, self._project.code(path)) for path in paths)

    def subclasses(self, definition: Site) -> list[Site]:
        """Direct or not, and whether or not the project shows where one is built."""
        if definition not in self._subclasses:
            found = self._subclasses[definition] = []
            name = definition.node.__dict__["name"]
            paths = self._project.mentioning(name)
            deriving = [path for path in paths if _derives_from(name, self._project.code(path))]
            for module in filter(None, map(self._project.module, deriving)):
                for node in module.nodes_on(module.lines_naming(name)):
                    bases = node.bases if isinstance(node, ast.ClassDef) else ()
                    if any(self._names.resolve(module, base) == definition for base in bases):
                        found += [Site(module, node), *self.subclasses(Site(module, node))]
        return self._subclasses[definition]

    def _search(self, unit: Site) -> Callers:
        assert isinstance(unit.node, FunctionNode)
        scope, name = scope_of(unit), unit.node.name
        if isinstance(scope, FunctionNode):
            return Callers((unit.at(scope),), is_complete=True)
        if not isinstance(scope, ast.ClassDef):
            return self._mentions(unit, name, unit)
        if not is_called_by_name(unit):
            return self._mentions(unit, scope.name, unit.at(scope))
        if name.startswith("__") and name.endswith("__"):
            return Callers((), is_complete=False)
        return self._mentions(unit, name, None, scope.name)

    def _mentions(self, unit: Site, word: str, definition: Site | None, owner: str = "") -> Callers:
        """A method (no `definition`) is any attribute of its name."""
        here, read = unit.module.path, self._project.code
        name, everywhere = os.fsencode(word), self._project.mentioning(word)
        apart = self._packages_apart(here)
        paths = [path for path in everywhere if not str(path).startswith(apart)]
        # A third file can hand an object to a package that does not import its class.
        is_complete = bool(definition) or len(paths) == len(everywhere)
        if not definition and len(paths) > _MOST_FILES:
            # A common method name tells little, so only files that know the class are searched.
            near = {here, *self._project.mentioning(owner)}
            is_complete &= near.issuperset(paths)
            paths = [path for path in paths if path in near]
        defining = {path: _count_definitions(name, read(path)) for path in paths}
        is_only = is_complete and sum(defining.values()) == 1 and definition is None
        if definition:
            # A file with its own definition of the name means that one.
            paths = [path for path in paths if path == here or not defining[path]]
        elif is_only or len(paths) <= _FEW_FILES:
            paths = [path for path in paths if b"." + name in read(path)]
        else:
            near = {here, *self._project.mentioning(owner)}
            calling = [path for path in paths if b"." + name in read(path)]
            is_complete &= all(path in near or defining[path] for path in calling)
            paths = [path for path in calling if path in near]
            # A copy of the class, with a method of its own, often names the original in a comment.
            code, owner_name = self._project.code, os.fsencode(owner)
            paths = [p for p in paths if p == here or not defining[p] or owner_name in code(p)]
        paths = [path for path in paths if path == here or not _is_only_quoted(name, read(path))]
        paths.sort(key=lambda path: (-_shared_depth(path, here), path))
        units: dict[Site, None] = {}
        for path in paths[:_MOST_FILES]:
            if path != here and not _may_use(name, self._project.code(path), not definition):
                continue
            module = self._project.module(path)
            is_complete &= module is not None
            for mention in self._uses(module, word, definition) if module else ():
                units.update(
                    dict.fromkeys(
                        _units_for(mention, is_class=definition is not None and definition != unit)
                    )
                )
        units.pop(unit, None)
        is_complete &= len(paths) <= _MOST_FILES and len(units) <= _MOST_CALLERS
        return Callers(tuple(units)[:_MOST_CALLERS], is_complete, is_only)

    def _packages_apart(self, here: Path) -> tuple[str, ...]:
        """In a large project, the packages that cannot import `here`: other copies, for one."""
        project = self._project
        if here not in self._apart:
            packages = project.packages if project.is_large else ()
            waiting = [package for package in packages if str(here).startswith(package)]
            apart = set(packages).difference(waiting) if waiting else set()
            while waiting and apart:
                name = Path(waiting.pop()).name
                others = tuple(package for package in apart if Path(package).name != name)
                naming = map(str, project.mentioning(name) if others else ())
                for path in (path for path in naming if path.startswith(others)):
                    waiting += (found := [each for each in apart if path.startswith(each)])
                    apart.difference_update(found)
            self._apart[here] = tuple(apart)
        return self._apart[here]

    def _uses(self, module: Module, word: str, definition: Site | None) -> Iterator[Site]:
        words = {word}
        if f"{word} as " in module.source.text:
            words.update(re.findall(rf"{re.escape(word)} as +(\w+)", module.source.text))
        lines = sorted({line for each in words for line in module.lines_naming(each)})
        for node in module.nodes_on(lines):
            if getattr(node, "attr", None) not in words and getattr(node, "id", None) not in words:
                continue
            if definition is None:
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                    yield Site(module, node)
            elif self._names.resolve(module, node) == definition and not _only_names_it(
                module, node
            ):
                yield Site(module, node)


def _derives_from(name: str, data: bytes) -> bool:
    return bool(re.search(rb"class\s+\w+\s*\([^)]*\b%s\b" % re.escape(os.fsencode(name)), data))


def _count_definitions(name: bytes, data: bytes) -> int:
    count, at, needle = 0, -1, b" " + name
    while (at := data.find(needle, at + 1)) >= 0:
        after = data[at + len(needle) : at + len(needle) + 1]
        if after in (b"(", b":"):
            count += data.endswith((b"def", b"class") if after == b"(" else b"class", 0, at)
    return count


def _is_only_quoted(name: bytes, data: bytes) -> bool:
    """As in an `__init__` that exports it: no need to parse a file that never uses the name."""
    at = -1
    while (at := data.find(name, at + 1)) >= 0:
        start = data.rfind(b"\n", 0, at) + 1
        line = data[start : data.find(b"\n", at)].strip()
        is_quoted = data[at - 1 : at] in (b'"', b"'", b"`") or b"`" in data[start:at]
        is_imported = line.startswith((b"from ", b"import ")) and not re.search(b" as |;", line)
        # A name alone on its line may be an argument, unless the open bracket is an import's.
        is_listed = line == name + b"," and data.endswith(b"import ", 0, data.rfind(b"(", 0, at))
        if not (is_quoted or is_imported or is_listed or line.startswith(b"#")):
            return False
    return True


def _may_use(name: bytes, code: bytes, is_method: bool) -> bool:
    """Whether code names it other than in an import or the annotation of a result."""
    at = -1
    while (at := code.find(name, at + 1)) >= 0:
        end = at + len(name)
        if _WORD_BYTE.match(code, end) or (at and _WORD_BYTE.match(code, at - 1)):
            continue
        if code.startswith(b" as ", end):
            return True
        if is_method:
            if not code.endswith(b"def ", 0, at):
                return True
        elif not code.endswith(b") -> ", 0, at):
            start = code.rfind(b"import ", 0, at)
            if start < 0 or not _IMPORT_UP_TO_A_NAME.fullmatch(code, max(start - 1, 0), at):
                return True
    return False


def _shared_depth(path: Path, other: Path) -> int:
    pairs = zip(path.parts, other.parts, strict=False)
    return next((depth for depth, (a, b) in enumerate(pairs) if a != b), len(path.parts))


def _only_names_it(module: Module, node: ast.AST) -> bool:
    """As in `isinstance(m, Block)`, `super(Block, self)` and annotations."""
    for outer in module.ancestors(node):
        if isinstance(outer, ast.Call):
            return node is not outer.func and getattr(outer.func, "id", "") in (
                "isinstance",
                "issubclass",
                "super",
            )
        if (
            isinstance(outer, ast.arg | ast.Compare)
            or node is getattr(outer, "annotation", None)
            or node is getattr(outer, "returns", None)
        ):
            return True
        if isinstance(outer, ast.stmt):
            break
        node = outer
    return False


def _builds_part(mention: Site, unit: Site) -> bool:
    """A constructor keeps what the mentioned function returns, as with a factory of layers."""
    call = mention.module.parent(mention.node)
    is_kept = isinstance(call, ast.Call) and not isinstance(mention.module.parent(call), ast.Expr)
    return is_kept and getattr(unit.node, "name", "") == "__init__"


def _units_for(mention: Site, is_class: bool) -> list[Site]:
    """An object that a constructor stores is used in the methods that name that attribute."""
    module, parent = mention.module, mention.module.parent(mention.node)
    if isinstance(parent, ast.ClassDef):
        methods = [s for s in parent.body if isinstance(s, FunctionNode)]
        wanted = [m for m in methods if m.name in ("forward", "__call__")] or [
            m for m in methods if m.name == "__init__"
        ]
        return [mention.at(method) for method in wanted] or [mention.at(module.tree)]
    unit = unit_of(mention)
    scope = scope_of(unit)
    if (
        not (is_class or _builds_part(mention, unit))
        or not isinstance(scope, ast.ClassDef)
        or getattr(unit.node, "name", "") == "forward"
    ):
        return [unit]
    members = bindings(module, scope)
    if "forward" in members and isinstance(members["forward"][-1].node, FunctionNode):
        return [unit.at(members["forward"][-1].node)]
    targets = getattr(module.statement(mention.node), "targets", [])
    stored = [f".{target.attr}" for target in targets if isinstance(target, ast.Attribute)]
    users = [
        unit.at(method)
        for method in scope.body
        if isinstance(method, FunctionNode)
        and method is not unit.node
        and any(
            re.search(
                re.escape(attribute) + r"\s*\(|\(.*" + re.escape(attribute) + r"\s*[,)]",
                module.source.segment(method),
            )
            for attribute in stored
        )
    ]
    return users or [unit]
