"""Follows the tensors whose dtype is not what old releases gave, to name their line later."""

from types import FrameType
from typing import Any, Dict, FrozenSet, Iterable, List

from .history import AccessLog, CallPath
from .values import dtype_name, is_tensor, storage_id

_PROMOTING = frozenset({"div", "clamp", "clamp_min", "clamp_max"})
# On integers these give integers, so the result has its dtype only through the origin.
_PASSING = _PROMOTING | frozenset(
    """add sub rsub mul neg abs remainder fmod floor_divide cat stack clone repeat index gather
    index_select masked_select where minimum maximum flip sum _to_copy""".split()
)
_MAKING = {"full": "int64", "bitwise_not": "uint8"}
_MOST_ORIGINS = 8


class Origins:
    def __init__(self, log: AccessLog) -> None:
        self._log = log
        self.watched = _PROMOTING | set(_MAKING)
        """The operations that `ran` has to see."""

    def ran(self, op: str, args: Any, kwargs: Any, result: Any, caller: FrameType) -> None:
        if not is_tensor(result) or result.requires_grad:
            return
        if op in _MAKING:
            if dtype_name(result.dtype) == _MAKING[op]:
                self._mark(result, frozenset({self._log.call_path(op, caller, True)}))
            return
        if not result.is_floating_point():
            return
        given = [*args, *kwargs.values()]
        given = [it for each in given for it in (each if type(each) is list else [each])]
        # A bound is the one place where a float did not make the result a float.
        given = given[:1] if op.startswith("clamp") else given
        floats = [
            it for it in given if type(it) is float or (is_tensor(it) and it.is_floating_point())
        ]
        inherited = [self._of(each) for each in floats]
        if not all(inherited):
            return
        call_paths: FrozenSet[CallPath] = frozenset().union(*inherited)
        if op == "div" or (op in _PROMOTING and not floats):
            call_paths |= {self._log.call_path(op, caller, True)}
        if 0 < len(call_paths) <= _MOST_ORIGINS:
            self._mark(result, call_paths)
            self.watched = _PASSING | set(_MAKING)

    def _of(self, value: Any) -> FrozenSet[CallPath]:
        history = self._log.histories.get(storage_id(value) or 0) if is_tensor(value) else None
        return history.origins if history else frozenset()

    def _mark(self, tensor: Any, call_paths: FrozenSet[CallPath]) -> None:
        storage = tensor.untyped_storage()
        (self._log.histories.get(storage._cdata) or self._log.open(storage)).origins = call_paths

    def behind(self, values: Iterable[Any]) -> List[Dict[str, Any]]:
        call_paths = {call_path for value in values for call_path in self._of(value)}
        found = [{"op": call_path.op, "stack": call_path.stack("")} for call_path in call_paths]
        return sorted(found, key=repr)
