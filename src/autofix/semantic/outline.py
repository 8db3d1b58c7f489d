"""What a file does when it is started or imported, as plain data that the cache can keep."""

from __future__ import annotations

import ast
from bisect import bisect_left
from typing import NamedTuple

from autofix.semantic.module import FunctionNode, Import, Module, Site
from autofix.semantic.syntax import last_name, method
from autofix.source.file import position

_OPTIONAL = ast.If | ast.IfExp | ast.Try | ast.Match | ast.Lambda | FunctionNode
_READS_ARGUMENTS = ("parse_args", "parse_known_args")


class Timing(NamedTuple):
    """When a piece of code runs."""

    imports_before: int = 0
    """How many of the file's import statements stand above it."""
    is_sure: bool = True
    """It runs when the file is loaded: it is in no function, branch or `try`."""
    needs_main: bool = False
    """It runs only when the file is the script."""


class Imported(NamedTuple):
    """One import statement."""

    level: int
    names: str
    """The dotted names, with spaces between. `from a import b` gives `a.b`."""
    is_sure: bool
    needs_main: bool


class Outline(NamedTuple):
    has_main: bool = False
    """It has an `if __name__ == "__main__"`."""
    does_work: bool = False
    """Its top level loops, reads the command line, or ends with a call."""
    reads_arguments: bool = False
    sets_path: bool = False
    """It names `sys.path`, so its imports may come from any folder."""
    imports: tuple[Imported, ...] = ()


def outline_of(module: Module) -> Outline:
    body = module.tree.body
    reads_arguments = any(map(_reads_arguments, body))
    loops = any(isinstance(each, ast.For | ast.While) for each in body)
    does_work = reads_arguments or loops or any(map(_is_call, body[-1:]))
    imports = tuple(_imported(module, node) for node in module.imports)
    sets_path = b"sys.path" in module.code.data
    return Outline(any(map(_is_main_guard, body)), does_work, reads_arguments, sets_path, imports)


def timing_of(site: Site) -> Timing:
    module, line = site.module, getattr(site.node, "lineno", 0)
    before = bisect_left(module.imports, line, key=lambda node: position(node)[2])
    return Timing(before, *_conditions(_enclosing(module, site.node)))


def _imported(module: Module, node: Import) -> Imported:
    owner, level = (node.module, node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
    names = " ".join(f"{owner or ''}.{alias.name}".strip(".") for alias in node.names)
    around = _enclosing(module, node)
    tests = (each.test for each, part in around if isinstance(each, ast.If) and part in each.body)
    is_for_types = any(last_name(test) == "TYPE_CHECKING" for test in tests)
    return Imported(level, "" if is_for_types else names, *_conditions(around))


def _enclosing(module: Module, node: ast.AST) -> list[tuple[ast.AST, ast.AST]]:
    """Returns each node that may keep `node` from running, with its child that holds `node`."""
    chain = [node, *module.ancestors(node)]
    return [pair for pair in zip(chain[1:], chain, strict=False) if isinstance(pair[0], _OPTIONAL)]


def _conditions(around: list[tuple[ast.AST, ast.AST]]) -> tuple[bool, bool]:
    is_sure, needs_main = True, False
    for outer, part in around:
        if isinstance(outer, ast.If) and _is_main_guard(outer) and part in outer.body:
            needs_main = True
        elif part not in (getattr(outer, "test", None), *getattr(outer, "decorator_list", ())):
            is_sure = False
    return is_sure, needs_main


def _is_main_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
        case ast.If(ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")])):
            return True
    return False


def _reads_arguments(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and method(statement.value) in _READS_ARGUMENTS


def _is_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
