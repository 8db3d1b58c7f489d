"""Code is loaded only when the user names it, and a file that will not load says why."""

import subprocess
import sys

import pytest
from own_samples import LIBCST, RULE, given, libcst_codemod

from sandbox import BROKEN

TRAP = "open('loaded', 'w').close()\n"


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("def f(:\n", "does not load: SyntaxError"),
        ("\nimport not_installed\n", "No module named 'not_installed' (rename_legacy.py, line 2)"),
        ("raise SystemExit\n", "does not load: SystemExit"),
        ("x = 1\n", "holds no codemod"),
        ("import bowler\ndef main(): bowler.Query().write()\n", "Make the query at module level"),
        ("import libcst\nclass A(libcst.CSTTransformer): pass\n", "VisitorBasedCodemodCommand"),
        ("from libcst.codemod.visitors import AddImportsVisitor\n", "holds no codemod"),
        (libcst_codemod("\n    def __init__(self, context, old): pass\n"), "argument: 'old'"),
        ("import bowler\nbowler.BowlerTool([], write=True).run(['.'])\n", "use a `Query`"),
        ("import bowler\nquery = bowler.Query().select('(((')\n", "does not load"),
        (f"{RULE}first = check\n{RULE}", "two rules have the id 'rename-legacy'"),
        (RULE.replace("rename-legacy", "two words"), "'two words' cannot be"),
    ],
    ids=range(12),
)
def test_a_file_that_is_no_codemod_stops_the_run(box, code, complaint):
    box.write({"a.py": BROKEN})
    assert complaint in box.autofix("fix", "--in-place", *given(box, code), status=2).stderr
    assert box.read("a.py") == BROKEN


def test_a_rule_replaces_the_installed_rule_of_its_id(box):
    box.write({"a.py": "legacy\nimport numpy\nnumpy.float\n"})
    codemod = given(box, RULE.replace("rename-legacy", "numpy-removed-name"))
    box.autofix("fix", "--in-place", *codemod)
    assert box.read("a.py") == "modern\nimport numpy\nnumpy.float\n"


def test_a_missing_file_is_named(box):
    assert "nowhere.py" in box.autofix("check", "--codemod=nowhere.py", status=2).stderr


def test_an_edited_codemod_is_loaded_again(box):
    box.write({"m.py": "legacy\n"})
    for name in ("modern", "newest"):
        codemod = given(box, LIBCST.replace("modern", name))
        assert f"+{name}" in box.autofix("diff", *codemod, *codemod, status=1).stdout


@pytest.mark.parametrize("key", ["codemod", "codemods"])
def test_settings_cannot_name_a_codemod(box, key):
    box.write({"pyproject.toml": f"[tool.autofix]\n{key} = ['trap.py']\n", "trap.py": TRAP})
    assert "settings never load code" in box.autofix("check", status=2).stderr
    assert not (box.folder / "loaded").exists()


@pytest.mark.parametrize("start", [["-m", "autofix"], ["-Bmautofix"]])
def test_the_scanned_project_stands_in_for_no_module_and_no_plug_in(box, start):
    modules = "trap click ast dataclasses libcst git tomllib autofix_codemods".split()
    box.write({f"{name}.py": TRAP for name in modules})
    box.write({"x-1.dist-info/METADATA": "Name: x\nVersion: 1\n", "a.py": BROKEN, "b.py": BROKEN})
    box.commit({"x-1.dist-info/entry_points.txt": "[autofix.codemods]\nx = trap\n"})
    done = subprocess.run(
        [sys.executable, *start, "fix", "--jobs=2"], capture_output=True, text=True
    )
    assert "2 fixed" in done.stdout, done.stderr
    assert not (box.folder / "loaded").exists()


def test_a_rule_that_raises_is_shown_its_line(box):
    codemod = given(box, RULE.replace("node.id", "node.name"))
    output = box.write({"a.py": "legacy\n"}).autofix("check", *codemod, status=1).stdout
    assert "a.py: the rule rename-legacy raised AttributeError" in output
    assert "(rename_legacy.py, line 8)" in output


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Python 3.10 has no PYTHONSAFEPATH")
def test_nor_in_workers_that_are_not_forks_which_load_the_codemod_again(box, monkeypatch):
    monkeypatch.setattr("autofix.engine.checks._can_fork", lambda: False)
    box.write({"pickle.py": TRAP, "a.py": "legacy\n"})
    assert "+modern" in box.autofix("diff", "--jobs=2", *given(box, RULE), status=1).stdout
    assert not (box.folder / "loaded").exists()
