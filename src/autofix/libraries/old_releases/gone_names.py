"""Findings for the library names that are gone, with fixes from the release that had them."""

from __future__ import annotations

import ast
import builtins
import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autofix.libraries.old_releases.choice import choice_for
from autofix.libraries.old_releases.copying import bound_to, named_in_file, pair_with
from autofix.libraries.old_releases.pairs import Pair
from autofix.libraries.old_releases.restoring import Chains, Restored, exported, restored
from autofix.libraries.old_releases.today import distribution_of, is_defunct, todays_api
from autofix.libraries.old_releases.usage import Use, usage_of
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.readiness import IMPORT_ERRORS, claims
from autofix.rewrite.code import Code, Operand, Symbol
from autofix.rewrite.edits import Edit, replace
from autofix.rewrite.imports import rebind
from autofix.rewrite.statements import insert_after, remove_statement, replace_statement
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import Answer, all_of
from autofix.semantic.module import Import
from autofix.semantic.names import Library
from autofix.semantic.scopes import STAR, lookup

_UNSEEN = ("missing", "unknown")
_UNUSED = Restored(reason="no code uses the imported name")


class _Gone(NamedTuple):
    at: ast.AST
    name: str
    """It ends with the first part that is missing."""
    when: dict[str, Answer]


def gone_names(facts: Facts) -> list[tuple[Finding, bool]]:
    """Each finding, and whether its name has only moved."""
    if gone_names not in facts.memo:
        by_statement = defaultdict(list)
        for use in uses.imports(facts):
            by_statement[use.statement].append(use)
        found = [each for listed in by_statement.values() for each in _of_import(listed, facts)]
        found += (each for use in uses.attributes(facts) for each in _of_attribute(use, facts))
        facts.memo[gone_names] = found
    findings: list[tuple[Finding, bool]] = facts.memo[gone_names]
    return findings


def _missing(name: str, at: ast.AST, facts: Facts) -> str | None:
    """The name up to the part that today's release lacks."""
    top, last, site = name.partition(".")[0], name.rpartition(".")[2], facts.site(at)
    if "." not in name or not distribution_of(top, facts):
        return None
    is_reported = facts.project.plan.is_reported(site, last)
    # Without an environment, today's release is a download too, which needs a reason.
    if not (facts.environment or is_reported):
        choice = choice_for(top, facts)
        if not (choice and choice.has_reason(facts.module.path)):
            return None
    if not (api := todays_api(top, facts)):
        return None
    member = api.look_up(name)
    is_gone = member.is_missing or (is_reported and member.status == "unknown")
    return member.name if is_gone else None


def _gone(name: str, missing: str, at: ast.AST, facts: Facts) -> _Gone | None:
    """None where the code is ready for the loss, or another rule has the last word."""
    is_import = isinstance(facts.module.statement(at), Import)
    when = claims(at, missing, IMPORT_ERRORS if is_import else ["AttributeError"], facts)
    words = {name.rpartition(".")[2], missing.rpartition(".")[2]}
    is_taken = any(facts.project.plan.is_taken(facts.site(at), word) for word in words)
    return None if is_taken or all_of(when.values()).is_no else _Gone(at, missing, when)


def _of_import(listed: Sequence[uses.ImportUse], facts: Facts) -> Iterator[tuple[Finding, bool]]:
    statement = listed[0].statement
    groups: dict[object, list[tuple[ast.alias, _Gone, Restored, Operand | None]]] = defaultdict(
        list
    )
    for use in listed:
        at = statement if len(statement.names) == 1 else use.alias
        missing = _missing(use.name, at, facts)
        if use.alias.name == STAR:
            yield from _of_star(use, missing, facts)
        elif missing and (gone := _gone(use.name, missing, at, facts)):
            new, operand = _for_alias(use, facts)
            if new is _UNUSED or (new and new.name):
                is_sure = not new.requires and all_of(gone.when.values()).is_yes
                groups[_has_moved(new) if is_sure else use.alias].append(
                    (use.alias, gone, new, operand)
                )
            elif new:
                yield _finding(gone, use.name, new, [])
    # The names of one statement share one edit, as each would collide with the others.
    for group in groups.values():
        edits = [edit for _, _, new, _ in group for edit in new.edits]
        edits.append(rebind(statement, {alias: operand for alias, _, _, operand in group}))
        names = {use.alias: use.name for use in listed}
        yield from (_finding(gone, names[alias], new, edits) for alias, gone, new, _ in group)


def _for_alias(use: uses.ImportUse, facts: Facts) -> tuple[Restored | None, Operand | None]:
    alias, module = use.alias, facts.module
    reads = [
        each.node for each in facts.defuse.reads_of(facts.site(alias)) if each.module is module
    ]
    if isinstance(use.statement, ast.Import) and not alias.asname:
        # Each `a.b.name` is mended where it stands. After that the import is idle.
        named = facts.occurrences(use.name.rpartition(".")[2])
        if any(facts.library_name(each) == use.name for each in named) or not _had(use.name, facts):
            return None, None
        return _UNUSED, Symbol(use.name.partition(".")[0]) if reads else None
    is_handed_on = not facts.references.is_imported(module, alias.asname or alias.name).is_no
    is_offered = module.path.name == "__init__.py" or bool(module.source.cells)
    if not (reads or is_handed_on or is_offered or _is_copied_anyway(use.name, facts)):
        return _UNUSED if _had(use.name, facts) else None, None
    chains = {_attributes_of(each, facts) for each in reads} | ({()} if is_handed_on else set())
    new = restored(use.name, chains or {()}, alias, facts)
    return new, _symbol(new) if new and new.name else None


def _is_copied_anyway(name: str, facts: Facts) -> bool:
    """Whether another file needs the copy, so that an idle import can stay at no cost."""
    if not is_defunct(top := name.partition(".")[0], facts):
        return False
    usage = usage_of(facts)
    others = (path for path in usage.naming(top) if path != facts.module.path)
    return any(Use(name) in usage.of(path) for path in others)


def _of_attribute(use: uses.AttributeUse, facts: Facts) -> Iterator[tuple[Finding, bool]]:
    missing = _missing(use.name, use.node, facts)
    node: ast.expr | None = use.part(missing) if missing else None
    if not (missing and node and (gone := _gone(use.name, missing, node, facts))):
        return
    name, chain = missing, _attributes_of(node, facts)
    new = restored(name, [chain], node, facts)
    if new and new.is_copy and new.is_module and chain:
        # One member may have moved, though the module as a whole has not.
        member = restored(f"{name}.{chain[0]}", [chain[1:]], node, facts)
        if member and _has_moved(member):
            name, new, node = f"{name}.{chain[0]}", member, _parent(node, facts)
    if not new:
        return
    edits = [*new.edits]
    if new.is_copy:
        local, imports = named_in_file(new.name, node, facts)
        bound = bound_to(local, vars(node)["value"])
        edits += [*imports, replace(node, bound if new.first == "cls" else local)]
    elif new.name:
        edits.append(replace(node, _symbol(new)))
    yield _finding(gone, name, new, edits)


def _of_star(
    use: uses.ImportUse, missing: str | None, facts: Facts
) -> Iterator[tuple[Finding, bool]]:
    """Imports by name what the file took from a module that is gone, or that has lost it."""
    statement, module = use.statement, use.module
    wanted = _unbound(module, facts)
    if missing:
        gone, pair = _gone(module, missing, statement, facts), pair_with(module, facts)
        if not (gone and isinstance(pair, Pair) and pair.old.module(module)):
            return
        handed_on = exported(pair, module, lambda name: _is_handed_on(name, facts))
        wanted = dict.fromkeys(handed_on, ((),)) | wanted
        names = [
            name for name in sorted(wanted) if pair.old.starred(module, name).kind not in _UNSEEN
        ]
        found = {
            name: restored(f"{module}.{name}", wanted[name], statement, facts) for name in names
        }
        known = {name: new for name, new in found.items() if new}
        if failed := [(name, new) for name, new in known.items() if not new.name]:
            yield _finding(gone, f"{module}.{failed[0][0]}", failed[0][1], [])
            return
        lines = [_import_of(name, new) for name, new in known.items()]
        edits = [edit for new in known.values() for edit in new.edits]
        edits += [replace_statement(statement, lines[0]) if lines else remove_statement(statement)]
        edits += [insert_after(statement, line) for line in lines[1:]]
        main = max(known.values(), key=lambda new: new.is_copy, default=_UNUSED)
        requires = {
            claim: answer for new in known.values() for claim, answer in new.requires.items()
        }
        yield _finding(gone, module, dataclasses.replace(main, requires=requires), edits, True)
        return
    for name in sorted(wanted.keys() - vars(builtins).keys()):
        full = f"{module}.{name}"
        if _missing(full, statement, facts) == full and not _other_star_has(name, module, facts):
            read = next(each for each in facts.occurrences(name) if isinstance(each, ast.Name))
            gone = _gone(full, full, read, facts)
            if gone and (new := restored(full, wanted[name], statement, facts)):
                edits = (
                    [*new.edits, insert_after(statement, _import_of(name, new))] if new.name else []
                )
                yield _finding(gone, full, new, edits)


def _unbound(origin: str, facts: Facts) -> dict[str, Chains]:
    """The names that the file reads, and that only a library's star import can have bound."""
    found: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    module = facts.module
    for node in module.nodes_on(range(1, len(module.source.lines) + 1)):
        if isinstance(node, ast.Name) and not lookup(module, node.id, node)[1]:
            meanings = (None, Library(f"{origin}.{node.id}"), Library(f"builtins.{node.id}"))
            if facts.resolve(node) in meanings and uses.is_live(node, facts):
                found[node.id].add(_attributes_of(node, facts))
    return {name: chains for name, chains in found.items() if not name.startswith("__")}


def _other_star_has(name: str, module: str, facts: Facts) -> bool:
    others = {use.module for use in uses.imports(facts) if use.alias.name == STAR} - {module}
    environment = facts.environment
    return any(not (environment and environment.look_up(f"{o}.{name}").is_missing) for o in others)


def _is_handed_on(name: str, facts: Facts) -> bool:
    others = set(facts.project.mentioning(name)) - {facts.module.path}
    return any(each.module.path in others for each in facts.references.importers(facts.module))


def _had(name: str, facts: Facts) -> bool:
    pair = pair_with(name, facts)
    return isinstance(pair, Pair) and pair.old.find(name).kind not in _UNSEEN


def _attributes_of(node: ast.AST, facts: Facts) -> tuple[str, ...]:
    outer = facts.parent(node)
    return (outer.attr, *_attributes_of(outer, facts)) if isinstance(outer, ast.Attribute) else ()


def _parent(node: ast.expr, facts: Facts) -> ast.expr:
    outer = facts.parent(node)
    assert isinstance(outer, ast.expr)
    return outer


def _symbol(new: Restored) -> Symbol:
    return Symbol(new.name, new.name if new.is_module and not new.is_copy else None)


def _import_of(local: str, new: Restored) -> Code:
    owner, _, name = new.name.rpartition(".")
    head = f"from {owner or '.'} " if "." in new.name else ""
    return Code(f"{head}import {name}" + f" as {local}" * (local != name))


def _has_moved(new: Restored) -> bool:
    return bool(new.name) and not new.is_copy


def _finding(
    gone: _Gone, name: str, new: Restored, edits: Sequence[Edit], is_star: bool = False
) -> tuple[Finding, bool]:
    has_moved = _has_moved(new)
    happened = f"has moved to `{new.name}`" if has_moved and not is_star else "no longer exists"
    finding = Finding(
        gone.at,
        f"`{name}` {happened}",
        fix=Fix(new.reason, edits, new.requires) if edits else None,
        advice="" if edits else new.reason,
        when=gone.when,
        subject=gone.name.rpartition(".")[2],
    )
    return finding, has_moved
