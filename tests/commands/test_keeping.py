"""A branch keeps the fixes that it has, and those that no longer apply are named."""

import pytest
from test_new_module import MAPS, NEW, SCRIPT, runs

from notebooks import code_of, notebook
from sandbox import BROKEN, MENDED, program

TWO = program("x = oldlib.old(1)", "y = 0", "z = oldlib.old(3)")


def on_branch(box, name):
    return box.git("show", f"autofix/main:{name}")


def subjects(box):
    return box.git("log", "--reverse", "--format=%s", "main..autofix/main").splitlines()


def test_a_narrower_command_adds_to_the_branch(box):
    box.commit({"pkg/a.py": BROKEN, "b.py": BROKEN}).autofix("fix", "pkg")
    shown = box.autofix("fix", "b.py", "--summary", "../s.md", status=0).stdout
    assert (on_branch(box, "pkg/a.py"), on_branch(box, "b.py")) == (MENDED, MENDED)
    assert "Kept from the branch\n  pkg/a.py: toy-rename, 1 fix" in shown
    assert "now holds 2 fixes in 2 files (+2 -2) as 2 commits" in shown
    assert "### Kept from the branch" in box.read("../s.md")
    assert "is up to date" in box.autofix("fix", "b.py", status=0).stdout


def test_a_command_that_makes_all_fixes_again_gives_one_commit_a_rule(box):
    box.commit({"a.py": BROKEN, "b.py": BROKEN}).autofix("fix", "a.py")
    box.autofix("fix", "b.py")
    assert "Kept" not in box.commit({"a.py": TWO}).autofix("fix", status=0).stdout
    assert subjects(box) == ["Fix toy-rename: 3 fixes in 2 files"]


def test_an_unsafe_fix_that_was_asked_for_stays_and_later_fixes_build_on_it(box):
    box.commit({"a.py": program("oldlib.maybe(1)")}).autofix("fix", "--unsafe-fixes")
    box.commit({"a.py": program("oldlib.old(0)", "oldlib.maybe(1)")}).autofix("fix", status=0)
    assert on_branch(box, "a.py") == program("oldlib.new(0)", "oldlib.surely(1)")
    assert "unsafe" in box.git("log", "autofix/main")
    assert box.oid("autofix/main~2") == box.oid("main")


def test_two_rules_on_one_line_share_an_import(box):
    box.commit({"a.py": program("oldlib.root(oldlib.old(1))")}).autofix(
        "fix", "--select=toy-import"
    )
    box.commit({"a.py": program("oldlib.root(oldlib.old(1))", "oldlib.root(2)")})
    box.autofix("fix", "--select=toy-rename", status=0)
    assert "math.sqrt(oldlib.new(1))\noldlib.root(2)" in on_branch(box, "a.py")
    box.autofix("fix", status=0)
    assert on_branch(box, "a.py").count("import math") == 1


def test_a_fix_whose_line_has_changed_is_named_and_the_others_stay(box):
    box.commit({"a.py": TWO, "c.py": BROKEN, "b.py": BROKEN}).autofix("fix", "a.py", "c.py")
    box.commit({"a.py": "# New.\n" + TWO.replace("old(3)", "old(4)")})
    shown = box.autofix("fix", "b.py", status=0).stdout
    assert "were dropped\n  a.py:4: toy-rename, since its lines have changed" in shown
    assert on_branch(box, "a.py") == "# New.\n" + TWO.replace("old(1)", "new(1)").replace("3", "4")
    assert on_branch(box, "c.py") == MENDED
    assert subjects(box)[0] == "Fix toy-rename: 2 fixes in 2 files"


def test_a_fix_of_several_lines_is_dropped_whole(box):
    pair = {"a.py": program("oldlib.pair"), "settings.py": "size = 1\n"}
    box.commit(pair | {"b.py": BROKEN}).autofix("fix", *pair)
    shown = box.commit({"settings.py": "size = 5\n"}).autofix("fix", "b.py", status=0).stdout
    assert on_branch(box, "a.py") == pair["a.py"]
    assert "a.py:2: toy-both, since it may belong with an edit that was dropped" in shown


MASK = "import torch\nx = torch.ones(2)\nmask = x > 0\nkeep = 1 - mask\n"
CAST = "import numpy as np\ndef cast(x):\n    return x.astype(np.float)\n"
FACTORIAL = "import math\nimport numpy as np\nn = np.math.factorial(3)\n"
LONG = "import numpy as np\nx = dict(\n    a=np.float,\n)\ny = np.int\n"
VERBOSE = "import torch\ntorch.optim.lr_scheduler.StepLR(\n    o,\n    1,\n    verbose=True,\n)\n"


@pytest.mark.parametrize("paths", [[], ["b.py"]])
@pytest.mark.parametrize(
    ("source", "old", "new", "stale"),
    [
        (MASK, "x > 0", "torch.sigmoid(x)", "~mask"),
        (CAST, "(x)", "(x, float=False)", "astype(float)"),
        (LONG, "dict(", "dict(  # autofix: ignore", "a=float"),
    ],
    ids=["other-value", "shadowed", "suppressed"],
)
def test_a_fix_is_dropped_when_what_it_rests_on_has_changed(box, source, old, new, stale, paths):
    box.commit({"a.py": source}).autofix("fix", "--unsafe-fixes")
    assert stale in on_branch(box, "a.py")
    box.commit({"a.py": source.replace(old, new), "b.py": BROKEN})
    assert "were dropped\n  a.py:" in box.autofix("fix", *paths).stdout
    assert stale not in on_branch(box, "a.py")


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (FACTORIAL, "import math\n", ""),
        (VERBOSE, "True", "False"),
        ("import numpy as np\ny = np.int\n", "y = np.int", "y = int\ny = np.int #"),
    ],
)
def test_a_fix_that_lost_its_import_or_its_line_is_named(box, source, old, new):
    box.commit({"a.py": source}).autofix("fix")
    box.commit({"a.py": source.replace(old, new), "b.py": BROKEN})
    assert "were dropped\n  a.py:" in box.autofix("fix", "b.py").stdout
    assert on_branch(box, "a.py") == box.read("a.py")


def test_a_fix_stays_through_a_rename_and_changes_that_do_not_concern_it(box):
    box.commit({"a.py": FACTORIAL + CAST}).autofix("fix")
    box.git("mv", "a.py", "c.py")
    box.commit({"c.py": "import os\n" + FACTORIAL + "print(n)\n" + CAST, "b.py": BROKEN})
    assert "were dropped" not in box.autofix("fix", "b.py", status=0).stdout
    assert "np." not in on_branch(box, "c.py")


def test_a_review_names_the_earlier_fixes_that_it_leaves_out(box):
    box.commit({"a.py": BROKEN, "b.py": BROKEN}).autofix("fix")
    shown = box.autofix("review", keys="s\ny\nq\n").stdout
    assert "were dropped\n  b.py:2: it was not taken now" in shown


def test_an_import_goes_with_its_last_user(box):
    box.commit({"a.py": program("", "oldlib.root(1)"), "b.py": BROKEN}).autofix("fix", "a.py")
    box.commit({"a.py": program("", "print(1)")}).autofix("fix", "b.py", status=0)
    assert on_branch(box, "a.py") == program("", "print(1)")


@pytest.mark.parametrize(
    ("change", "options", "why"),
    [
        (lambda box: box.git("rm", "a.py"), ["b.py"], "the file is gone"),
        (lambda box: None, ["--ignore=toy-import"], "its rule is ignored now"),
        (lambda box: None, ["--exclude=a.py"], "the file is excluded now"),
        (
            lambda box: box.write({"a.py": "import mine as oldlib\n\n\noldlib.root(1)\n"}),
            [],
            "the fault is not found any more",
        ),
    ],
)
def test_why_else_a_fix_is_dropped(box, change, options, why):
    box.commit({"a.py": program("", "", "oldlib.root(1)")}).autofix("fix")
    change(box)
    assert why in box.commit({"b.py": BROKEN}).autofix("fix", *options, status=0).stdout
    assert subjects(box) == ["Fix toy-rename: 1 fix in 1 file"]


@pytest.mark.parametrize(
    "how", [["merge", "--squash", "autofix/main"], ["cherry-pick", "-n", "..autofix/main"]]
)
def test_a_fix_that_the_base_has_taken_goes_without_a_word(box, how):
    box.commit({"a.py": program("oldlib.root(oldlib.old)"), "b.py": BROKEN}).autofix("fix", "a.py")
    box.git(*how)
    shown = box.commit({"a.py": box.read("a.py") + "more = 1\n"}).autofix("fix", "b.py").stdout
    assert "were dropped" not in shown
    assert (on_branch(box, "a.py"), len(subjects(box))) == (box.read("a.py"), 1)


def test_a_file_with_uncommitted_changes_keeps_its_fix(box):
    box.commit({"a.py": BROKEN, "b.py": BROKEN}).autofix("fix", "a.py")
    assert "2 fixes in 2 files" in box.write({"a.py": "draft = 1\n"}).autofix("fix").stdout
    assert (on_branch(box, "a.py"), on_branch(box, "b.py")) == (MENDED, MENDED)


def test_the_fix_of_a_codemod_that_is_not_loaded_now(box):
    codemod = (
        '"""Ones are twos."""\nimport ast\n'
        "from autofix.codemod import Finding, replace, rule, safe\n"
        '@rule("twos", on=ast.Constant)\n'
        "def check(node, facts):\n"
        "    if node.value == 1:\n"
        '        yield Finding(node, "one", fix=safe("alike", replace(node, "2")))\n'
    )
    box.commit({"a.py": BROKEN, "../twos.py": codemod})
    box.autofix("fix", "--codemod=../twos.py", "--select=twos", status=0)
    box.autofix("fix", status=0)
    assert on_branch(box, "a.py") == program("x = oldlib.new(2)")


def test_line_ends_and_notebooks(box):
    box.commit({"a.py": program("oldlib.maybe", "oldlib.old"), ".gitattributes": "*.py eol=crlf\n"})
    box.commit({"n.ipynb": notebook(program("oldlib.maybe('é')", "oldlib.old"))})
    (box.folder / "a.py").unlink()
    box.git("checkout", "a.py")
    box.autofix("fix", "--select=toy-guess", "--unsafe-fixes", status=0)
    box.autofix("fix", status=0)
    assert on_branch(box, "a.py") == program("oldlib.surely", "oldlib.new")
    assert code_of(on_branch(box, "n.ipynb")) == [program("oldlib.surely('é')", "oldlib.new")]


def test_a_module_that_an_earlier_fix_made_is_kept_and_added_to(box):
    box.commit({"a.py": SCRIPT, "b.py": SCRIPT, "c.py": MAPS, "d.py": MAPS})
    box.autofix("fix", "--exclude=[cd].py", status=0)
    assert "def is_remote_url" in on_branch(box, NEW)
    box.autofix("fix", "c.py", "d.py", status=0)
    box.git("merge", "autofix/main")
    assert all(runs(box, name) for name in ("a.py", "b.py", "c.py", "d.py"))


def test_verify_sees_the_kept_fixes(box):
    box.commit({"a.py": BROKEN, "b.py": BROKEN}).autofix("fix", "a.py")
    box.autofix("fix", "b.py", "--verify", "grep -q new a.py && grep -q new b.py", status=0)
