from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from autofix.cli.scan import codemod_option
from autofix.cli.terminal import say
from autofix.engine.registry import find_rule, known_catalogues
from autofix.report.rule_docs import changes_of, rule_facts, sources_of

_COLOURS = {"    - ": "red", "    + ": "green"}


@click.command()
@click.argument("rule")
@codemod_option
def explain(rule: str, codemods: Sequence[Path]) -> None:
    """Say why a rule exists, and when its fix is unsafe."""
    found = find_rule(rule, codemods)
    say(f"{click.style(found.id, bold=True)}\n{rule_facts(found)}\n")
    for line in found.manual.split("\n"):
        say(click.style(line, fg=_COLOURS.get(line[:6])))
    catalogues = known_catalogues(codemods)
    if changes := changes_of(found, catalogues):
        say("\nChanges:")
    for change in changes:
        subject = " ".join(change[change.kind].partition("(")[0].split())
        about = sorted({*change.keywords, *change["old_default"]})
        say(f"    {change.broke_in}: {subject}" + f" ({', '.join(about)})" * bool(about))
    if sources := sources_of(found, catalogues):
        say("\n    ".join(["\nSource:", *sources]))
