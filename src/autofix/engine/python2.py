"""Keeps a Python 2 file failing for as long as it could run with other results."""

from __future__ import annotations

from collections.abc import Iterable

from autofix.engine.changeset import Diagnostic
from autofix.engine.proposal import Assumption, Proposal
from autofix.source.old_syntax import PYTHON_2

STARTING = frozenset({PYTHON_2, "python-removed-name", "python2-dict-method"})
"""The rules whose fixes let such a file start."""
_SILENT = frozenset(
    f"python2-{name}"
    for name in "division input lazy-result leaked-variable round special-method".split()
)


def open_differences(findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The findings that may give other results without an error, and have no safe fix."""
    return [f for f in findings if f.rule in _SILENT and not (f.fix and f.fix.safety == "safe")]


def claim_about(difference: Diagnostic) -> str:
    return f"line {difference.location.line} gives the same results, though {difference.message}"


def held_back(proposal: Proposal, claim: str) -> Proposal:
    """Makes a fix that would let the file start depend on one more claim."""
    if proposal.rule not in STARTING or not (fix := proposal.fix):
        return proposal
    return proposal._replace(fix=fix._replace(assumptions=(*fix.assumptions, Assumption(claim))))
