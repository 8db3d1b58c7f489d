"""`--from`, pins and dates decide what becomes of a finding about a silent change."""

import json
from datetime import date

import pytest

from autofix import AutofixError, Settings, load_settings, plan
from autofix.source.requirements import NEWEST, OLDEST, parse_requirement

LIBRARY = """
[library]
name = "shapes"
distributions = ["shapes-cpu"]
releases = "1.0@2018-01-01 1.1@2019-01-01 2.0@2020-01-01 2.1@2021-01-01"

[[change]]
call = "shapes.grow(size, mode=)"
broke_in = "2.0"
silent = true
old_default = { mode = "0" }
"""
CODE = "import shapes\nshapes.grow(1)\nshapes.grow(2)\n"
OLD, NEW, UNDATED = ["error safe"] * 2, [], ["warning unsafe"]
SEEMS_OLD = ["warning unsafe"] * 2


@pytest.fixture
def scan(box):
    (library := box.folder.parent / "shapes.toml").write_text(LIBRARY)
    box.write({"main.py": CODE})
    return lambda **given: plan(["."], Settings(select="shapes", codemods=library, **given))


def kinds(changes):
    assert not changes.skipped
    return [f"{finding.severity} {finding.fix.safety}" for finding in changes.findings]


@pytest.mark.parametrize(
    ("text", "first", "stop"),
    [
        ("a==1.4.0+cu92", (1, 4), (1, 5)),
        ("a[b] >= 1.4, < 1.13 ; os_name == 'nt'", (1, 4), (1, 13)),
        ("a (>=1.4,!=1.5,<1.13.1)", (1, 4), (1, 14)),
        ("a~=1.4", (1, 4), (2, 0)),
        ("a~=1.4.2", (1, 4), (1, 5)),
        ("a==1.*", (1, 0), (2, 0)),
        ("a<=1.4", OLDEST, (1, 5)),
        ("a<2", OLDEST, (2, 0)),
        ("a ^0.5", (0, 5), (0, 6)),
        ("channel::a=1.4.0=py3.7_cuda10", (1, 4), (1, 5)),
        ("a    1.4.0    py37_0    channel", (1, 4), (1, 5)),
        ("https://example.invalid/a-0.4.1-cp36-none-any.whl", (0, 4), (0, 5)),
        ("a ^1.4 || ^2.0", (1, 4), (3, 0)),
        ("a>=1.4 <1.6", (1, 4), (1, 6)),
        ("a>2.0,<1.0", OLDEST, NEWEST),
        ("a==", OLDEST, NEWEST),
    ],
)
def test_requirement_is_a_range_of_minor_releases(text, first, stop):
    assert parse_requirement(text) == ("a", first, stop)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, UNDATED),
        ({"requirements.txt": "shapes==1.1 \\\n  --hash=sha256:0  # why\n"}, OLD),
        ({"requirements.txt": "\ufeffShapes_CPU<2\r\n"}, OLD),
        ({"requirements.txt": "a\r\nshapes==1.1\r\n".encode("utf-16")}, OLD),
        ({"requirements.txt": b"\xff\x00==\n-r\n-r gone\n-r .\n-r \0\nshapes==1.1"}, OLD),
        ({"requirements.txt": "-r a/b.txt", "a/b.txt": "-r b.txt\nshapes==1.1"}, OLD),
        ({"requirements.txt": "-r ../b.txt", "../b.txt": "shapes==1.1"}, UNDATED),
        ({"requirements/base.txt": "shapes>=2.0"}, NEW),
        ({"scripts/setup.sh": "# pip install shapes==2.0\npip install a shapes==1.1"}, OLD),
        ({"install.sh": "pip install shapes==1.1", "requirements.txt": "shapes==2.0"}, NEW),
        ({"install.sh": "if a; then\n  pip install shapes==1.1\nfi"}, UNDATED),
        ({"requirements.txt": "shapes>=1.0\n# shapes==1.0"}, UNDATED),
        ({"requirements-min.txt": "shapes==1.0"}, UNDATED),
        ({"requirements.txt": "shapes==1.0", "dev-requirements.txt": "shapes==2.1"}, UNDATED),
        ({"requirements.txt": "shapes==1.0; python_version < '3'"}, UNDATED),
        ({"requirements.txt": "pillow==5.0"}, SEEMS_OLD),
        ({"requirements.txt": "pillow==5.0\ntorch>=2.0"}, UNDATED),
        ({"pyproject.toml": "[project]\ndependencies = ['shapes~=1.0']"}, OLD),
        ({"pyproject.toml": "[tool.poetry.dependencies]\nshapes = { version = '^1.0' }"}, OLD),
        (
            {"pyproject.toml": "project = 1", "Pipfile": "[", "setup.py": "exit([1])"},
            UNDATED,
        ),
        ({"Pipfile": "[packages]\nshapes = '==1.1'"}, OLD),
        ({"setup.py": "needs = ['shapes==1.1']\nsetup(install_requires=needs)"}, OLD),
        ({"setup.py": "needs = ['shapes<2'] if old else ['shapes']"}, UNDATED),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a\n  shapes==1.1"}, OLD),
        ({"environment.yml": "dependencies:\n- shapes=1.1=py37_0"}, OLD),
        ({"conda.yaml": "dependencies:\n  - pip:\n    - 'shapes==2.0'"}, NEW),
    ],
)
def test_pins_date_the_code(box, scan, files, expected):
    box.write(files)
    assert kinds(scan()) == expected


def test_nearest_pin_counts_and_from_overrules_it(box, scan):
    cells = [{"cell_type": "code", "source": s} for s in ("!pip install -q 'shapes<2' a", CODE)]
    box.write({"requirements.txt": "shapes==2.1", "book.ipynb": json.dumps({"cells": cells})})
    box.write({"old/requirements.txt": "a\nshapes==1.0", "old/deep/main.py": CODE})
    changes = scan()
    assert [change.path for change in changes.changes] == ["book.ipynb", "old/deep/main.py"]
    assert "shapes==1.0 in old/requirements.txt:2" in [w.evidence for w in changes.written_for]
    assert len(scan(written_for="shapes==1.1.3").changes) == 3
    assert not scan(written_for="shapes-cpu==2.0").findings


@pytest.mark.parametrize(
    "values", [["shapes"], ["shapes>=1"], ["shapes==x"], ["b==1.0"], ["shapes==1.0", "shapes==1.1"]]
)
def test_faulty_from_is_refused(box, scan, values):
    box.write({"pyproject.toml": f"[tool.autofix]\nfrom = {values}"})
    with pytest.raises(AutofixError, match=r"^from '"):
        scan(written_for=load_settings().written_for)


@pytest.mark.parametrize(
    ("years", "name", "expected"),
    [
        ([2019], "main.py", SEEMS_OLD),
        ([2019, 2022], "main.py", UNDATED),
        ([2022], "main.py", NEW),
        ([2022], "third_party/main.py", UNDATED),
        ([date.today().year], "main.py", UNDATED),
    ],
)
def test_history_only_raises_a_suspicion(box, scan, monkeypatch, years, name, expected):
    for year in years:
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{year}-06-01T12:00:00")
        box.commit({"main.py": "", name: f"{CODE}# {year}\n"})
    monkeypatch.delenv("GIT_AUTHOR_DATE")
    box.commit({"README": ""}).commit({"other.py": ""}, "Fix\n\nAutofix-Seal: 0")
    assert kinds(scan()) == expected


def test_shallow_history_and_untracked_files_do_not_seem_new(box, scan, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2022-06-01T12:00:00")
    box.commit({}).commit({"other.py": ""}).write({"added.py": CODE})
    assert [finding.location.path for finding in scan().findings] == ["added.py"]
    box.write({".git/shallow": box.oid("HEAD") + "\n"})
    assert len(scan().findings[0].related) == 3


def test_one_warning_lists_all_places_and_each_is_mended(box, scan):
    box.write({"other.py": CODE + "shapes.grow(3)  # autofix: ignore\n"})
    [finding] = scan().findings
    assert [each.location.line for each in finding.related] == [3, 2, 3]
    assert len(scan(unsafe_fixes=True).fixed) == 4
    report = box.autofix("check", "--codemod", "../shapes.toml").stdout
    assert "also: main.py:3; other.py:2, 3\n" in report
    report = box.autofix("check", "--codemod", "../shapes.toml", "--from", "shapes==1.0").stdout
    assert "dated by: --from shapes==1.0.\n" in report and "4 findings: 4 fixable" in report


def test_branch_for_the_new_releases_is_left_alone(box, scan):
    box.write({"main.py": "import shapes\nif shapes.__version__ >= '2':\n    shapes.grow(1)\n"})
    assert not scan(written_for="shapes==1.0").findings


def test_cache_notices_a_changed_pin(box):
    box.write({"main.py": "import torch\ntorch.nn.functional.grid_sample(image, grid)\n"})
    for pin, expected in [("", UNDATED), ("pytorch==1.1", ["error safe"]), ("torch==1.4", NEW)] * 2:
        box.write({"requirements.txt": pin})
        changes = plan(["."], Settings(select="grid-sample-corners"))
        assert kinds(changes)[:1] == expected  # The raised pin may follow.
        assert [each.basis for each in changes.written_for] == ["pin" if pin else "nothing"]


GONE = """
[[change]]
name = "shapes.{early,legacy}"
broke_in = "1.1"
to = "shapes.new"

[[change]]
name = "shapes.late"
broke_in = "2.1"
to = "shapes.new"
"""


@pytest.mark.parametrize(
    ("start", "files", "is_dated"),
    [
        ("from shapes import (\n    early,\n)\nearly()", {}, True),
        ("from shapes import early\nearly()", {"requirements.txt": "shapes==2.1"}, True),
        ("from shapes import late\nlate()", {}, False),
        ("try:\n    from shapes import early\nexcept ImportError:\n    early = None", {}, False),
        ("def unused():\n    from shapes import early\n    early()", {}, False),
        ("from own import early", {"own.py": "early = 1\n"}, False),
    ],
)
def test_import_of_a_removed_name_dates_its_file(box, scan, start, files, is_dated):
    (box.folder.parent / "shapes.toml").write_text(LIBRARY + GONE)
    box.write({"main.py": f"{start}\n{CODE}", **files})
    changes = scan()
    assert [each.basis for each in changes.written_for] == ["import" if is_dated else "nothing"]
    assert bool(changes.left) != is_dated


@pytest.mark.parametrize(
    ("key", "written_for", "safety"),
    [
        ("drastic = true", (), "unsafe"),
        ("drastic = true", "shapes==1.0", "safe"),
        ("drastic = true", "shapes==2.0", "safe"),
        ("", (), "safe"),
    ],
)
def test_undated_drastic_change_holds_back_its_file(box, scan, key, written_for, safety):
    (box.folder.parent / "shapes.toml").write_text(LIBRARY + key + GONE)
    box.write({"main.py": f"{CODE}shapes.late()\n", "other.py": "import shapes\nshapes.late()\n"})
    loud = [each for each in scan(written_for=written_for).findings if "late" in each.message]
    assert [each.fix.safety for each in loud] == [safety, "safe"]


def test_a_history_that_began_after_an_import_died_does_not_date_the_code(box, scan, monkeypatch):
    gone = '[[change]]\nname = "shapes.misc"\nmodule = true\nbroke_in = "2.1"\nadvice = "No."'
    (box.folder.parent / "shapes.toml").write_text(LIBRARY + gone)
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2023-06-01T12:00:00")
    box.commit({"main.py": CODE, "other.py": "import shapes.misc\n"})
    assert "main.py" in [each.location.path for each in scan().findings]
