"""Times the snapshot of `autofix run` beside a data set and a large checkpoint.

The same project is also copied with `cp -a`, which is what the snapshot saves. It needs about
three times the checkpoint's size in the temporary folder.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from autofix.trace.launch import Mode, Program, launch
from autofix.trace.snapshot.session import Snapshot

COMMANDS = {
    "writes nothing": "true",
    "removes the data set and the checkpoint": "rm -r data last.pt",
    "replaces the checkpoint from Python": f"{sys.executable} -c \"open('last.pt', 'wb')\"",
    "replaces the checkpoint from a shell": "echo new > last.pt",
}


def make_project(root: Path, files: int, gigabytes: float) -> None:
    for number in range(files):
        folder = root / "data" / f"class{number % 100}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.jpg").write_bytes(os.urandom(20_000))
    for number in range(100):
        (root / f"module{number}.py").write_text("x = 1\n" * 1_000)
    block = os.urandom(10_000_000)
    with open(root / "last.pt", "wb") as checkpoint:
        for _ in range(round(gigabytes * 100)):
            checkpoint.write(block)


def digest(root: Path) -> bytes:
    listing = "find . -type f -not -path './.autofix-runs/*' -print0 | sort -z | xargs -0 cksum"
    return subprocess.check_output(listing, shell=True, cwd=root)


def timed(root: Path, work: Callable[[], object]) -> tuple[float, int]:
    """The seconds that it takes, and the bytes of the disk that it leaves in use."""
    os.sync()
    free, start = shutil.disk_usage(root).free, time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    os.sync()
    return seconds, free - shutil.disk_usage(root).free


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--gigabytes", type=float, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project").resolve()
        make_project(root, options.files, options.gigabytes)
        os.chdir(root)
        before = digest(root)
        rows = {"cp -a": timed(root, lambda: subprocess.run(["cp", "-a", ".", "../c"], check=True))}
        shutil.rmtree("../c")
        snapshot = Snapshot([root], print)

        def run(command: str) -> Callable[[], object]:
            program = Program(("sh", "-c", command), root, snapshot=snapshot)
            return lambda: launch(program, {}, Mode.PLAIN)

        with snapshot:
            rows["the snapshot, with a first run"] = timed(root, run("true"))
            for name, command in COMMANDS.items():
                rows[f"a run that {name}"] = timed(root, run(command))
                if digest(root) != before:
                    sys.exit(f"the files differ after a run that {name}")
            rows["dropping the snapshot"] = timed(root, snapshot.close)
    for name, (seconds, size) in rows.items():
        ratio = seconds / rows["cp -a"][0]
        print(f"{name:52}{seconds:7.2f} s{ratio:7.2f}x{size / 1e6:9,.0f} MB")


if __name__ == "__main__":
    main()
