from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from autofix.cli.scan import codemod_option
from autofix.cli.terminal import say
from autofix.engine.registry import available_rules
from autofix.report.rule_docs import by_group


@click.command()
@codemod_option
def rules(codemods: Sequence[Path]) -> None:
    """List the rules, by group."""
    known = available_rules(codemods)
    width = max(len(rule.id) for rule in known)
    for group, members in by_group(known).items():
        say(click.style(group, bold=True) + (" (off by default)" if group == "deprecated" else ""))
        for rule in members:
            say(f"  {click.style(rule.id.ljust(width), fg='cyan')}  {rule.summary}")
