"""The demo's example fails today, and trains once the branch is merged."""

import shutil
import subprocess
import sys

from programs import run_main
from sandbox import ROOT

EXAMPLES = ROOT / "examples"


def test_the_demo_runs(box):
    output = subprocess.check_output([sys.executable, EXAMPLES / "demo.py"], text=True)
    assert "4 findings: 4 fixed, 0 left." in output
    assert "+        q = q + self.q_bias" in output


def test_the_example_trains_after_the_merge(box):
    shutil.copy(EXAMPLES / "old_model/model.py", box.folder)
    shutil.copy(EXAMPLES / "old_model/train.py", box.folder / "main.py")
    assert not run_main(box.folder).ok
    box.commit({}).autofix("fix", status=0)
    box.git("merge", "autofix/main")
    outcome = run_main(box.folder)
    assert outcome.ok, outcome.stderr
    first, *_, last = (float(line.split()[-1]) for line in outcome.stdout.splitlines())
    assert last < first / 2
