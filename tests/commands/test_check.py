"""`check`, `diff`, `rules` and `explain`: what they print and how they exit."""

import json
import subprocess

import pytest

from sandbox import AUTOFIX, BROKEN, MENDED, UNKNOWN, Sandbox, program


def test_text_shows_the_line_its_causes_and_the_edit(box):
    box.write({"a.py": program("if 1:", "\tx = '字', oldlib.old(1)", "oldlib.gone(2)")})
    assert box.autofix("check", status=1).stdout.split("\n") == [
        "error[toy-rename]: `old` is now `new`",
        " --> a.py:3:11",
        "3 |     x = '字', oldlib.old(1)",
        "  |               ^^^^^^^^^^",
        "fix: This edit is safe because same function.",
        "3 -     x = '字', oldlib.old(1)",
        "3 +     x = '字', oldlib.new(1)",
        "",
        "error[toy-choice]: `oldlib.gone(2)` has no successor",
        " --> a.py:4:1",
        "1 | import oldlib",
        "  | ------------- imported here",
        "4 | oldlib.gone(2)",
        "  | ^^^^^^^^^^^^^^",
        "advice: Choose one.",
        "",
        "Fixable: code that fails with an error",
        "  toy-rename: 1 fix in 1 file. `oldlib.old` is gone.",
        "",
        "After these fixes, the one script has an error in its way at the start",
        "  a.py:4: `oldlib.gone(2)` has no successor",
        "",
        "Not checked",
        f"  {UNKNOWN}",
        "",
        "Read 1 file, skipped 0. 2 findings: 1 fixable, 1 left (1 error).",
        "Next: autofix fix --in-place  # makes 1 fix in the files",
        "",
    ]


def test_json_keeps_its_contract(box):
    box.write({"pkg/a.py": program("oldlib.old", "oldlib.gone()"), "half.py": "\ndef f(:\n"})
    result = box.autofix("check", "--format", "json", "./", status=1)
    report = json.loads(result.stdout)
    fixable, choice = report["findings"]
    assert report["version"] == 1
    assert fixable["fix"]["safety"] == "safe"
    assert fixable["fix"]["edits"][0]["new"] == ["oldlib.new"]
    expected = {"rule": "toy-choice", "group": "python", "severity": "error", "path": "pkg/a.py"}
    assert choice.items() >= (expected | {"line": 3, "column": 1, "advice": "Choose one."}).items()
    assert choice["fix"] is None
    cause = {"path": "pkg/a.py", "line": 1, "message": "imported here"}
    assert choice["related"][0].items() >= cause.items()
    assert report["skipped"][0]["path"] == "half.py"
    assert "line 2" in report["skipped"][0]["reason"]
    assert "Read 1 file, skipped 1." in result.stderr


@pytest.mark.parametrize(
    ("source", "looking", "fixing"),
    [
        (MENDED, 0, 0),
        (BROKEN, 1, 0),
        (program("oldlib.maybe"), 0, 0),
        (program("oldlib.gone()"), 1, 1),
        ("def f(:\n", 1, 1),
    ],
)
def test_exit_status(box, source, looking, fixing):
    box.commit({"a.py": source})
    for command in (["check"], ["diff"], ["fix", "--dry-run"]):
        box.autofix(*command, status=looking)
    assert box.branches() == ["main"]
    box.autofix("fix", status=fixing)
    box.autofix("fix", "--in-place", status=fixing)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["check", "nowhere"], "'nowhere' does not exist"),
        (["check", "--select", "toy-renam"], "did you mean 'toy-rename'"),
        (["check", "--target", "jax>=1"], "names none of"),
        (["check", "--jobs", "0"], "--jobs"),
        (["diff", "--html", "a.py"], "is a source file"),
        (["fix", "--in-place", "--summary", "no/such.md"], "there is no folder"),
        (["fix", "--in-place", "--branch", "b"], "cannot be used together"),
        (["explain", "nothing"], "there is no rule"),
        (["mend"], "No such command"),
    ],
)
def test_wrong_usage_is_named_and_changes_nothing(box, arguments, complaint):
    before = box.write({"a.py": BROKEN}).snapshot()
    assert complaint in box.autofix(*arguments, status=2).stderr
    assert box.snapshot() == before


def test_what_was_not_read_is_not_called_clean(box):
    box.write({"a.py": MENDED, "half.py": "def f(:\n"})
    output = box.autofix("check").stdout
    assert "half.py: does not parse: line 1" in output
    assert "Read 1 file, skipped 1. No findings in the files read.\n" in output


def test_flags_override_or_add_to_the_settings(box):
    table = '[tool.autofix]\nignore = ["toy-rename"]\nexclude = ["x.py"]\nunsafe-fixes = true\n'
    source = program("oldlib.old, oldlib.maybe")
    box.write({"pyproject.toml": table, "sub/x.py": source, "sub/y.py": source})
    inner = Sandbox(box.folder / "sub")
    assert inner.autofix("diff").stdout.endswith("+oldlib.old, oldlib.surely\n")
    assert inner.autofix("diff", "--no-unsafe-fixes", "--no-cache").stdout == ""
    assert "+oldlib.new, oldlib.maybe" in inner.autofix("diff", "--select", "toy-rename").stdout
    assert "Read 0 files" in inner.autofix("check", "--exclude", "./y.py").stdout


@pytest.mark.parametrize("command", [["check"], ["diff", "--stat"], ["fix", "--in-place"]])
def test_a_file_cannot_steer_the_terminal(box, command):
    box.write({"\x1b]0;t\x07.py": program("oldlib.gone('\x1b]0;t\x07\u202e'), oldlib.old")})
    output = box.autofix(*command).output
    assert "\\x1b]0;t\\x07.py" in output
    assert not {"\x1b", "\x07", "\u202e"} & set(output)


def test_stat(box):
    box.write({"a.py": BROKEN, "long.py": program("oldlib.root(1)")})
    assert box.autofix("diff", "--stat").stdout.splitlines() == [
        " a.py    | 2 +-",
        " long.py | 3 ++-",
        " 2 files changed, +3 -2",
    ]


def test_rules_and_explain(box):
    listing = box.autofix("rules", status=0).stdout
    assert "toy-deprecated" in listing.partition("deprecated (off by default)")[2]
    text = box.autofix("explain", "softmax-backward-dtype", status=0).stdout
    assert all(part in text for part in ("Breaks in torch 1.11", "Example:", "Safety:"))


def test_a_pipe_gets_no_colour_and_no_bar_in_any_encoding(box, monkeypatch):
    box.write({"a.py": program("'😀', oldlib.old")})
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    done = subprocess.run([*AUTOFIX, "check"], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"toy-rename" in done.stdout
    assert b"\x1b" not in done.stdout
