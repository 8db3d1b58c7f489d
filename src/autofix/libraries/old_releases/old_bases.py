"""Findings for the subclasses that rely on what a library's class has lost."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator, Sequence

from autofix.libraries.old_releases.choice import OldRelease, choice_for, old_release
from autofix.libraries.old_releases.copying import closure_for, copied, named_in_file
from autofix.libraries.old_releases.excerpts import CannotCopy
from autofix.libraries.old_releases.internals import (
    Loss,
    Reliance,
    losses,
    reliance_of,
    unmet,
    up_to,
)
from autofix.libraries.old_releases.origins import origin_of
from autofix.libraries.old_releases.pairs import Pair, pair_of
from autofix.libraries.old_releases.today import todays_sources
from autofix.libraries.old_releases.usage import Use
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.readiness import claims
from autofix.releases.definitions import Place, reader_of
from autofix.releases.module_text import dotted_name
from autofix.releases.source_api import SourceApi
from autofix.rewrite.code import Symbol
from autofix.rewrite.edits import Edit, replace
from autofix.rewrite.imports import rebind
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix, Note
from autofix.semantic.answers import UNKNOWN, YES, all_of
from autofix.semantic.module import Import, Site
from autofix.semantic.scopes import lookup


def changed_bases(facts: Facts) -> Iterator[Finding]:
    # The bases of a copied class were chosen when it was copied.
    for use in () if origin_of(facts.module) else uses.subclasses(facts):
        for base in vars(use.cls.node)["bases"]:
            if (name := facts.library_name(base)) in use.bases:
                yield from _of_base(use.cls, base, name, facts)


def _of_base(cls: Site, base: ast.expr, name: str, facts: Facts) -> Iterator[Finding]:
    top, family = name.partition(".")[0], list(facts.classes.family(cls))
    choice = choice_for(top, facts)
    if not (choice and (facts.environment or choice.has_reason(facts.module.path))):
        return
    if not (sources := todays_sources(top, facts)):
        return
    reliance = reliance_of(each.node for each in family if isinstance(each.node, ast.ClassDef))
    new = reader_of(sources)
    lacking, uncalled = unmet(new, new.find(name), reliance)
    others = {each for own in family for each in facts.classes.library_bases(own)} - {name}
    lacking = {each for each in lacking if not _is_supplied(each, others, cls, facts)}
    idle = {each for each in uncalled if not facts.references.attributes(each, ast.Load, cls).items}
    old = (
        old_release(top, facts)
        if (lacking or uncalled) and choice.has_reason(facts.module.path)
        else None
    )
    # Most methods that nothing calls are no hooks, so they start no search in a large library.
    suspects = sorted(lacking) or ([] if facts.target.package_of(top) else sorted(idle))
    if suspects and not isinstance(old, OldRelease):
        old = old_release(top, facts, [f"{name}.{each}" for each in suspects])
    if not isinstance(old, OldRelease):
        return
    pair = pair_of(top, old.sources, facts)
    was = pair.old.find(name)
    lost = [
        each for each in losses(pair, was, name, reliance) if each.is_hook or each.name in lacking
    ]
    sites = {each: _site_of(each, reliance, family) for each in lost}
    when = {
        each: claims(at.node, f"{name}.{each.name}", ["AttributeError"], facts.about(at))
        for each, at in sites.items()
    }
    lost = [each for each in lost if not all_of(when[each].values()).is_no]
    if not lost or any(facts.project.plan.is_taken(sites[each], each.name) for each in lost):
        return
    try:
        fix, advice = _copy(pair, was, up_to(pair.old, was, lost), base, family, facts), ""
    except CannotCopy as problem:
        fix, advice = None, f"`{was.name}` cannot be copied from {pair.title}, as {problem}."
    for each in lost:
        is_sure = not each.is_hook or each.name in idle or old.basis != "dates"
        is_here = sites[each].module is facts.module
        yield Finding(
            sites[each] if is_here else base,
            f"`{name}` no longer {'calls' if each.is_hook else 'has'} `{each.name}`",
            [] if is_here else [Note(sites[each], "a related class relies on it here")],
            fix,
            advice=advice,
            when=when[each]
            | {f"the code was written for {pair.title}": YES if is_sure else UNKNOWN},
            subject=each.name,
        )


def with_old_base(finding: Finding, base: ast.expr, root: str, facts: Facts) -> Finding | None:
    """The finding with a fix that copies the base, and its ancestors that extend `root`."""
    name, cls = facts.library_name(base) or "", facts.classes.around(facts.site(base))
    top = name.partition(".")[0]
    if not cls or not isinstance(old := old_release(top, facts, [name]), OldRelease):
        return None
    pair = pair_of(top, old.sources, facts)
    was = pair.old.find(name)
    forced = {
        each
        for each in pair.old.ancestry(was)
        if root in (ancestor.name for ancestor in pair.old.ancestry(each)[1:])
    }
    if not forced:
        return None
    try:
        fix = _copy(pair, was, forced, base, list(facts.classes.family(cls)), facts)
    except CannotCopy as problem:
        advice = f"`{was.name}` cannot be copied from {pair.title}, as {problem}."
        return dataclasses.replace(finding, advice=advice)
    return dataclasses.replace(finding, fix=fix, advice="")


def _is_supplied(member: str, other_bases: set[str], cls: Site, facts: Facts) -> bool:
    """Whether the project, or another base, may give the object that member."""
    if any(None in facts.classes.order(each) for each in facts.classes.family(cls)):
        return True
    environment = facts.environment
    if any(
        not (environment and environment.look_up(f"{e}.{member}").is_missing) for e in other_bases
    ):
        return True
    return bool(facts.references.attributes(member, ast.Store, cls, of_self=False).items)


def _site_of(loss: Loss, reliance: Reliance, family: Sequence[Site]) -> Site:
    node = reliance.methods[loss.name] if loss.is_hook else reliance.reads[loss.name]
    owner = next(each for each in family if any(part is node for part in ast.walk(each.node)))
    owner.module.occurrences(loss.name, owner.node)
    return owner.at(node)


def _copy(
    pair: Pair, was: Place, forced: set[Place], base: ast.expr, family: Sequence[Site], facts: Facts
) -> Fix:
    _refuse_new_calls(pair, was, family)
    closure = closure_for(pair, facts)
    closure.force(forced)
    closure.bind(was.module, was.name)
    copy = copied(closure, was.module, was.name, base, facts)
    name = facts.library_name(base)
    mentions = facts.references.named(was.name, facts.site(base))
    named = [each for each in mentions if facts.about(each).library_name(each.node) == name]
    tested = [each for each in named if _is_tested(each)]
    doubts = (
        {f"no test of `{was.name}` in the project meets this subclass": UNKNOWN} if tested else {}
    )
    edits = [*copy.edits, *_pointed_to(copy.name, base, family, facts)]
    return Fix(copy.reason, edits, copy.requires | doubts)


def _pointed_to(copy: str, base: ast.expr, family: Sequence[Site], facts: Facts) -> Iterator[Edit]:
    """Makes the classes use the copy. The rest of the file keeps today's class."""
    name, inside = facts.library_name(base), {each.node for each in family}
    spelled = facts.occurrences(dotted_name(base).rpartition(".")[2])
    every = [n for n in spelled if isinstance(n, ast.expr) and facts.library_name(n) == name]
    ours = [each for each in every if inside.intersection(facts.ancestors(each))]
    bound = lookup(facts.module, base.id, base)[1] if isinstance(base, ast.Name) else []
    are_all_bases = all(isinstance(facts.parent(e), ast.ClassDef) for e in every if e not in ours)
    if len(bound) == 1 and are_all_bases:
        statement, alias, _ = bound[0]
        is_kept = not facts.references.is_imported(facts.module, dotted_name(base)).is_no
        if isinstance(statement, Import) and alias and not is_kept:
            yield rebind(statement, {alias: Symbol(copy)})
            return
    local, imports = named_in_file(copy, base, facts)
    yield from (*imports, *(replace(each, local) for each in ours))


def _refuse_new_calls(pair: Pair, was: Place, family: Sequence[Site]) -> None:
    """Other fixes, or a person, may have ported the classes to today's base in part."""
    api = SourceApi(pair.old.sources)
    for node in (node for each in family for node in ast.walk(each.node)):
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), method), _, keywords):
                use = Use(f"{was.dotted}.{method}", 0, tuple(k.arg for k in keywords if k.arg))
                if use.is_refused_by(api):
                    raise CannotCopy(
                        f"line {node.lineno} calls `{method}` as only later ones take it"
                    )


def _is_tested(site: Site) -> bool:
    calls = (each for each in site.module.ancestors(site.node) if isinstance(each, ast.Call))
    return any(dotted_name(each.func) in ("isinstance", "issubclass") for each in calls)
