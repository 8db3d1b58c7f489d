"""`autofix run` on the programs in `tests/cases` whose fault only a run shows."""

import shutil
import sys

from forked_runs import use_forks
from programs import run_main
from test_cases import cases


@cases("run")
def test_case(folder, box, monkeypatch):
    use_forks(monkeypatch)
    answers = shutil.ignore_patterns("case.toml", "expected.txt")
    shutil.copytree(folder, box.folder, ignore=answers, dirs_exist_ok=True)
    print(
        box.autofix(
            "run", "--in-place", "--ignore=environment", "--", sys.executable, "main.py", status=0
        ).output
    )
    outcome = run_main(box.folder)
    assert outcome.prints((folder / "expected.txt").read_text()), outcome
