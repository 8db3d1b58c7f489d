"""The summary's four answers, in the terminal and as Markdown, and the short forms of `check`."""

import json
import shlex

import pytest

from autofix.engine.diagnostics import Diagnostic, Location, SuggestedFix
from autofix.engine.lines import LineEdit
from autofix.report.fixes import about_fixes
from notebooks import notebook
from sandbox import BROKEN, program

MAIN = 'if __name__ == "__main__":\n    pass\n'
GONE = program("oldlib.gone()")
SILENT = """[library]
name = "oldlib"
releases = "1.0 2.0"

[rules.z-loud]
doc = "It raises."

[rules.z-quiet]
doc = "It gives other numbers."
silent = true

[[change]]
rule = "z-loud"
name = "oldlib.loud"
to = "oldlib.calm"
broke_in = "2.0"

[[change]]
rule = "z-quiet"
name = "oldlib.quiet"
to = "oldlib.heard"
broke_in = "2.0"
"""


def first_errors(box, *arguments):
    """For each script, where its first error is, and whether it meets that at the start."""
    report = json.loads(box.autofix("check", "--format", "json", *arguments).stdout)
    places = dict(enumerate(f"{f['path']}:{f['line']}" for f in report["findings"]))
    return {s["path"]: (places.get(s["first_error"]), s["at_start"]) for s in report["scripts"]}


def next_line(output):
    return output.splitlines()[-1].partition("  # ")[0]


def test_silent_changes_come_before_what_raises(box):
    box.write({"a.py": program("oldlib.loud, oldlib.loud", "oldlib.quiet"), "old.toml": SILENT})
    shown = box.autofix("diff", "--codemod", "old.toml").stderr
    order = ["without an error", "z-quiet: 1 fix", "fails with an error", "z-loud: 2 fixes"]
    assert sorted(order, key=shown.index) == order
    report = json.loads(box.autofix("check", "--format", "json", "--codemod", "old.toml").stdout)
    assert [finding["silent"] for finding in report["findings"]] == [False, False, True]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("import lib\n", ("lib.py:2", True)),
        ("from pkg.fine import x\n", ("pkg/__init__.py:2", True)),
        ("import middle\n", ("lib.py:2", True)),
        ("import cycle\n", ("lib.py:2", True)),
        ("import lib\n" + GONE, ("lib.py:2", True)),
        (GONE + "import lib\n", ("train.py:2", True)),
        (program("def f(): oldlib.gone()", "import lib"), ("lib.py:2", True)),
        (program('if __name__ == "__main__": oldlib.gone()'), ("train.py:2", True)),
        ("def f():\n    import lib\n", ("lib.py:2", False)),
        ("try:\n    import lib\nexcept Exception:\n    pass\n", ("lib.py:2", False)),
        ("import later\n", ("later.py:2", False)),
        ("import tool\n", (None, False)),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import lib\n", (None, False)),
        ("import fixable\n", (None, False)),
        ("import evaluate\n", (None, False)),
        ("import sys\nsys.path.append('x/far')\nimport evaluate\n", ("x/far/evaluate.py:2", True)),
    ],
)
def test_a_scripts_first_error_is_the_first_that_python_meets(box, script, expected):
    box.write(
        {
            "train.py": script + MAIN,
            "lib.py": GONE,
            "middle.py": "from lib import *\n",
            "cycle.py": "import train, cycle, lib\n",
            "later.py": program("def f(): oldlib.gone()"),
            "tool.py": program('if __name__ == "__main__":', "    import lib", "    oldlib.gone()"),
            "fixable.py": BROKEN,
            "pkg/__init__.py": GONE,
            "pkg/fine.py": "x = 1\n",
            "x/far/evaluate.py": GONE,
        }
    )
    assert first_errors(box)["train.py"] == expected


def test_what_counts_as_a_script_also_from_the_cache(box):
    box.write(
        {
            "guarded.py": MAIN,
            "bare.py": "import helper\nfor epoch in range(3):\n    pass\n",
            "pkg/__main__.py": "",
            "a.ipynb": notebook("import helper"),
            "test_net.py": "import helper\n" + MAIN,
            "test_on_data.py": "args = parser.parse_args()\n",
            "test_asserts.py": "for n in range(3):\n    assert n < 3\n",
            "helper.py": GONE,
            "definitions.py": "def f():\n    pass\n",
            "setup.py": "setup()\n",
            "test_unit.py": "import unittest\n" + MAIN,
        }
    )
    fresh = first_errors(box)
    tests = ["test_net.py", "test_on_data.py"]
    assert list(fresh) == ["a.ipynb", "bare.py", "guarded.py", "pkg/__main__.py", *tests]
    assert fresh["a.ipynb"] == ("helper.py:2", True)
    assert first_errors(box) == fresh


def test_scripts_are_sorted_by_what_is_known_and_unreached_errors_come_later(box):
    files = {"a_idle.py": program("def f(): oldlib.gone(1)"), "half.py": "def f(:\n"}
    box.write({**files, "bad.py": GONE, "good.py": MAIN, "unsure.py": "import half\n" + MAIN})
    shown = box.autofix("fix", "--in-place", status=1).stdout
    order = [
        "1 of 3 scripts has an error in its way at the start\n  bad.py:2: `oldlib.gone()` has no",
        "1 of 3 scripts has code that was not checked\n  unsure.py: autofix did not check `half",
        "1 of 3 scripts has no known error in its way\n  good.py\n",
        "errors in the way of a script",
        "errors that no script reaches",
        "a_idle.py:2",
        "Skipped\n  half.py",
    ]
    assert sorted(order, key=shown.index) == order
    assert shown.count("Choose one.") == 1


def test_a_cell_that_writes_a_script_is_that_script(box):
    box.write({"a.ipynb": notebook("%%writefile train.py\n" + GONE, "x = 1")})
    assert first_errors(box) == {"a.ipynb": (None, False), "a.ipynb/train.py": ("a.ipynb:3", True)}


def test_a_file_that_was_not_given_keeps_a_script_from_being_called_clear(box):
    shown = box.commit({"a.py": "import b\n" + MAIN, "b.py": GONE}).autofix("check", "a.py").stdout
    assert "a.py: autofix did not check `b.py`" in shown and "no known error" not in shown


def test_a_selection_keeps_a_script_from_being_called_clear(box):
    box.write({"a.py": BROKEN + "oldlib.gone()\n" + MAIN, "b.py": MAIN})
    limit = "but only the selected rules ran"
    assert limit in box.autofix("check", "--select", "toy-rename").stdout
    assert limit in box.autofix("check", "--ignore", "toy-choice").stdout
    assert limit not in box.autofix("review", "--in-place", keys="y\n").stdout


@pytest.mark.parametrize(("folder", "shown"), [("net", "net"), ("projects/distillation", "...")])
def test_an_error_beside_a_script_is_not_placed_in_a_namesake(box, folder, shown):
    box.write({f"{folder}/a.py": "import lib\n" + MAIN, f"{folder}/lib.py": GONE, "lib.py": ""})
    assert f"{folder}/a.py (at {shown}/lib.py:2)" in box.autofix("check").stdout


def test_the_next_command_leads_from_check_to_a_run(box):
    box.commit({"my code/a.py": program("oldlib.old", "oldlib.risky") + MAIN})
    options = "'my code' --ignore numpy"
    command = f"autofix check {options}"
    for expected in (
        f"autofix fix {options}",
        f"autofix review {options}",
        "git merge autofix/main",
    ):
        command = next_line(box.autofix(*shlex.split(command)[1:], keys="y\ny\n").stdout)
        assert command == f"Next: {expected}"
        command = expected
    box.git(*shlex.split(command)[1:])
    assert next_line(box.autofix("check").stdout) == "Next: autofix run -- python 'my code/a.py'"


def test_the_next_command_outside_git_and_after_a_refusal(box):
    box.write({"a.py": program("oldlib.old", "oldlib.risky")})
    assert next_line(box.autofix("diff").stderr) == "Next: autofix fix --in-place"
    assert next_line(box.autofix("review", "--in-place", keys="y\nn\n").stdout).endswith(" check")


def test_a_long_summary_fits_one_screen_and_verbose_gives_all(box, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    sources = (program("oldlib.old", f"oldlib.gone({n})", "oldlib.maybe") for n in range(70))
    box.write({f"s{n:02}.py": source + MAIN for n, source in enumerate(sources)})
    short = box.autofix("diff", "--summary", "s.md").stderr.strip()
    assert sum(len(line) // 101 + 1 for line in short.splitlines()) <= 60
    for part in ("toy-rename: 70 fixes", "70 of 70 scripts", "`--python PATH`", "`--verbose`"):
        assert part in short
    assert "s69.py" not in short
    whole = box.autofix("diff", "--verbose").stderr
    assert whole.count("s69.py") == 4 and whole.count("Choose one.") == 1
    first, rest = box.read("s.md").split("\n## In full\n")
    assert "70 of 70 scripts" in first and "**Next:** `autofix fix --in-place`" in first
    assert "s69.py" not in first and rest.count("s69.py") == 4


def test_check_gives_equal_findings_and_advice_once(box):
    box.write({name: program("oldlib.old", "oldlib.gone()") for name in ("a.py", "b.py")})
    shown = box.autofix("check").stdout
    assert shown.count("error[toy-rename]") == shown.count("Choose one.") == 1
    assert "also: b.py:2\n" in shown and "advice: The advice for a.py:3 holds here too." in shown
    whole = box.autofix("check", "--verbose").stdout
    assert whole.count("error[toy-rename]") == whole.count("Choose one.") == 2


def test_concise_and_statistics(box):
    box.write({"a.py": program("oldlib.gone()", "oldlib.old, oldlib.old", "oldlib.maybe")})
    concise = box.autofix("check", "--format", "concise", status=1)
    assert concise.stdout.splitlines() == [
        "a.py:2:1: error[toy-choice] `oldlib.gone()` has no successor",
        "a.py:3:1: error[toy-rename] `old` is now `new` [safe fix]",
        "a.py:3:13: error[toy-rename] `old` is now `new` [safe fix]",
        "a.py:4:1: warning[toy-guess] `maybe` is gone [unsafe fix]",
    ]
    assert "4 findings" in concise.stderr
    assert box.autofix("check", "--statistics", status=1).stdout.splitlines() == [
        "findings  errors  safe fix  unsafe fix  no fix  rule",
        "       2       2         2           0       0  toy-rename",
        "       1       1         0           0       1  toy-choice",
        "       1       0         0           1       0  toy-guess",
    ]
    assert "table" in box.autofix("check", "--statistics", "--format", "json", status=2).stderr


def test_code_that_a_forge_would_obey_stays_out_of_commits(box):
    box.commit({"a.py": program("oldlib.twice('fixes #1 @you')"), "b.py": BROKEN}).autofix("fix")
    log = " ".join(box.git("log", "--format=%B", "main..autofix/main").split())
    assert "replaces `oldlib.old` with `oldlib.new`" in log and "rewrites 1 line" in log
    assert "#1" not in log and "@you" not in log


@pytest.mark.parametrize(
    ("old", "new", "action"),
    [
        ("y = np.float(x)", "y = float(x)", "replaces `np.float` with `float`"),
        ("y = it.next()", "y = next(it)", "replaces `it.next()` with `next(it)`"),
        (
            "q += self.bias",
            "q = q + self.bias",
            "replaces `q += self.bias` with `q = q + self.bias`",
        ),
        ("load(f)", "load(f, strict=False)", "adds `strict=False`"),
        ("f(a, verbose=True)", "f(a)", "removes `verbose=True`"),
        ("torch==1.4", "torch>=1.8", "replaces `torch==1.4` with `torch>=1.8`"),
        ("run --sort", "run --order sort", "replaces `--sort` with `--order sort`"),
        (")", ")[:]", "rewrites 1 line"),
        ("x = 1", f"x = {'long + ' * 20}1", "rewrites 1 line"),
    ],
)
def test_a_fix_says_what_it_does_and_what_it_assumes(old, new, action):
    fix = SuggestedFix("unsafe", "assumes that x is real", (LineEdit("a.py", 1, (old,), (new,)),))
    finding = Diagnostic(0, "r", "g", "error", Location("a.py", 1, 1, 1, 2), "", "", (), fix)
    risk = "That is unsafe because it assumes that x is real."
    assert about_fixes([finding]) == f"The fix {action}. {risk}"


@pytest.mark.parametrize(
    ("edits", "action"),
    [
        (
            [(2, (), ("from .compat import A",)), (9, ("    from lib import A",), ())],
            "replaces `from lib` with `from .compat`.",
        ),
        ([(9, ("a = 1", "b = 2"), ("a = 3", "b = 4"))], "rewrites 2 lines."),
    ],
)
def test_a_fix_of_several_lines_is_told_as_a_whole(edits, action):
    fix = SuggestedFix("safe", "it is", tuple(LineEdit("a.py", *each) for each in edits))
    finding = Diagnostic(0, "r", "g", "error", Location("a.py", 9, 1, 9, 2), "", "", (), fix)
    assert about_fixes([finding]).startswith(f"The fix {action}")
