"""`review`, and what a terminal gets. The pseudo-terminal tests come first."""

import os
import re
import subprocess

import pexpect
import pytest

from sandbox import AUTOFIX, BROKEN, MENDED, program

PROMPT = r"Take th[\w ]+ \[y,n,(s,)?a,d,q,\?\]\? "
FOUR = program("oldlib.old(1)", "oldlib.maybe(2)", "oldlib.root(3)", "oldlib.old(4)")


def on_terminal(*arguments, **env):
    command = [*AUTOFIX[1:], *arguments]
    return pexpect.spawn(AUTOFIX[0], command, encoding="utf-8", timeout=120, env=os.environ | env)


def answer(child, *keys):
    screens = []
    for key in keys:
        child.expect(PROMPT)
        screens.append(child.before + child.after)
        child.sendintr() if key == "^C" else child.sendline(key)
    child.expect(pexpect.EOF)
    child.close()
    return [*screens, child.before]


def test_each_fix_is_shown_and_only_those_taken_are_committed(box):
    box.commit({"a.py": FOUR})
    child = on_terminal("review")
    screens = answer(child, "?", "s", "n", "n", "y", "y")
    assert "(1/3) Take these 2 safe fixes" in screens[0]
    assert "(2/4) Take this safe fix" in screens[3]
    assert "Checking [" in screens[0]
    assert "\x1b[32m" in screens[0]
    assert "q - quit" in screens[1]
    assert "assumes that it never failed" in screens[4]
    assert "+ import math" in screens[5]
    assert child.exitstatus == 1
    taken = box.git("show", "autofix/main:a.py")
    assert "import math" in taken
    assert taken.endswith("oldlib.old(1)\noldlib.surely(2)\nmath.sqrt(3)\noldlib.old(4)\n")
    assert box.read("a.py") == FOUR


def test_ctrl_c_writes_nothing(box):
    before = box.write({"a.py": FOUR}).snapshot()
    child = on_terminal("review", "--in-place")
    assert "Interrupted" in answer(child, "y", "^C")[-1]
    assert child.exitstatus == 130
    assert box.snapshot() == before


def test_no_color_is_honoured(box):
    box.write({"a.py": BROKEN})
    (screen,) = answer(on_terminal("diff", NO_COLOR="1"))
    assert "+x = oldlib.new(1)" in screen
    assert not re.search(r"\x1b\[[\d;]*m", screen)


@pytest.mark.parametrize(
    ("keys", "lines"),
    [
        ("q", ["oldlib.old(1)", "oldlib.maybe(2)", "oldlib.root(3)", "oldlib.old(4)"]),
        ("s y q", ["oldlib.new(1)", "oldlib.maybe(2)", "oldlib.root(3)", "oldlib.old(4)"]),
        ("y q", ["oldlib.new(1)", "oldlib.maybe(2)", "oldlib.root(3)", "oldlib.new(4)"]),
        ("s n y s n y", ["oldlib.old(1)", "oldlib.maybe(2)", "math.sqrt(3)", "oldlib.new(4)"]),
        ("a n no", ["oldlib.new(1)", "oldlib.maybe(2)", "oldlib.root(3)", "oldlib.new(4)"]),
        ("a quit", ["oldlib.new(1)", "oldlib.maybe(2)", "oldlib.root(3)", "oldlib.new(4)"]),
        ("d Yes n", ["oldlib.old(1)", "oldlib.surely(2)", "oldlib.root(3)", "oldlib.old(4)"]),
    ],
)
def test_keys(box, keys, lines):
    box.write({"a.py": FOUR}).autofix("review", "--in-place", keys=keys.replace(" ", "\n") + "\n")
    assert box.read("a.py").endswith("".join(f"{line}\n" for line in lines))


def test_equal_fixes_are_one_question_that_shows_each_different_edit(box):
    box.write({"a.py": program("oldlib.twice(1)", "oldlib.twice(a + b)", "oldlib.twice(1)")})
    shown = box.autofix("review", "--in-place", keys="y\n", status=0).stdout
    assert "(1/1) Take these 3 safe fixes" in shown
    assert "also: a.py:4\n" in shown and "3 + 2 * (a + b)\n" in shown
    assert box.read("a.py") == program("2 * 1", "2 * (a + b)", "2 * 1")


def test_answers_for_each_fix_need_one_by_one(box):
    before, keys = box.write({"a.py": FOUR}).snapshot(), "y\nn\nn\nn\n"
    assert "--one-by-one" in box.autofix("review", "--in-place", keys=keys, status=2).stderr
    assert box.snapshot() == before
    assert "(4/4)" in box.autofix("review", "--in-place", "--one-by-one", keys=keys).stdout
    assert box.read("a.py") == FOUR.replace("old(1)", "new(1)")


@pytest.mark.parametrize("keys", ["yyyy", "y" + "n" * 9])
def test_other_answers_to_spare_do_no_harm(box, keys):
    box.write({"a.py": FOUR}).autofix("review", "--in-place", keys="\n".join(keys) + "\n")
    assert box.read("a.py").count("oldlib.new") == 2


def test_a_pipe_that_stays_open_does_not_hold_the_review_up(box):
    box.write({"a.py": FOUR})
    with subprocess.Popen([*AUTOFIX, "review", "--in-place"], stdin=subprocess.PIPE) as child:
        os.write(child.stdin.fileno(), b"y\ny\ny\n")
        assert child.wait(timeout=120) == 0


TOGETHER = """import ast
from autofix.codemod import Finding, Fix, replace, rule

@rule("pair", on=ast.Name, triggers=["left"], doc="Renames.")
def check(name, facts):
    yield Finding(name, "gone", fix=Fix("it is the same", [replace(name, "right")]), together="it")
"""


@pytest.mark.parametrize(("keys", "word"), [("n\ny\n", "left"), ("y\n", "right")])
def test_fixes_that_belong_together_are_one_question(box, keys, word):
    box.write({"a.py": "left\nleft\n", "pair.py": TOGETHER})
    arguments = "--in-place", "--codemod", "pair.py", "--select", "pair", "a.py"
    assert (
        box.autofix("review", *arguments, keys=keys, status=int(word == "left")).stdout.count(
            "Take"
        )
        == 1
    )
    assert box.read("a.py") == f"{word}\n{word}\n"


def test_input_that_ends_early_writes_nothing(box):
    box.commit({"a.py": FOUR})
    assert "nothing was written" in box.autofix("review", keys="y\n", status=2).stderr
    assert box.branches() == ["main"]


def test_a_fix_that_builds_on_a_skipped_one_is_not_asked(box):
    box.write({"a.py": program("oldlib.ancient")})
    assert (
        "builds on one that you skipped" in box.autofix("review", "--in-place", keys="n\n").stdout
    )
    assert box.read("a.py") == program("oldlib.ancient")


def test_what_could_not_be_committed_is_not_asked(box):
    box.commit({"a.py": BROKEN + "oldlib.maybe\n"}).write({"new.py": BROKEN})
    box.autofix("review", "--no-unsafe-fixes", keys="y\n", status=1)
    assert box.git("show", "autofix/main:a.py") == MENDED + "oldlib.maybe\n"


def test_a_fix_that_no_flag_alone_applies_is_still_offered(box):
    box.write({"a.py": program("oldlib.risky")})
    assert (
        "--select toy-risky" in box.autofix("fix", "--in-place", "--unsafe-fixes", status=1).stdout
    )
    box.autofix("review", "--in-place", keys="y\n", status=0)
    assert box.read("a.py") == program("oldlib.trusting")
