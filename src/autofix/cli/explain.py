from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from autofix.cli.scan import codemod_option
from autofix.cli.terminal import say
from autofix.engine.registry import find_rule
from autofix.report.rule_docs import rule_facts

_COLOURS = {"    - ": "red", "    + ": "green"}


@click.command()
@click.argument("rule")
@codemod_option
def explain(rule: str, codemods: Sequence[Path]) -> None:
    """Say why a rule exists, and when its fix is unsafe."""
    found = find_rule(rule, codemods)
    say(f"{click.style(found.id, bold=True)}\n{rule_facts(found)}\n")
    for line in found.doc.split("\n"):
        say(click.style(line, fg=_COLOURS.get(line[:6])))
