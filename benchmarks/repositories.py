"""Scores autofix and its peers on real repositories, by running their own training scripts.

Run it with a Python that has `repositories/requirements.txt`. docs/revival.md has the method.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from checkouts import export, find_clone, git
from score import NUMBER, Outcome, call, tomllib

CASES = Path(__file__).resolve().parent / "repositories"
DRIVE = ["-B", "driver.py"]
STAGES = ("ruff", "torchfix", "plain", "informed", "run")
Row = dict[str, tuple[str, str]]


@dataclass(frozen=True)
class Case:
    folder: Path
    repo: str
    commit: str
    expect: str
    oracle: str
    why: str
    error: str = ""
    drifts: str = ""
    """Why no edit of the kind that autofix makes can bring the old numbers back."""

    def drive(self, project: Path, python: list[str]) -> Outcome:
        """Runs a copy, so that the tree keeps neither the driver nor what it writes."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "project")
            shutil.copytree(project, copy, ignore=shutil.ignore_patterns(".git"))
            shutil.copy(self.folder / "driver.py", copy)
            result = call([*python, *DRIVE], copy)
        return Outcome(result.returncode == 0, result.stdout, result.stderr)

    def is_right(self, outcome: Outcome) -> bool:
        expected = (self.folder / "expected.txt").read_text()
        if not self.drifts:
            return outcome.prints(expected)
        printed, wanted = (NUMBER.sub("#", text).split() for text in (outcome.stdout, expected))
        return outcome.ok and printed == wanted


def commands(options: argparse.Namespace) -> dict[str, list[str]]:
    autofix = shlex.split(options.autofix)
    ruff = "check --isolated --select NPY201,NPY001,NPY003,UP --fix --unsafe-fixes ."
    run = "run --in-place --unsafe-fixes --download --steps 0 --exclude driver.py --"
    every = {
        "ruff": [str(options.peers / "ruff"), *ruff.split()],
        "torchfix": [str(options.peers / "torchfix"), "--fix", "--select", "ALL", "."],
        "plain": [*autofix, "fix", "--in-place", "."],
        "informed": [*autofix, "fix", "--in-place", "--python", sys.executable, "--download", "."],
        "run": [*autofix, *run.split(), sys.executable, *DRIVE],
    }
    return {stage: every[stage] for stage in STAGES if stage in options.stages}


def verdict(case: Case, outcome: Outcome, *, is_edited: bool, is_clean: bool) -> str:
    """Judges a stage by what the driver then did. `is_clean` says that the tool exited with 0."""
    if case.is_right(outcome):
        return "kept" if case.expect == "keep" else "revived"
    if is_edited and (case.expect == "keep" or (outcome.ok and case.error and is_clean)):
        return "harm"
    return "silent" if is_clean else "named"


def score(stages: dict[str, list[str]], case: Case, project: Path) -> Row:
    """Each stage starts from the commit, but `run` goes on from a stage before it that failed."""
    row: Row = {}
    outcomes: dict[bytes, Outcome] = {}
    for stage, command in stages.items():
        if stage == "run" and row and (last := list(row.values())[-1])[0] in ("revived", "kept"):
            row[stage] = last
            continue
        if stage == "run":
            shutil.copy(case.folder / "driver.py", project)
        else:
            git(project, "reset", "--quiet", "--hard")
            git(project, "clean", "--quiet", "-dfx")
        result = call(command, project)
        (project / "driver.py").unlink(missing_ok=True)
        if result.returncode not in (0, 1):
            row[stage] = "crashed", f"status {result.returncode}: {result.stderr.strip()[-100:]}"
            continue
        git(project, "add", "--force", "--all", ".")
        tree = git(project, "write-tree")
        if tree not in outcomes:
            outcomes[tree] = case.drive(project, [sys.executable])
        is_edited = tree != git(project, "rev-parse", "HEAD^{tree}")
        name = verdict(case, outcomes[tree], is_edited=is_edited, is_clean=result.returncode == 0)
        row[stage] = name, "" if name in ("revived", "kept") else outcomes[tree].last_words
    return row


def self_check(case: Case, project: Path) -> Row:
    """Checks that the unedited repository fails, or works, as its case says."""
    outcome = case.drive(project, [sys.executable])
    if case.expect == "keep":
        holds = case.is_right(outcome)
    elif case.error:
        holds = not outcome.ok and bool(re.search(case.error, outcome.stderr))
    else:
        holds = outcome.ok and not case.is_right(outcome)
    return {"case": ("holds", "") if holds else ("wrong", outcome.last_words)}


def record(python: str, case: Case, project: Path) -> Row:
    outcome = case.drive(project, shlex.split(python))
    if not outcome.ok:
        return {"case": ("wrong", outcome.stderr[-2000:])}
    (case.folder / "expected.txt").write_text(outcome.stdout)
    return {"case": ("recorded", "")}


def on_export(job: Callable[[Case, Path], Row], options: argparse.Namespace, case: Case) -> Row:
    clone = find_clone(options.checkouts, case.repo)
    if clone is None:
        return {"clone": ("missing", f"{options.checkouts} has no folder {case.folder.name}")}
    with tempfile.TemporaryDirectory() as scratch:
        project = (options.keep or Path(scratch)) / case.folder.name
        try:
            export(clone, case.commit, project)
        except subprocess.CalledProcessError as failure:
            return {"clone": ("missing", f"{case.commit}: {failure.stderr.decode().strip()}")}
        return job(case, project)


def totals(rows: list[tuple[Case, Row]]) -> Iterator[str]:
    for name in dict.fromkeys(case.folder.parent.name for case, _ in rows):
        of_set = [row for case, row in rows if case.folder.parent.name == name]
        for stage in dict.fromkeys(stage for row in of_set for stage in row):
            tally = Counter(row[stage][0] for row in of_set if stage in row)
            yield f"{name:10}{stage:10}" + ", ".join(
                f"{n} {kind}" for kind, n in tally.most_common()
            )


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=path, default=[CASES], help="cases, or folders of them")
    add("--checkouts", type=path, required=True, help="a folder of clones, named owner+name")
    add("--autofix", default="autofix", help="how to start the product")
    add("--peers", type=path, default=Path(), help="the folder that holds ruff and torchfix")
    add("--stages", nargs="+", choices=STAGES, default=["informed", "run"])
    add("--keep", type=path, help="a new folder, in which the edited trees stay")
    add("--jobs", type=int, default=1, help="how many repositories to score at once")
    add("--self-check", action="store_true", help="test the cases themselves")
    add("--record", metavar="PYTHON", help="write expected.txt with this old Python")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    found = sorted(path for folder in options.folders for path in folder.rglob("repo.toml"))
    cases = [Case(path.parent, **tomllib.loads(path.read_text())) for path in found]
    if not cases:
        sys.exit("These folders hold no repo.toml.")
    job: Callable[[Case, Path], Row] = partial(score, commands(options))
    if options.record or options.self_check:
        job = partial(record, options.record) if options.record else self_check
    # The harness stays outside the project, so that autofix never reads it.
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(CASES), *filter(None, [os.getenv("PYTHONPATH")])]
    )
    rows = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for case, row in zip(cases, pool.map(partial(on_export, job, options), cases), strict=True):
            rows.append((case, row))
            for stage, (name, why) in row.items():
                print(f"{case.folder.name:48}{stage:10}{name:9}{why}".rstrip(), flush=True)
    print("", *totals(rows), sep="\n")
    failures = {"harm", "crashed", "wrong", "missing"}
    own = (row[stage][0] for _, row in rows for stage in row if stage not in ("ruff", "torchfix"))
    return int(not failures.isdisjoint(own))


if __name__ == "__main__":
    sys.exit(main())
