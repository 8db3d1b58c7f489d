"""Finds the first loss or gradient at which two runs part."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from autofix.trace.observations import BackwardPass, Digest

# Relative to the size of the tensor's elements. Between releases, kernels round differently.
_TOLERANCE = {"float16": 1e-2, "bfloat16": 5e-2}
SAME_RELEASE, OTHER_RELEASE = 1e-4, 2e-3
# A gradient that is 0 on paper is rounding noise, on the scale of the largest one.
_NOISE = 1e-2


@dataclass(frozen=True)
class Difference:
    step: int
    name: str
    """`loss`, or such as `gradient of Net.head.weight[0, 2]`."""
    expected: float | None
    """None where that run has no such value."""
    actual: float | None
    process: str = ""

    def __str__(self) -> str:
        numbers = (self.actual, self.expected)
        actual, expected = ("missing" if it is None else f"{it:.7g}" for it in numbers)
        return (
            f"in {_step(self.step, self.process)} the {self.name} is {actual}, against {expected}"
        )


Passes = Sequence[BackwardPass]
Mismatch = tuple[str, float | None, float | None]


def first_difference(
    expected: Passes, actual: Passes, whole: bool, loose: bool = False
) -> Difference | None:
    """Finds where two runs part. If both were `whole`, they must also have as many passes."""
    tolerance = OTHER_RELEASE if loose else SAME_RELEASE
    found = []
    for process in sorted({each.process for each in (*expected, *actual)}):
        for old, new in zip_longest(_of(expected, process), _of(actual, process)):
            if old and new:
                parting = next(_mismatches(old, new, tolerance), None)
            else:
                parting = ("loss", _loss(old), _loss(new)) if whole else None
            if parting:
                found.append(Difference((new or old).step, *parting, process))
                break
    return min(found, key=lambda difference: difference.step, default=None)


def compared(expected: Passes, actual: Passes) -> list[BackwardPass]:
    """The passes of `actual` that have a counterpart."""
    processes = {each.process for each in actual}
    return [new for each in processes for new in _of(actual, each)[: len(_of(expected, each))]]


def has_numbers(passes: Passes) -> bool:
    """Whether some gradient is finite and not 0. If none is, equal runs prove nothing."""
    return any(0 < digest.norm < math.inf for each in passes for digest in each.gradients)


def first_not_finite(passes: Passes) -> str:
    """Names the first loss or gradient that is NaN or infinite, with its step.

    Under a loss scaler some passes are meant to overflow, so there it counts only if all do.
    """
    found = [(each, _not_finite(each)) for each in passes]
    is_ever_finite = not all(digest for _, digest in found)
    for each, digest in found:
        if digest is None:
            continue
        is_loss = any(digest is loss for loss in each.losses)
        is_overflow = not is_loss or (digest.dtype == "float16" and math.isinf(digest.norm))
        if not (each.is_scaled and is_overflow and is_ever_finite):
            name = "loss" if is_loss else f"gradient of {digest.name}"
            value = "NaN" if math.isnan(digest.norm) else "infinite"
            return f"in {_step(each.step, each.process)} the {name} is not finite ({value})"
    return ""


def _not_finite(backward: BackwardPass) -> Digest | None:
    # `backward` may also start from outputs, such as logits that are masked with infinities.
    losses = (it for it in backward.losses if math.prod(it.shape) == 1 or math.isnan(it.norm))
    digests = (*losses, *backward.gradients)
    return next((each for each in digests if not math.isfinite(each.norm)), None)


def _step(step: int, process: str) -> str:
    return f"step {step}" + (f" of {process}" if process else "")


def starts_alike(expected: Passes, actual: Passes, difference: Difference) -> bool:
    """Whether both runs had the same weights and random numbers up to their difference."""
    pairs = list(
        zip(_of(expected, difference.process), _of(actual, difference.process), strict=False)
    )
    if any(
        old.random_state != new.random_state for old, new in pairs if new.step <= difference.step
    ):
        return False
    if not pairs or pairs[0][1].random_state is None:
        return True
    before, after = (sorted(digest.weight for digest in each.gradients) for each in pairs[0])
    return len(before) != len(after) or all(
        math.isclose(old, new, rel_tol=1e-3, abs_tol=1e-4)
        for old, new in zip(before, after, strict=True)
    )


def _of(passes: Passes, process: str) -> list[BackwardPass]:
    return [each for each in passes if each.process == process]


def _loss(backward: BackwardPass | None) -> float | None:
    if backward is None:
        return None
    return next((value for loss in backward.losses for _, value in loss.samples), 0.0)


def _mismatches(old: BackwardPass, new: BackwardPass, tolerance: float) -> Iterator[Mismatch]:
    for expected, actual in zip(old.losses, new.losses, strict=False):
        if found := mismatch(expected, actual, "loss", tolerance, 0.0):
            yield found
    sizes = [_size(digest) for digest in old.gradients if math.isfinite(digest.norm)]
    noise = _NOISE * max(sizes, default=0.0)
    # Names may repeat, and an edit may change them, so equal gradients pair off first.
    left = {id(digest): digest for digest in new.gradients}
    by_name: dict[str, list[Digest]] = {}
    for digest in new.gradients:
        by_name.setdefault(digest.name, []).append(digest)
    unpaired = []
    for expected in old.gradients:
        for actual in by_name.get(expected.name) or left.values():
            if id(actual) in left and not mismatch(expected, actual, "", tolerance, noise):
                del left[id(actual)]
                break
        else:
            unpaired.append(expected)
    for expected in unpaired:
        name = f"gradient of {expected.name}"
        namesake = next((it for it in left.values() if it.name == expected.name), None)
        if namesake and (found := mismatch(expected, namesake, name, tolerance, noise)):
            yield found
        elif expected.norm:
            yield f"norm of the {name}", expected.norm, None
    for actual in left.values():
        if actual.norm:
            yield f"norm of the gradient of {actual.name}", None, actual.norm


def _size(digest: Digest) -> float:
    """The root of the mean square."""
    return digest.norm / math.sqrt(math.prod(digest.shape) or 1)


def mismatch(
    old: Digest, new: Digest, name: str, tolerance: float, noise: float, joint: str = ""
) -> Mismatch | None:
    """The first number in which two tensors differ. `joint` goes before an element's index."""
    count = math.prod(old.shape)
    if count != math.prod(new.shape):
        return f"number of elements in the {name}", count, math.prod(new.shape)
    tolerance = max(tolerance, _TOLERANCE.get(old.dtype, 0), _TOLERANCE.get(new.dtype, 0))
    size = max(_size(old), noise) if math.isfinite(old.norm) else noise
    for (index, expected), (_, actual) in zip(old.samples, new.samples, strict=False):
        if not _close(expected, actual, tolerance, size):
            subscript = _subscript(index, old)
            return name + (subscript and joint + subscript), expected, actual
    for what, expected, actual in (
        ("norm", old.norm, new.norm),
        ("checksum", old.projection, new.projection),
    ):
        if not _close(expected, actual, tolerance, size * math.sqrt(count)):
            return f"{what} of the {name}", expected, actual
    return None


def _close(expected: float, actual: float, tolerance: float, size: float) -> bool:
    if math.isnan(expected) and math.isnan(actual):
        return True
    return math.isclose(expected, actual, rel_tol=tolerance, abs_tol=tolerance * size)


def _subscript(index: int, digest: Digest) -> str:
    if digest.dtype.startswith("complex"):
        index //= 2
    indices = []
    for length in reversed(digest.shape):
        index, position = divmod(index, length)
        indices.append(position)
    return str(indices[::-1]) if indices else ""
