"""Says which releases the fixes need, and what that means for the project's pins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import PIN_RULE
from autofix.report.document import Item, Section
from autofix.report.words import MOST_NAMED, count, dated_by, listed, place, some


def about_releases(changes: ChangeSet) -> Section:
    needed, pins = list(_needed(changes)), changes.raised_pins
    raised = [Item(place(pin.location), f"`{pin.old}` becomes `{pin.new}`") for pin in pins]
    if len(needed) > MOST_NAMED:
        text = f"The fixes need at least {listed(changes.needs)}."
        needed = [Item("", text, tuple(needed))]
    if len(raised) > MOST_NAMED:
        files = count(len({pin.location.path for pin in pins}), "file")
        raised = [Item("", f"The fixes raise {len(raised):,} pins in {files}.", tuple(raised))]
    dated = (Item("", sentence) for sentence in dated_by(changes))
    options = (Item(*each) for each in _options(changes))
    items = [*needed, *raised, *_staying(changes), *options, *dated]
    return Section("limits", "Releases", items, 2, may_cut=False)


def pinned_target(changes: ChangeSet) -> list[str]:
    """The values of `--target` under which no fix needs more than the pins allow."""
    return _oldest(pin.target for pin in changes.outdated_pins if pin.target)


def from_options(changes: ChangeSet, *, are_known: bool = True) -> str:
    """The options that say what the raised pins said, of the catalogue's libraries or of others."""
    pins = (pin for pin in changes.raised_pins if bool(pin.target) == are_known)
    releases = _oldest(pin.written_for for pin in pins if pin.written_for)
    return " ".join(f"--from {each}" for each in releases)


def _oldest(releases: Iterable[str]) -> list[str]:
    newest_first = sorted(releases, key=_numbers, reverse=True)
    return sorted({each.partition("==")[0]: each for each in newest_first}.values())


def _needed(changes: ChangeSet) -> Iterator[Item]:
    for need in changes.needs:
        rules = {f.rule for f in changes.fixed if f.fix and need in f.fix.needs}
        rules.update(*(each.rules for each in changes.earlier.commits if need in each.needs))
        yield Item(f"{need} or later", f"needed by the fixes of {some(sorted(rules))}")


def _staying(changes: ChangeSet) -> Iterator[Item]:
    for finding in changes.fixed:
        if finding.rule == PIN_RULE and finding.advice:
            yield Item(finding.location.path, finding.advice)
    for path, pins in groupby(changes.raised_pins, lambda pin: pin.location.path):
        if kept := [f"`{pin.old}`" for pin in pins if pin.is_commented]:
            yield Item(path, f"A comment keeps {listed(kept)} for later runs.")


def _options(changes: ChangeSet) -> Iterator[tuple[str, str]]:
    if former := from_options(changes):
        why = "tells later runs what the code was written for, as the raised pins no longer do"
        yield former, why
    if others := from_options(changes, are_known=False):
        yield others, "tells a later `--download` which releases the code was written for"
    if target := " ".join(f"--target {each}" for each in pinned_target(changes)):
        yield target, "mends the code for the pinned releases instead"
    if any(not pin.target for pin in changes.raised_pins):
        yield f"--ignore {PIN_RULE}", "leaves all pins as they are"


def _numbers(requirement: str) -> list[int]:
    return [int(part) for part in requirement.partition("==")[2].split(".")]
