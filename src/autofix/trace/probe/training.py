"""Follows backward passes and optimizer steps, and stops the program at the step limit."""

import atexit
import sys
import weakref
from typing import Any, Callable, Dict, Iterator, List, Tuple

from .failures import reporter
from .patching import wrap
from .places import project_stack
from .session import emit, flag, harmless, settings, wait_to_be_stopped
from .values import is_tensor

torch: Any = sys.modules["torch"]
_are_transforms_active = getattr(torch._C, "_are_functorch_transforms_active", bool)

# How much longer a program may go on while one of its optimizers lags, as a GAN's generator does.
_PATIENCE = 10
# How many backward passes may go to one step before the optimizer is taken to be unused.
_MOST_ACCUMULATED = 128


class BackwardCall:
    """The arguments of one call of `backward` or `autograd.grad`."""

    def __init__(self, name: str, args: Tuple[Any, ...], kwargs: Dict[str, Any]) -> None:
        self.accumulates = name == "backward"
        names = ["tensors", "grad_tensors"] if self.accumulates else ["outputs", "inputs", "_"]
        given = dict(zip([*names, "retain_graph", "create_graph"], args), **kwargs)
        self.roots = tensors_in(given.get(names[0]))
        self.create_graph = bool(given.get("create_graph"))
        self.is_nested = False
        self.step = 0


def tensors_in(value: Any) -> List[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    return list(filter(is_tensor, value if isinstance(value, (list, tuple)) else [value]))


def _has_values(tensor: Any) -> bool:
    """Whether a tensor is real, and not a placeholder of `torch.compile` or `torch.func`."""
    is_transformed = _are_transforms_active()
    is_fake = type(tensor).__module__.startswith("torch._subclasses")
    return not (is_transformed or is_fake or tensor.device.type == "meta")


def graph_of(roots: List[Any]) -> Iterator[Any]:
    seen = set()
    pending = [root.grad_fn for root in roots]
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            yield node
            pending.extend(following for following, _ in node.next_functions)


class Observer:
    """An observer gets each backward pass and each optimizer step, and has to run it."""

    def backward(self, call: BackwardCall, run: Callable[[], Any]) -> Any:
        return run()

    def step(self, optimizer: Any, has_closure: bool, run: Callable[[], Any]) -> Any:
        return run()


class _Progress:
    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self.steps_of: Any = weakref.WeakKeyDictionary()
        self.in_backward = self.in_step = self.most_steps = 0
        self.restart()

    def restart(self) -> None:
        self.steps_of.clear()
        self.steps = self.calls = self.passes = self.waiting = 0
        self.has_optimizer = self.has_begun = False

    def backward(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        call = BackwardCall(original.__name__, args, kwargs)
        if not all(map(_has_values, call.roots)):
            return original(*args, **kwargs)
        call.is_nested = self.in_backward > 0
        if not self.has_begun:
            self.has_begun = True
            flag("training")
        by_hand = not (self.has_optimizer or call.is_nested or call.create_graph)
        limit = settings["steps"]
        if limit and (
            self.passes >= limit if by_hand else self.waiting >= limit * _MOST_ACCUMULATED
        ):
            _stop()
        self.waiting += self.has_optimizer and not (self.steps or call.is_nested)
        call.step = (self.steps if self.has_optimizer else self.passes) + 1
        self.in_backward += 1
        try:
            result = self.observer.backward(call, lambda: original(*args, **kwargs))
        except RuntimeError as error:
            reporter.saw(error)
            raise
        finally:
            self.in_backward -= 1
        if by_hand:
            self.passes += 1
            self._count(self.passes)
        return result

    def made(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> None:
        __tracebackhide__ = True
        original(optimizer, *args, **kwargs)
        self.has_optimizer = True
        kind = type(optimizer)
        self.steps_of.setdefault(optimizer, 0)
        if not getattr(kind.step, "_autofix_counts", False):
            wrap(kind, "step", self.step)
            kind.step._autofix_counts = True

    def step(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        has_closure = any(map(callable, [*args, *kwargs.values()]))
        count = self.steps_of.get(optimizer, 0) + 1
        self.in_step += 1
        try:
            result = self.observer.step(
                optimizer, has_closure, lambda: original(optimizer, *args, **kwargs)
            )
        finally:
            self.in_step -= 1
        self.has_optimizer = True
        self.steps_of[optimizer] = count
        if not self.in_step:
            self._stepped()
        return result

    def _count(self, steps: int) -> None:
        self.most_steps = max(self.most_steps, steps)
        # A report costs as much as a small step, so a long run is counted in hundreds.
        if steps < 100 or steps % 100 == 0 or steps == settings["steps"]:
            self.report_steps()

    def report_steps(self) -> None:
        emit("step", count=self.most_steps)

    def _stepped(self) -> None:
        self.calls += 1
        counts = list(self.steps_of.values())
        self.steps = max(counts)
        self._count(self.steps)
        limit = settings["steps"]
        if limit and (min(counts) >= limit or self.calls >= limit * len(counts) * _PATIENCE):
            _stop()


def _stop() -> None:
    __tracebackhide__ = True
    if reporter.in_test:
        flag("cut")
        reason = "autofix stopped this test at the step limit"
        if "_pytest.runner" in sys.modules:
            sys.modules["_pytest.outcomes"].skip(reason)
        raise sys.modules["unittest.case"].SkipTest(reason)
    with harmless():
        emit("stop", stack=project_stack())
    wait_to_be_stopped()


def install(observer: Observer) -> None:
    progress = _Progress(observer)
    wrap(torch.autograd, "backward", progress.backward)
    wrap(torch.autograd, "grad", progress.backward)
    wrap(torch.optim.Optimizer, "__init__", progress.made)
    wrap(torch.optim.Optimizer, "__setstate__", progress.made)
    atexit.register(progress.report_steps)
    reporter.on_test = progress.restart
