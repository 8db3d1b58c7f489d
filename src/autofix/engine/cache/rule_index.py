"""A list of the installed rules, so that a run imports only those that it gets to use."""

from __future__ import annotations

import ast
import importlib
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from autofix import cache_folder
from autofix.engine.cache.fingerprints import fingerprint
from autofix.engine.cache.stamps import is_settled, stamp
from autofix.engine.installed import BUILT_IN, built_in_rules, plug_ins
from autofix.engine.proposal import digest
from autofix.rules.rule import LazyMapping, Rule

# Another release of these may parse or print another way.
_LIBRARIES = ("libcst", "fissix", "packaging")
_CODE = ("applies", "check", "explain", "transform")


class RuleIndex(NamedTuple):
    rules: tuple[Rule, ...]
    """The built-in ones."""
    plug_ins: tuple[str, ...]
    """The modules that other packages have registered."""
    version: str
    """Changes with any change to autofix, its rules, its libraries or Python."""


@cache
def rule_index() -> RuleIndex:
    name, stamped_at = fingerprint([sys.executable, __file__, *sys.path]), time.time_ns()
    sources = [*sources_of("autofix"), *sources_of(BUILT_IN)]
    # Installing anything changes a folder on the path.
    stamps = [stamp(path or ".") for path in (sys.executable, *sys.path, *sources)]
    record = cache_folder.load(name)
    if not record or record["stamps"] != fingerprint([*sources, *stamps]):
        record = {
            "stamps": fingerprint([*sources, *stamps]),
            "rules": [_listed(module, rule) for module, rule in built_in_rules()],
            "plug_ins": plug_ins(),
            "version": fingerprint([sys.version, *_releases(), contents(sources)]),
        }
        if all(is_settled(each, stamped_at) for each in stamps):
            cache_folder.save(name, record)
    rules = tuple(_deferred(**listed) for listed in record["rules"])
    return RuleIndex(rules, tuple(record["plug_ins"]), record["version"])


def sources_of(module: str) -> list[str]:
    """Returns the files of the top-level package or module."""
    spec = find_spec(module.partition(".")[0])
    if spec is None or spec.submodule_search_locations is None:
        return [spec.origin] if spec and spec.origin else []
    found = []
    for location in spec.submodule_search_locations:
        for parent, folders, names in os.walk(location):
            folders[:] = (name for name in folders if name != "__pycache__")
            found += [parent + os.sep + name for name in names]
    return sorted(found)


def contents(sources: list[str]) -> str:
    digests = []
    for path in sources:
        with suppress(OSError):
            digests.append(digest(Path(path).read_bytes()).hex())
    return fingerprint(digests)


def _releases() -> Iterator[str]:
    from importlib.metadata import PackageNotFoundError, version

    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            yield version(library)


def _listed(module: str, rule: Rule) -> dict[str, object]:
    listed = {field.name: getattr(rule, field.name) for field in fields(rule)}
    listed |= {name: bool(listed[name]) for name in (*_CODE, "removed")}
    return {**listed, "module": module, "on": [kind.__name__ for kind in rule.on]}


def _deferred(module: str, on: list[str], removed: bool, **listed: Any) -> Rule:
    @cache
    def real() -> Rule:
        members = vars(importlib.import_module(module)).values()
        return next(each for each in members if isinstance(each, Rule) and each.id == listed["id"])

    def names() -> Mapping[str, str]:
        return real().removed

    plain: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in listed.items()}
    plain |= {name: partial(_call, real, name) if listed[name] else None for name in _CODE}
    kinds = tuple(getattr(ast, name) for name in on)
    return Rule(on=kinds, removed=LazyMapping(names) if removed else {}, **plain)


def _call(real: Callable[[], Rule], name: str, *arguments: object) -> Any:
    return getattr(real(), name)(*arguments)
