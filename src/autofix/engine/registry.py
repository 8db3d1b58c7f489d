"""Loads the rules of every package in the `autofix.codemods` entry point, and picks among them."""

from __future__ import annotations

import importlib
import os
import pkgutil
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from autofix.engine.rule import CUSTOM, GROUPS, Rule
from autofix.engine.settings import Settings
from autofix.errors import AutofixError

_OFF_BY_DEFAULT = "deprecated"
_BUILT_IN = "autofix_codemods"

Files = Iterable[str | os.PathLike[str]]


@cache
def all_rules() -> tuple[Rule, ...]:
    """Sorted by id."""
    rules: dict[str, Rule] = {}
    for entry in entry_points(group="autofix.codemods"):
        _add(rules, _load(entry))
    if not rules:
        raise AutofixError("no rules are installed; install autofix again with pip")
    return tuple(rules[id] for id in sorted(rules))


def own_rules(codemods: Files) -> dict[str, Rule]:
    """The rules in the files given with `--codemod`, in the order in which they run."""
    rules: dict[str, Rule] = {}
    for file in codemods:
        from autofix.engine.own.loading import rules_in_file

        _add(rules, rules_in_file(Path(file).resolve()))
    return rules


def available_rules(codemods: Files = ()) -> list[Rule]:
    rules = {rule.id: rule for rule in all_rules()}
    _add(rules, own_rules(codemods).values())
    return list(rules.values())


def _add(rules: dict[str, Rule], found: Iterable[Rule]) -> None:
    """A rule may turn up twice, where one module imports it from another."""
    for rule in found:
        if (known := rules.setdefault(rule.id, rule)).check is not rule.check:
            homes = " and ".join(f"in {each.file or 'autofix'}" for each in (known, rule))
            raise AutofixError(f"two rules have the id {rule.id!r}, {homes}")


def find_rule(id: str, codemods: Files = ()) -> Rule:
    rules = {rule.id: rule for rule in available_rules(codemods)}
    if id not in rules:
        raise _unknown("rule", id, list(rules))
    return rules[id]


def selected_rules(settings: Settings) -> list[Rule]:
    """A rule's id outranks its group, and `ignore` outranks `select`.

    To name a codemod file is to select its rules, unless `select` picks among them.
    """
    rules, own = available_rules(settings.codemods), own_rules(settings.codemods)
    if any(rule.id in settings.select for rule in own.values()):
        own = {}
    known = [*GROUPS, CUSTOM, *(name for rule in rules for name in (rule.id, rule.group))]
    for name in (*settings.select, *settings.ignore):
        if name not in known:
            raise _unknown("rule or group", name, known)

    def wanted(rule: Rule) -> bool:
        for name in (rule.id, rule.group):
            if name in settings.ignore or name in settings.select:
                return name not in settings.ignore
        return rule.id in own or (not settings.select and rule.group != _OFF_BY_DEFAULT)

    return [rule for rule in rules if wanted(rule)]


def _unknown(kind: str, name: str, known: list[str]) -> AutofixError:
    close = get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else "`autofix rules` lists them"
    return AutofixError(f"there is no {kind} {name!r}; {hint}")


def _load(entry: EntryPoint) -> list[Rule]:
    try:
        if entry.value != _BUILT_IN:
            from autofix.engine.own.loading import installed_rules

            return installed_rules(lambda: _modules(importlib.import_module(entry.module)))
        members = (found for module in _modules(entry.load()) for found in vars(module).values())
        return [found for found in members if isinstance(found, Rule)]
    except (Exception, SystemExit) as problem:
        raise AutofixError(f"the rules in {entry.value} do not load: {problem!r}") from problem


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from _modules(importlib.import_module(f"{package.__name__}.{found.name}"))
