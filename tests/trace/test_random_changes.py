"""Seeded random changes to a tree, by Python and by the shell, are all undone."""

import os
import random
import shlex
import sys

import pytest
from test_files import DATA, FILES, state

from autofix.trace.launch import Mode, Program, launch
from autofix.trace.snapshot.session import Snapshot

NAMES = [*FILES, "out", "out/deep", "data/1.bin", "data/2.bin", "twin", "link", "new", "out/new"]
BY_SHELL = """
    echo new > A; echo more >> A; rm -rf A; mv A B; cp -p A B; ln -f A B; ln -sf A B; mkdir A
    chmod 700 A; touch -d 2001-01-01 A
"""
BY_PYTHON = """
    open("A", "w").write("new"); open("A", "r+").write("N"); os.remove("A"); shutil.rmtree("A")
    os.replace("A", "B"); shutil.copyfile("A", "B"); os.link("A", "B"); os.makedirs("A")
"""


def steps(chance, kinds):
    choices = [kind.strip() for kind in kinds.strip().replace("\n", ";").split(";")]
    for kind in chance.choices(choices, k=8):
        yield kind.replace("A", chance.choice(NAMES)).replace("B", chance.choice(NAMES))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")
def test_every_run_starts_from_the_same_files(box):
    box.write(DATA | FILES)
    os.link("b.log", "twin")
    os.symlink("a.pt", "link")
    before, changed = state(box.folder), set()
    with Snapshot([box.folder], print) as snapshot:
        for seed in range(20):
            chance = random.Random(seed)
            tries = (f"try: {step}\nexcept OSError: pass\n" for step in steps(chance, BY_PYTHON))
            python = shlex.join([sys.executable, "-c", "import os, shutil\n" + "".join(tries)])
            script = "; ".join([*steps(chance, BY_SHELL), python, *steps(chance, BY_SHELL)])
            launch(Program(("sh", "-c", script), box.folder, snapshot=snapshot), {}, Mode.PLAIN)
            assert {path: it[0] for path, it in state(box.folder).items()} == {
                path: it[0] for path, it in before.items()
            }, script
            changed.update(snapshot.account.restored)
    assert state(box.folder) == before
    assert len(changed) >= 6 and not snapshot.account.lost
