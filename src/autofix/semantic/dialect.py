"""What shows that a file was written for Python 2, or that it cannot have been.

This is the one place in the model that reads comments: the shebang, and autofix's own marker.
"""

from __future__ import annotations

import ast
from functools import cached_property

from autofix.semantic.answers import NO, UNKNOWN, YES, Answer, proven
from autofix.semantic.guards import Guards
from autofix.semantic.module import Module
from autofix.semantic.project import Project
from autofix.semantic.scopes import lookup
from autofix.semantic.syntax import is_super, last_name

TRANSLATION_MARKER = "# Translated from Python 2"
_NEAR_NEW_SYNTAX = ("super()", 'f"', "f'", "->", "async def ")
_OLD_NAMES = ("xrange", "itervalues", "iterkeys", "has_key", "cPickle")
"""`iteritems` is not among them, since pandas kept it."""
_COMPATIBILITY_NAMES = frozenset(b"PY2 PY3 version_info six".split())


class Dialect:
    def __init__(self, module: Module, project: Project, guards: Guards) -> None:
        self._module, self._project, self._guards = module, project, guards

    @cached_property
    def is_python2(self) -> Answer:
        """Yes if the file had Python 2 syntax when the run began, and no if it has Python 3's."""
        module = self._module
        if module.path in self._project.translated:
            return YES
        nodes = module.nodes_on(module.lines_holding(_NEAR_NEW_SYNTAX))
        return NO if any(map(_is_new_syntax, nodes)) else UNKNOWN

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
        module = self._module
        uses = [node for word in _OLD_NAMES for node in module.occurrences(word)]
        return bool(uses) and not self._serves_both and all(map(self._is_old, uses))

    def _is_old(self, use: ast.AST) -> bool:
        """A file that defines such a name, or tries it, means to run on Python 3."""
        if any(isinstance(up, ast.Try) for up in self._module.ancestors(use)):
            return False
        match use:
            case ast.Name("xrange"):
                return not lookup(self._module, "xrange", use)[1]
            case ast.Name() | ast.Attribute() | ast.alias("cPickle"):
                return True
        return False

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


def _is_new_syntax(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr() | ast.AsyncFunctionDef() | ast.FunctionDef(returns=ast.expr()):
            return True
    return isinstance(node, ast.Call) and is_super(node) and not node.args
