"""Kills, full disks, missing rights and rival runs, in real processes."""

import itertools
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

import pytest

from autofix import Settings, plan
from autofix.vcs import in_place
from autofix.vcs.atomic import write_report
from autofix.vcs.branch import commit_to_branch
from autofix.vcs.in_place import write_in_place
from autofix.vcs.repository import Repository
from sandbox import AUTOFIX, BROKEN, MENDED, Sandbox, program

NOBODY = 65534
PAIR = {"a.py": program("oldlib.pair"), "settings.py": "VALUE = 0\n"}
PAIR_MENDED = {"a.py": program("oldlib.couple"), "settings.py": "VALUE = 2\n"}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_child(work):
    """The exit status of a fork that does `work`: 0 if that returns something true."""
    if not (pid := os.fork()):
        try:
            os._exit(0 if work() else 3)
        finally:
            os._exit(4)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def killed_at(step, ending, events, work):
    """Sends the signal just before the so-manyth call into the system that Python audits."""
    calls = itertools.count()

    def watch(event, _):
        if event.startswith(events) and event != "os.kill" and next(calls) == step:
            os.kill(os.getpid(), ending)

    def run():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.addaudithook(watch)
        return work()

    return in_child(run)


def files(box):
    return {path.name: path.read_text() for path in box.folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("ending", "has_unnamed_files", "stride"),
    [(signal.SIGKILL, True, 1), (signal.SIGKILL, False, 4), (signal.SIGTERM, False, 3)],
)
def test_a_kill_while_writing_in_place(box, monkeypatch, ending, has_unnamed_files, stride):
    if not has_unnamed_files:
        monkeypatch.setattr("autofix.vcs.atomic._OPEN_FILES", "/nowhere")
    old, new = PAIR | {"z.py": BROKEN}, PAIR_MENDED | {"z.py": MENDED}
    box.write(old)
    write = partial(write_in_place, plan())
    for step in itertools.count(0, stride):
        box.write(old)
        if not (status := killed_at(step, ending, ("open", "os."), write)):
            break
        now = files(box)
        assert status == -ending and all(now[name] in (old[name], new[name]) for name in old)
        if ending == signal.SIGTERM:
            assert now in (old, old | PAIR_MENDED, new)
    assert step > 10 and files(box) == new, "and what a killed run left has been swept up"


@pytest.mark.parametrize(("ending", "stride"), [(signal.SIGKILL, 1), (signal.SIGTERM, 4)])
def test_a_kill_between_two_git_commands(box, monkeypatch, ending, stride):
    before = box.commit({"a.py": program("oldlib.old, oldlib.root")}).snapshot()
    monkeypatch.setattr(tempfile, "tempdir", str(Sandbox(box.folder.parent / "tmp").folder))
    changes, repository = plan(), Repository.around(box.folder)
    commit = partial(commit_to_branch, repository, changes, "b")
    for step in itertools.count(0, stride):
        if not killed_at(step, ending, "subprocess.Popen", commit):
            break
        assert box.snapshot() == before and not list(box.folder.rglob("*.lock"))
        if "b" in box.branches():
            assert box.oid("b~2") == box.oid("main")
            box.git("branch", "-D", "b")
        assert ending == signal.SIGKILL or not os.listdir(tempfile.tempdir)
    assert step > 10 and box.oid("b~2") == box.oid("main")
    box.git("fsck", "--strict")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["fix", "--in-place"], 1), (["fix"], 2), (["diff", "--html=report"], 2)],
)
def test_no_room_for_a_file(box, arguments, status):
    big = {"settings.py": PAIR["settings.py"] + "#" * 9000, "report": "the old report"}
    before = box.commit(PAIR | big).snapshot()
    done = subprocess.run(
        [*AUTOFIX, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, box.snapshot(), box.branches()) == (status, before, ["main"])
    assert "File too large" in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_a_fix_is_put_back_if_its_second_file_cannot_be_replaced(box, monkeypatch):
    def mounted(source, target, replace=os.replace):
        if Path(target).name == "settings.py":
            raise OSError(16, "Device or resource busy")
        replace(source, target)

    box.write(PAIR | {"z.py": BROKEN})
    monkeypatch.setattr(os, "replace", mounted)
    assert "settings.py: cannot be replaced" in box.autofix("fix", "--in-place", status=1).stdout
    assert files(box) == PAIR | {"z.py": MENDED}


def test_a_read_only_folder_costs_only_its_files(box):
    with tempfile.TemporaryDirectory() as name:
        shared = Sandbox(Path(name)).write({"closed/a.py": BROKEN, "b.py": BROKEN, "closed/r": ""})
        changes = plan([name])
        for path in (shared.folder, *shared.folder.rglob("*")):
            path.chmod(0o555 if path.name == "closed" else 0o777)

        def as_a_user():
            if os.geteuid() == 0:
                os.setuid(NOBODY)
            write_report(shared.folder / "closed/r", "report")
            [held] = write_in_place(changes).held_back
            return held.reason == "cannot be written: Permission denied"

        assert in_child(as_a_user) == 0
        assert list(map(shared.read, ["closed/a.py", "b.py", "closed/r"])) == [
            BROKEN,
            MENDED,
            "report",
        ]


def test_of_two_runs_in_place_the_second_sees_what_the_first_wrote(box, monkeypatch):
    box.write({"a.py": program("oldlib.old, oldlib.dated")})
    first, second = (plan(".", Settings(select=rule)) for rule in ("toy-rename", "toy-deprecated"))
    results = []
    rival = threading.Thread(target=lambda: results.append(write_in_place(second)))

    def after_the_last_check(*paths, replace=os.replace):
        if not rival.ident:
            rival.start()
            rival.join(0.2)
        replace(*paths)

    monkeypatch.setattr(os, "replace", after_the_last_check)
    assert write_in_place(first).applied
    rival.join()
    assert [file.reason for file in results[0].held_back] == ["changed during the run; run again"]
    assert box.read("a.py") == program("oldlib.new, oldlib.dated")


def test_a_lock_that_is_never_given_up_does_not_hang_the_run(box, monkeypatch):
    monkeypatch.setattr(in_place, "_SECONDS_FOR_A_LOCK", 0)
    with in_place._Folders().locked(box.folder):
        box.write({"a.py": BROKEN, ".autofix-1.tmp": "a rival's"})
        box.autofix("fix", "--in-place", status=0)
    assert files(box) == {"a.py": MENDED, ".autofix-1.tmp": "a rival's"}


def test_the_slower_of_two_runs_finds_the_branch_made(box, monkeypatch):
    box.commit({"a.py": BROKEN})
    run, rivals = Repository.run, [[*AUTOFIX, "fix"]]

    def overtaken(repository, *arguments, **options):
        if arguments[0] == "update-ref":
            subprocess.run(rivals.pop(), check=True, capture_output=True)
        return run(repository, *arguments, **options)

    monkeypatch.setattr(Repository, "run", overtaken)
    assert "up to date" in box.autofix("fix", status=0).stdout


def test_mode_owner_and_attributes_are_kept(box):
    box.write({"a.py": BROKEN})
    if os.geteuid() == 0:
        os.chown("a.py", NOBODY, NOBODY - 1)
    os.chmod("a.py", 0o2750)
    before = os.stat("a.py")
    box.autofix("fix", "--in-place", status=0)
    after = os.stat("a.py")
    assert box.read("a.py") == MENDED
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, *before[4:6])


def test_hard_links_in_the_run_stay_linked_and_a_backup_stays_old(box):
    box.write({"a.py": BROKEN, "sub/x": ""})
    os.link("a.py", "sub/b.py")
    os.link("a.py", "../backup.py")
    box.autofix("fix", "--in-place", status=0)
    assert os.path.samefile("a.py", "sub/b.py") and os.stat("a.py").st_nlink == 2
    assert (box.read("sub/b.py"), box.read("../backup.py")) == (MENDED, BROKEN)


def test_a_report_goes_through_a_link_and_into_a_stream(box):
    box.write({"a.py": BROKEN, "real.md": ""})
    os.symlink("real.md", "link.md")
    box.autofix("diff", "--summary=link.md", status=1)
    assert os.path.islink("link.md") and "toy-rename" in box.read("real.md")
    with open("all.txt", "a") as output:
        subprocess.run([*AUTOFIX, "diff", "--summary=/dev/stdout"], stdout=output)
    assert box.read("all.txt").startswith("--- a/") and box.read("real.md") in box.read("all.txt")
