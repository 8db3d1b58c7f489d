"""What the project asks of libraries, read from its files as they were before any fix."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from autofix.environment.members import Api
from autofix.libraries.calls import LibraryCall
from autofix.libraries.old_releases.today import once
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.fitting import Arguments, misfits, without_self
from autofix.rules.facts import Facts
from autofix.semantic.imports import imported_paths
from autofix.semantic.project import Project
from autofix.semantic.target import Target

_ASKS_RELEASE = re.compile(r"(?i)version|hasattr|getattr|signature|TYPE_CHECKING|_\d+_\d+\b")


class Use(NamedTuple):
    name: str
    positional: int | None = None
    """How many arguments a call passes by position. It is None for a name that is only read."""
    keywords: tuple[str, ...] = ()
    is_complete: bool = False
    """The call passes nothing else."""
    is_bound: bool = False
    """A method gets its object besides."""
    is_undecorated: bool = False
    """The function itself must take the call, whatever its decorators may let through."""

    def is_refused_by(self, api: Api) -> bool:
        """Whether a release surely lacks the name, or what the call passes."""
        member = api.look_up(self.name)
        if self.positional is None or not member.is_present:
            return self.positional is None and member.is_missing
        signature = member.unwrapped if self.is_undecorated else member.parameters
        # A class without parameters is often one base among several, which a call passes by.
        if signature is None or (member.kind == "class" and not signature):
            return False
        is_bound = self.is_bound and member.kind == "method"
        given = Arguments(self.positional, self.keywords, self.is_complete)
        return any(misfits(given, without_self(signature) if is_bound else signature))

    def is_shown_by(self, api: Api) -> bool:
        """Whether it means something that a release takes it. That of a call needs a signature."""
        return self.positional is None or api.look_up(self.name).unwrapped is not None

    def __str__(self) -> str:
        return self.name if self.positional is None else f"the call of {self.name}"


class Usage:
    def __init__(self, project: Project, target: Target) -> None:
        self._project, self._target = project, target
        self.of = cache(self._of)
        self._leading_to = cache(self._files_leading_to)

    def naming(self, top: str) -> list[Path]:
        return sorted(self._project.mentioning(top))

    def near(self, one: Path, other: Path) -> bool:
        """Whether two files share an environment: they lie together, or one program runs both."""
        is_beside = one.parent == other.parent
        return is_beside or not self._leading_to(one).isdisjoint(self._leading_to(other))

    def _files_leading_to(self, path: Path) -> set[Path]:
        seen, waiting = {path}, [path]
        while waiting:
            new = self._importers.get(waiting.pop(), set()) - seen
            seen |= new
            waiting += new
        return seen

    @cached_property
    def _importers(self) -> dict[Path, set[Path]]:
        project, found = self._project, dict[Path, set[Path]]()
        for path in project.files:
            project.begin_file(path)
            for each in imported_paths(project, module) if (module := project.module(path)) else ():
                for file in (each, each / "__init__.py"):
                    found.setdefault(file, set()).add(path)
        return found

    def _of(self, path: Path) -> dict[Use, bool]:
        """Each use, and whether the file relies on it, with no fallback or version check."""
        self._project.begin_file(path)
        found: dict[Use, bool] = {}
        if module := self._project.module(path):
            facts = Facts(self._project, module, self._target)
            for use, node in _uses(facts):
                found[use] = found.get(use) or not (
                    _is_tried(node, facts) or release_tests(node, facts)
                )
        return found

    def is_readable(self, path: Path) -> bool:
        return self._project.module(path) is not None


def usage_of(facts: Facts) -> Usage:
    assert facts.project.dating
    dating = facts.project.dating()
    return once(facts, Usage, lambda: Usage(Project(dating.files, dating.roots), facts.target))


def use_of(call: LibraryCall, facts: Facts) -> Use:
    positional = sum(not isinstance(each, ast.Starred) for each in call.positional)
    keywords = tuple(sorted(each.arg for each in call.keywords if each.arg))
    # The fields of the project's own dataclass shift the positions.
    if call.taken:
        return Use(call.name, 0, keywords)
    is_complete = positional + len(keywords) == len(call.positional) + len(call.keywords)
    return Use(call.name, positional, keywords, is_complete, facts.callee(call.call) != call.name)


def release_tests(node: ast.AST, facts: Facts) -> list[str]:
    """The tests that decide whether a node runs, and that may be about a library's release."""
    found: list[str] = []
    for test in facts.guards.controlling_tests(facts.module, node):
        named = (part for part in ast.walk(test) if isinstance(part, ast.Name | ast.Attribute))
        flags = (each.node for part in named for each in facts.definitions(part))
        texts = (ast.unparse(each) for each in (test, *flags) if isinstance(each, ast.expr))
        found += filter(_ASKS_RELEASE.search, texts)
    return found


def _is_tried(node: ast.AST, facts: Facts) -> bool:
    return any(isinstance(each, ast.Try) and each.handlers for each in facts.ancestors(node))


def _uses(facts: Facts) -> Iterator[tuple[Use, ast.AST]]:
    yield from ((Use(each.name), each.alias) for each in uses.imports(facts))
    yield from ((Use(each.name), each.node) for each in uses.attributes(facts))
    for call in uses.calls(facts):
        if call.is_reached.is_yes:
            yield use_of(call, facts), call.call
    for node in uses.nodes(facts):
        # A method dates the code too, where the object is plainly made by a library's class.
        if isinstance(node, ast.Call) and isinstance(method := node.func, ast.Attribute):
            owner = method.value
            made = facts.origin(owner) if isinstance(owner, ast.Name) else owner
            if (cls := facts.callee(made)) and uses.is_library(cls, facts):
                name, given = f"{cls}.{method.attr}", (tuple(node.args), tuple(node.keywords))
                yield use_of(LibraryCall(facts.site(node), name, *given), facts), node
