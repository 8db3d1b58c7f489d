"""The rules that a run can use, and those that its settings pick."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from autofix.engine.cache.rule_index import contents, rule_index, sources_of
from autofix.engine.installed import BUILT_IN, built_in_rules, catalogues_of, plug_ins, rules_of
from autofix.engine.settings import Settings
from autofix.errors import AutofixError
from autofix.libraries.catalogue import Catalogue
from autofix.libraries.catalogue_rules import built_in_catalogue_rules, own_catalogue_rules
from autofix.rules.rule import CUSTOM, DEPRECATED, Rule
from autofix.semantic.packages import Package

Files = Iterable[str | os.PathLike[str]]


class Installed(NamedTuple):
    rules: tuple[Rule, ...]
    catalogues: tuple[Catalogue, ...]


@cache
def installed(cached: bool = False) -> Installed:
    """Returns what autofix and its plug-ins hold. If `cached`, rules are imported on first use."""
    rules: dict[str, Rule] = {}
    catalogues = catalogues_of(BUILT_IN)
    _add(rules, rule_index().rules if cached else (rule for _, rule in built_in_rules()))
    _add(rules, built_in_catalogue_rules(tuple(catalogues)))
    plugged_in: dict[str, Rule] = {}
    for plug_in in rule_index().plug_ins if cached else plug_ins():
        _add(plugged_in, rules_of(plug_in))
        for catalogue in catalogues_of(plug_in):
            _add(plugged_in, own_catalogue_rules(catalogue))
            catalogues.append(catalogue)
    rules |= plugged_in
    return Installed(tuple(rules[id] for id in sorted(rules)), tuple(catalogues))


def all_rules(cached: bool = False) -> tuple[Rule, ...]:
    return installed(cached).rules


def known_catalogues(codemods: Files = (), cached: bool = False) -> list[Catalogue]:
    own = [Catalogue(Path(file)) for file in codemods if Path(file).suffix == ".toml"]
    return [*installed(cached).catalogues, *own]


def known_packages(codemods: Files = (), cached: bool = False) -> list[Package]:
    """Returns the libraries that a target can name. Of two files on one, the first describes it."""
    packages = (each.package for each in reversed(known_catalogues(codemods, cached)))
    return list({package.name: package for package in packages}.values())


def rules_version() -> str:
    """Changes with the code of any installed rule, and with the code that it runs on."""
    others = (contents(sources_of(plug_in)) for plug_in in rule_index().plug_ins)
    return " ".join([rule_index().version, *others])


def own_rules(codemods: Files) -> dict[str, Rule]:
    """Returns the rules in the files given with `--codemod`, in the order in which they run."""
    rules: dict[str, Rule] = {}
    for file in codemods:
        from autofix.engine.own.loading import rules_in_file

        _add(rules, rules_in_file(Path(file).resolve()))
    return rules


def available_rules(codemods: Files = (), cached: bool = False) -> list[Rule]:
    """Returns the installed rules and the user's, which replace those of the same id."""
    own = own_rules(codemods)
    return [*(rule for rule in all_rules(cached) if rule.id not in own), *own.values()]


def _add(rules: dict[str, Rule], found: Iterable[Rule]) -> None:
    """Refuses two rules of one id. The same rule may come twice, if a module imports it."""
    for rule in found:
        known = rules.setdefault(rule.id, rule)
        if known.check is not rule.check and (known.file or known.doc != rule.doc):
            homes = " and ".join(f"in {each.file or 'autofix'}" for each in (known, rule))
            raise AutofixError(f"two rules have the id {rule.id!r}, {homes}")


def find_rule(id: str, codemods: Files = ()) -> Rule:
    rules = {rule.id: rule for rule in available_rules(codemods)}
    if id not in rules:
        raise _unknown("rule", id, list(rules))
    return rules[id]


def selected_rules(settings: Settings) -> list[Rule]:
    """Picks the rules. A rule's id outranks its group, and `ignore` outranks `select`.

    To name a codemod file is to select its rules, unless `select` picks among them.
    """
    rules, own = available_rules(settings.codemods, settings.cache), own_rules(settings.codemods)
    if any(rule.id in settings.select for rule in own.values()):
        own = {}
    known = [CUSTOM, *(name for rule in rules for name in (rule.id, rule.group))]
    for name in (*settings.select, *settings.ignore):
        if name not in known:
            raise _unknown("rule or group", name, known)

    def wanted(rule: Rule) -> bool:
        for name in (rule.id, rule.group):
            if name in settings.ignore or name in settings.select:
                return name not in settings.ignore
        if rule.part_of in settings.select:
            return rule.part_of not in settings.ignore
        return rule.id in own or (not settings.select and rule.group != DEPRECATED)

    return [rule for rule in rules if wanted(rule)]


def is_narrowed(settings: Settings) -> bool:
    """Whether the selection leaves out a rule that runs by default."""
    if not (settings.select or settings.ignore):
        return False
    usual = selected_rules(replace(settings, select=(), ignore=()))
    return not {rule.id for rule in usual} <= {rule.id for rule in selected_rules(settings)}


def _unknown(kind: str, name: str, known: list[str]) -> AutofixError:
    from difflib import get_close_matches

    close = get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else "`autofix rules` lists them"
    return AutofixError(f"there is no {kind} {name!r}; {hint}")
