"""Says which releases the fixes need, and what that means for the project's pins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import PIN_RULE
from autofix.report.words import count, listed, place

RELEASES = "Releases"
_MOST_RULES = 3


def about_releases(changes: ChangeSet) -> list[tuple[str, str]]:
    return [*_needed(changes), *_pins(changes)]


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


def _needed(changes: ChangeSet) -> Iterator[tuple[str, str]]:
    for need in changes.needs:
        rules = {f.rule for f in changes.fixed if f.fix and need in f.fix.needs}
        rules.update(*(each.rules for each in changes.earlier.commits if need in each.needs))
        named = [f"`{rule}`" for rule in sorted(rules)[:_MOST_RULES]]
        more = [count(len(rules) - _MOST_RULES, "more rule")] * (len(rules) > _MOST_RULES)
        yield f"{need} or later", f"needed by the fixes of {listed(named + more)}"


def _pins(changes: ChangeSet) -> Iterator[tuple[str, str]]:
    for pin in changes.raised_pins:
        yield place(pin.location), f"`{pin.old}` becomes `{pin.new}`"
    if target := " ".join(f"--target {each}" for each in pinned_target(changes)):
        yield target, "mends the code for the pinned releases instead"
    if any(not pin.target for pin in changes.raised_pins):
        yield f"--ignore {PIN_RULE}", "leaves all pins as they are"
    if former := from_options(changes):
        packages = {pin.written_for.partition("==")[0] for pin in changes.raised_pins}
        resting = sum(f.changed_in.partition(" ")[0] in packages for f in changes.left)
        why = "tells later runs what the code was written for, as the raised pins no longer do"
        lost = f". Without it they may miss {count(resting, 'open finding')}" * bool(resting)
        yield former, why + lost
    if others := from_options(changes, are_known=False):
        yield others, "tells a later `--download` which releases the code was written for"


def _numbers(requirement: str) -> list[int]:
    return [int(part) for part in requirement.partition("==")[2].split(".")]
