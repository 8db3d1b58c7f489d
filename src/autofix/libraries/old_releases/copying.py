"""Makes the edits that copy old code into the project, and that let one file use it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from autofix.libraries.old_releases.choice import OldRelease, old_release
from autofix.libraries.old_releases.closure import Closure
from autofix.libraries.old_releases.origins import PACKAGE_DOCSTRING
from autofix.libraries.old_releases.package import Package, origins_in
from autofix.libraries.old_releases.pairs import Pair, pair_of
from autofix.libraries.old_releases.state import writers
from autofix.libraries.old_releases.today import releases_of
from autofix.releases.definitions import reader_of
from autofix.releases.sources import Sources, Unavailable
from autofix.rewrite.code import Code, Operand, Symbol
from autofix.rewrite.copied_code import fill, import_above, put_on_path
from autofix.rewrite.edits import Edit
from autofix.rules.facts import Facts
from autofix.semantic.answers import UNKNOWN, Answer
from autofix.semantic.imports import imported_paths
from autofix.semantic.module import Import
from autofix.semantic.scopes import lookup


@dataclass(frozen=True)
class Copied:
    name: str
    """The copy, as the file has to import it."""
    edits: tuple[Edit, ...]
    requires: dict[str, Answer]
    reason: str


def pair_with(name: str, facts: Facts) -> Pair | Unavailable | None:
    """The old release in which to look a name up. Copies keep to one release where they can."""
    top = name.partition(".")[0]
    chosen = old_release(top, facts, [name])
    if not (isinstance(chosen, OldRelease) and chosen.basis in ("from", "pin")):
        for origin in sorted(set(origins_in(None, facts))):
            if origin.module.partition(".")[0] == top:
                sources = releases_of(facts).sources(origin.distribution, origin.version)
                if isinstance(sources, Sources) and reader_of(sources).find(name).kind != "missing":
                    return pair_of(top, sources, facts)
    return pair_of(top, chosen.sources, facts) if isinstance(chosen, OldRelease) else chosen


def closure_for(pair: Pair, facts: Facts) -> Closure:
    return Closure(pair, Package(pair.old.sources, facts))


def copied(closure: Closure, module: str, name: str, user: ast.AST, facts: Facts) -> Copied:
    """The fix that writes a closure. Without a `name`, the file uses the copy of all the module."""
    closure.verify()
    package, stem = closure.package, closure.of(module).stem
    edits = [*_written(closure, facts), *_reached(package, user, facts)]
    under = f", under its licence ({package.licence})" if package.licence else ""
    pickles = "; a pickle that names its old place must be written again" * closure.pair.is_defunct
    return Copied(
        f"{package.spelled(stem)}.{name}" if name else f"{package.home.spelled}.{stem}",
        tuple(edits),
        dict.fromkeys([*sorted(closure.doubts), *_shared_state(closure, facts)], UNKNOWN),
        f"the definition is copied from {closure.pair.title}{under}{pickles}",
    )


def named_in_file(dotted: str, user: ast.AST, facts: Facts) -> tuple[str, list[Edit]]:
    """A name for a copy that hides nothing in the file, and the import that binds it."""
    owner, _, name = dotted.rpartition(".")
    owner, module = owner or ".", facts.module
    for local in (f"{'_' * n}{prefix}{name}" for n in range(9) for prefix in ("", "old_")):
        statement = f"from {owner} import {name}" + f" as {local}" * (local != name)
        bound = lookup(module, local, user)[1]
        if bound and all(ast.unparse(each.node) == statement for each in bound):
            return local, []
        if not bound and not any(isinstance(each, ast.Name) for each in module.occurrences(local)):
            break
    return local, [import_above(statement, user)]


def bound_to(function: str, first: Operand) -> Code:
    """A copied method, with its first argument given."""
    return Code(f"$bind({function}, $first)", bind=Symbol("types.MethodType"), first=first)


def _written(closure: Closure, facts: Facts) -> Iterator[Edit]:
    package = closure.package
    if not package.existing("__init__"):
        yield fill(f'"""{PACKAGE_DOCSTRING}"""\n').inside(package.file("__init__"))
    if not package.has_licence:
        yield fill(package.licence_text).inside(facts.project.new_module(package.licence_file))
    for copy in closure.modules.values():
        edit = fill(package.head(copy.text), copy.imports, copy.pieces, copy.reused)
        yield edit.inside(package.file(copy.stem))


def _reached(package: Package, user: ast.AST, facts: Facts) -> Iterator[Edit]:
    home = package.home
    if home.climbs is not None:
        yield put_on_path(home, user)
    elif _may_be_too_early(home.works_after, user, facts):
        base = home.path.parents[home.spelled.count(".")]
        folders = facts.module.path.parents
        if base in folders:
            yield put_on_path(home._replace(climbs=folders.index(base)), user)


def _may_be_too_early(line: int, user: ast.AST, facts: Facts) -> bool:
    """Whether the path may change between the new import, and the line that shows it to work."""
    module, project = facts.module, facts.project
    first = getattr(user, "lineno", 0) if isinstance(module.statement(user), Import) else 0
    if first >= line:
        return False
    if any(each.lineno < line for each in module.occurrences("path") if isinstance(each, ast.expr)):
        return True
    files = [each for each in imported_paths(project, module) if each.suffix == ".py"]
    return bool(project.matching(files, r"sys\.path\b"))


def _shared_state(closure: Closure, facts: Facts) -> Iterator[str]:
    """Yields a claim for each copied variable that the project may still set in the library."""
    for variable in sorted(closure.variables):
        text = closure.of(variable.module).text
        setters = (
            name
            for name in writers(text, variable.name)
            if closure.pair.today.look_up(f"{text.name}.{name}").is_present
        )
        is_patched = facts.references.patches(variable.dotted, facts.file).items
        is_there = closure.pair.today.look_up(variable.module).is_present
        if (is_patched and is_there) or facts.references.is_named(*setters):
            yield f"the copy need not see what the project sets `{variable.dotted}` to"
