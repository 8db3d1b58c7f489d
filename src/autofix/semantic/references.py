"""The reference index: where the project's code names a definition, an attribute or a word.

Text is searched only to skip files. Each result is a node of a parsed file.
"""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from autofix.semantic.answers import Answer, Found, unknown
from autofix.semantic.imports import imported_paths
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.names import Names, ProjectModule
from autofix.semantic.scopes import STAR, bindings

_MOST_FILES = 48
"""One question parses no more files than this. If more could match, its answer is incomplete."""
_FROM_ANOTHER_FILE = r"import\s*(?:\([^)]*|(?:.|\\\r?\n)*)\b{0}\b|\.\s*{0}\b|import\s*\*"
_DEFINED = r"(?:def|class)\s+{0}\b|\s{0}\s*[:=]"
_ASSIGNED = r"{0}\s*(?:[-+*/%&|^@<>]*=(?!=)|[,:\])]|in\b)"


class References:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.project = names.project
        self._found: dict[Hashable, Found[Site]] = {}

    def is_named(self, *words: str) -> bool:
        """Whether code or a short string holds one of the words. A yes is only a suspicion."""
        return any(self.project.mentioning(word) for word in words)

    def named(self, word: str, near: Site) -> Found[Site]:
        """Each name, attribute, keyword, parameter, definition, import or string of that word."""
        return self._search(word, "", near, lambda module: module.occurrences(word))

    def to(self, definition: Site) -> Found[Site]:
        """The expressions that name one of the project's functions or classes, under any alias."""
        assert isinstance(definition.node, ast.ClassDef | FunctionNode)
        name = definition.node.name

        def in_module(module: Module) -> Iterator[ast.AST]:
            renamed = (n.asname for n in module.occurrences(name) if isinstance(n, ast.alias))
            for word in dict.fromkeys([name, *filter(None, renamed)]):
                for node in module.occurrences(word):
                    if self.names.resolve(module, node) == definition:
                        yield node

        return self._search(name, _FROM_ANOTHER_FILE, definition, in_module, key=definition)

    def attributes(
        self, name: str, use: type[ast.expr_context], near: Site, *, of_self: bool = True
    ) -> Found[Site]:
        """The loads or the stores of `anything.name`. The target of `+=` is both.

        Without `of_self`, `self.name` is left out, which spares most files of a large project.
        """

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                if is_access(module, node, use) and (of_self or not is_of_self(node)):
                    yield node

        dot = r"\.\s*" if of_self else r"\.(?<!\bself\.)\s*"
        pattern = dot + (_ASSIGNED if use is ast.Store else r"{0}\b")
        return self._search(name, pattern, near, in_module, key=use.__name__)

    def method_calls(self, name: str, near: Site) -> Found[Site]:
        """The calls of `anything.name(...)`."""

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                call = module.parent(node)
                if isinstance(call, ast.Call) and call.func is node and hasattr(node, "attr"):
                    yield call

        return self._search(name, r"\.\s*{0}\s*\(", near, in_module)

    def definitions(self, name: str, near: Site) -> Found[Site]:
        """The functions, methods and classes of that name, and the class attributes' targets."""

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                if isinstance(node, FunctionNode | ast.ClassDef) or (
                    isinstance(node, ast.Name)
                    and isinstance(node.ctx, ast.Store)
                    and isinstance(module.parent(module.statement(node)), ast.ClassDef)
                ):
                    yield node

        return self._search(name, _DEFINED, near, in_module)

    def defines(self, name: str, near: Site) -> Answer:
        """Whether some object of the project may have a member of that name, of its own making."""
        stores = self.attributes(name, ast.Store, near)
        return ~(self.definitions(name, near).is_empty & stores.is_empty)

    def strings(self, text: str, near: Site) -> Found[Site]:
        """The string literals that are exactly this word, as `getattr` or a registry takes it."""

        def in_module(module: Module) -> Iterator[ast.AST]:
            return (node for node in module.occurrences(text) if isinstance(node, ast.Constant))

        return self._search(text, r"""["']{0}["']""", near, in_module)

    def is_imported(self, module: Module, name: str) -> Answer:
        """Whether another file takes a top-level name from this one, or `__all__` offers it."""
        path = module.path
        if any(isinstance(node, ast.Constant) for node in module.occurrences(name)):
            return unknown(f"the file has `{name}` as a string")
        home = path.parent if path.name == "__init__.py" else path

        def in_module(other: Module) -> Iterator[ast.AST]:
            if other is not module:
                yield from (n for n in other.occurrences(name) if self._takes(other, n, home))

        near = Site(module, module.tree)
        return ~self._search(name, _FROM_ANOTHER_FILE, near, in_module, key=path).is_empty

    def _takes(self, module: Module, node: ast.AST, home: Path) -> bool:
        owner = ProjectModule(home)
        if isinstance(node, ast.Attribute):
            return self.names.resolve(module, node.value) == owner
        if isinstance(node, ast.alias) and isinstance(at := module.parent(node), ast.ImportFrom):
            return self.names.origin(module, at) == owner
        stars = bindings(module, module.tree).get(STAR, [])
        return isinstance(node, ast.Name) and any(
            self._passes_on(module, s.node, home) for s in stars
        )

    def _passes_on(self, module: Module, star: ast.AST, home: Path) -> bool:
        """Whether a star import is from `home`, or from a file that has one and so may be."""
        assert isinstance(star, ast.ImportFrom)
        origin = self.names.origin(module, star)
        other = self.names.module_of(origin) if isinstance(origin, ProjectModule) else None
        return origin == ProjectModule(home) or bool(other and other.has_star_import)

    def may_use(self, module: Module, package: str) -> bool:
        """Whether the project names a top-level package, and the file sees no copy in its place."""
        return not self.project.find(module.path, package) and self.is_named(package)

    def imports(self, module: Module, package: str) -> bool:
        """Whether a file imports from a top-level package outside the project."""
        if self.project.find(module.path, package):
            return False
        for node in module.nodes_on(module.lines_naming(package)):
            match node:
                case ast.Import(names) if any(_top(each.name) == package for each in names):
                    return True
                case ast.ImportFrom(str(source), level=0) if _top(source) == package:
                    return True
        return False

    def importers(self, module: Module) -> Found[Site]:
        """The files whose imports name this one, each as the site of its tree."""
        home = module.path.parent if module.path.name == "__init__.py" else module.path

        def in_module(other: Module) -> list[ast.AST]:
            return [other.tree] if home in imported_paths(self.project, other) else []

        near = Site(module, module.tree)
        return self._search(home.stem, "", near, in_module, key=home)

    def patches(self, symbol: str, near: Site) -> Found[Site]:
        """Where the project itself sets a library name: by `=`, `setattr` or `sys.modules`."""
        owner, _, name = symbol.rpartition(".")

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                if is_access(module, node, ast.Store):
                    yield from [node] * (self.names.library_name(module, node) == symbol)
                elif isinstance(node, ast.Constant):
                    yield from self._setattr_calls(module, owner, name)

        pattern = r"""\.\s*{0}\s*=(?!=)|\A(?=(?s:.*)setattr)(?s:.*)["']{0}["']"""
        stored = self._search(name, pattern, near, in_module, key=symbol)
        keys = [symbol, owner] if "." in owner else [symbol]
        return Found((*dict.fromkeys(stored), *self._registrations(keys)), stored.missing)

    def _setattr_calls(self, module: Module, owner: str, name: str) -> Iterator[ast.AST]:
        """A call with a computed name counts too, since the file has the name as a string."""
        for callee in module.occurrences("setattr"):
            match call := module.parent(callee):
                case ast.Call(_, [_, ast.Constant(key), _]) if key != name:
                    pass
                case ast.Call(_, [target, _, _]):
                    yield from [call] * (self.names.library_name(module, target) == owner)

    def _registrations(self, keys: Sequence[str]) -> Iterator[Site]:
        paths = self.project.holding(*(f"{quote}{key}{quote}" for key in keys for quote in "\"'"))
        registering = set(self.project.holding("modules[", "modules.setdefault") if paths else ())
        for module in filter(
            None, map(self.project.module, sorted(registering.intersection(paths)))
        ):
            for node in module.nodes_on(module.lines_holding(keys)):
                match node:
                    case ast.Subscript(table, ast.Constant(key), ast.Store()) | ast.Call(
                        ast.Attribute(table, "setdefault"), [ast.Constant(key), _]
                    ) if key in keys and self.names.library_name(module, table) == "sys.modules":
                        yield Site(module, node)

    def _search(
        self,
        word: str,
        pattern: str,
        near: Site,
        in_module: Callable[[Module], Iterable[ast.AST]],
        key: Hashable = None,
    ) -> Found[Site]:
        """Asks each file that holds the word and matches the pattern, the nearest first."""
        here = near.module.path
        if (key := (word, pattern, here, key)) not in self._found:
            matches = re.compile(os.fsencode(pattern.format(re.escape(word)))).search
            others = (path for path in self.project.mentioning(word) if path != here)
            paths = [path for path in others if matches(self.project.code(path))]
            paths.sort(key=lambda path: -len(set(path.parents).intersection(here.parents)))
            modules = [near.module, *map(self.project.module, paths[:_MOST_FILES])]
            missing = ""
            if len(paths) > _MOST_FILES:
                missing = f"more than {_MOST_FILES} files name `{word}`"
            elif None in modules:
                missing = f"a file that names `{word}` does not parse"
            sites = (Site(each, node) for each in modules if each for node in in_module(each))
            self._found[key] = Found(tuple(sites), missing)
        return self._found[key]


def is_of_self(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Name("self")):
            return True
    return False


def is_access(module: Module, node: ast.AST, use: type[ast.expr_context]) -> bool:
    """Whether a node loads, or stores, an attribute. The target of `+=` does both."""
    if not isinstance(node, ast.Attribute):
        return False
    return isinstance(node.ctx, use) or (
        isinstance(node.ctx, ast.Store) and isinstance(module.parent(node), ast.AugAssign)
    )


def _top(dotted: str) -> str:
    return dotted.partition(".")[0]
