"""Every fixture gets the same edits as on the Python that runs it. This needs no torch.

Only `make test-pythons` collects this file, as `test_fixtures.py` checks the same and more.
"""

import shutil
from pathlib import Path

import pytest

from autofix import Settings, plan
from autofix.engine.registry import find_rule

FIXTURES = Path(__file__).parents[1] / "fixtures"


def contents(fixture):
    if fixture.is_file():
        return {Path("main.py"): fixture.read_bytes()}
    return {path.relative_to(fixture): path.read_bytes() for path in fixture.rglob("*.py")}


def first_of_each_rule():
    found = (sorted(rule.glob("*.before*")) or sorted(rule.glob("*.unsafe*")) for rule in rules())
    return [each[0] for each in found if each]


def rules():
    return sorted(path for path in FIXTURES.iterdir() if path.is_dir())


@pytest.mark.parametrize("fixture", first_of_each_rule(), ids=lambda path: path.parent.name)
def test_the_edit_is_the_same(fixture, tmp_path):
    rule, kind = find_rule(fixture.parent.name), fixture.name.split(".")[1]
    if fixture.is_dir():
        shutil.copytree(fixture, tmp_path, dirs_exist_ok=True)
    else:
        shutil.copy(fixture, tmp_path / "main.py")
    select = [rule.id] if kind == "unsafe" or rule.group == "deprecated" else []
    result = plan([tmp_path], Settings(select=select, unsafe_fixes=kind == "unsafe", cache=False))
    assert not result.skipped
    for change in result.changes:
        change.absolute_path.write_bytes(change.after)
    after = fixture.with_name(fixture.name.replace(f".{kind}", ".after"))
    assert contents(tmp_path) == contents(after)
