"""Compares the CPU time of `autofix diff --jobs 1` with that of a bare `ast.parse`.

Both run on the same files, in turn, each time in a new process; the best time of each counts.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

RELEASE = "transformers==4.12.5"
PARSE = """
import ast, pathlib
for path in pathlib.Path().rglob("*.py"):
    ast.parse(path.read_bytes())
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def download(scratch: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    only_the_wheel = ["--no-deps", "--only-binary", ":all:", "--dest", str(scratch), RELEASE]
    if subprocess.run([*pip, *only_the_wheel], check=False).returncode:
        sys.exit(f"pip could not download {RELEASE}")
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch / "release")
    return scratch / "release"


def measure(arguments: list[str], tree: Path, scratch: Path, exit_codes: tuple[int, ...]) -> Cost:
    # An installed package has its bytecode, so here the first run leaves it for the later ones.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tree,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    if process.returncode not in exit_codes or "Traceback" in said or "No module named" in said:
        sys.exit(f"{said}\nthe run failed with exit code {process.returncode}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", nargs="?", type=Path, help=f"a folder to use in place of {RELEASE}")
    tree = parser.parse_args().tree
    if tree and not tree.is_dir():
        parser.error(f"{tree} is not a folder")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tree = tree or download(scratch)
        parses, runs = [], []
        for _ in range(3):
            parses.append(measure(["-c", PARSE], tree, scratch, (0,)))
            runs.append(measure(["-m", "autofix", "diff", "--jobs", "1"], tree, scratch, (0, 1)))
    parse, run = (min(cost.seconds for cost in costs) for costs in (parses, runs))
    print(f"ast.parse     {parse:.2f} s of CPU")
    print(f"autofix diff  {run:.2f} s of CPU")
    print(f"ratio         {run / parse:.2f}")
    print(f"peak memory   {max(cost.megabytes for cost in runs):.0f} MB")


if __name__ == "__main__":
    main()
