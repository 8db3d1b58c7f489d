"""Runs small programs on the real libraries, each in a fork, so torch is imported only once."""

import importlib
import math
import os
import re
import runpy
import signal
import sys
import tempfile
import traceback
from contextlib import nullcontext
from dataclasses import dataclass

import torch
import torch._dynamo  # Optimizers import it on first use, which takes seconds.

from autograd_oracle import forgiving_autograd
from installed import load_torchvision, load_transformers

NUMBER = re.compile(r"-?\d+\.\d*(?:e[-+]?\d+)?")
SLOW_TO_IMPORT = ("pytorch_lightning", "timm", "pandas", "sklearn", "datasets")
torch.set_num_threads(1)


@dataclass(frozen=True)
class Outcome:
    ok: bool
    stdout: str
    stderr: str

    def prints(self, expected, tolerance=1e-3):
        """True when the text is equal and its decimals agree."""
        if not self.ok or NUMBER.sub("#", self.stdout).split() != NUMBER.sub("#", expected).split():
            return False
        pairs = zip(NUMBER.findall(self.stdout), NUMBER.findall(expected), strict=True)
        return all(
            math.isclose(float(a), float(b), rel_tol=tolerance, abs_tol=tolerance) for a, b in pairs
        )


def run_main(folder, forgiving=False):
    """Runs `main.py` of a folder, seeded. `forgiving` gives a broken program's true gradients."""
    code = b"".join(own.read_bytes() for own in folder.rglob("*.py"))
    if b"transformers" in code:
        load_transformers()
    for name in SLOW_TO_IMPORT:
        is_imported = re.search(rf"(import|from) {name}\b".encode(), code)
        if is_imported and not any(folder.glob(f"{name}*")):
            importlib.import_module(name)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        pid = os.fork()
        if pid == 0:
            status = 1
            try:
                signal.alarm(120)
                sys.stdout, sys.stderr = out, err
                os.chdir(folder)
                sys.dont_write_bytecode = True
                sys.path.insert(0, str(folder))
                sys.argv = ["main.py"]
                _forget_namesakes(folder)
                if b"torchvision" in code:
                    load_torchvision()
                torch.manual_seed(0)
                with forgiving_autograd() if forgiving else nullcontext():
                    runpy.run_path("main.py", run_name="__main__")
                status = 0
            except BaseException:
                traceback.print_exc()
            finally:
                out.flush()
                err.flush()
                os._exit(status)
        ok = os.waitpid(pid, 0)[1] == 0
        out.seek(0)
        err.seek(0)
        return Outcome(ok, out.read(), err.read())


def _forget_namesakes(folder):
    """The program's own modules and packages win over those that the tests have imported."""
    own = {path.stem for path in folder.glob("*.py")}
    own |= {path.parent.name for path in folder.glob("*/__init__.py")}
    for name in [name for name in sys.modules if name.partition(".")[0] in own]:
        del sys.modules[name]
