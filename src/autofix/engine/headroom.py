"""Keeps CPython and glibc from handing memory back that the next moment needs again."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

# Just over half a megabyte, so that the other half of its block is left for the calls below.
_STACK_SLOTS = 66_000
_HEAP_BYTES = 16_000_000


@cache
def _keep_more_heap() -> None:
    """Once it has freed a block this large, glibc keeps twice as much for the parser to reuse."""
    bytes(_HEAP_BYTES)


def with_headroom(work: Callable[[], Result]) -> Result:
    """Calls `work`. This changes nothing but the number of page faults."""
    _keep_more_heap()
    return work()


# CPython maps and unmaps a block of its stack each time that a call crosses into it, which a trace
# does thousands of times. A large frame gets a large block.
with_headroom.__code__ = with_headroom.__code__.replace(co_stacksize=_STACK_SLOTS)
