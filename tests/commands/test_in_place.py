"""`fix --in-place` loses nothing, whatever goes wrong."""

import errno
import os

from autofix import plan
from autofix.vcs.in_place import write_in_place
from sandbox import BROKEN, MENDED, program


def test_a_reader_of_the_old_file_never_sees_half_of_the_new(box):
    box.write({"a.py": BROKEN, "half.py": "def f(:\n"})
    os.utime("a.py", (0, 0))
    with open("a.py") as reader:
        box.autofix("fix", "--in-place", status=1)
        assert reader.read() == BROKEN
    assert box.read("a.py") == MENDED
    assert os.stat("a.py").st_mtime > 0, "or Python would keep using the old bytecode"
    assert sorted(os.listdir()) == ["a.py", "half.py"]


def test_a_read_only_file_is_held_back_with_the_fixes_that_touch_it(box):
    box.write({"a.py": program("oldlib.pair, oldlib.old"), "settings.py": "VALUE = 0\n"})
    os.chmod("settings.py", 0o444)
    assert "settings.py: read-only" in box.autofix("fix", "--in-place", status=1).stdout
    assert box.read("a.py") == program("oldlib.pair, oldlib.new")
    assert box.read("settings.py") == "VALUE = 0\n"


def test_a_file_edited_during_the_run_is_kept(box):
    box.write({"a.py": BROKEN, "b.py": BROKEN})
    changes = plan()
    box.write({"a.py": "newer = 1\n"})
    written = write_in_place(changes)
    assert (box.read("a.py"), box.read("b.py")) == ("newer = 1\n", MENDED)
    assert [file.path for file in written.held_back] == ["a.py"]


def test_a_full_disk_leaves_the_files_as_they_were(box, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = box.write({"a.py": BROKEN}).snapshot()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in box.autofix("fix", "--in-place", status=1).stdout
    assert box.snapshot() == before


def test_a_named_link_stays_a_link(box):
    box.write({"real/a.py": BROKEN})
    os.symlink("real/a.py", "link.py")
    box.autofix("fix", "--in-place", "link.py", status=0)
    assert os.path.islink("link.py")
    assert box.read("real/a.py") == MENDED
