"""Measures autofix on a real release, beside a bare parse and the peers.

Every command runs in a new process. A machine's speed drifts, so each is compared with the run next
to it, and the median of those ratios counts.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from releases import release

RELEASE = "transformers==4.12.5"
PARSE = [
    sys.executable,
    "-c",
    "import ast, pathlib\nfor p in pathlib.Path().rglob('*.py'): ast.parse(p.read_bytes())",
]
START = [sys.executable, "-c", "import click"]
AUTOFIX = [sys.executable, "-m", "autofix"]
COLD = [*AUTOFIX, "diff", "--no-cache", "--jobs"]
EVERY = 20
"""Slow peers and single files are measured on every so-manyth file, in path order."""


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds, with those of the workers."""
    wall: float
    megabytes: float
    """Of the largest process."""


class Bench:
    def __init__(self, original: Path, scratch: Path, rounds: int) -> None:
        self._original, self._scratch, self._rounds = original, scratch, rounds
        self._tree = self._copy("tree")
        self._files = sorted(path.relative_to(self._tree) for path in self._tree.rglob("*.py"))
        self._measure([*AUTOFIX, "diff"])

    def whole_tree(self) -> Iterator[str]:
        warm, parse, cold, two = self._in_turns(
            [*AUTOFIX, "diff"], PARSE, [*COLD, "1"], [*COLD, "2"]
        )
        megabytes = max(cost.megabytes for cost in cold)
        yield _paired(f"bare ast.parse of {len(self._files)} files", parse, parse, "parse")
        yield _paired(f"cold diff, one job ({megabytes:.0f} MB)", cold, parse, "parse")
        yield _paired("warm diff", warm, parse, "parse")
        yield _paired("cold diff, two jobs, wall time", two, cold, "one job", clock="wall")

    def one_changed_file(self) -> Iterator[str]:
        starts, alone, whole = [], [], []
        for file in self._files[::EVERY]:
            for costs, paths in ((alone, [str(file)]), (whole, [])):
                with open(self._tree / file, "a") as source:
                    source.write("\nnew_name = 1\n")
                starts.append(self._measure(START).cpu)
                costs.append(self._measure([*AUTOFIX, "diff", *paths]).cpu)
            shutil.copy(self._original / file, self._tree / file)
            self._measure([*AUTOFIX, "diff"])
        start = statistics.median(starts)
        for what, costs in (("that file", alone), ("the tree", whole)):
            for name, pick in (("median", statistics.median), ("worst", max)):
                label = f"one changed file, diff of {what}, {name} of {len(costs)}"
                yield _row(label, pick(costs), start, "import click")

    def ten_times(self) -> Iterator[str]:
        for number in range(10):
            self._copy(f"tenfold/copy{number}")
        # Five single runs on each side span about as much of the machine's drift as the long one.
        singles = [self._measure([*COLD, "1"]).cpu for _ in range(5)]
        cost = self._measure([*COLD, "1"], self._scratch / "tenfold")
        singles += [self._measure([*COLD, "1"]).cpu for _ in range(5)]
        once = statistics.mean(singles)
        yield _row(f"ten copies, cold ({cost.megabytes:.0f} MB)", cost.cpu, once, "one copy")

    def peers(self, programs: Path) -> Iterator[str]:
        ruff = [programs / "ruff", "check", "--isolated", "--no-cache", "--select", "NPY,UP", "."]
        ast_grep = [programs / "ast-grep", "run", "--lang", "python", "--pattern", "$A += $B", "."]
        ruffs, parses, ast_greps = self._in_turns(ruff, PARSE, ast_grep)
        yield _paired("ruff, NPY and UP", ruffs, parses, "parse")
        yield _paired("ast-grep, one pattern", ast_greps, parses, "parse")
        cost = self._measure([programs / "pyupgrade", *self._files], self._copy("rewritten"))
        yield _row("pyupgrade", cost.cpu, self._measure(PARSE).cpu, "parse")
        sample = self._copy("sample")
        for file in set(self._files) - set(self._files[::EVERY]):
            (sample / file).unlink()
        cost = self._measure([programs / "torchfix", "--select", "ALL", "--jobs", "1", "."], sample)
        parse = self._measure(PARSE, sample)
        yield _row(f"TorchFix, on every {EVERY}th file", cost.cpu, parse.cpu, "their parse")

    def _copy(self, name: str) -> Path:
        return Path(shutil.copytree(self._original, self._scratch / name))

    def _in_turns(self, *commands: Sequence[object]) -> list[Sequence[Cost]]:
        """For each command, its cost in each round."""
        rounds = [[self._measure(command) for command in commands] for _ in range(self._rounds)]
        return list(zip(*rounds, strict=True))

    def _measure(self, command: Sequence[object], folder: Path | None = None) -> Cost:
        return measure(command, folder or self._tree, self._scratch)


def measure(command: Sequence[object], folder: Path, scratch: Path) -> Cost:
    # An installed package has its bytecode, so here a first run leaves it for the later ones.
    environment = {
        **os.environ,
        "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
        "XDG_CACHE_HOME": str(scratch / "cache"),
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    failures = "Traceback", "No module named", "internal error"
    if process.returncode not in (0, 1) or any(failure in said for failure in failures):
        sys.exit(f"{said}\n{command[:4]} failed with exit code {process.returncode}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, wall, peak_bytes / 1e6)


def _paired(
    label: str, costs: Sequence[Cost], bases: Sequence[Cost], base_name: str, clock: str = "cpu"
) -> str:
    times, base_times = ([getattr(cost, clock) for cost in each] for each in (costs, bases))
    ratios = [seconds / base for seconds, base in zip(times, base_times, strict=True)]
    seconds = statistics.median(times)
    row = _row(label, seconds, seconds / statistics.median(ratios), base_name)
    return row if costs is bases else f"{row}, from {min(ratios):.2f} to {max(ratios):.2f}"


def _row(label: str, seconds: float, base: float, base_name: str) -> str:
    return f"{label:<52}{seconds:8.2f} s{seconds / base:8.2f} x {base_name}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", nargs="?", type=Path, help=f"a folder to use in place of {RELEASE}")
    parser.add_argument("--peers", type=Path, help="the folder with the peers' programs")
    parser.add_argument("--rounds", type=int, default=9)
    parts = "whole_tree", "one_changed_file", "ten_times"
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    if given.tree and not given.tree.is_dir():
        parser.error(f"{given.tree} is not a folder")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.tree or release(RELEASE), Path(scratch), given.rounds)
        tables = [getattr(bench, part)() for part in ([given.only] if given.only else parts)]
        if given.peers:
            tables.append(bench.peers(given.peers.resolve()))
        print("Seconds of CPU, unless stated.")
        for row in (row for table in tables for row in table):
            print(row, flush=True)


if __name__ == "__main__":
    main()
