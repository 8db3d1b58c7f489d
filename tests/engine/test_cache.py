"""The cache never changes a result, whatever happened since it was filled."""

import json
import os
import random
import shutil
import time
import zlib

import pytest

from autofix import Settings, cache_folder, plan
from autofix.engine.cache import stamps
from autofix.engine.checker import Checker
from sandbox import BROKEN, MENDED, ROOT, program

MODEL = """\
import torch
from parts import halves


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(2, 2)

    def forward(self, x):
        a, b = halves(self.proj(x))
        a += 1
        return a * b
"""
VIEWS = "def halves(x):\n    return x.chunk(2)\n"
COPIES = "def halves(x):\n    return x * 2, x * 3\n"
USES_ALIAS = "import numpy as np\nx = np.float(1)\n"


@pytest.fixture
def cache(box, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "autofix"


@pytest.fixture
def checked(cache, monkeypatch):
    """Names the files that a cached run had to check, after comparing it with a fresh run."""
    check, names = Checker.check, []

    def noted(self, path, phase):
        names.append(path.name)
        return check(self, path, phase)

    def run(paths=".", **settings):
        expected = plan(paths, Settings(cache=False, **settings))
        names.clear()
        run.result = plan(paths, Settings(**settings))
        assert (run.result, run.result.changes) == (expected, expected.changes)
        return sorted(set(names))

    monkeypatch.setattr(Checker, "check", noted)
    return run


def test_a_second_run_checks_nothing_in_any_pass(box, checked):
    box.write({"a.py": program("x = oldlib.ancient(1)"), "b.py": "print 'old'\n", "c.py": "(\n"})
    assert checked() == ["a.py", "b.py", "c.py"]
    assert checked() == []
    assert len(checked.result.fixed) == 3


def test_only_what_read_the_changed_file_is_checked_again(box, checked):
    box.write({"model.py": MODEL, "parts.py": COPIES, "other.py": BROKEN})
    checked()
    box.write({"parts.py": VIEWS})
    assert checked() == ["model.py", "parts.py"]
    assert "split-output-write" in [finding.rule for finding in checked.result.fixed]


def test_a_new_file_can_change_what_an_import_means(box, checked):
    box.write({"model.py": MODEL, "other.py": "x = 1\n"})
    checked()
    box.write({"parts.py": VIEWS})
    assert checked() == ["model.py", "parts.py"]
    assert checked.result.fixed
    os.remove("parts.py")
    checked()
    assert not checked.result.fixed


def test_a_file_that_was_never_read_can_come_to_matter(box, checked):
    box.write({"a.py": USES_ALIAS, "__init__.py": ""})
    checked()
    assert checked.result.fixed
    box.write({"__init__.py": "import numpy as np\nnp.float = float\n"})
    assert "a.py" in checked()
    assert not checked.result.fixed


def test_files_that_were_only_searched_for_a_shim_can_change_freely(box, checked):
    other = "import sys\nsetattr(sys.modules['own'], 'size', 1)\n"
    box.write({"a.py": USES_ALIAS, "b.py": other})
    checked()
    box.write({"b.py": f"{other}x = 1\n"})
    assert checked() == ["b.py"]
    box.write({"b.py": f"{other}import a, numpy\nsetattr(numpy, 'float', float)\n"})
    assert checked() == ["a.py", "b.py"]


def test_content_counts_and_not_the_time(box, checked):
    box.write({"a.py": MENDED})
    before = os.stat("a.py")
    time.sleep(0.06)
    checked()
    box.write({"a.py": MENDED})
    assert checked() == []
    box.write({"a.py": BROKEN})
    os.utime("a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.stat("a.py").st_size == before.st_size
    assert checked() == ["a.py"]


def test_a_stamp_is_not_trusted_within_the_tick_of_its_clock():
    second = 1_000_000_000
    assert not stamps.is_settled(f"1 {5 * second}", 6 * second)
    assert not stamps.is_settled(f"1 {5 * second + 7}", 5 * second + 8)
    assert stamps.is_settled(f"1 {5 * second + 7}", 6 * second)


def test_a_file_edited_during_a_run_leaves_no_result_behind(box, checked):
    box.write({"a.py": MENDED})
    plan(progress=lambda done, total: box.write({"a.py": BROKEN + "\n"}))
    assert checked() == ["a.py"]
    assert checked.result.fixed


@pytest.mark.parametrize(
    "settings", [{"ignore": "numpy"}, {"target": "numpy==1.19"}, {"select": "deprecated"}]
)
def test_settings_are_part_of_the_key(box, checked, settings):
    box.write({"a.py": USES_ALIAS})
    checked()
    assert checked(**settings) == ["a.py"]
    assert checked() == []


def test_the_code_of_the_rules_is_part_of_the_key(box, cache, tmp_path, monkeypatch):
    rules = shutil.copy(ROOT / "tests" / "support" / "toy_rules.py", tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    box.write({"a.py": BROKEN})
    assert "oldlib.new" in box.process("diff").stdout
    with open(rules, "r+") as file:
        text = file.read()
        file.seek(0)
        file.write(text.replace('renamed(node, "new")', 'renamed(node, "newer")'))
    assert "oldlib.newer" in box.process("diff").stdout


def test_one_file_and_the_whole_tree_share_results(box, checked, monkeypatch):
    box.commit({"pkg/model.py": MODEL, "pkg/parts.py": VIEWS, "other.py": BROKEN})
    checked("pkg/model.py")
    monkeypatch.chdir("pkg")
    assert "model.py" not in checked("..")


def test_a_failure_is_not_kept(box, checked):
    box.write({"a.py": program("oldlib.crash")})
    assert checked() == checked() == ["a.py"]


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped", "folder"])
def test_a_damaged_cache_is_rebuilt(box, cache, checked, damage):
    box.write({"a.py": BROKEN})
    checked()
    for record in cache.iterdir():
        data = bytearray(record.read_bytes())
        data[len(data) // 2] ^= 1
        other = zlib.compress(b'["another name", {}]')
        record.write_bytes({"cut": data[:40], "flipped": data, "swapped": other}.get(damage, b""))
    if damage == "folder":
        shutil.rmtree(cache)
        cache.write_text("")
    assert checked() == ["a.py"]
    assert checked() == (["a.py"] if damage == "folder" else [])


def test_the_cache_is_private_json_outside_the_project(box, cache):
    before = box.write({"a.py": BROKEN}).snapshot()
    box.autofix("check", "--no-cache", status=1)
    assert not cache.exists()
    box.autofix("check", status=1)
    assert [json.loads(zlib.decompress(record.read_bytes())) for record in cache.iterdir()]
    assert cache.stat().st_mode & 0o077 == 0
    assert box.snapshot() == before


def test_a_record_does_not_grow_with_the_number_of_edits(box, cache, checked):
    def replies_after(edits):
        for number in edits:
            box.write({"parts.py": f"{VIEWS}version = {number}\n"})
            assert "model.py" in checked()
        records = [json.loads(zlib.decompress(each.read_bytes()))[1] for each in cache.iterdir()]
        return sum(len(record.get("replies", ())) for record in records)

    box.write({"model.py": MODEL, "other.py": BROKEN})
    assert 0 < replies_after(range(4)) == replies_after(range(4, 8))
    assert checked() == []


def test_a_changed_file_without_a_fix_needs_no_heavy_import(box, cache, monkeypatch):
    box.write({"a.py": USES_ALIAS, "b.py": "x = 1\n"}).process("diff")
    box.write({"b.py": "x = 2\n"})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {line.rpartition("|")[2].strip() for line in box.process("diff").stderr.split("\n")}
    assert "autofix.engine.checker" in imported
    assert not imported & {"libcst", "git", "httpx", "autofix.inference.state"}


def test_the_longest_unused_records_make_room(cache, monkeypatch):
    monkeypatch.setattr(cache_folder, "MOST_BYTES", 3_000)
    noise = random.Random(0).randbytes(1_000).hex()
    for age, name in enumerate("ab"):
        cache_folder.save(name, noise)
        os.utime(cache / f"{name}.record", (age, age))
    assert cache_folder.load("a") == noise
    cache_folder.save("c", noise)
    assert sorted(record.stem for record in cache.iterdir()) == ["a", "c"]


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_edits_gives_the_results_of_a_fresh_run(box, checked, seed):
    """Files of real fixtures come, go and trade contents, under names that they import."""
    choose = random.Random(seed)
    trees = sorted(p for p in (ROOT / "tests" / "fixtures").glob("*/*.before") if p.is_dir())
    files = [file for tree in choose.sample(trees, 6) for file in sorted(tree.glob("*.py"))]
    for _ in range(12):
        for file in choose.sample(files, 2):
            name = choose.choice([file, file, choose.choice(files)]).name
            box.write({name: file.read_bytes()})
        if choose.random() < 0.3:
            os.remove(choose.choice(sorted(os.listdir())))
        checked()


def test_a_config_file_can_come_to_matter(box, checked):
    script = "from pytorch_lightning import Trainer\nTrainer(**load()['trainer'])\n"
    box.write({"a.py": script, "configs/run.yaml": "data:\n  gpus: 1\ntrainer:\n  devices: 1\n"})
    checked()
    assert not checked.result.findings
    box.write({"configs/run.yaml": "trainer:\n  gpus: 1\n", "configs/broken.json": "{"})
    assert checked() == ["a.py"]
    assert [finding.rule for finding in checked.result.fixed] == ["lightning-trainer-options"]
