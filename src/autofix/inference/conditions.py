"""Under which conditions something holds.

A path condition is a conjunction, held as a bit set: each condition has one bit for true and the
next for false. 0 is "always". Two facts can hold on one path if their union has no opposite pair.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from operator import and_, or_

PathCondition = int

ALWAYS: PathCondition = 0
DOUBTFUL: PathCondition = 1 << 0
"""Rests on a setting that the source does not show. A fault on such a path is a warning."""
UNUSUAL: PathCondition = 1 << 2
"""A loop that never runs, an exception. An edit must respect such a path; no fault is sought."""
TRAINING: PathCondition = 1 << 4
EVALUATING: PathCondition = 1 << 5

_MOST_CONDITIONS = 6_000
_TRUE_BITS = (4**_MOST_CONDITIONS - 1) // 3
_MOST_SIDES_EXAMINED = 160


def consistent(when: PathCondition) -> bool:
    """A quick test that does not look inside disjunctions."""
    return not when & (when >> 1) & _TRUE_BITS


class Conditions:
    def __init__(self) -> None:
        self._bits: dict[Hashable, PathCondition] = {}
        self._count = 3
        self._disjunctions: dict[PathCondition, Sequence[PathCondition]] = {}
        self._disjunction_bits = 0
        self._loop_bits = 0
        self._possible: dict[PathCondition, bool] = {}
        self._other_values: dict[Hashable, PathCondition] = {}
        self._words: dict[Hashable, PathCondition] = {}
        self.choices: PathCondition = ALWAYS
        """The tests that finished passes of loops made of their items, as `stage == "norm"`."""

    def fresh(self) -> tuple[PathCondition, PathCondition]:
        """A new condition, as its true and its false side."""
        if self._count == _MOST_CONDITIONS:
            return DOUBTFUL, DOUBTFUL
        self._count += 1
        return 1 << (2 * self._count - 2), 1 << (2 * self._count - 1)

    def loop(self) -> tuple[PathCondition, PathCondition]:
        """That a loop runs at all, and the unusual case that it does not."""
        runs, never_runs = self.fresh()
        self._loop_bits |= runs & ~DOUBTFUL
        return runs, never_runs | UNUSUAL

    def skips_loop(self, when: PathCondition) -> bool:
        """Whether this holds only if some loop never runs."""
        rests = (
            (r for bit, r in self._disjunctions.items() if bit & when)
            if when & self._disjunction_bits
            else ()
        )
        skipped = self._loop_bits << 1
        return bool(when & skipped) or any(all(side & skipped for side in sides) for sides in rests)

    def named(self, key: Hashable) -> tuple[PathCondition, PathCondition]:
        """The same key gives the same condition, so two tests of one flag agree."""
        if key not in self._bits:
            self._bits[key] = self.fresh()[0]
        bit = self._bits[key]
        return (bit, bit) if bit == DOUBTFUL else (bit, bit << 1)

    def equals(self, subject: Hashable, constant: Hashable) -> tuple[PathCondition, PathCondition]:
        """Like `named`, but equality with one constant rules out the others."""
        true, false = self.named((subject, "==", constant))
        others = self._other_values.get(subject, ALWAYS)
        self._other_values[subject] = others | false
        if isinstance(constant, str):
            self._words[subject] = self._words.get(subject, ALWAYS) | (true | false) & ~DOUBTFUL
        return true | (others & ~false), false

    def close_choices(self, subjects: Iterable[Hashable]) -> None:
        """Notes that the pass of a loop in which these were the items is over."""
        new = reduce(or_, (self._words.get(each, ALWAYS) for each in subjects), ALWAYS)
        if new & ~self.choices:
            self.choices |= new
            for bit, sides in self._disjunctions.items():
                self._note_choice(bit, sides)

    def _note_choice(self, bit: PathCondition, sides: Sequence[PathCondition]) -> None:
        if self.choices and all(side & self.choices for side in sides):
            self.choices |= bit

    def opposed(self, yes: PathCondition, no: PathCondition) -> tuple[PathCondition, PathCondition]:
        """Makes the two sides of a test exclude each other without a look into disjunctions."""
        if not (yes and no and (yes | no) & self._disjunction_bits and consistent(yes | no)):
            return yes, no
        true, false = self.named(("sides", yes, no))
        return yes | true, no | false

    def exclusive(self, count: int) -> list[PathCondition]:
        """Conditions of which exactly one holds."""
        found, none_yet = [], ALWAYS
        for _ in range(count - 1):
            true, false = self.fresh()
            found.append(none_yet | true)
            none_yet |= false
        return [*found, none_yet]

    def negation(self, when: PathCondition) -> PathCondition:
        when &= ~(DOUBTFUL | UNUSUAL)
        if when & ~self._loop_bits:
            when &= ~self._loop_bits
        elif when:
            return (when & -when) << 1 | UNUSUAL
        opposites = []
        while when:
            bit = when & -when
            when ^= bit
            opposites.append(bit << 1 if bit & _TRUE_BITS else bit >> 1)
        return self.any_of(opposites) if opposites else ALWAYS

    def any_of(self, options: Sequence[PathCondition]) -> PathCondition:
        if len(options) == 1:
            return options[0]
        common: PathCondition = reduce(and_, options)
        rests = tuple(sorted({option & ~common for option in options}))
        bare = [rest & ~(DOUBTFUL | UNUSUAL) for rest in rests]
        if ALWAYS in bare or any(
            r & _TRUE_BITS and r.bit_count() == 1 and r << 1 in bare for r in bare
        ):
            return common
        bit = self.named(rests)[0]
        if bit != DOUBTFUL:
            self._disjunctions[bit] = rests
            self._disjunction_bits |= bit
            self._note_choice(bit, rests)
        return common | bit

    def possible(self, when: PathCondition) -> bool:
        """The full test. It errs towards "possible" once it has looked at many disjunctions."""
        if not consistent(when) or not when & self._disjunction_bits:
            return consistent(when)
        if when not in self._possible:
            self._possible[when] = self._search(when)
        return self._possible[when]

    def _search(self, start: PathCondition) -> bool:
        pending, budget = [(start, ALWAYS)], _MOST_SIDES_EXAMINED
        while pending:
            when, opened = pending.pop()
            closed = when & self._disjunction_bits & ~opened
            fewest: tuple[PathCondition, list[PathCondition]] | None = None
            while closed and (fewest is None or len(fewest[1]) > 1):
                # The newest first: they are about the code nearest to the question.
                bit = 1 << (closed.bit_length() - 1)
                closed ^= bit
                if (budget := budget - len(self._disjunctions[bit])) < 0:
                    return True
                sides = [side for side in self._disjunctions[bit] if consistent(when | side)]
                if fewest is None or len(sides) < len(fewest[1]):
                    fewest = bit, sides
            if fewest is None:
                return True
            pending += [(when | side, opened | fewest[0]) for side in fewest[1]]
        return False
