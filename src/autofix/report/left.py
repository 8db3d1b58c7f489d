"""The summary's second answer: the scripts with an error in their way, and all that is left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic
from autofix.engine.scripts import Script
from autofix.report.document import Item, Section, said_at
from autofix.report.fixes import offer
from autofix.report.words import count, grouped, place, some

_MOST_SCRIPTS_APART = 8
_LONGEST_FOLDER = 12
_LEFT = "Left for a person"


def about_the_scripts(changes: ChangeSet, done: bool) -> Iterator[Section]:
    scripts = changes.scripts
    early = [each for each in scripts if each.fails_early]
    later = [each for each in scripts if each.errors and not each.fails_early]
    partly = [each for each in scripts if each.unchecked and not each.errors]
    clear = [each.path for each in scripts if not each.errors and not each.unchecked]

    def titled(these: Sequence[object], what: str) -> str:
        when = "After these fixes, " * bool(changes.applied and not done)
        verb, its = ("has", "its") if len(these) == 1 else ("have", "their")
        size = f"{len(these):,} of {count(len(scripts), 'script')}"
        title = f"{when}{size if len(scripts) > 1 else 'the one script'} {verb} {what}"
        return title[0].upper() + title[1:].format(its=its)

    title = titled(early, "an error in {its} way at the start")
    yield Section("scripts", title, _first_errors(early), 6)
    title = titled(later, "an error in {its} way, in code that may run later")
    yield Section("scripts", title, _first_errors(later), 2)
    gaps = [Item(each.path, f"autofix did not check {some(each.unchecked)}") for each in partly]
    yield Section("scripts", titled(partly, "code that was not checked"), gaps)
    names = [Item(path) for path in clear]
    if len(clear) > _MOST_SCRIPTS_APART:
        names = [Item("", some(clear), tuple(names))]
    limit = ", but only the selected rules ran" * changes.is_narrowed
    yield Section("scripts", titled(clear, "no known error in {its} way" + limit), names)


def _first_errors(scripts: Sequence[Script]) -> list[Item]:
    """Where there are many scripts, those that stop at the same message share an item."""
    if len(scripts) <= _MOST_SCRIPTS_APART:
        return [Item(_where(each), each.errors[0].message) for each in scripts]
    items = []
    for group in sorted(grouped(scripts, lambda s: s.errors[0].message), key=len, reverse=True):
        first, *others = map(_where, group)
        more = f" and {count(len(others), 'more script')}" * bool(others)
        items.append(Item(first + more, group[0].errors[0].message, tuple(map(Item, others))))
    return items


def _where(script: Script) -> str:
    at = script.errors[0].location
    if at.path == script.path:
        return place(at)
    folder, where = script.path.rpartition("/")[0], place(at)
    # Without the dots it would read as a file of that name in the working directory.
    if len(folder) > _LONGEST_FOLDER and where.startswith(f"{folder}/"):
        where = "..." + where.removeprefix(folder)
    return f"{script.path} (at {where})"


def left_in_order(changes: ChangeSet) -> dict[str, list[Diagnostic]]:
    """Returns the open findings by what they are, the most pressing first."""
    reached = {error.id for script in changes.scripts for error in script.errors}
    errors = [finding for finding in changes.left if finding.severity == "error"]
    others = "errors that no script reaches by its imports" if changes.scripts else "errors"
    return {
        "errors in the way of a script": [f for f in errors if f.id in reached],
        others: [f for f in errors if f.id not in reached],
        "warnings": [f for f in changes.left if f.severity == "warning"],
    }


def rules_in_order(findings: Sequence[Diagnostic]) -> list[list[Diagnostic]]:
    groups = grouped(findings, lambda finding: finding.rule)
    return sorted(groups, key=lambda group: (not any(f.is_silent for f in group), -len(group)))


def about_the_rest(changes: ChangeSet) -> Iterator[Section]:
    said: dict[str, Diagnostic] = {}
    for (title, findings), share in zip(left_in_order(changes).items(), (2, 1, 1), strict=True):
        items = [_item(group, changes, said) for group in rules_in_order(findings)]
        yield Section("left", f"{_LEFT}: {title}", items, share)


def _item(findings: Sequence[Diagnostic], changes: ChangeSet, said: dict[str, Diagnostic]) -> Item:
    """`said` has each piece of advice that the summary gives further up."""
    first, parts = findings[0], list[Item]()
    for same_advice in grouped(sorted(findings, key=lambda f: not f.advice), lambda f: f.advice):
        for group in grouped(same_advice, lambda f: f.fix and (f.fix.reason, f.fix.on_request)):
            parts += _messages(group)
            parts += [Item("", text) for text in [offer(group)] if text]
        if advice := same_advice[0].advice:
            earlier = said.setdefault(advice, same_advice[0])
            again = f"The advice for `{place(earlier.location)}` holds here too."
            parts.append(Item("", f"Advice: {advice}" if earlier is same_advice[0] else again))
    files = {each.location.path for finding in findings for each in finding.occurrences}
    fixes = sum(finding.fix is not None for finding in findings)
    size = f"{count(len(findings), first.severity)} in {count(len(files), 'file')}"
    size += f", {fixes:,} with a fix on offer" * bool(fixes)
    return Item(first.rule, f"{size}. {changes.rule(first.rule).summary}", tuple(parts))


def _messages(findings: Sequence[Diagnostic]) -> list[Item]:
    groups = grouped((each for f in findings for each in f.occurrences), lambda each: each.message)
    return [said_at(group[0].message, (each.location for each in group)) for group in groups]
