"""Three-valued answers, and sets of results that say whether they are complete."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

T = TypeVar("T", covariant=True)


@dataclass(frozen=True, slots=True)
class Answer:
    """Yes, no or unknown. `&`, `|` and `~` follow Kleene's logic."""

    truth: bool | None
    reason: str = ""
    """Why it is unknown, where there is more to say than that the source does not show it."""

    @property
    def is_yes(self) -> bool:
        return self.truth is True

    @property
    def is_no(self) -> bool:
        return self.truth is False

    @property
    def is_unknown(self) -> bool:
        return self.truth is None

    def __bool__(self) -> NoReturn:
        raise TypeError("an answer may be unknown, so test `is_yes`, `is_no` or `is_unknown`")

    def __invert__(self) -> Answer:
        return self if self.truth is None else known(not self.truth)

    def __and__(self, other: Answer) -> Answer:
        return all_of((self, other))

    def __or__(self, other: Answer) -> Answer:
        return any_of((self, other))


YES, NO, UNKNOWN = Answer(True), Answer(False), Answer(None)
UNTESTED = Answer(None, "no reference run has confirmed it")
"""The answer for a guess that `autofix run` can prove by comparing with a reference run."""


def known(truth: bool) -> Answer:
    return YES if truth else NO


def unknown(reason: str) -> Answer:
    return Answer(None, reason)


def proven(has_proof: bool) -> Answer:
    """Yes with a proof. The lack of one is not a no."""
    return YES if has_proof else UNKNOWN


def all_of(answers: Iterable[Answer]) -> Answer:
    """The first no ends the search, so later answers are not worked out."""
    result = YES
    for answer in answers:
        if answer.is_no:
            return NO
        if result.is_yes or (result is UNTESTED and answer.is_unknown):
            result = answer
    return result


def any_of(answers: Iterable[Answer]) -> Answer:
    return ~all_of(~answer for answer in answers)


@dataclass(frozen=True)
class Found(Generic[T]):
    """The results of a search. An empty one proves nothing unless it is complete."""

    items: tuple[T, ...] = ()
    missing: str = ""
    """Why there may be more. It is empty if there are none."""

    @property
    def is_complete(self) -> bool:
        return not self.missing

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __bool__(self) -> NoReturn:
        raise TypeError("a search may be incomplete, so ask `is_empty` or look at `items`")

    @property
    def is_empty(self) -> Answer:
        return self.all(lambda item: NO)

    def all(self, test: Callable[[T], Answer]) -> Answer:
        return all_of(map(test, self.items)) & (unknown(self.missing) if self.missing else YES)

    def any(self, test: Callable[[T], Answer]) -> Answer:
        return ~self.all(lambda item: ~test(item))

    def where(self, test: Callable[[T], bool]) -> Found[T]:
        return Found(tuple(filter(test, self.items)), self.missing)
