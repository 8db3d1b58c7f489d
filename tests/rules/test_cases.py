"""Runs the default rules on the programs in `tests/cases`. Its README gives the conditions."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from autofix import Settings, plan
from programs import run_main

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CASES = Path(__file__).parents[1] / "cases"
SILENCER = re.compile(rb"unsafe_split|unsafe_chunk")


def cases(*kinds):
    paths = sorted(CASES.rglob("case.toml"))
    found = [path.parent for path in paths if tomllib.loads(path.read_text())["expect"] in kinds]
    return pytest.mark.parametrize("folder", found, ids=lambda p: p.relative_to(CASES).as_posix())


@cases("fix", "keep", "report")
def test_case(folder, tmp_path, monkeypatch):
    case = tomllib.loads((folder / "case.toml").read_text())
    project = shutil.copytree(
        folder, tmp_path / "project", ignore=shutil.ignore_patterns("case.toml", "expected.txt")
    )
    monkeypatch.chdir(project)
    result = plan([Path()], Settings())
    assert not result.skipped

    if case["expect"] == "keep":
        assert not result.changes
        assert not [finding for finding in result.findings if finding.severity == "error"]
    elif case["expect"] == "report" and not result.changes:
        named = {f"{f.location.path}:{f.location.line}" for f in result.findings}
        assert named & set(case["where"])
    else:
        assert result.changes
        assert not case.get("no_edit"), "the choice is the author's"
        for change in result.changes:
            assert len(SILENCER.findall(change.after)) <= len(SILENCER.findall(change.before))
            change.absolute_path.write_bytes(change.after)
        outcome = run_main(project)
        assert outcome.prints((folder / "expected.txt").read_text()), outcome
        assert not plan([Path()], Settings()).changes
