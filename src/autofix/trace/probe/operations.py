"""Decides what of one tensor operation goes into the access log. It runs for every operation."""

import itertools
import sys
from types import FrameType
from typing import Any, Dict, List, Tuple

from .history import READ, USE, VIEW, WRITE, AccessLog, CallPath
from .layers import where_built
from .origins import Origins
from .places import outwards
from .training import tensors_in
from .values import describe_all, is_leaf

torch: Any = sys.modules["torch"]
Tensor, _is_grad_enabled = torch.Tensor, torch.is_grad_enabled
# The number that the next backward node will get. torch 2.0 does not tell.
_next_node = getattr(torch._C._autograd, "_get_sequence_nr", lambda: 0)
# Since torch 2.1 this takes no Python object for the storage.
_storage_address = getattr(torch._C, "_storage_address", lambda it: it.untyped_storage()._cdata)

# Common operations only, to save time. Any other is taken to save all that it touches.
SAVE_NOTHING = set("add add_ sub sub_ rsub neg clone cat stack copy_ _to_copy _unsafe_view".split())
SAVE_NO_RESULT = SAVE_NOTHING | set("mul mm bmm addmm convolution gelu silu embedding".split())


class Schema:
    def __init__(self, func: Any) -> None:
        self.func = func  # Keeps its address taken.
        # A plain overload only passes its arguments on to this.
        self.run = func._op if type(func) is torch._ops.OpOverload else func
        schema = getattr(func, "_schema", None)
        arguments = schema.arguments if schema else []
        self.op = schema.name.split("::")[-1] if schema else str(func)
        self.names = [argument.name for argument in arguments]
        self.tensor_slots = [
            (index, argument.name)
            for index, argument in enumerate(arguments)
            if "Tensor" in str(argument.type)
        ]
        aliased = [argument for argument in arguments if argument.alias_info]
        self.written = {argument.name for argument in aliased if argument.alias_info.is_write}
        self.is_view = bool(aliased) and not self.written and self.op != "lift_fresh"
        self.may_save = self.op not in SAVE_NOTHING
        self.may_save_result = self.op not in SAVE_NO_RESULT

    def tensors(self, args: Any, kwargs: Any) -> List[Tuple[str, Any]]:
        found = []
        for index, name in self.tensor_slots:
            value = args[index] if index < len(args) else kwargs.get(name)
            if isinstance(value, Tensor):
                found.append((name, value))
            elif type(value) is list:
                found += [(name, item) for item in value if isinstance(item, Tensor)]
        return found

    def describe(self, args: Any, kwargs: Any) -> List[Dict[str, Any]]:
        named = [*zip(self.names, args), *kwargs.items()]
        for name, value in list(named):
            if type(value) is list:
                named += [
                    (f"{name}[{at}]", it) for at, it in enumerate(value) if isinstance(it, Tensor)
                ]
        return describe_all(named)


class OperationLogger:
    def __init__(self, log: AccessLog) -> None:
        self.log = log
        self.origins = Origins(log)
        self._histories = log.histories
        self._clock = itertools.count(1)
        self.in_step = self.in_backward = 0

    def ran(self, schema: Schema, args: Any, kwargs: Any, result: Any, caller: FrameType) -> None:
        if schema.op in self.origins.watched:
            self.origins.ran(schema.op, args, kwargs, result, caller)
        grad_enabled = _is_grad_enabled()
        if schema.is_view:
            call_path = self.log.call_path(schema.op, caller, grad_enabled)
            source = getattr(args[0], "_cdata", 0)
            for view in (result,) if isinstance(result, Tensor) else tensors_in(result):
                self.enter(call_path, VIEW, "result", view, None, source)
            return
        operands = schema.tensors(args, kwargs)
        written = schema.written
        is_recorded = grad_enabled and True in [tensor.requires_grad for _, tensor in operands]
        may_save = is_recorded and schema.may_save
        if not may_save:
            operands = [each for each in operands if self._matters(each[1], each[0] in written)]
            if not operands:
                return
        call_path = self.log.call_path(schema.op, caller, grad_enabled)
        node = _next_node() - 1
        for name, tensor in operands:
            if name not in written:
                self.enter(call_path, USE if may_save else READ, name, tensor, caller, node)
        # Writes come second: `x *= x[0]` spoils what it has just saved.
        for name, tensor in operands if written else ():
            if name in written:
                self.enter(call_path, WRITE, name, tensor, caller)
                is_update = not grad_enabled and tensor.requires_grad and is_leaf(tensor)
                call_path.in_optimizer = self.in_step > 0 and is_update
                call_path.in_backward = self.in_backward > 0
                if call_path.operands is None:
                    call_path.operands = schema.describe(args, kwargs)
                    call_path.layer_built = where_built(outwards(caller))
        if is_recorded and schema.may_save_result:
            for tensor in (result,) if isinstance(result, Tensor) else tensors_in(result):
                # The version of what was written rises only after the mode has returned.
                self.enter(call_path, USE, "result", tensor, None, node, 1 if written else 0)

    def _matters(self, tensor: Any, is_written: bool) -> bool:
        """Whether it is a write to what was saved or viewed, or a read after such a write."""
        try:
            history = self._histories.get(_storage_address(tensor))
        except (RuntimeError, ValueError):
            return False
        return history is not None and (is_written or history.is_written)

    def enter(
        self,
        call_path: CallPath,
        role: str,
        argument: str,
        tensor: Any,
        caller: Any = None,
        link: int = 0,
        ahead: int = 0,
    ) -> None:
        try:
            address = _storage_address(tensor)
            history = self._histories.get(address) or self.log.open(tensor.untyped_storage())
            form = (tensor.shape, tensor.dtype) if role is USE else None
            time, version = next(self._clock), tensor._version + ahead
        except (RuntimeError, ValueError):  # Sparse, nested and inference tensors.
            return
        if role is WRITE:
            history.is_written = True
        if caller is not None and argument not in call_path.holders:
            call_path.find_holders(argument, address, caller)
        record = call_path, role, argument, time, version, tensor._cdata, link, form
        history.records.append(record)
        if len(history.records) > history.thin_at:
            history.thin()
