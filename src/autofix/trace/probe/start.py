"""Installs the parts of the probe: some at once, the others when the program imports torch."""

import os
import random
import sys
from typing import Any

from . import endings, failures, lines, sources, writes
from .patching import after_import, wrap
from .session import emit, note, register, settings

_SEED = 0


def start() -> None:
    register()
    endings.install()
    writes.install()
    sources.install()
    after_import("subprocess", lambda module: wrap(module.Popen, "__init__", _pass_probe_on))
    if settings["mode"] == "plain":
        return
    failures.install()
    if settings["mode"] == "operations":
        os.environ["PYTORCH_JIT"] = "0"  # TorchScript hides its operations, and refuses wrappers.
    # Each library is seeded as it loads, so whatever seed the program sets comes later and wins.
    random.seed(_SEED)
    after_import("numpy.random", lambda module: module.seed(_SEED))
    after_import("torch", _torch_loaded)
    lines.install()


def _pass_probe_on(original: Any, *args: Any, **kwargs: Any) -> None:
    """Keeps the probe on the PYTHONPATH of a child whose environment the program sets."""
    environment = os.environ if kwargs.get("env") is None else kwargs["env"]
    search = environment.get("PYTHONPATH", "")
    if len(args) < 12 and isinstance(search, str) and settings["boot"] not in search:
        search = os.pathsep.join(filter(None, (settings["boot"], search)))
        kwargs["env"] = dict(environment, PYTHONPATH=search)
    original(*args, **kwargs)


def _torch_loaded(torch: Any) -> None:
    from . import checkpoints, compiling, training

    version = str(torch.__version__)
    emit("torch", version=version, prefix=sys.prefix)
    torch.manual_seed(_SEED)
    compiling.install()
    checkpoints.install()
    mode = settings["mode"]
    is_modern = int(version.split(".")[0]) >= 2
    if mode == "trace" and is_modern:
        from .tracer import Tracer

        training.install(Tracer())
    elif mode == "trace":
        note(f"torch {version} cannot be traced: finding an in-place write needs torch 2.0.")
        training.install(training.Observer())
    elif mode == "operations":
        from . import calls, logbook

        book = logbook.Logbook()
        training.install(book)
        calls.install(book)
    else:
        from .recorder import Recorder

        training.install(Recorder())
    if mode == "reference" and is_modern:
        from . import reference

        reference.install()
