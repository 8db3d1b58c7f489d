"""What users have stored, as released. Add to these samples, and never change or remove one."""

import json

import pytest

import autofix
from sandbox import BROKEN, MENDED, program

SETTINGS = """
[tool.autofix]
select = ["autograd", "numpy-removed-name"]
ignore = ["leaf-write"]
exclude = ["third_party/old", "*_pb2.py"]
target = ["torch>=1.8,<2", "numpy>=1.21", "transformers==4.x"]
unsafe-fixes = true
jobs = 1
no-cache = true
"""
REMOVED = "import numpy\nnumpy.float"
TRANSLATED = (
    "# Translated from Python 2, where 7 / 2 was 3. Check each `/`, then remove this comment."
)
BASE = """tree 64b3252c5c6dc5ac695576eeeadc55a9398d619e
author A <a@example.invalid> 1700000000 +0000
committer A <a@example.invalid> 1700000000 +0000

Start
"""
SEALED = """tree 6d5ef9320c03b857419cfce5c40eee19187732e9
parent 1194506f854abd7e0dbab76897e9f57057d396fe
author A <a@example.invalid> 1700000000 +0000
committer A <a@example.invalid> 1700000000 +0000

Fix toy-rename: 1 fix in 1 file

`oldlib.old` is gone.

It was removed.

Safe: same function
  a.py:2

Autofix-Seal: 8b74f727d33ba19293c1
"""


def rules_found(box):
    report = json.loads(box.autofix("check", "--format=json").stdout)
    return [(finding["path"], finding["rule"]) for finding in report["findings"]]


def test_settings(box):
    box.write({"pyproject.toml": SETTINGS})
    box.write(dict.fromkeys(["a.py", "third_party/old/a.py", "sub/a_pb2.py"], REMOVED))
    assert rules_found(box) == [("a.py", "numpy-removed-name")]
    settings = autofix.load_settings()
    assert [*settings.select, *settings.ignore] == ["autograd", "numpy-removed-name", "leaf-write"]
    assert list(settings.target) == ["torch>=1.8,<2", "numpy>=1.21", "transformers==4.x"]
    assert (settings.unsafe_fixes, settings.jobs, settings.cache) == (True, 1, False)


@pytest.mark.parametrize(
    "rest",
    [
        "  # autofix: ignore",
        "  # autofix: ignore[numpy-removed-name]",
        "  # autofix: ignore[numpy]",
        "  # autofix: ignore[leaf-write, numpy-removed-name] and a reason",
        "  # noqa: E501  #autofix:ignore[torch,numpy]",
        "(\n    1)  # autofix: ignore[numpy-removed-name]",
    ],
)
def test_suppression_comments(box, rest):
    box.write({"loud.py": REMOVED, "quiet.py": f"{REMOVED}{rest}\n"})
    assert rules_found(box) == [("loud.py", "numpy-removed-name")]


def test_the_comment_on_a_translated_file(box):
    code = "def half(n):\n    return n / 2\n"
    box.write({"new.py": code, "old.py": f"{TRANSLATED}\n{code}"})
    assert rules_found(box) == [("old.py", "python2-division")]


def released_branch(box):
    box.git("init", "-b", "main", "--object-format=sha1")
    for branch, source, commit in (("autofix/main", MENDED, SEALED), ("main", BROKEN, BASE)):
        box.write({"a.py": source}).git("add", ".")
        box.git("write-tree")
        oid = box.git("hash-object", "-w", "-t", "commit", "--stdin", data=commit.encode())
        box.git("update-ref", f"refs/heads/{branch}", oid.strip())
    return box.commit({"b.py": program("oldlib.old")})


def test_a_branch_is_known_by_its_seal_and_rebuilt(box):
    released_branch(box).autofix("fix", status=0)
    assert box.oid("autofix/main~") == box.oid("main")


def test_a_branch_keeps_its_fixes(box):
    released_branch(box).autofix("fix", "b.py", status=0)
    assert box.git("show", "autofix/main:a.py") == MENDED


def test_a_selected_translation_keeps_its_lists(box):
    box.write({"a.py": "ages = {'a': 1}\nprint map(str, ages), ages.has_key('a')\n"})
    [change] = autofix.plan(["."], autofix.Settings(select=["python2-syntax"])).changes
    assert change.after.endswith(b"print(list(map(str, ages)), 'a' in ages)\n")


@pytest.mark.parametrize(
    ("comment", "message", "severities"),
    [
        ("", "", []),
        ("# autofix: the code was written for `torch==1.1.0`\n", "", ["error"]),
        ("", "Pinned-Before: `torch==1.1.0` in requirements.txt", ["error"]),
    ],
)
def test_the_record_of_a_raised_pin_dates_the_code(box, comment, message, severities):
    code = "import torch.nn.functional as F\ndef f(x, g):\n    return F.grid_sample(x, g)\n"
    box.commit({"a.py": code, "requirements.txt": f"torch>=1.8\n{comment}"})
    box.git("commit", "--amend", "-m", f"Raise the pins\n\n{message}")
    report = json.loads(box.autofix("check", "--format=json").stdout)
    assert [finding["severity"] for finding in report["findings"]] == severities
