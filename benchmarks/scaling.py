"""Measures how the cost of `autofix fix` grows with the size of one file.

Each kind of file is fixed at size 1, which gives the start-up cost, then at n and at 10n. The three
runs take turns, and the least CPU time of each counts. Linear growth gives a ratio of 10.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from speed import AUTOFIX, measure

MOST_RATIO = 12
FIX = [*AUTOFIX, "fix", "--in-place", "--no-cache", "--jobs", "1"]


def branches(n: int) -> str:
    each = (f"    if o.k{i}:\n        loss += x[{i}].sigmoid()\n" for i in range(n))
    return f"import torch\ndef f(x, o):\n    loss = x.sum().exp()\n{''.join(each)}    return loss\n"


def residuals(n: int) -> str:
    each = (f"        y = self.fc{i}(x).relu()\n        y += x\n        x = y\n" for i in range(n))
    head = "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x):\n"
    return f"{head}{''.join(each)}        return x\n"


def fixes(n: int) -> str:
    """Every other fix needs an import, and unchanged lines stand between them."""
    each = (f"a{i} = np.float({i})\nprint(a{i})\nb{i} = np.math.sqrt(2)\n\n" for i in range(n // 2))
    return f"import numpy as np\nnp.int(0)\n{''.join(each)}"


def cells(n: int) -> str:
    sources = fixes(n).replace("\n\n", "\n").splitlines()
    listed = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": [s]} for s in sources]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4}, indent=1)


def python2(n: int) -> str:
    return "".join(f'print "line", {i}\nx = {i}\n' for i in range(n))


KINDS: dict[str, tuple[Callable[[int], str], int]] = {
    "branches": (branches, 60),
    "residuals": (residuals, 130),
    "fixes": (fixes, 1000),
    "cells": (cells, 800),
    "python2": (python2, 1500),
}


def cpu_seconds(kind: str, size: int, scratch: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "program.ipynb" if kind == "cells" else "program.py")
        file.write_text(text := KINDS[kind][0](size))
        cost = measure(FIX, file.parent, scratch)
        if kind != "branches" and size > 1 and file.read_text() == text:
            sys.exit(f"autofix did not edit {size} {kind}")
    return cost.cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=KINDS, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    given, worst = parser.parse_args(), 0.0
    print(f"{'Seconds of CPU':<16}{'n':>6}{'start-up':>10}{'at n':>8}{'at 10n':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for kind in given.only or KINDS:
            n = KINDS[kind][1]
            cpu_seconds(kind, 2, scratch)
            rounds = [
                [cpu_seconds(kind, size, scratch) for size in (1, n, 10 * n)]
                for _ in range(given.rounds)
            ]
            start, once, tenfold = map(min, zip(*rounds, strict=True))
            # Below a tenth of a second, the noise of start-up would decide the ratio.
            ratio = (tenfold - start) / max(once - start, 0.1)
            print(f"{kind:<16}{n:6}{start:10.2f}{once:8.2f}{tenfold:8.2f}{ratio:8.1f}", flush=True)
            worst = max(worst, ratio)
    return int(worst > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
