"""Sees every tensor operation through a dispatch mode, and enters what matters in the ledger.

It sets no `saved_tensors_hooks`: they would switch torch's own version check off.
"""

import atexit
import importlib
import itertools
import sys
import threading
from contextlib import contextmanager
from types import FrameType
from typing import Any, Callable, Dict, Iterator, List, Tuple

from . import layers
from .failures import reporter
from .faults import explain_refusal, explain_saved
from .history import READ, USE, VERSIONS_KEPT, VIEW, WRITE, Ledger, Site
from .kinds import fault_kind
from .origins import Origins
from .patching import wrap
from .places import outwards
from .session import harmless, note_trouble, settings
from .training import Backward, Observer, tensors_in
from .values import describe_all

torch: Any = sys.modules["torch"]
dispatch: Any = importlib.import_module("torch.utils._python_dispatch")
Tensor = torch.Tensor
# The number that the next backward node will get. torch 2.0 does not tell.
_next_node = getattr(torch._C._autograd, "_get_sequence_nr", lambda: 0)

Operands = List[Tuple[str, Any]]


class _Schema:
    def __init__(self, func: Any) -> None:
        self.func = func  # Keeps its address taken.
        schema = getattr(func, "_schema", None)
        arguments = schema.arguments if schema else []
        self.op = schema.name.split("::")[-1] if schema else str(func)
        self.names = [argument.name for argument in arguments]
        aliased = [argument for argument in arguments if argument.alias_info]
        self.written = {argument.name for argument in aliased if argument.alias_info.is_write}
        self.is_view = bool(aliased) and not self.written and self.op != "lift_fresh"

    def arguments(self, args: Any, kwargs: Any) -> Operands:
        return [*zip(self.names, args), *kwargs.items()]


class _Mode(dispatch.TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it imports it, which takes seconds. Traced runs do not compile.

    def __init__(self, tracer: "Tracer") -> None:
        super().__init__()
        self.tracer = tracer
        self.schemas: Dict[int, _Schema] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        __tracebackhide__ = True
        kwargs = kwargs or {}
        schema = self.schemas.get(id(func))
        if schema is None:
            schema = self.schemas[id(func)] = _Schema(func)
        try:
            result = func(*args, **kwargs)
        except Exception as error:
            with harmless():
                given = _flat(schema.arguments(args, kwargs))
                origins = self.tracer.origins.behind(value for _, value in given)
                operands = describe_all(given)
                reporter.details(error).update(op=schema.op, operands=operands, origins=origins)
            raise
        try:
            caller = sys._getframe().f_back
            if caller is not None:
                self.tracer.ran(schema, args, kwargs, result, caller)
        except Exception as error:
            note_trouble(error)
        return result


def _flat(arguments: Operands) -> Operands:
    flat = list(arguments)
    for name, value in arguments:
        if isinstance(value, (list, tuple)):
            flat += [(f"{name}[{index}]", item) for index, item in enumerate(tensors_in(value))]
    return flat


class Tracer(Observer):
    def __init__(self) -> None:
        self.ledger = Ledger()
        self.origins = Origins(self.ledger)
        reporter.origins = self.origins.behind
        layers.install()
        self._clock = itertools.count(1)
        self._in_step = self._in_backward = 0
        self._mode = _Mode(self)
        reporter.untraced = self.paused
        reporter.explain = lambda *failure: explain_refusal(self.ledger, *failure)
        wrap(torch.autograd.function.FunctionCtx, "save_for_backward", self._save_for_backward)
        wrap(threading.Thread, "_bootstrap_inner", self._run_thread)
        dispatch._push_mode(self._mode)
        atexit.register(self._leave)

    def _leave(self) -> bool:
        is_innermost = dispatch._get_current_dispatch_mode() is self._mode
        if is_innermost:
            dispatch._pop_mode()
        return is_innermost

    @contextmanager
    def paused(self, wanted: bool = True) -> Iterator[None]:
        left = wanted and self._leave()
        try:
            yield
        finally:
            if left:
                dispatch._push_mode(self._mode)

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

    def ran(self, schema: _Schema, args: Any, kwargs: Any, result: Any, caller: FrameType) -> None:
        if schema.op in self.origins.watched:
            self.origins.ran(schema.op, args, kwargs, result, caller)
        operands = []
        needs_grad = False
        for name, value in schema.arguments(args, kwargs):
            if isinstance(value, Tensor):
                operands.append((name, value))
                needs_grad = needs_grad or value.requires_grad
            elif type(value) is list and value and type(value[0]) is not int:
                for item in value:
                    if isinstance(item, Tensor):
                        operands.append((name, item))
                        needs_grad = needs_grad or item.requires_grad
        if not operands:
            return
        grad_enabled = torch.is_grad_enabled()
        if schema.is_view:
            site = self.ledger.site(schema.op, caller, grad_enabled)
            for view in _results(result):
                self._enter(site, VIEW, "result", view, link=operands[0][1]._cdata)
            return
        is_recorded = grad_enabled and needs_grad
        if not is_recorded:
            operands = [
                each for each in operands if self._matters(each[1], each[0] in schema.written)
            ]
            if not operands:
                return
        site = self.ledger.site(schema.op, caller, grad_enabled)
        node = _next_node() - 1
        for name, tensor in operands:
            if name in schema.written:
                self._enter(site, WRITE, name, tensor, caller)
                site.in_optimizer = self._in_step > 0 and _is_parameter(tensor) and not grad_enabled
                site.in_backward = self._in_backward > 0
                if site.operands is None:
                    site.operands = describe_all(_flat(schema.arguments(args, kwargs)))
                    site.layer_built = layers.where_built(outwards(caller))
            else:
                self._enter(site, USE if is_recorded else READ, name, tensor, caller, node)
        if is_recorded:
            # The version of what was written rises only after the mode has returned.
            for tensor in _results(result):
                self._enter(site, USE, "result", tensor, None, node, 1 if schema.written else 0)

    def _matters(self, tensor: Any, is_written: bool) -> bool:
        try:
            history = self.ledger.histories.get(tensor.untyped_storage()._cdata)
        except (RuntimeError, ValueError):
            return False
        return history is not None and (is_written or history.is_written)

    def _enter(
        self,
        site: Site,
        role: str,
        argument: str,
        tensor: Any,
        caller: Any = None,
        link: int = 0,
        ahead: int = 0,
    ) -> None:
        try:
            storage = tensor.untyped_storage()
            version = tensor._version + ahead
            passage = (next(self._clock), version, tensor._cdata, tensor.shape, tensor.dtype, link)
        except (RuntimeError, ValueError):  # Sparse, nested and inference tensors.
            return
        history = self.ledger.histories.get(storage._cdata) or self.ledger.open(storage)
        if role is WRITE:
            history.is_written = True
        if caller is not None and argument not in site.holders:
            site.find_holders(argument, storage._cdata, caller)
        kept = history.passages.get((site, role, argument))
        if kept is None:
            history.passages[site, role, argument] = [passage]
        elif kept[-1][1:3] == passage[1:3]:
            kept[-1] = passage
        else:
            kept.append(passage)
            if len(kept) > VERSIONS_KEPT:
                del kept[0]

    def _save_for_backward(self, original: Any, context: Any, *tensors: Any) -> None:
        original(context, *tensors)
        with harmless():
            caller = sys._getframe(2)
            site = self.ledger.site("save_for_backward", caller, True)
            node = context._sequence_nr() if hasattr(context, "_sequence_nr") else -1
            for index, tensor in enumerate(tensors):
                if isinstance(tensor, Tensor):
                    self._enter(site, USE, str(index), tensor, caller, node)

    def backward(self, call: Backward, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        self._in_backward += 1
        try:
            # Two thirds of all operations run here, and they hardly ever are at fault.
            with self.paused(not (call.create_graph or settings["thorough"])):
                return run()
        except RuntimeError as error:
            details = reporter.details(error)
            if fault_kind(str(error)) == "saved" and "fault" not in details:
                with harmless(), self.paused():
                    fault, *others = explain_saved(self.ledger, str(error), call.roots)
                    details.update(fault=fault, other_faults=others)
            raise
        finally:
            self._in_backward -= 1

    def step(self, optimizer: Any, has_closure: bool, run: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        if has_closure or self._in_step:
            self._in_step += 1
            try:
                return run()
            finally:
                self._in_step -= 1
        # A step is many small operations, and the versions tell what they wrote.
        before = []
        with harmless():
            groups = optimizer.param_groups
            before = [(each, each._version) for group in groups for each in group["params"]]
        self._in_step += 1
        try:
            with self.paused():
                result = run()
        finally:
            self._in_step -= 1
        with harmless():
            site = self.ledger.site("step", sys._getframe(), False)
            site.in_optimizer = True
            for parameter, version in before:
                if parameter._version != version:
                    self._enter(site, WRITE, "", parameter, ahead=version - parameter._version)
        return result


def _is_parameter(tensor: Any) -> bool:
    return bool(tensor.requires_grad and tensor.is_leaf)


def _results(result: Any) -> List[Any]:
    return [result] if isinstance(result, Tensor) else tensors_in(result)
