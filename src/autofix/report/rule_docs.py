"""The rule reference, drawn from the rules' own docstrings. `make docs` runs this module."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from autofix.engine.registry import all_rules
from autofix.report.markdown import fenced
from autofix.rules.rule import DEPRECATED, Rule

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


def rule_facts(rule: Rule) -> str:
    return f"Group: {rule.group}." + (f" Breaks in {rule.breaks_in}." if rule.breaks_in else "")


def reference(rules: Sequence[Rule]) -> str:
    ordered = [rule for group in by_group(rules).values() for rule in group]
    table = ["| Rule | Group | Finds |", "|---|---|---|"]
    for rule in ordered:
        summary = rule.summary.replace("|", "\\|")
        table.append(f"| [`{rule.id}`](#{rule.id}) | {rule.group} | {summary} |")
    entries = (paragraph for rule in ordered for paragraph in _entry(rule))
    return "\n\n".join([_INTRODUCTION.strip(), "\n".join(table), *entries])


def _entry(rule: Rule) -> Iterator[str]:
    yield f"## {rule.id}"
    opening, *sections = _SECTION.split(rule.doc)
    yield opening.strip()
    yield rule_facts(rule)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        text = textwrap.dedent(body).strip("\n")
        yield fenced(text.split("\n"), "diff") if title == "Example" else f"**Safety.** {text}"


if __name__ == "__main__":
    print(reference(all_rules()))
