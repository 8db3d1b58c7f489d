from __future__ import annotations

import click

from autofix.cli.terminal import say
from autofix.engine.registry import all_rules
from autofix.report.rule_docs import by_group


@click.command()
def rules() -> None:
    """List the rules, by group."""
    width = max(len(rule.id) for rule in all_rules())
    for group, members in by_group(all_rules()).items():
        say(click.style(group, bold=True) + (" (off by default)" if group == "deprecated" else ""))
        for rule in members:
            say(f"  {click.style(rule.id.ljust(width), fg='cyan')}  {rule.summary}")
