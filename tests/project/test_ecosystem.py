"""The comparison of two revisions, without the downloads."""

import importlib
import shutil

import pytest

from sandbox import BROKEN, ROOT, Sandbox, program


@pytest.fixture
def ecosystem(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("ecosystem")


def report(*findings, skipped=()):
    return {"findings": list(findings), "skipped": list(skipped)}


def finding(line, new="b", safety="safe"):
    edit = {"path": "m.py", "line": line, "old": ["a"], "new": [new]}
    fix = {"safety": safety, "reason": "why", "edits": [edit]}
    place = {"path": "m.py", "line": line, "column": 1}
    return {"rule": "r", "severity": "error", "message": "m", "advice": "", "fix": fix, **place}


def test_findings_edits_safety_and_skipped_files_are_compared(ecosystem):
    before = report(*map(finding, (1, 2, 3, 4)))
    changed = finding(3, new="c"), finding(4, safety="unsafe")
    after = report(finding(5), finding(1), *changed, skipped=[{"path": "z.py", "reason": "crash"}])
    found = ecosystem.differences(before, after)
    assert [(each.key.line, each.kind) for each in found] == [
        (2, "gone"),
        (3, "changed"),
        (4, "changed"),
        (5, "new"),
        (1, "new"),
    ]
    assert str(found[1]).endswith("    from 3 | a\n  -   to 3 | b\n  +   to 3 | c")
    assert ecosystem.totals(found).split()[3:] == "(skipped) 1 0 0 r 1 1 2".split()
    assert ecosystem.differences(after, after) == []
    in_cells = report(*(finding(1) | {"cell": cell} for cell in (2, 3)))
    assert [each.key.cell for each in ecosystem.differences(report(), in_cells)] == [2, 3]


def test_each_revision_runs_its_own_rules(box, ecosystem, monkeypatch, capsys):
    copy = Sandbox(box.folder.parent / "autofix")
    shutil.copytree(ROOT / "src", copy.folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    rules = (ROOT / "tests" / "support" / "toy_rules.py").read_text()
    copy.commit({"codemods/toy_rules.py": rules, "codemods/autofix_codemods/__init__.py": ""})
    copy.write({"codemods/toy_rules.py": rules.replace('node, "fresh"', 'node, "newer"')})
    monkeypatch.setattr(ecosystem, "ROOT", copy.folder)
    box.write({"a.py": BROKEN, "b.py": program("oldlib.dated"), "click.py": "raise SystemExit(9)"})
    ecosystem.main(["."])
    shown = capsys.readouterr().out
    assert "== .: 3 files, 2 -> 2 findings\nchanged toy-deprecated b.py:2:1\n" in shown
    assert "+   to 2 | oldlib.newer" in shown and "a.py" not in shown
