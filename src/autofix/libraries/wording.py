"""Makes the finding of a change to a call or an attribute, with the keys that all such share."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from autofix.libraries.changes import Change
from autofix.rewrite.edits import Edit
from autofix.rules.rule import Finding, Fix
from autofix.semantic.answers import UNKNOWN, Answer
from autofix.semantic.module import Site


def finding_of(
    change: Change,
    at: ast.AST | Site,
    message: str,
    reason: str,
    edits: Sequence[Edit],
    requires: Mapping[str, Answer],
    when: Mapping[str, Answer],
    advice: str = "",
) -> Finding:
    """The change's own `message`, `reason` and `advice` replace those that are given."""
    assumed = {change["assumes"]: UNKNOWN} if change["assumes"] else {}
    fix = Fix(change["reason"] or reason, edits, {**requires, **assumed}, needs=change.needs)
    is_settled = bool(edits) and fix.holds.is_yes and not change["silent"]
    return Finding(
        at,
        change["message"] or message,
        fix=fix if edits else None,
        severity="warning" if change.still_works else change["severity"] or "error",
        advice="" if is_settled else change["advice"] or advice,
        breaks_in=None if change.still_works else change.broke_in,
        when=when,
        changed_in=change.broke_in if change["silent"] else None,
        is_drastic=change["drastic"],
    )
