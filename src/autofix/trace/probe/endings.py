"""Reports that this Python has started, and with which status it ends.

A shell may hide that status, as behind `| tee`. A process that is killed leaves none.
"""

import atexit
import os
import sys
from contextlib import suppress
from typing import Any, Iterator, List

from .patching import wrap, wrap_builtin
from .places import in_project
from .session import emit, own_file, settings


def install() -> None:
    open(own_file(".status"), "wb").close()
    arguments = getattr(sys, "orig_argv", ["", *getattr(sys, "argv", [])])[1:]
    log = os.path.realpath("/proc/self/fd/2")
    is_own = _runs_the_project(arguments)
    emit("start", arguments=arguments, in_project=is_own, log=log, beside=list(_running()))
    for name in ("kill", "killpg"):
        wrap_builtin(os, name, _dismiss)
    wrap_builtin(os, "_exit", _exit_at_once)
    for name in ("execv", "execve"):
        wrap_builtin(os, name, _hand_over)
    try:
        _have_libc_report()
    except (ImportError, OSError, AttributeError):
        _report_last_exit_call()


def _runs_the_project(arguments: List[str]) -> bool:
    script = getattr(sys, "argv", [""])[0]
    if script == "-m" and "-m" in arguments[:-1]:
        module = arguments[arguments.index("-m") + 1].replace(".", os.sep)
        # A module is looked up as its file, since to import its package would run that.
        files = (module + ".py", os.path.join(module, "__main__.py"))
        return any(in_project(os.path.join(it, file)) for it in ["", *sys.path] for file in files)
    is_mistyped = script.endswith(".py") and not os.path.exists(script)
    return is_mistyped or (bool(script) and in_project(script))


def _running() -> Iterator[int]:
    for name in os.listdir(settings["reports"]):
        with suppress(OSError):
            if name.endswith(".status"):
                pid = int(name.partition(".")[0])
                os.kill(pid, 0)
                yield pid


def _dismiss(original: Any, pid: int, number: int) -> None:
    """Notes that the program signals another process, so that this one's end is no failure."""
    __tracebackhide__ = True
    if number and pid != os.getpid():
        emit("dismissal", target=pid)
    original(pid, number)


def _report(status: Any) -> None:
    code = status if isinstance(status, int) else int(status is not None)
    with suppress(OSError), open(own_file(".status"), "ab") as file:
        file.write(bytes([code % 256]))


def _have_libc_report() -> None:
    """Has glibc write the exit status through `fputc`, as `atexit` is not told it."""
    import ctypes

    libc = ctypes.CDLL(None)
    on_exit, libc.fopen.restype = libc.on_exit, ctypes.c_void_p
    stream = libc.fopen(os.fsencode(own_file(".status")), b"ae")
    if not stream:
        raise OSError("the status file cannot be opened")
    on_exit(libc.fputc, ctypes.c_void_p(stream))


def _report_last_exit_call() -> None:
    """Reports the status of the last `sys.exit` where there is no glibc. It misses `SystemExit`."""
    statuses: List[Any] = [0]

    def exit(original: Any, status: Any = None) -> None:
        __tracebackhide__ = True
        statuses[0] = status
        original(status)

    wrap(sys, "exit", exit)
    atexit.register(lambda: _report(1 if hasattr(sys, "last_value") else statuses[0]))


def _exit_at_once(original: Any, status: int) -> None:
    _report(status)
    original(status)


def _hand_over(original: Any, *args: Any, **kwargs: Any) -> None:
    __tracebackhide__ = True
    _report(0)
    original(*args, **kwargs)
