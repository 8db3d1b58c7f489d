"""What must hold for a finding about a keyword that a call takes from a dict."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace

from autofix.codemod import NO, Answer, Facts, Finding, Option, Site, options_of


def in_dict(
    finding: Finding, option: Option, call: Site, gets_it: Callable[[Site], Answer], facts: Facts
) -> Finding:
    """`gets_it` says whether a call passes the option to the library."""
    options = options_of(call, facts.defuse)
    is_private = options.readers.all(
        lambda it: gets_it(it) if isinstance(it.node, ast.Call) else NO
    )
    fix = finding.fix and finding.fix.given(
        "the dict is used for nothing but such calls", is_private
    )
    when = {"the library gets the keyword": gets_it(call) & options.holds(option.name)}
    advice = "" if fix and fix.holds.is_yes else finding.advice
    return replace(finding, fix=fix, advice=advice, when=when)
