"""Where a project itself puts a library name back, or replaces it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from autofix.analysis.module import Site
from autofix.analysis.names import Names
from autofix.analysis.project import Project


def shims(project: Project, names: Names, symbol: str) -> list[Site]:
    return [
        *_assigned(project, names, symbol),
        *_set_by_name(project, names, symbol),
        *_registered(project, names, symbol),
    ]


def _assigned(project: Project, names: Names, symbol: str) -> Iterator[Site]:
    """As in `np.float = float`."""
    attribute = "." + symbol.rpartition(".")[2]
    for site in _near(project, project.holding(f"{attribute} = ", f"{attribute}="), [attribute]):
        is_store = isinstance(site.node, ast.Attribute) and isinstance(site.node.ctx, ast.Store)
        if is_store and names.library_name(site.module, site.node) == symbol:
            yield site


def _set_by_name(project: Project, names: Names, symbol: str) -> Iterator[Site]:
    """As in `setattr(np, "float", float)`, or in a loop of these where the file quotes the name."""
    owner, _, name = symbol.rpartition(".")
    paths = _with(project, project.mentioning("setattr"), [f'"{name}"', f"'{name}'"])
    for site in _near(project, _with(project, paths, [owner.partition(".")[0]]), ["setattr"]):
        match site.node:
            case ast.Call(ast.Name("setattr"), [target, key, _]):
                is_other = isinstance(key, ast.Constant) and key.value != name
                if not is_other and names.library_name(site.module, target) == owner:
                    yield site


def _registered(project: Project, names: Names, symbol: str) -> Iterator[Site]:
    """As in `sys.modules["torch._six"] = stand_in`, for that module and what it holds."""
    owner = symbol.rpartition(".")[0]
    keys = [symbol, owner] if "." in owner else [symbol]
    quoted = [f"{quote}{key}{quote}" for key in keys for quote in "'\""]
    paths = _with(project, project.holding("sys.modules[", "sys.modules."), quoted)
    for site in _near(project, paths, quoted):
        match site.node:
            case ast.Subscript(table, ast.Constant(key), ast.Store()) | ast.Call(
                ast.Attribute(table, "setdefault"), [ast.Constant(key), _]
            ) if key in keys and names.library_name(site.module, table) == "sys.modules":
                yield site


def _with(project: Project, paths: Iterable[Path], texts: Sequence[str]) -> list[Path]:
    return [path for path in paths if any(text.encode() in project.read(path) for text in texts)]


def _near(project: Project, paths: Iterable[Path], texts: Sequence[str]) -> Iterator[Site]:
    for module in filter(None, map(project.module, paths)):
        yield from (Site(module, node) for node in module.nodes_on(module.lines_holding(texts)))
