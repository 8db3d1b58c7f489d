"""Starts the `python main.py` of `autofix run` as a fork of this process, which has torch loaded.

The probe, the supervision and the reports are the real ones. Only the start is a second faster.
"""

import os
import runpy
import signal
import sys
from contextlib import suppress
from pathlib import Path

import programs
from autofix.trace import processes


def use_forks(monkeypatch):
    monkeypatch.setattr(processes, "_start", _Fork)


class _Fork:
    """As much of `Popen` as the supervisor needs."""

    def __init__(self, command, environment):
        reading, writing = os.pipe()
        self.returncode, self.pid = None, os.fork()
        if self.pid == 0:
            try:
                _become(command[1:], environment, writing)
            finally:
                os._exit(70)
        os.close(writing)
        self.stdout = os.fdopen(reading, "rb")

    def poll(self, flags=os.WNOHANG):
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, flags)
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stdout.close()
        self.poll(0)


def _become(arguments, environment, output):
    os.setsid()
    os.dup2(output, 1)
    os.closerange(3, 1024)  # The guard waits for its pipe to close.
    signal.alarm(120)
    os.environ.update(environment)
    sys.stdout = sys.stderr = os.fdopen(1, "w", buffering=1)
    sys.excepthook, sys.argv, sys.dont_write_bytecode = sys.__excepthook__, list(arguments), True
    script = Path(arguments[0]).resolve()
    programs._forget_namesakes(script.parent)
    sys.path.insert(0, str(script.parent))
    boot = Path(environment["PYTHONPATH"].split(os.pathsep)[0], "sitecustomize.py")
    runpy.run_path(str(boot), run_name="sitecustomize")
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as stop:
        os._exit(stop.code if isinstance(stop.code, int) else int(stop.code is not None))
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)
