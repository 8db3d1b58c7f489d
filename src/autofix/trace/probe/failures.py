"""Notices the program's exceptions, wherever they end up, and reports each once."""

import atexit
import os
import sys
import threading
import traceback
from contextlib import ExitStack, suppress
from types import FrameType
from typing import Any, Callable, ContextManager, Dict, List, Optional, Tuple

from .kinds import fault_kind
from .names import named_by_statement
from .patching import after_import, wrap
from .places import in_project, is_probe, outwards, place, real_path
from .session import emit, flag, harmless
from .values import describe_all

StackEntry = Tuple[FrameType, int, int]
"""A frame, with the instruction and the line at which the exception passed it."""

_MOST_HANDLED = 200
_DETAILS = "_autofix_details"


class Reporter:
    def __init__(self) -> None:
        # The tracer replaces these three.
        self.explain: Optional[Callable[[str, str, List[StackEntry]], Dict[str, Any]]] = None
        self.untraced: Callable[[], ContextManager[Any]] = ExitStack
        self.origins: Callable[[Any], List[Dict[str, Any]]] = lambda values: []
        self.in_test = False
        self.on_test: Callable[[], None] = lambda: None
        self._count = 0

    def details(self, error: BaseException) -> Dict[str, Any]:
        """What is known of an exception so far. It travels on the exception."""
        known: Dict[str, Any] = vars(error).setdefault(_DETAILS, {})
        return known

    def saw(self, error: BaseException) -> None:
        """Reports an exception in flight, unless a test is running, which may expect it."""
        if not self.in_test:
            self.report(error)

    def report(self, error: Optional[BaseException], fate: str = "handled") -> None:
        """Reports an exception as `handled`, `fatal` (the program gave up) or `uncaught`."""
        with harmless(), self.untraced():
            for _ in range(10):
                if not isinstance(error, Exception):
                    return
                self._report_one(error, fate)
                cause = error.__cause__
                fate = "cause" if cause is not None and fate != "handled" else "handled"
                error = cause or error.__context__

    def _report_one(self, error: Exception, fate: str) -> None:
        details = self.details(error)
        if "id" not in details:
            message = str(error)
            kind = fault_kind(message) if isinstance(error, RuntimeError) else None
            if fate == "handled" and self._count >= _MOST_HANDLED * (2 if kind else 1):
                return
            self._count += 1
            details["id"] = f"{os.getpid()}-{self._count}"
            calls = _calls(error)
            if kind and "fault" not in details:
                details["fault"] = {"kind": kind}
                with harmless():
                    if self.explain and calls:
                        details["fault"] = self.explain(kind, message, calls)
            if calls and "origins" not in details:
                with harmless():
                    frame, _, line = calls[-1]
                    details["origins"] = self.origins(named_by_statement(frame, line).values())
            stack = _stack(error, calls)
            emit("failure", type=type(error).__name__, message=message, stack=stack, **details)
        if fate != "handled":
            emit("fate", id=details["id"], fate=fate)


reporter = Reporter()


def _calls(error: BaseException) -> List[StackEntry]:
    entry = error.__traceback__
    callers = outwards(entry.tb_frame.f_back) if entry else ()
    found = [(frame, frame.f_lasti, frame.f_lineno) for frame in callers][::-1]
    while entry is not None:
        found.append((entry.tb_frame, entry.tb_lasti, entry.tb_lineno))
        entry = entry.tb_next
    return without_probe(found)[-200:]


def without_probe(calls: List[StackEntry]) -> List[StackEntry]:
    """Drops the probe's frames, and those that run an operation or start an edited script."""
    kept: List[StackEntry] = []
    for call in calls:
        code = call[0].f_code
        if not is_probe(code.co_filename):
            kept.append(call)
        elif code.co_name == "__torch_dispatch__":
            break
        elif code.co_name == "run_main":
            kept = []
    return kept


def _stack(error: BaseException, calls: List[StackEntry]) -> List[Dict[str, Any]]:
    stack = []
    for index, (frame, instruction, line) in enumerate(calls):
        entry = place(frame.f_code, instruction, line)
        if entry["in_project"] or index == len(calls) - 1:
            with harmless():
                named = named_by_statement(frame, line, all_locals=True)
                entry["values"] = describe_all(named.items())
        stack.append(entry)
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        where = {"path": real_path(error.filename), "line": error.lineno or 1}
        stack.append(dict(where, function="<module>", in_project=in_project(error.filename)))
    return stack


def install() -> None:
    wrap(sys, "excepthook", _uncaught)
    # The program may replace the hook, but Python still keeps the exception here.
    atexit.register(_report_last)
    wrap(sys, "exit", _exit)
    wrap(os, "_exit", _exit)
    wrap(traceback.TracebackException, "__init__", _formatted)
    if hasattr(threading, "excepthook"):
        wrap(threading, "excepthook", _uncaught_in_thread)
    after_import("_pytest.reports", _watch_pytest)
    after_import("_pytest.runner", lambda runner: wrap(runner, "runtestprotocol", _run_test))
    after_import("unittest.case", lambda case: wrap(case.TestCase, "run", _run_test))
    after_import("unittest.result", _watch_unittest)


def _uncaught(original: Any, kind: Any, error: BaseException, entry: Any) -> None:
    reporter.report(error, "uncaught")
    with suppress(AttributeError, TypeError):  # Python 3.6 cannot relink a traceback.
        entry = error.__traceback__ = _as_without_probe(entry)
    original(kind, error, entry)


def _as_without_probe(entry: Any) -> Any:
    entries = []
    while entry is not None:
        entries.append((entry.tb_frame, entry.tb_lasti, entry.tb_lineno))
        kind, entry = type(entry), entry.tb_next
    for call in reversed(without_probe(entries)):
        entry = kind(entry, *call)
    return entry


def _uncaught_in_thread(original: Any, arguments: Any) -> None:
    reporter.report(arguments.exc_value, "uncaught")
    original(arguments)


def _report_last() -> None:
    if "_pytest.runner" not in sys.modules:  # It keeps expected failures there too.
        reporter.report(getattr(sys, "last_value", None), "uncaught")


def _exit(original: Any, *args: Any, **kwargs: Any) -> None:
    __tracebackhide__ = True
    reporter.report(sys.exc_info()[1], "fatal" if args and args[0] else "handled")
    _report_last()
    original(*args, **kwargs)


def _formatted(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
    """Reports an exception that logging, a process pool or a DataLoader worker formats."""
    error = args[1] if len(args) > 1 else None
    entry = getattr(error, "__traceback__", None)
    if entry is not None and (not reporter.in_test or _in_worker()):
        ends_process = entry and entry.tb_frame.f_code.co_name in ("_bootstrap", "_bootstrap_inner")
        reporter.report(error, "uncaught" if ends_process else "handled")
    original(self, *args, **kwargs)


def _in_worker() -> bool:
    processes = sys.modules.get("multiprocessing")
    return bool(processes and processes.current_process()._identity)


def _run_test(original: Any, *args: Any, **kwargs: Any) -> Any:
    was_in_test, reporter.in_test = reporter.in_test, True
    flag("tests")
    reporter.on_test()
    try:
        return original(*args, **kwargs)
    finally:
        reporter.in_test = was_in_test


def _watch_pytest(reports: Any) -> None:
    def made(original: Any, item: Any, call: Any) -> Any:
        report = original(item, call)
        if report.failed and call.excinfo and not item.get_closest_marker("xfail"):
            reporter.report(call.excinfo.value, "fatal")
        return report

    def collected(original: Any, *args: Any, **kwargs: Any) -> Any:
        reporter.report(args[1].value, "fatal")
        return original(*args, **kwargs)

    wrap(reports.TestReport, "from_item_and_call", made)
    after_import("_pytest.nodes", lambda nodes: wrap(nodes.Collector, "repr_failure", collected))


def _watch_unittest(result: Any) -> None:
    def added(original: Any, self: Any, test: Any, info: Any) -> None:
        reporter.report(info[1], "fatal")
        original(self, test, info)

    wrap(result.TestResult, "addError", added)
    wrap(result.TestResult, "addFailure", added)
