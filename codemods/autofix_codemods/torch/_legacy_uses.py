"""Where a project uses one of its autograd functions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from autofix.codemod import Facts, Site, is_super
from autofix_codemods.torch._calls import reads, scope_of
from autofix_codemods.torch._project import project_nodes

Kind = Literal["called", "stored", "applied", "other"]


class Obstacle(Exception):
    """Why the function cannot be converted by rule."""

    def __init__(self, at: ast.AST | Site, reason: str) -> None:
        self.at, self.reason = at, reason


@dataclass(frozen=True)
class Use:
    kind: Kind
    """`F(a)(x)`; `f = F(a)` where `f` is only ever called; `F.apply`; or anything else."""
    site: Site
    """The instantiation, or else the mention of the class."""
    is_called: bool = False
    """An instance is, or may be, called."""


def uses_of(function: ast.ClassDef, facts: Facts) -> list[Use]:
    if not _may_have_instances(function, facts):
        return []
    names = {function.name}
    for _, node in project_nodes(function.name, facts):
        if isinstance(node, ast.alias) and node.name == function.name and node.asname:
            names.add(node.asname)
    return [
        use
        for name in sorted(names)
        for there, node in project_nodes(name, facts)
        if name in (getattr(node, "id", None), getattr(node, "attr", None))
        and there.resolve(node) == facts.site(function)
        for use in _classify(node, there)
    ]


def _may_have_instances(function: ast.ClassDef, facts: Facts) -> bool:
    """Spares parsing. Another file's `Conv(...)` is most often a layer of the same name."""
    name, project, path = function.name, facts.project, facts.module.path
    # The name comes first, which lets the search skip ahead quickly.
    made = re.compile(
        rf"{name}(?<=\b{name})(?<!class {name})(?<!def {name})(?:\s*\(| as )".encode()
    )
    # Any package above the file may hand the name on.
    packages = takewhile(lambda folder: project.submodule(folder, "__init__"), path.parent.parents)
    homes = (path.stem, path.parent.name, *(folder.name for folder in packages))
    importers = {path, *(other for home in homes for other in project.mentioning(home))}
    mentioning = project.mentioning(name)
    return any(made.search(project.read(other)) for other in mentioning if other in importers)


def _classify(mention: ast.AST, facts: Facts) -> Iterator[Use]:
    parent = facts.parent(mention)
    if isinstance(parent, ast.Attribute) and parent.attr == "apply":
        yield Use("applied", facts.site(mention))
    elif isinstance(parent, ast.Call) and parent.func is mention:
        yield _instance(parent, facts)
    elif parent and not is_super(parent):
        yield Use("other", facts.site(mention))


def _instance(made: ast.Call, facts: Facts) -> Use:
    site, parent = facts.site(made), facts.parent(made)
    if _is_callee(made, facts):
        return Use("called", site, True)
    if isinstance(parent, ast.Attribute):
        return Use("applied" if parent.attr == "apply" and not made.args else "other", site)
    held = _reads_of(parent.targets, facts) if isinstance(parent, ast.Assign) else None
    if held is None:
        return Use("other", site, True)
    called = [_is_callee(node, there) for there, node in held]
    return Use("stored" if all(called) else "other", site, any(called))


def _reads_of(targets: list[ast.expr], facts: Facts) -> list[tuple[Facts, ast.AST]] | None:
    match targets:
        case [ast.Name(name) as target] if scope_of(target, facts) is not facts.module.tree:
            return [(facts, node) for node in reads(name, scope_of(target, facts))]
        case [ast.Name(name) | ast.Attribute(attr=name)]:
            return [
                (there, node)
                for there, node in project_nodes(name, facts)
                if name in (getattr(node, "id", None), getattr(node, "attr", None))
                and isinstance(getattr(node, "ctx", None), ast.Load)
                and (isinstance(targets[0], ast.Name) or isinstance(node, ast.Attribute))
            ]
    return None


def _is_callee(node: ast.AST, facts: Facts) -> bool:
    parent = facts.parent(node)
    return isinstance(parent, ast.Call) and parent.func is node
