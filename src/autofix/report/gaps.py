"""The summary's third answer: what the run could not read, analyse or write."""

from __future__ import annotations

from collections.abc import Iterator

from autofix.engine.changeset import ChangeSet
from autofix.report.document import Item, Section
from autofix.report.words import (
    INCOMPLETE,
    MOST_NAMED,
    count,
    grouped,
    listed,
    not_checked,
    not_known,
    place,
    why_incomplete,
)

Remarks = dict[str, list[tuple[str, str]]]
"""Lists by their titles. Each item is a place and what is said about it."""


def _gaps(changes: ChangeSet) -> Remarks:
    """Lists what the run could not write, read or fully analyse."""
    return {
        "Files whose fixes were held back": [(it.path, it.reason) for it in changes.held_back],
        "Skipped": [(file.path, file.reason) for file in changes.skipped],
        "Passed over": [(file.path, file.reason) for file in changes.passed_over],
        INCOMPLETE: [(place(each.location), why_incomplete(each)) for each in changes.incomplete],
    }


def gap_sections(changes: ChangeSet) -> Iterator[Section]:
    for title, remarks in _gaps(changes).items():
        items = []
        for group in grouped(remarks, lambda remark: remark[1]):
            if len(group) > MOST_NAMED:
                more = f"{group[0][0]} and {len(group) - 1:,} more"
                items.append(Item(more, group[0][1], tuple(Item(at) for at, _ in group[1:])))
            else:
                items += [Item(*remark) for remark in group]
        yield Section("limits", title, items, 1 if title == INCOMPLETE else 3)


def about_the_libraries(changes: ChangeSet) -> Section:
    items = [Item("", sentence) for sentence in not_known(changes)]
    if len(names := [f"`{name}`" for name in changes.unknown_libraries]) > 2 * MOST_NAMED:
        text = (
            f"autofix has no knowledge of {count(len(names), 'imported package')}; "
            "`--python PATH` checks the code against an environment."
        )
        items.append(Item("", text, (Item("", f"They are {listed(names)}."),)))
    elif names:
        items.append(Item("", not_checked(changes)))
    return Section("limits", "Not checked", items, 4, may_cut=False)
