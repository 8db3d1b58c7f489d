"""Every rule's edit is the same in any layout and encoding, and touches nothing else."""

import ast
import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from autofix import plan
from disguises import FILLER, all_broken, disguised
from notebooks import code_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
SEEDS = range(int(os.environ.get("AUTOFIX_TEST_SEEDS", "2")))
# Between them these make every kind of edit.
RULES = """
    adam-integer-beta iterator-next legacy-function
    numpy-removed-name python-removed-name saved-input-write sampler-base-argument
    scheduler-verbose split-output-write torch-solve torch-symeig yaml-load-loader
"""
# These pick their lines by patterns that span a bracket.
PATTERN_RULES = """
    expanded-write leaf-write numpy-array-as-scalar numpy-list-index overlapping-write
    scalar-indexing view-of-strided-result vision-removed-name
"""


def parses(path):
    try:
        return bool(ast.parse(path.read_bytes()))
    except SyntaxError:
        return False


def meaning(path):
    """The code but for the filler, wherever its imports and added definitions stand."""
    data = path.read_bytes()
    if path.suffix == ".ipynb":
        data = re.sub(r"(?m)^(%%time|!echo it's)\n", "", "\n".join(code_of(data)))
    else:  # Since 3.15 Python refuses a stray byte in a comment.
        data = data.replace(b"# \xe9", b"# ")
    compile(data, path.name, "exec")
    tree = ast.parse(data)
    for node in ast.walk(tree):
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                idle = (repr(FILLER), "pass")
                block[:] = [each for each in block if ast.unparse(each) not in idle]
    return sorted(map(ast.unparse, tree.body))


def filler_in(data):
    return [data.count(mark) for mark in (FILLER.encode(), FILLER.encode("gbk"), b"# \xe9")]


def lost_lines(before, change, findings):
    """The lines that no fix says it replaces, and that are gone all the same."""
    if change.path.endswith(".ipynb"):
        without_code = re.compile(
            rb'"source": ?(\[\s*(?:"(?:[^"\\]|\\.)*",?\s*)*\]|"(?:[^"\\]|\\.)*")'
        )
        return without_code.sub(b"", before) != without_code.sub(b"", change.after)
    edits = [edit for finding in findings for edit in finding.fix.edits if edit.path == change.path]
    edited = {line for edit in edits for line in range(edit.line, edit.stop)}
    kept = (line for n, line in enumerate(before.splitlines(True), 1) if n not in edited)
    return Counter(kept) - Counter(change.after.splitlines(True))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_disguise_changes_no_edit(box, seed):
    expected = {}
    for rule in (RULES + PATTERN_RULES).split():
        rng = random.Random(f"{seed} {rule}")
        fixture = rng.choice([*filter(parses, sorted(FIXTURES.glob(f"{rule}/*.before.py")))])
        names, suffix, data = disguised(fixture.read_text("utf-8"), rng)
        name = f"{rule}.{fixture.stem}.{names}/main{suffix}"
        expected[name] = meaning(fixture.with_name(fixture.name.replace(".before", ".after")))
        box.write({name: data})
    box.commit({})
    changes = plan()
    assert not changes.skipped
    for change in changes.changes:
        assert filler_in(change.after) == filler_in(change.before), change.path
        assert not lost_lines(change.before, change, changes.fixed), change.path

    box.autofix("fix")
    box.git("apply", "--index", data=box.autofix("diff").stdout_bytes)
    assert box.git("write-tree").strip() == box.oid("autofix/main^{tree}")
    assert {name: meaning(box.folder / name) for name in expected} == expected
    assert not plan().changes


@pytest.mark.parametrize("rule", [*PATTERN_RULES.split(), "saved-output-write"])
def test_brackets_may_be_broken_anywhere(box, rule):
    expected = {}
    for fixture in filter(parses, FIXTURES.glob(f"{rule}/*.before.py")):
        name = f"{fixture.stem}/main.py"
        expected[name] = meaning(fixture.with_name(fixture.name.replace(".before", ".after")))
        box.write({name: all_broken(fixture.read_text("utf-8"))})
        box.autofix("fix", "--in-place", fixture.stem)
    assert {name: meaning(box.folder / name) for name in expected} == expected


def test_a_line_may_end_before_a_dot(box):
    box.write({"a.py": "import numpy as np\nx = (np  # why\n    .float(1))\n"})
    assert [finding.rule for finding in plan().fixed] == ["numpy-removed-name"]
