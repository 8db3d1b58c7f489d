"""The user's files are as they were after a run, whoever wrote. These commands need no torch."""

import json
import os
import shlex
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from probed import eventually

from autofix.trace.probe.store import Store, path_key
from autofix.trace.snapshot import location
from sandbox import AUTOFIX, BROKEN, MENDED, Sandbox

PYTHON = shlex.quote(sys.executable)
FILES = {name: f"mine: {name}" for name in ("a.pt", "b.log", "out/c.npy", "out/deep/d.txt")}
# Too many of one kind to be copied ahead of the run.
DATA = {f"data/{number}.bin": f"sample {number}" for number in range(1001)}
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
needs_leases = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")


def state(folder):
    """All that a program can learn about the files, apart from access and change times."""
    found = {}
    for path in folder.rglob("*"):
        if path.relative_to(folder).parts[0] not in (".git", ".autofix-runs"):
            status = path.lstat()
            if path.is_symlink():
                found[path] = os.readlink(path)
            elif path.is_dir():
                found[path] = status.st_mode, status.st_mtime_ns
            else:
                identity = status.st_nlink, status.st_mode, status.st_mtime_ns
                found[path] = path.read_bytes(), *identity
    return found


def set_aside(box):
    """By run and path."""
    files = (path for path in box.folder.glob(".autofix-runs/*/**/*") if path.is_file())
    return {"/".join(it.relative_to(box.folder).parts[2:]): it.read_bytes() for it in files}


def verify(box, command, status=0):
    return box.autofix("fix", "--dry-run", "--verify", command, status=status).stderr


def python(code):
    return f"{PYTHON} -c {shlex.quote('import os, pathlib, shutil; ' + code)}"


@pytest.mark.parametrize(
    "command",
    [
        "echo new > a.pt; echo more >> b.log",
        "rm -r out a.pt",
        "find . -mindepth 1 -delete",
        "mv a.pt b.log; mv out moved; echo new > moved/c.npy",
        "rm -r out a.pt; mkdir a.pt; echo new > out; echo new > a.pt/x",
        "rm -r out; ln -s .. out",
        "rm link; echo new > link; echo new > twin",
        "chmod 0 a.pt out/deep; touch -d 2001-01-01 b.log; chmod 500 out",
        "cp -p a.pt ref; printf M | dd of=a.pt conv=notrunc; touch -r ref a.pt",
        "echo new > b.log; rm b.log; mkdir b.log; echo new > b.log/x",
        "gzip a.pt && gunzip a.pt.gz && gzip a.pt",
        "rm -rf clone; git init -q other",
        "mkdir -p new/empty; mkfifo new/pipe; ln a.pt new/a.pt; rmdir empty",
        python("shutil.copyfile('a.pt', 'b.log'); shutil.rmtree('out'); os.truncate('a.pt', 1)"),
        python("pathlib.Path('a.pt').write_text('new'); os.replace('a.pt', 'link')"),
    ],
)
def test_every_file_is_put_back(box, command):
    box.write(FILES | {"clone/.git/HEAD": "history"})
    (box.folder / "empty").mkdir()
    (box.folder / "link").symlink_to("a.pt")
    os.link(box.folder / "b.log", box.folder / "twin")
    before = state(box.folder)
    assert "verification passed" in verify(box, command)
    assert state(box.folder) == before
    assert not location.stores_around(box.folder)


def test_what_was_written_is_set_aside_in_one_named_folder(box):
    box.commit(FILES)
    shown = verify(box, "echo new > a.pt; mkdir logs; echo made > logs/x.py; rm b.log")
    (folder,) = box.folder.glob(".autofix-runs/[0-9]*")
    assert f"set aside in .autofix-runs/{folder.name} (2 files, 9 bytes)" in shown
    assert "Put back as they were: a.pt, b.log." in shown
    assert set_aside(box) == {"run-1/a.pt": b"new\n", "run-1/logs/x.py": b"made\n"}
    assert box.git("status", "--porcelain") == ""


def test_a_command_that_writes_nothing_leaves_nothing(box):
    box.write(FILES)
    around = set(box.folder.parent.rglob("*"))
    assert "set aside in" not in verify(box, "cat a.pt")
    assert set(box.folder.parent.rglob("*")) == around


def test_a_date_decides_nothing(box):
    box.write(FILES)
    os.utime(box.folder / "a.pt", (time.time() + 3600,) * 2)
    before = state(box.folder)
    verify(box, python("open('a.pt', 'w').write('new')"))
    assert state(box.folder) == before


def test_edits_in_place_are_the_only_change(box):
    box.write({"m.py": BROKEN, **FILES})
    box.autofix("fix", "--in-place", "--verify", "rm m.py a.pt", status=0)
    assert (box.read("m.py"), box.read("a.pt")) == (MENDED, FILES["a.pt"])


def test_the_whole_repository_is_kept_from_a_folder_in_it(box, monkeypatch):
    before = state(box.commit(FILES).folder)
    command = [*AUTOFIX, "fix", "--dry-run", "--verify", "rm ../../a.pt; git clean -qfdx ../.."]
    subprocess.run(command, cwd=box.folder / "out/deep", check=True)
    assert state(box.folder) == before


@needs_leases
@pytest.mark.parametrize(
    "command",
    [
        "echo new > data/7.bin; echo more >> data/8.bin",
        "for file in data/1*; do echo new > $file; done; rm -r data",
        "mv data moved; printf S | dd of=moved/7.bin conv=notrunc",
        python("open('data/7.bin', 'r+').write('S')"),
    ],
)
def test_files_that_were_not_copied_are_kept_too(box, command):
    before = state(box.write(DATA).folder)
    assert "Not fully protected" not in verify(box, command)
    assert state(box.folder) == before


def test_a_data_set_is_not_copied_and_a_large_file_that_python_replaces_neither(box):
    large = os.urandom(1 << 20) * 2
    box.write(DATA | FILES | {"data/last.bin": large})
    copies = "ls ../.autofix-snapshot-*/copies | wc -l"
    shown = verify(box, python("open('data/last.bin', 'wb').write(b'new')") + f"; {copies}")
    assert f"\n{len(FILES)}\n" in shown
    assert (box.folder / "data/last.bin").read_bytes() == large
    assert set_aside(box) == {"run-1/data/last.bin": b"new"}


def test_a_gap_is_named_before_the_run_and_a_change_after_it(box):
    box.write(FILES)
    with open(box.folder / "huge.pt", "wb") as huge:
        huge.truncate(9 << 30)
    same_size_and_date = "touch -r huge.pt t; echo | dd of=huge.pt conv=notrunc; touch -r t huge.pt"
    before, _, after = verify(box, f"echo START$?; {same_size_and_date}", 1).partition("START0")
    assert "Not fully protected: huge.pt." in before
    assert "with no copy to put back: huge.pt." in after
    assert "no copy to put back" not in verify(box, "mv huge.pt other.pt")
    assert (box.folder / "huge.pt").stat().st_size == 9 << 30


@pytest.mark.parametrize(
    "code",
    [
        "open('OUT/a.pt', 'w').write('new'); open('OUT/b.log', 'a').write('more')",
        "shutil.rmtree('OUT/out'); os.makedirs('OUT/out'); os.remove('OUT/a.pt')",
        "os.rename('OUT/out', 'OUT/old'); open('OUT/old/c.npy', 'r+').write('M')",
        "os.makedirs('OUT/x/y'); os.system('echo new > OUT/x/y/z')",
        "shutil.move('OUT/a.pt', '.'); open('a.pt', 'a').write('more')",
        "import sqlite3 as s; os.remove('OUT/a.pt'); s.connect('OUT/a.pt').execute('vacuum')",
        "import sqlite3.dbapi2 as s; c = s.connect('file:OUT/new.db', uri=True); "
        "c.executescript('pragma journal_mode=wal; create table t(x)'); os._exit(0)",
        "os.link('OUT/a.pt', 'OUT/best.pt'); open('OUT/best.pt', 'w')",
        "open('OUT/b.log', 'w').write('x'); os.remove('OUT/twin')",
        "import h5py; h5py.File('OUT/a.pt', 'w').close()",
        "import safetensors.numpy as n; n.save_file({}, 'OUT/a.pt')",
    ],
)
def test_what_python_changes_outside_the_project_is_put_back(box, code):
    box.write({f"../scratch/{name}": text for name, text in FILES.items()})
    outside = box.folder.parent / "scratch"
    os.link(outside / "b.log", outside / "twin")
    before = state(outside)
    assert "verification passed" in verify(box, python(code.replace("OUT", str(outside))))
    after = state(outside)
    assert {path: it for path, it in after.items() if path.is_file()} == {
        path: it for path, it in before.items() if len(it) > 2
    }
    assert after.keys() == before.keys()


def test_a_link_to_a_file_elsewhere_counts_as_a_file_of_the_project(box):
    box.write({"../store/best.pt": "mine", "../scratch/x": ""})
    (box.folder / "ckpt").symlink_to("../scratch")
    (box.folder / "ckpt/best.pt").symlink_to("../store/best.pt")
    verify(box, "echo new > ckpt/best.pt")
    assert box.read("ckpt/best.pt") == "mine"


def test_what_an_earlier_command_set_aside_is_kept_too(box):
    verify(box.write(FILES), "echo new > a.pt")
    verify(box, "find . -name '*.pt' -delete")
    assert set_aside(box) == {"run-1/a.pt": b"new\n"}


def test_every_file_that_was_put_back_is_named_somewhere_and_code_first(box):
    box.write({f"ck/{number}.pt": "mine" for number in range(12)} | {"train.py": ""})
    assert "as they were: train.py, ck/" in verify(box, "rm -r ck; echo saved > train.py")
    assert len(set_aside(box)["put-back.txt"].splitlines()) == 13


def test_an_open_log_that_is_overwritten_with_more_is_put_back(box):
    box.write(DATA)
    with open(box.folder / "data/5.bin", "a"):
        verify(box, "echo a much longer new line > data/5.bin")
    assert box.read("data/5.bin") == DATA["data/5.bin"]


def test_the_files_behind_a_link_to_a_folder_are_kept_and_new_ones_are_left(box):
    box.write({f"../scratch/{name}": text for name, text in FILES.items()})
    (box.folder / "ckpt").symlink_to("../scratch")
    (box.folder / "up").symlink_to("..")
    shown = verify(box, "rm -r ckpt/out; echo new > ckpt/a.pt; echo other > ckpt/job.log")
    assert {name: box.read(f"ckpt/{name}") for name in FILES} == FILES
    assert box.read("ckpt/job.log") == "other\n"
    assert "Behind the links up there is too much to keep" in shown


def test_a_file_that_another_process_has_open_for_update_is_no_log(box):
    box.write(DATA)
    with open(box.folder / "data/7.bin", "r+"):
        shown = verify(box, "printf S | dd of=data/7.bin conv=notrunc", status=1)
    assert "Not fully protected: data/7.bin" in shown and "to put back: data/7.bin" in shown


def test_a_command_that_removes_the_snapshot_is_not_a_success(box):
    shown = verify(box.write(FILES), "rm -r ../.autofix-snapshot-* a.pt", status=2)
    assert "The command removed the snapshot. Files that it changed for good: a.pt." in shown


def test_restore_does_not_discard_what_is_left_of_a_damaged_snapshot(box):
    verify(box.write(FILES), "rm ../.autofix-snapshot-*/manifest.json a.pt", status=2)
    assert "cannot be restored from" in box.autofix("restore", status=2).stderr
    copies = box.folder.parent.glob(".autofix-snapshot-*/copies/*")
    assert FILES["a.pt"] in [copy.read_text() for copy in copies]


def test_where_the_snapshot_cannot_be_beside_the_project_it_survives_git_clean(box):
    before = state(box.commit({".gitignore": "*.pt\n", **FILES}).folder)
    box.folder.parent.chmod(0o555)
    try:
        subprocess.run([*POWERLESS, *AUTOFIX, "fix", "--verify", "git clean -xfdq"], check=True)
    finally:
        box.folder.parent.chmod(0o755)
    assert state(box.folder) == before


def test_a_librarys_download_is_not_taken_away(box, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(box.folder.parent / "torch"))
    verify(box, python("os.makedirs('../torch/hub'); open('../torch/hub/w.pt', 'w').write('w')"))
    assert box.read("../torch/hub/w.pt") == "w"


def test_in_the_home_folder_other_programs_files_are_left_alone(box, monkeypatch):
    monkeypatch.setenv("HOME", str(box.folder))
    box.write({".history": "ls\n", **FILES})
    verify(box, "echo pwd >> .history; rm a.pt")
    assert (box.read(".history"), box.read("a.pt")) == ("ls\npwd\n", FILES["a.pt"])


def test_a_folder_above_the_home_is_not_turned_back_and_says_so(box, monkeypatch):
    monkeypatch.setenv("HOME", str(box.write(FILES).folder / "out"))
    shown = verify(box, "echo other > new; " + python("os.remove('a.pt')"))
    assert "too wide to be a project" in shown
    assert (box.read("new"), box.read("a.pt")) == ("other\n", FILES["a.pt"])


def test_a_log_that_another_process_writes_goes_on(box):
    box.write(FILES)
    with open(box.folder / "b.log", "a") as log:
        command = [*AUTOFIX, "fix", "--dry-run", "--verify", "echo heard$?; rm a.pt"]
        subprocess.run(command, stderr=log, check=True)
    assert box.read("b.log").startswith(FILES["b.log"])
    assert "heard0\n" in box.read("b.log") and "Put back as they were: a.pt." in box.read("b.log")


def test_the_probe_changes_nothing_about_the_functions_that_it_watches(box):
    code = (
        "import io, pickle; functions = [open, os.remove, os.mkdir, os._exit]; "
        "assert pickle.loads(pickle.dumps(functions)) == functions and open is io.open; "
        "assert type('Holder', (), {'remove': os.remove})().remove is os.remove"
    )
    verify(box, python(code))


def test_without_hard_links_copies_serve(box):
    """As on a file system that has none, or across two mounts."""
    refusal = "import os\ndef link(*a, **k): raise OSError(1, 'no links')\nos.link = link\n"
    box.write(DATA | FILES | {"../site/autofix_no_links.py": refusal})
    start = "from autofix.trace.snapshot import session as s; from autofix.cli import main; "
    start += "s._START_KEEPER = s._START_KEEPER.replace('from', 'import autofix_no_links; from'); "
    command = "rm -r out; ln -f b.log a.pt; rm data/1.bin; " + python("shutil.rmtree('data')")
    arguments = [sys.executable, "-c", start + "main()", "fix", "--dry-run", "--verify", command]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert "overwrite or remove them for good" in done.stderr
    assert "with no copy to put back: data/1.bin." in done.stderr
    left = {name: text for name, text in (DATA | FILES).items() if name != "data/1.bin"}
    assert (done.returncode, {name: box.read(name) for name in left}) == (1, left)


@needs_leases
def test_no_privilege_is_needed(box):
    box.write(DATA | FILES)
    (box.folder / "out/deep").chmod(0o555)
    (box.folder / "a.pt").chmod(0o444)
    before = state(box.folder)
    command = (
        "chmod +w a.pt out/deep; echo new > a.pt; echo new > data/7.bin; rm out/deep/*; "
        "chmod 0 a.pt out/deep; mkdir new; touch new/x; chmod 0 new"
    )
    subprocess.run([*POWERLESS, *AUTOFIX, "fix", "--dry-run", "--verify", command], check=True)
    assert state(box.folder) == before


@pytest.fixture
def interrupted(box):
    """An autofix whose command has changed some files, and now waits."""
    box.write(FILES)
    before, ready = state(box.folder), box.folder.parent / "ready"
    wait = "touch ../ready; while [ -e ../ready ]; do sleep 0.02; done"
    command = [*AUTOFIX, "fix", "--dry-run", "--verify", f"rm -r out; echo new > a.pt; {wait}"]
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=default) as run:
        try:
            eventually(ready.exists)
            yield run, before
        finally:
            ready.unlink(missing_ok=True)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_files_are_put_back_when_autofix_is_stopped(box, interrupted, blow):
    run, before = interrupted
    run.send_signal(blow)
    assert "set aside in .autofix-runs/" in run.communicate(timeout=60)[1]
    assert state(box.folder) == before
    assert set_aside(box) == {"run-1/a.pt": b"new\n"}


def test_the_next_command_waits_until_the_files_are_back(box, interrupted):
    run, before = interrupted
    run.kill()
    run.wait()
    assert "autofix restore" not in box.autofix("check").stderr
    assert state(box.folder) == before


def kill_with_its_children(run):
    listing = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(run.pid)])
    processes = [run.pid, *map(int, listing.split())]
    for blow in (signal.SIGSTOP, signal.SIGKILL):
        for process in processes:
            os.kill(process, blow)
    run.communicate(timeout=60)


def test_after_every_process_is_killed_the_next_command_says_how_to_restore(box, interrupted):
    run, before = interrupted
    kill_with_its_children(run)
    box.write({"later.txt": "made after the crash"})
    assert "Run `autofix restore`" in box.autofix("check", status=0).stderr
    assert "Run `autofix restore`" in verify(box, "touch ../ran", status=2)
    assert not (box.folder.parent / "ran").exists()
    assert "Put back as they were: a.pt, out/" in box.autofix("restore", status=0).stdout
    assert state(box.folder) == before
    assert set_aside(box) == {"run-1/a.pt": b"new\n", "run-1/later.txt": b"made after the crash"}
    assert "nothing to put back" in box.autofix("restore", status=0).stdout


def test_what_something_else_writes_meanwhile_is_not_lost(box, interrupted):
    run, before = interrupted
    box.write({"b.log": "saved in an editor", "notes.txt": "an idea"})
    assert "Another autofix is running" in box.autofix("check").stderr
    assert "another autofix is running" in verify(box, "true", status=2)
    assert "another autofix is running" in verify(Sandbox(box.folder.parent), "true", status=2)
    (box.folder.parent / "ready").unlink()
    assert "a.pt, b.log" in run.communicate(timeout=60)[1]
    assert state(box.folder) == before
    assert set_aside(box)["run-1/b.log"] == b"saved in an editor"
    assert set_aside(box)["run-1/notes.txt"] == b"an idea"


def test_a_store_that_came_with_the_project_is_not_restored_from(box):
    victim = str(box.write({"../victim": "mine"}).folder.parent / "victim")
    store = Store(f".autofix-runs/.autofix-snapshot-{path_key(str(box.folder))[:12]}")
    entry = [victim, stat.S_IFREG | 0o644, 4, 0, "1-1", "", False]
    box.write(
        {
            store.manifest: json.dumps([1, str(box.folder), [entry], [], []]),
            store.extent: json.dumps([[], "/", []]),
            f"{store.outside}/x.part": "",
            store.running: "run-1",
            store.copy_of(path_key(victim)): "evil",
        }
    )
    assert "made in another place" in box.autofix("restore", status=2).stderr
    assert Path(victim).read_text() == "mine"


def test_a_process_that_left_its_group_does_not_write_afterwards(box):
    box.write(FILES)
    stray = "echo $$ > ../stray.new; mv ../stray.new ../stray; exec sleep 60"
    verify(box, f"setsid sh -c '{stray}' & while [ ! -e ../stray ]; do sleep 0.02; done")
    status = ["ps", "-o", "stat=", "-p", box.read("../stray").strip()]
    eventually(lambda: subprocess.run(status, capture_output=True).stdout[:1] in (b"", b"Z"))
