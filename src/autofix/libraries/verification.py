"""Finds the faults of a catalogue file that would otherwise show only at a use, or never.

Each check raises a ValueError that tells the file's author what is wrong.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from datetime import date

from autofix.libraries import schema
from autofix.libraries.changes import Change
from autofix.libraries.templates import Template
from autofix.semantic.arguments import parameters_of
from autofix.semantic.packages import Package, Release, expand, parse_release

_OPERATIONS = "to value restore rewrite rename drop values keyword_from old_default advice hook"
_ON_PARAMETERS = ("rename", "drop", "values", "old_default", "given")


def verify_library(package: Package, table: Mapping[str, Mapping[str, str]]) -> None:
    if not re.fullmatch(r"\w[\w.-]*", package.name):
        raise ValueError(f"{package.name!r} is not the name of a package")
    for module in package.imports:
        if not module.isidentifier():
            raise ValueError(f"{module!r} is no top-level module; list those in imports")
    if not package.releases:
        raise ValueError("releases lists none")
    for day in filter(None, package.releases.values()):
        try:
            date.fromisoformat(day)
        except ValueError:
            raise ValueError(f"{day!r} is not a date such as 2023-03-15") from None
    for release in (*table.get("added", ()), *table.get("removed", ()), *table.get("requires", ())):
        parse_release(release)
    for need in filter(None, [package.built_for, *package.requirements(max(package.releases))]):
        if not re.fullmatch(r"\S+ \d+\.\d+", need):
            raise ValueError(f"{need!r} is not a package with a release, such as torch 1.8")


def verify_rule(table: Mapping[str, str]) -> None:
    schema.check(table, schema.RULE, "doc")
    if table.get("python2", "starts") not in ("starts", "differs"):
        raise ValueError('python2 must be "starts" or "differs"')


def verify_change(change: Change, newest: Release) -> None:
    if not change.table.keys() & set(_OPERATIONS.split()):
        raise ValueError(f"it needs one of {_OPERATIONS.replace(' ', ', ')}")
    if change["severity"] not in ("", "error", "warning"):
        raise ValueError('severity must be "error" or "warning"')
    _verify_releases(change, newest)
    _verify_names(change)
    _verify_parameters(change)
    _verify_code(change)
    for key in ("hook", "shortcut", "receiver"):
        if change[key] and not callable(change.loaded(key)):
            raise ValueError(f"the {key} {change[key]!r} is not a function")
    change.loaded("restore")


def _verify_releases(change: Change, newest: Release) -> None:
    if change["deprecation_rule"] and not (change["deprecated_in"] and change["broke_in"]):
        raise ValueError("deprecation_rule needs both deprecated_in and broke_in")
    package, _, release = change.broke_in.rpartition(" ")
    if parse_release(release) > newest and package == change.package.name:
        raise ValueError(f"{release} is later than all the library's releases")


def _verify_names(change: Change) -> None:
    for key in (*schema.KINDS, "to"):
        if change[key].count("{") != change[key].count("}"):
            raise ValueError(f"the braces of {key} do not match")
    # Only a module has a name of one part.
    full = rf"[\w*]+(\.[\w*]+){'*' if change.kind == 'name' else '+'}"
    for name in (*change.names, *change.members) or [""]:
        if not re.fullmatch(full, name):
            raise ValueError(f"{name!r} is not a full name such as shapes.misc.area")
    for name in expand(change["to"]):
        if not re.fullmatch(r"[\w.:]+", name):
            raise ValueError(f"to must be a name, and {name!r} is none")
    _ = change.successors


def _verify_parameters(change: Change) -> None:
    parameters = parameters_of(change.signature)
    known = set(parameters.spellings)
    keywords = [name for key in _ON_PARAMETERS for name in change[key]]
    for name in (*parameters.spellings, *keywords, *change["rename"].values()):
        if not name.isidentifier():
            raise ValueError(f"{name!r} is not the name of a parameter")
    if change.kind == "method" and "self" not in known:
        raise ValueError("the signature of a method starts with self")
    named = [*change["omitted"], change["keyword_from"], *keywords * ("**" not in parameters.stars)]
    if unknown := [name for name in named if name and name not in known]:
        raise ValueError(f"the signature has no parameter {unknown[0]!r}")


def _verify_code(change: Change) -> None:
    tables = change["values"].values()
    if not all(isinstance(t, dict) and all(isinstance(c, str) for c in t.values()) for t in tables):
        raise ValueError("each entry of values must be a table from old values to strings of code")
    if change.kind != "name" and change["to"] and "$call" not in (change["rewrite"] or "$call"):
        raise ValueError("to goes only with a rewrite that has $call")
    parameters = parameters_of(change.signature)
    holes = {
        change["rewrite"]: {*parameters.spellings, "call", "rest"},
        change["value"]: {"self"} if change.kind == "attribute" else set(),
    }
    others = [*change["old_default"].values(), *parameters.defaults.values()]
    for text in filter(None, [*holes, *others, *(c for table in tables for c in table.values())]):
        template = Template(text)
        template.verify()
        if unknown := [hole for hole in template.holes if hole not in holes.get(text, ())]:
            raise ValueError(f"{text!r} has no parameter {unknown[0]!r} to take")
    for table in (change["drop"], change["given"]):
        for text in table.values() if isinstance(table, dict) else ():
            try:
                ast.literal_eval(text)
            except (SyntaxError, ValueError):
                raise ValueError(f"{text!r} is not a Python literal") from None
