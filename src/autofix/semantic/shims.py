"""Where a project itself puts a library name back, or replaces it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from autofix.semantic.module import Site
from autofix.semantic.names import Names
from autofix.semantic.project import Project


def shims(project: Project, names: Names, symbol: str) -> list[Site]:
    return [
        *_assigned(project, names, symbol),
        *_set_by_name(project, names, symbol),
        *_registered(project, names, symbol),
    ]


def _assigned(project: Project, names: Names, symbol: str) -> Iterator[Site]:
    """As in `np.float = float`."""
    attribute = "." + symbol.rpartition(".")[2]
    spellings = (attribute + after for after in ("=", " =", "  ", "\t"))
    for site in _near(project, project.holding(*spellings), [attribute]):
        is_store = isinstance(site.node, ast.Attribute) and isinstance(site.node.ctx, ast.Store)
        if is_store and names.library_name(site.module, site.node) == symbol:
            yield site


def _set_by_name(project: Project, names: Names, symbol: str) -> Iterator[Site]:
    """As in `setattr(np, "float", float)`, or in a loop of these where the file quotes the name."""
    owner, _, name = symbol.rpartition(".")
    package = set(project.mentioning(owner.partition(".")[0]))
    paths = [path for path in project.mentioning("setattr") if path in package]
    for site in _near(project, _with(project, paths, _quoted(name)), ["setattr"]):
        match site.node:
            case ast.Call(ast.Name("setattr"), [target, key, _]):
                is_other = isinstance(key, ast.Constant) and key.value != name
                if not is_other and names.library_name(site.module, target) == owner:
                    yield site


def _registered(project: Project, names: Names, symbol: str) -> Iterator[Site]:
    """As in `sys.modules["torch._six"] = stand_in`, for that module and what it holds."""
    owner = symbol.rpartition(".")[0]
    keys = [symbol, owner] if "." in owner else [symbol]
    paths = sorted({path for key in keys for path in project.holding(*_quoted(key))})
    for site in _near(project, _with(project, paths, ["sys.modules[", "sys.modules."]), keys):
        match site.node:
            case ast.Subscript(table, ast.Constant(key), ast.Store()) | ast.Call(
                ast.Attribute(table, "setdefault"), [ast.Constant(key), _]
            ) if key in keys and names.library_name(site.module, table) == "sys.modules":
                yield site


def _quoted(text: str) -> tuple[str, str]:
    return f'"{text}"', f"'{text}'"


def _with(project: Project, paths: Sequence[Path], texts: Sequence[str]) -> list[Path]:
    """Searches, as to read the files would make the result depend on every change to them."""
    holders = set(project.holding(*texts) if paths else ())
    return [path for path in paths if path in holders]


def _near(project: Project, paths: Iterable[Path], texts: Sequence[str]) -> Iterator[Site]:
    for module in filter(None, map(project.module, paths)):
        yield from (Site(module, node) for node in module.nodes_on(module.lines_holding(texts)))
