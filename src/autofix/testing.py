"""For the tests of your own codemods. See docs/codemods.md."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autofix import Diagnostic, Settings, plan
from autofix.engine.registry import own_rules

__all__ = ["Outcome", "run_codemod"]


@dataclass(frozen=True)
class Outcome:
    code: str
    """As `autofix fix` would leave it."""
    findings: Sequence[Diagnostic]


def run_codemod(
    codemod: str | os.PathLike[str],
    code: str,
    *,
    unsafe_fixes: bool = False,
    target: Sequence[str] = (),
) -> Outcome:
    """Runs the codemods in that file, and no other rule, on `code`. Fails if one of them does."""
    settings = Settings(
        codemods=[codemod],
        select=list(own_rules([codemod])),
        unsafe_fixes=unsafe_fixes,
        target=target,
        jobs=1,
        cache=False,
    )
    with tempfile.TemporaryDirectory(prefix="autofix-") as folder:
        file = Path(folder, "example.py")
        file.write_bytes(code.encode())
        result = plan([file], settings)
    if result.skipped:
        raise AssertionError(f"the code was skipped: {result.skipped[0].reason}")
    edited = [change.after.decode() for change in result.changes]
    return Outcome(edited[0] if edited else code, result.findings)
