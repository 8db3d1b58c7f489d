"""The rule reference, drawn from the rules' own docstrings. `make docs` runs this module."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from autofix.engine.registry import all_rules, installed, known_packages
from autofix.libraries.catalogue import Catalogue
from autofix.report.markdown import fenced
from autofix.report.words import count
from autofix.rules.rule import DEPRECATED, Rule

if TYPE_CHECKING:
    from autofix.libraries.changes import Change

_FIRST = ("autograd", "torch", "numpy", "python", "vision", "transformers")
_SECTION = re.compile(r"^(Example|Safety):\n", re.MULTILINE)
_INTRODUCTION = """\
# Rules

<!-- Made by `make docs` from the rules' docstrings. Edit those, not this page. -->

`autofix explain RULE` prints the same text. `--select` and `--ignore` take rule ids and groups.
The group `deprecated` covers code that still works, and runs only when selected.
"""


def by_group(rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    others = sorted({rule.group for rule in rules if not rule.file} - {DEPRECATED})
    groups = dict.fromkeys([*_FIRST, *others, DEPRECATED, *(rule.group for rule in rules)])
    return {g: found for g in groups if (found := [rule for rule in rules if rule.group == g])}


def changes_of(rule: Rule, catalogues: Sequence[Catalogue]) -> list[Change]:
    return [change for each in catalogues for change in each.changes if change.rule == rule.id]


def sources_of(rule: Rule, catalogues: Sequence[Catalogue]) -> list[str]:
    """Where the upstream changes are described. A rule that names none has its release's notes."""
    library, _, release = (rule.breaks_in or "").partition(" ")
    notes = [each.package.notes_of(release) for each in catalogues if each.package.name == library]
    own = [rule.source] if rule.source else notes[:1]
    sources = [*own, *(change.source for change in changes_of(rule, catalogues))]
    return list(dict.fromkeys(filter(None, sources)))


def rule_facts(rule: Rule) -> str:
    return f"Group: {rule.group}." + (f" Breaks in {rule.breaks_in}." if rule.breaks_in else "")


def reference(rules: Sequence[Rule]) -> str:
    ordered = [rule for group in by_group(rules).values() for rule in group]
    table = ["| Rule | Group | Finds |", "|---|---|---|"]
    for rule in ordered:
        summary = rule.summary.replace("|", "\\|")
        table.append(f"| [`{rule.id}`](#{rule.id}) | {rule.group} | {summary} |")
    entries = (paragraph for rule in ordered for paragraph in _entry(rule))
    return "\n\n".join([_INTRODUCTION.strip(), "\n".join(table), *_libraries(), *entries])


def _libraries() -> list[str]:
    table = ["| Package | Group | Oldest known | Newest known |", "|---|---|---|---|"]
    for package in sorted(known_packages(), key=lambda each: each.name):
        ends = ("{}.{}".format(*end(package.releases)) for end in (min, max))
        table.append(f"| `{package.name}` | {package.group} | {' | '.join(ends)} |")
    opening = "Each is a package for `--target`. Its newest release is the [default](targets.md)."
    return ["## Libraries", opening, "\n".join(table)]


def _entry(rule: Rule) -> Iterator[str]:
    yield f"## {rule.id}"
    opening, *sections = _SECTION.split(rule.manual)
    yield opening.strip()
    yield rule_facts(rule)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        text = textwrap.dedent(body).strip("\n")
        yield fenced(text.split("\n"), "diff") if title == "Example" else f"**Safety.** {text}"
    if changes := changes_of(rule, catalogues := installed().catalogues):
        yield f"`autofix explain {rule.id}` lists its {count(len(changes), 'change')}."
    elif sources := sources_of(rule, catalogues):
        yield f"**Source.** {sources[0]}"


if __name__ == "__main__":
    print(reference(all_rules()))
