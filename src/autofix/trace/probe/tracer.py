"""Sees every tensor operation through a dispatch mode, and enters what matters in the ledger.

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
from .history import USE, WRITE, Ledger
from .kinds import fault_kind
from .operations import Schema, Scribe
from .patching import wrap
from .refusals import explain_refusal, explain_stale_view
from .saves import explain_saved
from .session import harmless, note_trouble, settings
from .training import Backward, Observer

torch: Any = sys.modules["torch"]
dispatch: Any = importlib.import_module("torch.utils._python_dispatch")
Tensor = torch.Tensor


class _Mode(dispatch.TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it imports it, which takes seconds. Traced runs do not compile.

    def __init__(self, scribe: Scribe) -> None:
        super().__init__()
        self.scribe = scribe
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
                origins = self.scribe.origins.behind(it for _, it in schema.tensors(args, kwargs))
                operands = schema.describe(args, kwargs)
                reporter.details(error).update(op=schema.op, operands=operands, origins=origins)
            raise
        try:
            caller = sys._getframe().f_back
            if caller is not None:
                self.scribe.ran(schema, args, kwargs, result, caller)
        except Exception as error:
            note_trouble(error)
        return result


class Tracer(Observer):
    def __init__(self) -> None:
        self.ledger = Ledger()
        self._scribe = Scribe(self.ledger)
        self._mode = _Mode(self._scribe)
        reporter.origins = self._scribe.origins.behind
        layers.install()
        reporter.untraced = self.paused
        reporter.explain = lambda *failure: explain_refusal(self.ledger, *failure)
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
    def paused(self) -> Iterator[None]:
        left = self._leave()
        try:
            yield
        finally:
            if left:
                dispatch._push_mode(self._mode)

    def _untraced(self, run: Callable[..., Any], *args: Any) -> Any:
        """As `paused`, for what happens in every step, where a context manager's cost shows."""
        __tracebackhide__ = True
        left = self._leave()
        try:
            return run(*args)
        finally:
            if left:
                dispatch._push_mode(self._mode)

    def _zero_grad(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        """By default it writes no tensor, but its profiler calls are slow under a mode."""
        __tracebackhide__ = True
        return original(*args, **kwargs) if args[1:] or kwargs else self._untraced(original, *args)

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
            site = self.ledger.site("save_for_backward", caller, True)
            node = context._sequence_nr() if hasattr(context, "_sequence_nr") else -1
            for index, tensor in enumerate(tensors):
                if isinstance(tensor, Tensor):
                    self._scribe.enter(site, USE, str(index), tensor, caller, node)

    def backward(self, call: Backward, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        self._scribe.in_backward += 1
        try:
            # Two thirds of all operations run here, and they hardly ever are at fault.
            return run() if call.create_graph or settings["thorough"] else self._untraced(run)
        except RuntimeError as error:
            details = reporter.details(error)
            kind = None if "fault" in details else fault_kind(str(error))
            with harmless(), self.paused():
                if kind == "view-base":
                    details["fault"] = explain_stale_view(self.ledger, str(error), call.roots)
                elif kind == "saved":
                    details["fault"] = explain_saved(self.ledger, str(error), call.roots)
            raise
        finally:
            self._scribe.in_backward -= 1

    def step(self, optimizer: Any, has_closure: bool, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        if has_closure or self._scribe.in_step:
            self._scribe.in_step += 1
            try:
                return run()
            finally:
                self._scribe.in_step -= 1
        # A step is many small operations, and the versions tell what they wrote.
        try:
            groups = optimizer.param_groups
            before = [(each, each._version) for group in groups for each in group["params"]]
        except Exception as error:
            before = []
            note_trouble(error)
        self._scribe.in_step += 1
        try:
            result = self._untraced(run)
        finally:
            self._scribe.in_step -= 1
        with harmless():
            site = self.ledger.site("step", sys._getframe(), False)
            site.in_optimizer = True
            for parameter, version in before:
                ahead = version - parameter._version
                if ahead:
                    self._scribe.enter(site, WRITE, "", parameter, None, 0, ahead)
        return result
