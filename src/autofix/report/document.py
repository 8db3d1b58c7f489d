"""The parts of a summary, and the choice of those that fit on one screen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from autofix.engine.diagnostics import Location
from autofix.report.words import part

Question = Literal["changed", "scripts", "left", "limits"]
SCREEN_LINES = 60
SCREEN_WIDTH = 120
_WIDEST_COUNT = len(" (first 10 of 100 entries)")


class Item(NamedTuple):
    label: str
    """A rule or a place, which is shown as it is. It may be empty."""
    text: str = ""
    """Prose, with code between backticks."""
    parts: tuple[Item, ...] = ()
    is_short: bool = False
    """It stands for its parts, which are left out, and may be cut to one line."""

    @property
    def line(self) -> str:
        return ": ".join(filter(None, [self.label, self.text]))

    def walk(self, depth: int = 1) -> Iterator[tuple[int, Item]]:
        yield depth, self
        for each in self.parts:
            yield from each.walk(depth + 1)


@dataclass(frozen=True)
class Section:
    question: Question
    title: str
    items: Sequence[Item]
    share: int = 1
    """How many items it gets in each round, where not all fit. Its details are also due first."""
    may_cut: bool = True
    omitted: int = 0

    @property
    def heading(self) -> str:
        total = len(self.items) + self.omitted
        return self.title + f" (first {len(self.items)} of {total:,} entries)" * bool(self.omitted)


def place_items(places: Iterable[tuple[str, int]]) -> tuple[Item, ...]:
    """Returns one item for each file, with its lines."""
    lines = defaultdict(set)
    for path, line in places:
        lines[path].add(line)
    return tuple(Item(f"{path}:{', '.join(map(str, sorted(lines[path])))}") for path in lines)


def said_at(text: str, locations: Iterable[Location]) -> Item:
    places = place_items((part(at), at.line) for at in locations)
    return Item(places[0].label, text) if len(places) == 1 else Item("", text, places)


def abridged(
    sections: Sequence[Section], lines: int, width: int, *, with_details: bool = True
) -> list[Section] | None:
    """Returns what fits in so many lines of a terminal, or None if everything does."""
    headings = sum((len(section.title) + _WIDEST_COUNT) // width + 1 for section in sections)
    room = lines - headings - len({section.question for section in sections})
    if sum(_height(item, width) for section in sections for item in section.items) <= room:
        return None
    shown: list[list[Item]] = [[] for _ in sections]
    # Each section gets its first item, whether or not there is room.
    for turn in _turns(sections):
        section, items = sections[turn], shown[turn]
        item = section.items[len(items)]._replace(parts=(), is_short=section.may_cut)
        if not items or _height(item, width) <= room:
            items.append(item)
            room -= _height(item, width)
    for turn in sorted(range(len(sections)), key=lambda turn: -sections[turn].share):
        for index, short in enumerate(shown[turn] if with_details else ()):
            whole = sections[turn].items[index]
            if (growth := _height(whole, width) - _height(short, width)) <= max(room, 0):
                shown[turn][index], room = whole, room - growth
    return [
        replace(section, items=items, omitted=len(section.items) - len(items))
        for section, items in zip(sections, shown, strict=True)
    ]


def _turns(sections: Sequence[Section]) -> list[int]:
    """Returns a section's number for each of its items, in the order in which they get room."""
    turns = (
        (index / section.share, number)
        for number, section in enumerate(sections)
        for index in range(len(section.items))
    )
    return [number for _, number in sorted(turns)]


def _height(item: Item, width: int) -> int:
    if item.is_short:
        return 1
    return sum(-(-(2 * depth + len(each.line)) // width) for depth, each in item.walk())
