"""Sees which watched lines run, and in a thorough run every exception in the project's code."""

import atexit
import dis
import sys
import threading
from types import FrameType
from typing import Any, Dict, Set, Tuple

from .failures import reporter
from .places import in_project, real_path
from .session import emit, flag, settings

_CONTROL_FLOW = (StopIteration, StopAsyncIteration)


class _Watcher:
    def __init__(self) -> None:
        self.pending = {path: set(lines) for path, lines in settings["watch"].items()}
        self.thorough = settings["thorough"]
        self.dull_files: Set[str] = set()
        self.raised: Set[Tuple[str, int, type]] = set()
        self.lines_of: Dict[Tuple[str, Any], Set[int]] = {}

    def called(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        name = code.co_filename
        if name in self.dull_files:
            return None
        if self.thorough and in_project(name):
            return self.ran
        pending = self.pending.get(real_path(name))
        if not pending:
            self.dull_files.add(name)
            return None
        if (name, code) not in self.lines_of:
            self.lines_of[name, code] = {line for _, line in dis.findlinestarts(code) if line}
        return None if pending.isdisjoint(self.lines_of[name, code]) else self.ran

    def ran(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            path = real_path(frame.f_code.co_filename)
            if frame.f_lineno in self.pending.get(path, ()):
                self.pending[path].discard(frame.f_lineno)
                emit("reached", path=path, line=frame.f_lineno)
        elif event == "exception" and self.thorough:
            _, error, entry = argument
            origin = (frame.f_code.co_filename, frame.f_lineno, type(error))
            if isinstance(error, SystemExit) and error.code:
                reporter.report(error.__context__, "fatal")
            elif origin not in self.raised and not isinstance(error, _CONTROL_FLOW):
                self.raised.add(origin)
                reporter.saw(error.with_traceback(entry))
        return self.ran

    def check_not_displaced(self) -> None:
        if sys.gettrace() != self.called:
            flag("displaced")
        sys.settrace(None)


def install() -> None:
    if settings["watch"] or settings["thorough"]:
        watcher = _Watcher()
        atexit.register(watcher.check_not_displaced)
        threading.settrace(watcher.called)
        sys.settrace(watcher.called)
