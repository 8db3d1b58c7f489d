"""The reference index: where the project's code names a definition, an attribute or a word.

Text is searched only to skip files. Each result is a node of a parsed file.
"""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import eq
from pathlib import Path

from autofix.semantic.answers import NO, Answer, Found, any_of, known, unknown
from autofix.semantic.imports import imported_paths
from autofix.semantic.module import FunctionNode, Module, Site
from autofix.semantic.names import Names, ProjectModule, Referent
from autofix.semantic.scopes import STAR, bindings, lookup, scopes_around
from autofix.semantic.syntax import last_name

_MOST_FILES = 48
"""If more files could match, the answer is incomplete, and only the nearest few are parsed."""
_FEW_FILES = 3
_EXTENDING = ("append", "extend", "insert")
# Patterns are kept apart and start with a literal, as the search can then skip ahead quickly.
_DOT, _DOT_OF_ANOTHER = r"\.\s*", r"\.(?<!\bself\.)\s*"
_IMPORTED = r"import\s*(?:\*|(?:\([^)]*|(?:.*\\\r?\n)*.*)\b{0}\b)"
_FROM_ANOTHER_FILE = (_IMPORTED, _DOT + r"{0}\b")
_AS_A_BASE = (r"class\s+\w+[^:]*\b{0}\b", r"{0}\s+as\b", r"{0}(?:(?<=[=.]{0})|(?<== {0})) *[;\r\n]")
_DEFINED = (r"def\s+{0}\b", r"class\s+{0}\b")
# The rest of a list of targets. Its alternatives start differently, so a search never backtracks.
_AMONG_TARGETS = r"(?=[,\])])(?:[^=:\n,(\[\\]|[,(\[\\]\s*(?!\s)|\n(?=\s*[\])]))*?(?:[=:]|\bin\b)"
_ASSIGNED = r"{0}\s*(?:[-+*/%&|^@<>]*=(?!=)|:|in\b|" + _AMONG_TARGETS + ")"
_SETS_ON_ANOTHER = r"setattr\(\s*(?!self\b)"
_QUOTED = r"""{0}(?<=["']{0})["']"""
_UNPARSED = "a file that names `{}` does not parse"
_Finder = Callable[[Module], Iterable[ast.AST]]


class References:
    def __init__(self, names: Names) -> None:
        self.names = names
        self.project = names.project
        self._found: dict[Hashable, Found[Site]] = {}
        self._answers: dict[Hashable, Answer] = {}
        self._setattrs: dict[str, list[Site]] = {}

    def is_named(self, *words: str) -> bool:
        """Whether code or a short string holds one of the words. A yes is only a suspicion."""
        return any(self.project.mentioning(word) for word in words)

    def named(self, word: str, near: Site) -> Found[Site]:
        """Each name, attribute, keyword, parameter, definition, import or string of that word."""
        return self._search(word, (), near, lambda module: module.occurrences(word))

    def to(
        self, definition: Site, *, as_base: bool = False, enough: int = sys.maxsize
    ) -> Found[Site]:
        """The expressions that name one of the project's functions or classes, under any alias.

        With `as_base`, files that cannot have it among the bases of a class are left out.
        """
        assert isinstance(definition.node, ast.ClassDef | FunctionNode)
        words, sites, missing = [definition.node.name], list[Site](), ""

        def in_module(word: str, module: Module) -> Iterator[ast.AST]:
            renamed = (new for node in module.occurrences(word) for new in _new_names(module, node))
            for local in dict.fromkeys([word, *renamed]):
                for node in module.occurrences(local):
                    if self._meaning(module, node) == definition:
                        yield node

        patterns = _AS_A_BASE if as_base else _FROM_ANOTHER_FILE
        for word in words:
            find = partial(in_module, word)
            found = self._search(
                word, patterns, definition, find, definition, enough=enough, resolves=True
            )
            sites, missing = [*sites, *found], missing or found.missing
            words += sorted({new for site in found for new in self._exported_as(site)} - {*words})
        uses = (site for site in sites if isinstance(vars(site.node).get("ctx"), ast.Load))
        return Found(tuple(dict.fromkeys(uses)), missing)

    def _meaning(self, module: Module, node: ast.AST) -> Referent | None:
        if isinstance(node, ast.alias) and node.asname and (statement := module.parent(node)):
            return self.names.imported(module, statement, node)
        return self.names.resolve(module, node)

    def _exported_as(self, use: Site) -> list[str]:
        """The other top-level names that a use gives, in a file that others may import."""
        module = use.module
        names = _new_names(module, use.node)
        if not names or next(scopes_around(module, use.node)) is not module.tree:
            return []
        others = (path != module.path for path in self.project.mentioning(module.import_path.stem))
        return names if any(others) else []

    def attributes(
        self,
        name: str,
        use: type[ast.expr_context],
        near: Site,
        *,
        of_self: bool = True,
        beside: str = "",
    ) -> Found[Site]:
        """The loads or the stores of `anything.name`. The target of `+=` is both.

        Without `of_self`, `self.name` is left out. If more than a few files match, `beside` limits
        the search to those that also hold this word, and the result is then incomplete.
        """

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                if is_access(module, node, use) and (of_self or not is_of_self(node)):
                    yield node

        pattern = (_DOT if of_self else _DOT_OF_ANOTHER) + (
            _ASSIGNED if use is ast.Store else r"{0}\b"
        )
        return self._search(name, (pattern,), near, in_module, use.__name__, beside)

    def is_changed_from_outside(self, name: str, near: Site) -> Answer:
        """Whether the attribute is assigned or extended other than through `self`."""

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                match module.parent(node):
                    case ast.Call(ast.Name("setattr"), [_, key, _]) if key is node:
                        yield node
                    case _ if is_change(module, node) and not is_of_self(node):
                        yield node

        changed = rf"{_DOT_OF_ANOTHER}(?:{_ASSIGNED}|{{0}}\.(?:{'|'.join(_EXTENDING)}))"
        patterns = (changed, r"""setattr\([^,]+,\s*["']{0}["']""")
        return self._occurs(name, patterns, near, in_module)

    def is_unique(self, definition: Site) -> bool:
        """Whether the project has no other function or class of this one's name."""
        name = definition.node.__dict__["name"]

        def in_module(module: Module) -> Iterator[ast.AST]:
            named = module.occurrences(name)
            others = (node for node in named if node is not definition.node)
            return (node for node in others if isinstance(node, FunctionNode | ast.ClassDef))

        return self._occurs(name, _DEFINED, definition, in_module, definition).is_no

    def method_calls(self, name: str, near: Site) -> Found[Site]:
        """The calls of `anything.name(...)`."""

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                call = module.parent(node)
                if isinstance(call, ast.Call) and call.func is node and hasattr(node, "attr"):
                    yield call

        return self._search(name, (_DOT + r"{0}\s*\(",), near, in_module)

    def definitions(self, name: str, near: Site, *, assigned: bool = True) -> Found[Site]:
        """The functions, methods and classes of that name, and the class attributes' targets.

        Without `assigned`, files that only assign the name are left out.
        """

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.occurrences(name):
                if isinstance(node, FunctionNode | ast.ClassDef) or (
                    isinstance(node, ast.Name)
                    and isinstance(node.ctx, ast.Store)
                    and isinstance(module.parent(module.statement(node)), ast.ClassDef)
                ):
                    yield node

        patterns = (*_DEFINED, r"{0}(?<=\s{0})\s*[:=]") if assigned else _DEFINED
        return self._search(name, patterns, near, in_module)

    def defines(self, name: str, near: Site) -> Answer:
        """Whether some object of the project may have a member of that name, of its own making."""
        stores = self.attributes(name, ast.Store, near)
        return ~(self.definitions(name, near).is_empty & stores.is_empty)

    def strings(self, text: str, near: Site, *, dotted: bool = False) -> Found[Site]:
        """The string literals that are exactly this word, as `getattr` or a registry takes it.

        With `dotted`, the word may also be one part of a path such as "layer4.relu".
        """

        def in_module(module: Module) -> Iterator[ast.AST]:
            for node in module.nodes_on(module.lines_naming(text)):
                match node:
                    case ast.Constant(str(value)) if text in (
                        value.split(".") if dotted else [value]
                    ):
                        yield node

        pattern = r"""["'](?:[\w.]*\.)?{0}["'.]""" if dotted else _QUOTED
        return self._search(text, (pattern,), near, in_module)

    def is_imported(self, module: Module, name: str) -> Answer:
        """Whether another file takes a top-level name from this one, or `__all__` offers it."""
        path = module.path
        if any(isinstance(node, ast.Constant) for node in module.occurrences(name)):
            return unknown(f"the file has `{name}` as a string")
        home = module.import_path

        def in_module(other: Module) -> Iterator[ast.AST]:
            if other is not module:
                yield from (n for n in other.occurrences(name) if self._takes(other, n, home))

        near = Site(module, module.tree)
        return ~self._search(
            name, _FROM_ANOTHER_FILE, near, in_module, key=path, resolves=True
        ).is_empty

    def stores_from_outside(self, variable: Site) -> Found[Site]:
        """Where other files assign a top-level variable through its module, as `config.rate`."""
        module, name = variable.module, last_name(variable.node)
        home = module.import_path
        is_named = any(path != module.path for path in self.project.mentioning(name, home.stem))
        if not is_named or lookup(module, name, variable.node)[0] is not module.tree:
            return Found()

        def is_on_module(store: Site) -> bool:
            owner = store.node.value if isinstance(store.node, ast.Attribute) else store.node
            return self.names.resolve(store.module, owner) == ProjectModule(home)

        return self.attributes(name, ast.Store, variable, of_self=False).where(is_on_module)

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

    def is_shadowed(self, module: Module, package: str) -> bool:
        """Whether an import of a top-level package would give the file one of the project's."""
        return self.project.find(module.path, package) is not None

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
        home = module.import_path

        def in_module(other: Module) -> list[ast.AST]:
            return [other.tree] if home in imported_paths(self.project, other) else []

        near = Site(module, module.tree)
        return self._search(home.stem, (), near, in_module, key=home, resolves=True)

    def patches(self, symbol: str, near: Site) -> Found[Site]:
        """Where the project itself sets a library name: by `=`, `setattr` or `sys.modules`."""
        owner, _, name = symbol.rpartition(".")

        def in_module(module: Module) -> Iterator[ast.AST]:
            stores = (n for n in module.occurrences(name) if is_access(module, n, ast.Store))
            return (node for node in stores if self.names.library_name(module, node) == symbol)

        stored = self._search(
            name, (_DOT + r"{0}\s*=(?!=)",), near, in_module, key=symbol, resolves=True
        )
        keys = [symbol, owner] if "." in owner else [symbol]
        others = (*self._setattr_calls(owner, name, near), *self._registrations(keys))
        return Found((*stored, *others), stored.missing)

    def _setattr_calls(self, owner: str, name: str, near: Site) -> Iterator[Site]:
        """A computed name counts too, if the project has it as a string or as a definition."""
        if (package := _top(owner)) not in self._setattrs:
            paths = self.project.mentioning("setattr", *{package} - {"builtins"})
            paths = self.project.matching(paths, _SETS_ON_ANOTHER)
            self._setattrs[package] = [call for path in paths for call in self._setattrs_in(path)]
        for call in self._setattrs[package]:
            target, key, _ = vars(call.node)["args"]
            is_on_owner = self.names.library_name(call.module, target) == owner
            if is_on_owner and self._may_spell(key, name, near):
                yield call

    def _setattrs_in(self, path: Path) -> Iterator[Site]:
        """A file's calls of `setattr`, but for those on a parameter or on a loop's variable."""
        if module := self.project.skim(path, "setattr"):
            for callee in module.occurrences("setattr"):
                match call := module.parent(callee):
                    case ast.Call(_, [target, _, _]) if _may_be_imported(module, target):
                        yield Site(self.project.parse(path), call)

    def _may_spell(self, key: ast.expr, name: str, near: Site) -> bool:
        if isinstance(key, ast.Constant):
            return key.value == name
        return not (
            self.strings(name, near).is_empty & self.definitions(name, near).is_empty
        ).is_yes

    def _registrations(self, keys: Sequence[str]) -> Iterator[Site]:
        project = self.project
        paths = {p for key in keys for p in project.mentioning("sys", "modules", *key.split("."))}
        paths = {p for p in paths if any(key.encode() in project.code(p) for key in keys)}
        for module in filter(None, map(project.module, sorted(paths))):
            for node in module.nodes_on(module.lines_holding(keys)):
                match node:
                    case ast.Subscript(table, ast.Constant(key), ast.Store()) | ast.Call(
                        ast.Attribute(table, "setdefault"), [ast.Constant(key), _]
                    ) if key in keys and self.names.library_name(module, table) == "sys.modules":
                        yield Site(module, node)

    def _search(
        self,
        word: str,
        patterns: tuple[str, ...],
        near: Site,
        in_module: _Finder,
        key: Hashable = None,
        beside: str = "",
        enough: int = sys.maxsize,
        resolves: bool = False,
    ) -> Found[Site]:
        """Asks each file that holds the word and matches a pattern, the nearest first.

        The search ends, incomplete, once it has `enough` results. Unless `in_module` `resolves`
        names, a file without a result is only skimmed.
        """
        project, here = self.project, near.module.path
        if (key := (word, patterns, here, key, beside, enough)) not in self._found:
            sites = [near.at(node) for node in in_module(near.module)]
            paths, missing = self._files(word, patterns, here, beside)
            for path in paths:
                if len(sites) >= enough:
                    missing = f"`{word}` is used in many places"
                    break
                if module := project.module(path) if resolves else project.skim(path, word):
                    if nodes := list(in_module(module)):
                        sites += map(Site(project.parse(path), module.tree).at, nodes)
                else:
                    missing = missing or _UNPARSED.format(word)
            self._found[key] = Found(tuple(sites), missing)
        return self._found[key]

    def _occurs(
        self,
        word: str,
        patterns: tuple[str, ...],
        near: Site,
        in_module: _Finder,
        key: Hashable = None,
    ) -> Answer:
        """Whether a search that goes by syntax alone finds anything."""
        if (key := (word, patterns, near.module.path, key)) not in self._answers:
            paths, missing = self._files(word, patterns, near.module.path, "")
            modules = chain([near.module], (self.project.skim(path, word) for path in paths))
            unparsed = unknown(_UNPARSED.format(word))
            found = any_of(known(any(in_module(each))) if each else unparsed for each in modules)
            self._answers[key] = (unknown(missing) if missing else NO) | found
        return self._answers[key]

    def _files(
        self, word: str, patterns: Sequence[str], here: Path, beside: str
    ) -> tuple[list[Path], str]:
        """The other files to parse, and why they may not be all."""
        paths, missing = [path for path in self.project.mentioning(word) if path != here], ""
        if paths and patterns:
            paths = self.project.matching(paths, *(p.format(re.escape(word)) for p in patterns))
        if beside and len(paths) > _FEW_FILES:
            wanted = set(self.project.mentioning(beside))
            if not wanted.issuperset(paths):
                missing = f"files that do not name `{beside}` use `{word}` too"
                paths = [path for path in paths if path in wanted]
        paths.sort(key=lambda path: -sum(map(eq, path.parts[:-1], here.parts)))
        if len(paths) > _MOST_FILES:
            return paths[:_FEW_FILES], f"more than {_MOST_FILES} files name `{word}`"
        return paths, missing


def _new_names(module: Module, node: ast.AST) -> list[str]:
    """The names that `import ... as` or `=` gives to what a node names."""
    match node, module.parent(node):
        case ast.alias(_, str(name)), _:
            return [name]
        case _, ast.Assign(targets, value) if value is node:
            return [each.id for each in targets if isinstance(each, ast.Name)]
    return []


def _may_be_imported(module: Module, node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    if not isinstance(node, ast.Name):
        return False
    bound = lookup(module, node.id, node)[1]
    return not bound or any(each.alias or each.value for each in bound)


def is_change(module: Module, node: ast.AST) -> bool:
    """Whether a node stores an attribute, or adds to the list that it holds."""
    match module.parent(node):
        case ast.Attribute(_, method) if method in _EXTENDING:
            return isinstance(node, ast.Attribute)
    return is_access(module, node, ast.Store)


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
