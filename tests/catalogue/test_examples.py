"""Each change's example fails today, and gives the old release's result once it is mended."""

import importlib.metadata
import math
import re
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

from autofix import Settings, plan
from autofix.engine.registry import find_rule, installed
from autofix.semantic.target import split_release
from examples import CATALOGUES, needs_record, program, recorded, run

EDITS = "to value restore rewrite rename drop values keyword_from old_default".split()


def changes():
    for library, catalogue in CATALOGUES.items():
        for number, change in enumerate(catalogue.changes):
            name = f"{library}-{number}-{(*change.names, *change.members)[0]}"
            marks = pytest.mark.xdist_group(library)
            yield pytest.param(library, number, id=name, marks=marks)


def is_installed(since):
    """Whether the installed release is at least `since`, as "numpy 2.4"."""
    name, wanted = split_release(since)
    versions = [sys.version] if name == "python" else []
    for distribution in CATALOGUES[name].package.distributions:
        versions += [each.version for each in importlib.metadata.distributions(name=distribution)]
    # A library that can no longer be installed is gone in full.
    return not versions or tuple(map(int, re.findall(r"\d+", versions[0])[:2])) >= wanted


def just_before(since):
    """A value for `--from` that is older than the release."""
    name, (major, minor) = split_release(since)
    return f"{name}=={major}.{minor - 1}" if minor else f"{name}=={major - 1}"


def mended(code, change):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.py").write_text(code)
        groups = {rule.group for rule in installed().rules} - {"deprecated"}
        select = [change.rule, *groups]
        target = [change.broke_in.replace(" ", "==")] if change.back_in else []
        older = [just_before(change.broke_in)] if change["silent"] else []
        settings = Settings(
            select=select, target=target, unsafe_fixes=True, written_for=older, jobs=1, cache=False
        )
        # A file that is given alone keeps even a long definition.
        result = plan([Path(folder, "main.py")], settings)
        return result, next((each.after.decode() for each in result.changes), code)


@cache
def tried(library):
    """For each change: what autofix made of its example, and the outcomes before and after."""
    catalogue = CATALOGUES[library]
    before = [program(catalogue, change) for change in catalogue.changes]
    results, after = zip(*map(mended, before, catalogue.changes), strict=True)
    outcomes = run([sys.executable], catalogue, [*before, *after])
    return list(zip(results, after, outcomes, outcomes[len(before) :], strict=False))


def is_close(new, old):
    if isinstance(old, dict):
        same_keys = isinstance(new, dict) and new.keys() == old.keys()
        return same_keys and all(is_close(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(is_close, new, old))
    if isinstance(old, float) and isinstance(new, float):
        both_nan = math.isnan(new) and math.isnan(old)
        return both_nan or math.isclose(new, old, rel_tol=1e-4, abs_tol=1e-6)
    return type(new) is type(old) and new == old


@pytest.mark.libraries
@pytest.mark.parametrize(("library", "number"), list(changes()))
def test_example_gives_the_old_result(library, number):
    change = CATALOGUES[library].changes[number]
    result, code, before, after = tried(library)[number]
    found = [finding for finding in result.findings if finding.rule == change.rule]
    assert found, code
    assert not result.skipped
    old = before if change.still_works else recorded(library).get(change["example"])
    is_loud = change["severity"] != "warning" and not change.still_works
    if is_loud and is_installed(change.broke_in) and not change.back_in:
        is_same = "result" in before and (not old or is_close(before["result"], old["result"]))
        assert not is_same, "it works without an edit"
    if not any(finding in result.fixed for finding in found):
        assert not any(change[key] for key in EDITS), found[0].advice
        assert all(finding.advice for finding in found)
    elif not change.needs or is_installed(change.needs):
        assert "error" not in after, f"{code}\n{after['error']}"
        assert not old or is_close(after["result"], old["result"]), (code, after, old)
        assert not [finding for finding in result.left if finding.severity == "error"]
        if not (change["assumes"] or change["hook"]):
            assert {finding.fix.safety for finding in found} == {"safe"}, found[0].fix.reason


@pytest.mark.parametrize("library", CATALOGUES)
def test_file_is_valid_and_each_change_has_a_source_and_a_recorded_example(library):
    catalogue, results = CATALOGUES[library], recorded(library)
    catalogue.verify()
    for change in catalogue.changes:
        for each in change.stages:
            assert (find_rule(each.rule).group == "deprecated") == each.still_works, each.table
        assert change.source, change.table
        assert change["example"], change.table
        assert not needs_record(change) or change["example"] in results, change.table


@pytest.mark.libraries
@pytest.mark.parametrize("library", CATALOGUES)
def test_names_are_there_or_gone_as_the_file_says(library):
    catalogue = CATALOGUES[library]
    package = catalogue.package
    gone = [name for name, release in package.removed.items() if is_installed(release)]
    there = [name for name, release in package.added.items() if is_installed(release)]
    code = f"""
import pkgutil
def exists(name):
    try:
        return bool([pkgutil.resolve_name(name)])
    except (ImportError, AttributeError, OSError):  # torchtext cannot load its compiled part.
        return False
result = [name for name in {[*gone, *there]!r} if exists(name)]
"""
    expected = [name for name in there if name not in gone]
    assert run([sys.executable], catalogue, [code]) == [{"result": expected}]
