"""Finds the imports and attributes that the environment lacks, or cannot load."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from autofix.environment.members import Member
from autofix.environment.packages import (
    advice_to_install,
    distribution_for,
    is_platform_specific,
    is_standard,
)
from autofix.libraries.old_releases.origins import origin_of
from autofix.libraries.refusals import uses
from autofix.libraries.refusals.readiness import IMPORT_ERRORS, claims
from autofix.libraries.refusals.wording import (
    about_download,
    doubt_in,
    environment_of,
    installed,
    sentences,
)
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.answers import Answer, all_of, unknown
from autofix.semantic.names import Library
from autofix.semantic.scopes import STAR, bindings, lookup
from autofix.semantic.syntax import function_around, last_name


class Refusal(NamedTuple):
    at: ast.AST
    member: Member
    is_import: bool

    def when(self, facts: Facts) -> dict[str, Answer]:
        own = "NameError" if isinstance(self.at, ast.Name) else "AttributeError"
        errors = IMPORT_ERRORS if self.is_import or self.member.status == "broken" else [own]
        return claims(self.at, self.member.name, errors, facts)


def missing_names(facts: Facts) -> Iterator[Finding]:
    for refusal in _refusals(facts):
        member, (owner, _, last) = refusal.member, refusal.member.name.rpartition(".")
        is_gone = member.is_missing or (
            member.status == "not installed" and is_standard(member.name)
        )
        if not is_gone or _is_optional(member.name, facts):
            continue
        when = refusal.when(facts)
        if all_of(when.values()).is_no:
            continue
        if is_platform_specific(member.name):
            if facts.parent(facts.module.statement(refusal.at)) is not facts.module.tree:
                continue
            when["the code is meant for this platform"] = unknown(
                "only some platforms have the name"
            )
        if owner and (adder := _adder(member.name, facts)):
            when["no other library supplies the name"] = unknown(f"importing `{adder}` puts it in")
        advice = sentences(
            member.reason and f"The library says: {member.reason}",
            doubt_in(when),
            about_download(member.name, "restores the name", facts),
        )
        message = f"{installed(member.name, facts)} has no {'' if owner else 'module '}"
        if isinstance(refusal.at, ast.Name):
            message = f"`{last}` is not defined here, and {message}"
        yield Finding(
            refusal.at, f"{message}`{member.name}`", advice=advice, when=when, subject=last
        )


def broken_packages(facts: Facts) -> Iterator[Finding]:
    for refusal in _refusals(facts):
        member, last = refusal.member, refusal.member.name.rpartition(".")[2]
        if member.status not in ("broken", "unknown") or not member.reason or _extra(member):
            continue
        when, which = refusal.when(facts), f"`{member.name}` of {installed(member.name, facts)}"
        if member.status == "unknown":
            message = f"{which} was not checked, as its import did not finish: {member.reason}"
            advice = "Import it by hand in that environment to see why."
            yield Finding(
                refusal.at, message, (), None, "warning", advice, when=when, fold=member.name
            )
            continue
        if all_of(when.values()).is_no or _works_after_earlier_imports(refusal, facts):
            continue
        if variable := next((each for each in member.variables if _is_set(each, facts)), None):
            when["the import also fails with the project's own settings"] = unknown(
                f"the project sets `{variable}`"
            )
        advice = "Upgrade or reinstall that package, or install the releases that it was made for."
        if member.needs and not is_standard(member.needs):
            advice = advice_to_install([member.needs])
        message = f"{which} fails to import: {member.reason}"
        advice = sentences(doubt_in(when), advice)
        yield Finding(refusal.at, message, advice=advice, when=when, subject=last, fold=member.name)


def missing_packages(facts: Facts) -> Iterator[Finding]:
    """Yields one finding for each package of a file. The engine makes one list of them all."""
    seen = set[str]()
    for refusal in _refusals(facts):
        member = refusal.member
        top = member.name if member.status == "not installed" else _extra(member)
        if not top or top in seen or is_standard(top):
            continue
        # A copy's functions import what only some of their options need.
        if origin_of(facts.module) and function_around(facts.site(refusal.at)):
            continue
        # What the code asks for first, or may hold itself, is not a package that it needs.
        if all_of(refusal.when(facts).values()).is_yes and not _may_be_own(top, facts):
            seen.add(top)
            yield Finding(
                refusal.at,
                f"`{top}` is not installed",
                severity="warning",
                advice=advice_to_install([top]),
                fold="missing packages",
                subject=top,
            )


def _refusals(facts: Facts) -> list[Refusal]:
    if _refusals not in facts.memo:
        found = [*_of_imports(facts), *_of_attributes(facts), *_of_starred(facts)]
        facts.memo[_refusals] = [each for each in found if not each.member.is_present]
    kept: list[Refusal] = facts.memo[_refusals]
    return kept


def _of_imports(facts: Facts) -> Iterator[Refusal]:
    environment, reported = environment_of(facts), set[ast.AST]()
    for statement, alias, module, name in uses.imports(facts):
        at = statement if len(statement.names) == 1 else alias
        if (found := environment.import_module(module)).is_present:
            yield Refusal(at, environment.look_up(name) if name != module else found, True)
        elif isinstance(statement, ast.Import):
            yield Refusal(at, found, True)
        elif statement not in reported:
            reported.add(statement)
            yield Refusal(statement, found, True)


def _of_attributes(facts: Facts) -> Iterator[Refusal]:
    """A fault that lies in what an import statement names is reported there."""
    plain = (each for each in facts.module.imports if isinstance(each, ast.Import))
    parts = (alias.name.split(".") for statement in plain for alias in statement.names)
    imported = {prefix for each in parts for prefix in accumulate(each, "{}.{}".format)}
    for use in uses.attributes(facts):
        member = environment_of(facts).look_up(use.name)
        if not member.is_present and member.name not in imported and (at := use.part(member.name)):
            yield Refusal(at, member, False)


def _of_starred(facts: Facts) -> Iterator[Refusal]:
    """The unbound names of a file whose one star import is a library's."""
    module, seen = facts.module, set[str]()
    stars = [each for each in uses.imports(facts) if each.alias.name == STAR]
    # A notebook may get further names from `%run` or `%pylab`.
    if module.source.cells or len(stars) != 1:
        return
    if len(bindings(module, module.tree).get(STAR, ())) != 1:
        return
    if not environment_of(facts).import_module(stars[0].module).is_present:
        return
    for node in uses.nodes(facts):
        if not isinstance(node, ast.Name) or node.id in seen or node.id.startswith("_"):
            continue
        name = f"{stars[0].module}.{node.id}"
        is_unbound = isinstance(node.ctx, ast.Load) and not lookup(module, node.id, node)[1]
        if is_unbound and facts.resolve(node) == Library(name) and uses.is_live(node, facts):
            seen.add(node.id)
            if (member := environment_of(facts).look_up(name)).is_missing:
                yield Refusal(node, member, False)


def _extra(member: Member) -> str:
    """The optional package that a part of a working library needs, as `tensorboard` for torch's."""
    return member.needs if "." in member.name and not is_standard(member.needs) else ""


def _works_after_earlier_imports(refusal: Refusal, facts: Facts) -> bool:
    environment, broken = environment_of(facts), refusal.member
    if broken.needs:
        return False
    line = facts.module.statement(refusal.at).lineno
    above = (each.module for each in uses.imports(facts) if each.statement.lineno < line)
    return any(
        environment.import_module(top).is_present and environment.imports_after(top, broken.name)
        for top in dict.fromkeys(module.partition(".")[0] for module in above)
        if not is_standard(top) and top != broken.name.partition(".")[0]
    )


def _is_set(variable: str, facts: Facts) -> bool:
    """Whether the project sets an environment variable, as `manage.py` does for Django."""
    for string in facts.references.strings(variable, facts.file):
        match string.module.parent(string.node):
            case ast.Subscript(ctx=ast.Store()) | ast.Dict():
                return True
            case ast.Call(callee) if last_name(callee) in ("setdefault", "putenv"):
                return True
    return False


def _may_be_own(top: str, facts: Facts) -> bool:
    """A changed `sys.path` can reach any file or folder, but rarely one with a famous name."""
    return not distribution_for(top) and facts.project.has_name(top)


def _is_optional(name: str, facts: Facts) -> bool:
    package = facts.target.package_of(name)
    return bool(package and name in package.optional)


def _adder(name: str, facts: Facts) -> str | None:
    """A library that the file imports, and that puts in a name which is missing without it."""
    environment = environment_of(facts)
    if not environment.look_up(name).is_missing:
        return None
    for module in dict.fromkeys(each.name for each in uses.imports(facts)):
        if is_standard(module.partition(".")[0]) or f"{name}.".startswith(f"{module}."):
            continue
        if environment.look_up(module).is_present and environment.is_added_by(module, name):
            return module
    return None
