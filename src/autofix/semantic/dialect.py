"""What shows that a file was written for Python 2, or that it cannot have been.

This is the one place in the model that reads comments: the shebang, and autofix's own marker.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import cast

from autofix.semantic.answers import NO, YES, Answer, proven
from autofix.semantic.callers import calls_among, mentions
from autofix.semantic.control_flow import always_follows, running_scope
from autofix.semantic.defuse import DefUse
from autofix.semantic.fallbacks import caught_by
from autofix.semantic.guards import Guards
from autofix.semantic.module import Import, Module, Site
from autofix.semantic.protection import Protection
from autofix.semantic.scopes import lookup
from autofix.semantic.syntax import is_super, last_name, method

TRANSLATION_MARKER = "# Translated from Python 2"
_NEAR_NEW_SYNTAX = ("super()", 'f"', "f'", "->", "async def ")
_OLD_BUILTINS = "xrange raw_input basestring unicode unichr long reduce cmp".split()
_OLD_MEMBERS = "izip imap ifilter izip_longest maxint".split()
_OLD_MODULES = "cPickle cStringIO StringIO Queue ConfigParser urllib2 urlparse __builtin__".split()
_OLD_METHODS = "iteritems itervalues iterkeys has_key".split()
_OLD_WORDS = frozenset(map(str.encode, _OLD_BUILTINS + _OLD_MEMBERS + _OLD_MODULES + _OLD_METHODS))
_DICT_MAKERS = ("dict", "defaultdict", "OrderedDict", "Counter", "vars", "state_dict")
_MISSING_NAME_ERRORS = set(
    "NameError ImportError ModuleNotFoundError AttributeError BaseException".split()
)
_COMPATIBILITY_NAMES = frozenset(b"PY2 PY3 version_info hexversion six".split())


class Dialect:
    def __init__(self, module: Module, defuse: DefUse, guards: Guards) -> None:
        self._module, self._defuse, self._guards = module, defuse, guards
        self._references, self._names = defuse.references, defuse.references.names

    @cached_property
    def is_python2(self) -> Answer:
        """Yes if only Python 2 could run the file as it first was, and no for Python 3's syntax."""
        if self._module.path in self._references.project.translated:
            return YES
        if self._has_new_syntax:
            return NO
        failing = (use for use in self._old_uses if not method(use) or self._is_on_a_dict(use))
        return proven(any(self._always_runs(use, ()) for use in failing))

    @cached_property
    def _has_new_syntax(self) -> bool:
        module = self._module
        return any(map(_is_new_syntax, module.nodes_on(module.lines_holding(_NEAR_NEW_SYNTAX))))

    @cached_property
    def declares_python2(self) -> bool:
        """Whether the shebang names Python 2, or an earlier translation has left its marker."""
        text = self._module.source.text.removeprefix("\ufeff")
        shebang = text.partition("\n")[0] if text.startswith("#!") else ""
        is_marked = text.startswith(TRANSLATION_MARKER) or f"\n{TRANSLATION_MARKER}" in text
        return is_marked or "python2" in shebang

    @property
    def has_old_names(self) -> bool:
        """Whether the code names what only Python 2 had, and does not prepare for both Pythons."""
        return bool(self._old_uses)

    @cached_property
    def _old_uses(self) -> list[ast.AST]:
        module = self._module
        words = sorted(word.decode() for word in _OLD_WORDS & module.words)
        if not words or self._serves_both or module.source.names_python_3 or self._has_new_syntax:
            return []
        uses = [use for word in words for use in self._uses_of(word)]
        # A file that tries such a name, or tests the version first, means to run on Python 3.
        return [] if any(map(self._has_fallback, uses)) else uses

    def _uses_of(self, word: str) -> Iterator[ast.AST]:
        """The reads, imports and calls of an old name that the project does not supply itself."""
        module, file = self._module, Site(self._module, self._module.tree)
        if word in _OLD_MODULES and not self._references.project.find(module.path, word):
            yield from (each for each in module.imports if word in _imported(each))
        for node in module.occurrences(word):
            match node, module.parent(node):
                case ast.Attribute(), ast.Call(callee) as call if word in _OLD_METHODS:
                    is_of_table = word == "iteritems" and b"pandas" in module.words
                    if callee is node and (self._is_on_a_dict(call) or not is_of_table):
                        yield from [call] * self._references.defines(word, file).is_no
                case ast.Name(ctx=ast.Load()), _ if word in _OLD_BUILTINS:
                    if self._is_missing(node, f"builtins.{word}"):
                        yield from [node] * (not lookup(module, word, node)[1])
                case ast.Attribute(), _ if word in _OLD_MEMBERS:
                    owner = "sys" if word == "maxint" else "itertools"
                    yield from [node] * self._is_missing(node, f"{owner}.{word}")
                case ast.alias(name), ast.ImportFrom("itertools") as statement:
                    yield from [statement] * (name in _OLD_MEMBERS)

    def _is_missing(self, node: ast.AST, name: str) -> bool:
        is_named = self._names.library_name(self._module, node) == name
        return is_named and not self._references.patches(name, Site(self._module, node)).items

    def _has_fallback(self, use: ast.AST) -> bool:
        site, protection = Site(self._module, use), Protection(self._guards, self._defuse)
        clauses = (up for up in self._module.ancestors(use) if isinstance(up, ast.ExceptHandler))
        return (
            not protection.is_guarded(site, _MISSING_NAME_ERRORS).is_no
            or any(caught_by(clause) & _MISSING_NAME_ERRORS for clause in clauses)
            or self._guards.reaching(self._module, use) is None
        )

    def _is_on_a_dict(self, call: ast.AST) -> bool:
        assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
        made = self._defuse.origin(Site(self._module, call.func.value)).node
        is_called = isinstance(made, ast.Call) and last_name(made.func) in _DICT_MAKERS
        return is_called or isinstance(made, ast.Dict | ast.DictComp)

    def _always_runs(self, node: ast.AST, callees: tuple[ast.AST, ...]) -> bool:
        """Whether each import of the file evaluates a node, or each run if nothing imports it."""
        module, site = self._module, Site(self._module, node)
        match running_scope(site), [node, *module.ancestors(node)][-2]:
            case ast.Module(), ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), [first, *_]):
                is_script = self._references.importers(module).is_empty.is_yes
                return is_script and always_follows([site], site.at(first))
            case ast.Module([first, *_]), _:
                return always_follows([site], site.at(first))
            case ast.FunctionDef(body=[first, *_]) as function, _ if function not in callees:
                return always_follows([site], site.at(first)) and any(
                    self._always_runs(call, (*callees, function)) for call in self._calls(function)
                )
        return False

    def _calls(self, function: ast.FunctionDef) -> Iterator[ast.Call]:
        """This file's calls that surely run a function: by its name, or on a new instance."""
        site = Site(self._module, function)
        owner = site.at(self._module.parent(function) or function)
        is_method = isinstance(owner.node, ast.ClassDef)
        callee = owner if is_method and function.name == "__init__" else site
        uses = mentions(callee, self._defuse.classes).where(lambda use: use.module is site.module)
        for call in (cast(ast.Call, each.node) for each in calls_among(uses)):
            match call.func:
                case ast.Attribute(receiver) if is_method and callee is site:
                    made = self._defuse.origin(site.at(receiver)).node
                    if (
                        isinstance(made, ast.Call)
                        and self._names.resolve(site.module, made.func) == owner
                    ):
                        yield call
                case _:
                    yield call

    @property
    def _serves_both(self) -> bool:
        return not self._module.words.isdisjoint(_COMPATIBILITY_NAMES)

    def runs_on_python3(self, node: ast.AST) -> Answer:
        """A file for both Pythons may tell them apart in a way that the guards do not follow."""
        tests = self._guards.controlling_tests(self._module, node) if self._serves_both else []
        return proven(all("__name__" in map(last_name, ast.walk(test)) for test in tests))

    def imports_from_future(self, feature: str) -> bool:
        imports = (each for each in self._module.tree.body if isinstance(each, ast.ImportFrom))
        futures = (each for each in imports if each.module == "__future__")
        return any(alias.name == feature for each in futures for alias in each.names)

    def classic_divisions(self) -> list[ast.BinOp | ast.AugAssign]:
        """Each `/` and `/=` that would round integers down on Python 2."""
        lines = [] if self.imports_from_future("division") else self._module.lines_holding(["/"])
        nodes = (
            n for n in self._module.nodes_on(lines) if isinstance(n, ast.BinOp | ast.AugAssign)
        )
        return [node for node in nodes if isinstance(node.op, ast.Div)]


def _imported(statement: Import) -> list[str | None]:
    if isinstance(statement, ast.Import):
        return [alias.name for alias in statement.names]
    return [] if statement.level else [statement.module]


def _is_new_syntax(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr() | ast.AsyncFunctionDef() | ast.FunctionDef(returns=ast.expr()):
            return True
    return isinstance(node, ast.Call) and is_super(node) and not node.args
