"""Installs the parts of the probe: some at once, the others when the program imports torch."""

import random
from typing import Any

from . import failures, lines, sources
from .patching import after_import
from .session import emit, note, register, settings

_SEED = 0


def start() -> None:
    register()
    sources.install()
    if settings["mode"] == "plain":
        return
    failures.install()
    # Each library is seeded as it loads, so whatever seed the program sets comes later and wins.
    random.seed(_SEED)
    after_import("numpy.random", lambda module: module.seed(_SEED))
    after_import("torch", _torch_loaded)
    lines.install()


def _torch_loaded(torch: Any) -> None:
    from . import checkpoints, training

    version = str(torch.__version__)
    emit("torch", version=version)
    torch.manual_seed(_SEED)
    checkpoints.install()
    mode = settings["mode"]
    is_modern = int(version.split(".")[0]) >= 2
    if mode == "trace" and is_modern:
        from .tracer import Tracer

        training.install(Tracer())
    elif mode == "trace":
        note(f"torch {version} cannot be traced: finding an in-place write needs torch 2.0.")
        training.install(training.Observer())
    else:
        from .recorder import Recorder

        training.install(Recorder())
    if mode == "reference" and is_modern:
        from . import reference

        reference.install()
