"""Sees every tensor operation through a dispatch mode, and enters what matters in the access log.

It sets no `saved_tensors_hooks`: they would switch torch's own version check off.
"""

import atexit
import importlib
import sys
import threading
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator

from . import layers
from .failures import reporter
from .history import USE, WRITE, AccessLog
from .kinds import fault_kind
from .operations import OperationLogger, Schema
from .patching import wrap
from .refusals import explain_refusal, explain_stale_view
from .saves import explain_saved
from .session import harmless, note_trouble, settings
from .training import BackwardCall, Observer

torch: Any = sys.modules["torch"]
dispatch: Any = importlib.import_module("torch.utils._python_dispatch")
Tensor = torch.Tensor


class _Mode(dispatch.TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it imports it, which takes seconds. Traced runs do not compile.

    def __init__(self, logger: OperationLogger) -> None:
        super().__init__()
        self.logger = logger
        self.schemas: Dict[int, Schema] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        __tracebackhide__ = True
        kwargs = kwargs or {}
        schema = self.schemas.get(id(func))
        if schema is None:
            schema = self.schemas[id(func)] = Schema(func)
        try:
            result = schema.run(*args, **kwargs)
        except Exception as error:
            with harmless():
                origins = self.logger.origins.behind(it for _, it in schema.tensors(args, kwargs))
                operands = schema.describe(args, kwargs)
                reporter.details(error).update(op=schema.op, operands=operands, origins=origins)
            raise
        try:
            caller = sys._getframe().f_back
            if caller is not None:
                self.logger.ran(schema, args, kwargs, result, caller)
        except Exception as error:
            note_trouble(error)
        return result


class Tracer(Observer):
    def __init__(self) -> None:
        self.log = AccessLog()
        self._logger = OperationLogger(self.log)
        self._mode = _Mode(self._logger)
        reporter.origins = self._logger.origins.behind
        layers.install()
        reporter.untraced = self._paused
        reporter.explain = lambda *failure: explain_refusal(self.log, *failure)
        wrap(torch.autograd.function.FunctionCtx, "save_for_backward", self._save_for_backward)
        wrap(torch.optim.Optimizer, "zero_grad", self._zero_grad)
        wrap(threading.Thread, "_bootstrap_inner", self._run_thread)
        dispatch._push_mode(self._mode)
        atexit.register(self._leave)

    def _leave(self) -> bool:
        is_innermost = dispatch._get_current_dispatch_mode() is self._mode
        if is_innermost:
            dispatch._pop_mode()
        return is_innermost

    @contextmanager
    def _paused(self, is_wanted: bool = True) -> Iterator[None]:
        left = is_wanted and self._leave()
        try:
            yield
        finally:
            if left:
                dispatch._push_mode(self._mode)

    def _zero_grad(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """Runs the default `zero_grad` untraced. It writes no tensor, and is slow under a mode."""
        __tracebackhide__ = True
        with self._paused(not (args[1:] or kwargs)):
            return original(*args, **kwargs)

    def _run_thread(self, original: Any, thread: Any) -> None:
        # A daemon thread that is inside the mode when Python exits aborts the process.
        if thread.daemon and not settings["thorough"]:
            original(thread)
            return
        dispatch._push_mode(self._mode)
        try:
            original(thread)
        finally:
            self._leave()

    def _save_for_backward(self, original: Any, context: Any, *tensors: Any) -> None:
        original(context, *tensors)
        with harmless():
            caller = sys._getframe(2)
            call_path = self.log.call_path("save_for_backward", caller, True)
            node = context._sequence_nr() if hasattr(context, "_sequence_nr") else -1
            for index, tensor in enumerate(tensors):
                if isinstance(tensor, Tensor):
                    self._logger.enter(call_path, USE, str(index), tensor, caller, node)

    def backward(self, call: BackwardCall, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        self._logger.in_backward += 1
        try:
            # Two thirds of all operations run here, and they hardly ever are at fault.
            with self._paused(not (call.create_graph or settings["thorough"])):
                return run()
        except RuntimeError as error:
            details = reporter.details(error)
            kind = None if "fault" in details else fault_kind(str(error))
            with harmless(), self._paused():
                if kind == "view-base":
                    details["fault"] = explain_stale_view(self.log, str(error), call.roots)
                elif kind == "saved":
                    details["fault"] = explain_saved(self.log, str(error), call.roots)
            raise
        finally:
            self._logger.in_backward -= 1

    def step(self, optimizer: Any, has_closure: bool, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        if has_closure or self._logger.in_step:
            self._logger.in_step += 1
            try:
                return run()
            finally:
                self._logger.in_step -= 1
        # A step is many small operations, and the versions tell what they wrote.
        try:
            groups = optimizer.param_groups
            before = [(each, each._version) for group in groups for each in group["params"]]
        except Exception as error:
            before = []
            note_trouble(error)
        self._logger.in_step += 1
        try:
            with self._paused():
                result = run()
        finally:
            self._logger.in_step -= 1
        with harmless():
            call_path = self.log.call_path("step", sys._getframe(), False)
            call_path.in_optimizer = True
            for parameter, version in before:
                ahead = version - parameter._version
                if ahead:
                    self._logger.enter(call_path, WRITE, "", parameter, None, 0, ahead)
        return result
