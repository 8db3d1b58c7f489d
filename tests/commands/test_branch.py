"""What `fix` leaves on the branch, and when it may move one."""

import re
import shlex
import subprocess

import pytest

from sandbox import AUTOFIX, BROKEN, MENDED, Sandbox, outside_tool, program


def test_one_commit_a_rule_that_says_why(box):
    box.commit({"a.py": program("oldlib.root(1)", "oldlib.old", "oldlib.old"), "b.py": BROKEN})
    box.autofix("fix", status=0)
    assert box.git("log", "--format=%s", "--reverse", "main..autofix/main").splitlines() == [
        "Fix toy-import: 1 fix in 1 file",
        "Fix toy-rename: 3 fixes in 2 files",
    ]
    body = box.git("log", "-1", "--format=%b", "autofix/main")
    why = "Each fix replaces `oldlib.old` with `oldlib.new`. That is safe because\nsame function."
    assert f"It was removed.\n\n{why}\n  a.py:3, 4\n  b.py:2\n" in body
    assert box.git("diff", "--name-only", "main", "autofix/main~").split() == ["a.py"]


def test_the_summary_gives_reasons_what_is_left_and_commands_that_work(box):
    box.commit({"a.py": program("oldlib.old", "oldlib.gone()", "oldlib.maybe")})
    output = box.autofix("fix", "--summary", "../summary.md", status=1).stdout
    written = box.read("../summary.md")
    for text in ("toy-rename", "same function", "Left for a person", "Choose one.", "never failed"):
        assert text in output
        assert text in written
    commands = re.findall(r"(?:`|Next: )(git [^`#]*[^`# ])", output)
    assert len(commands) == 2
    for command in commands:
        assert command in written
        box.git(*shlex.split(command, comments=True)[1:])
    assert "oldlib.new" in box.read("a.py")


def test_commands_for_another_repository_and_an_odd_branch_stay_words(box):
    other = Sandbox(box.folder.parent / "an other").commit({"a.py": BROKEN})
    other.git("branch", "-m", "a;$(b)")
    output = box.autofix("fix", "../an other", status=0).stdout
    command = output.splitlines()[-1].removeprefix("Next: ")
    subprocess.run(command, shell=True, check=True, capture_output=True)
    assert other.read("a.py") == MENDED


def test_a_rerun_with_nothing_new_changes_nothing(box, monkeypatch):
    box.commit({"a.py": BROKEN}).autofix("fix")
    tip = box.oid("autofix/main")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00")
    assert "up to date" in box.autofix("fix", status=0).stdout
    assert (box.branches(), box.oid("autofix/main")) == (["autofix/main", "main"], tip)


def test_the_branch_follows_its_base_even_when_that_is_amended(box):
    box.commit({"a.py": BROKEN}).autofix("fix")
    old = box.oid("autofix/main")
    box.git("commit", "--amend", "-m", "Reword")
    assert f"was {old[:12]}" in box.autofix("fix", status=0).stdout
    assert box.oid("autofix/main~") == box.oid("main")


@pytest.mark.parametrize("work", ["commit", "amend", "reword", "beneath"])
def test_a_persons_work_on_the_branch_is_never_overwritten(box, work):
    box.commit({"a.py": BROKEN}).autofix("fix")
    box.git("switch", "autofix/main")
    if work == "amend":
        box.write({"a.py": "mine = 1\n"}).git("commit", "-a", "--amend", "--no-edit")
    elif work == "reword":
        box.git("commit", "--amend", "-m", "Mine\n\n" + box.git("log", "-1", "--format=%b"))
    else:
        box.commit({"mine.py": BROKEN})
    if work == "beneath":
        box.autofix("fix", status=0)
        box.git("merge", "autofix/autofix/main")
    box.git("switch", "main")
    tip = box.oid("autofix/main")
    assert "autofix did not make" in box.autofix("fix", status=2).stderr
    assert box.oid("autofix/main") == tip
    box.autofix("fix", "--branch", "other", status=0)


def test_a_merged_branch_is_used_again(box):
    box.commit({"a.py": BROKEN}).autofix("fix")
    box.git("switch", "autofix/main")
    box.commit({"mine.py": ""}).git("switch", "main")
    box.git("merge", "autofix/main")
    box.commit({"b.py": BROKEN}).autofix("fix", status=0)
    assert box.git("show", "autofix/main:b.py") == MENDED


@pytest.mark.parametrize(
    ("setup", "branch", "complaint"),
    [
        (["status"], "main", "is checked out"),
        (["branch", "develop"], "develop", "autofix did not make"),
        (["branch", "autofix"], "autofix/main", "beside autofix"),
        (["branch", "b/c"], "b", "beside b/c"),
        (["worktree", "add", "-b", "autofix/x", "../tree"], "autofix/x", "is checked out"),
        (["status"], "a..b", "not a valid branch name"),
        (["status"], "--force", "not a valid branch name"),
        (["status"], "", "not a valid branch name"),
    ],
)
def test_a_branch_that_cannot_be_used_is_refused(box, setup, branch, complaint):
    box.commit({"a.py": BROKEN}).git(*setup)
    refs = box.git("for-each-ref")
    assert complaint in box.autofix("fix", f"--branch={branch}", status=2).stderr
    assert box.git("for-each-ref") == refs


def test_nothing_to_fix_makes_no_branch(box):
    assert "no branch was made" in box.commit({"a.py": MENDED}).autofix("fix", status=0).stdout
    assert box.branches() == ["main"]


def test_two_runs_at_once_leave_one_whole_branch(box):
    box.commit({"a.py": BROKEN})
    runs = [subprocess.Popen([*AUTOFIX, "fix"], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(run.wait() for run in runs) == [0, 0]
    assert box.git("show", "autofix/main:a.py") == MENDED
    assert box.oid("autofix/main~") == box.oid("main")


def test_commits_are_signed_when_git_is_set_to_sign(box):
    key = box.folder.parent / "key"
    subprocess.run([outside_tool("ssh-keygen"), "-qted25519", "-N", "", "-f", key], check=True)
    box.commit({"a.py": BROKEN})
    box.write({"../signers": f"tester@example.invalid {box.read('../key.pub')}"})
    box.git("config", "commit.gpgsign", "yes")
    box.git("config", "gpg.format", "ssh")
    box.git("config", "gpg.ssh.allowedSignersFile", str(key.with_name("signers")))
    box.git("config", "user.signingkey", f"{key}-missing")
    assert "commit-tree failed" in box.autofix("fix", status=2).stderr
    assert box.branches() == ["main"]
    box.git("config", "user.signingkey", str(key))
    box.autofix("fix", status=0)
    box.git("verify-commit", "autofix/main")
    assert "up to date" in box.autofix("fix", status=0).stdout
    box.git("commit", "--allow-empty", "-m", "Move on")
    box.git("config", "commit.gpgsign", "no")
    box.autofix("fix", status=0)
    box.git("config", "commit.gpgsign", "yes")
    box.autofix("fix", status=0)
    box.git("verify-commit", "autofix/main")
