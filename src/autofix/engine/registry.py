"""Loads the rules of every package in the `autofix.codemods` entry point, and picks among them."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType

from autofix.engine.rule import GROUPS, Rule
from autofix.engine.settings import Settings
from autofix.errors import AutofixError

_OFF_BY_DEFAULT = "deprecated"


@cache
def all_rules() -> tuple[Rule, ...]:
    """Sorted by id."""
    rules: dict[str, Rule] = {}
    for entry in entry_points(group="autofix.codemods"):
        for module in _load(entry):
            for found in vars(module).values():
                if isinstance(found, Rule) and rules.setdefault(found.id, found) is not found:
                    raise AutofixError(f"two rules have the id {found.id!r}")
    if not rules:
        raise AutofixError("no rules are installed; install autofix again with pip")
    return tuple(rules[id] for id in sorted(rules))


def find_rule(id: str) -> Rule:
    rules = {rule.id: rule for rule in all_rules()}
    if id not in rules:
        raise _unknown("rule", id, list(rules))
    return rules[id]


def selected_rules(settings: Settings) -> list[Rule]:
    """A rule's id outranks its group, and `ignore` outranks `select`."""
    known = [*GROUPS, *(name for rule in all_rules() for name in (rule.id, rule.group))]
    for name in (*settings.select, *settings.ignore):
        if name not in known:
            raise _unknown("rule or group", name, known)

    def wanted(rule: Rule) -> bool:
        for name in (rule.id, rule.group):
            if name in settings.ignore or name in settings.select:
                return name not in settings.ignore
        return not settings.select and rule.group != _OFF_BY_DEFAULT

    return [rule for rule in all_rules() if wanted(rule)]


def _unknown(kind: str, name: str, known: list[str]) -> AutofixError:
    close = get_close_matches(name, known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else "`autofix rules` lists them"
    return AutofixError(f"there is no {kind} {name!r}; {hint}")


def _load(entry: EntryPoint) -> list[ModuleType]:
    try:
        return list(_modules(entry.load()))
    except Exception as problem:
        raise AutofixError(f"the rules in {entry.value} do not load: {problem!r}") from problem


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from _modules(importlib.import_module(f"{package.__name__}.{found.name}"))
