"""Findings whose fixes take code from an old release. Each needs `--download`.

The logic is imported on first use, so that a run without the option does not pay for it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable

from autofix.rules.facts import Facts
from autofix.rules.rule import Finding


def moved_names(facts: Facts) -> Iterable[Finding]:
    """The file's library names that today's release has at another place."""
    from autofix.libraries.old_releases.gone_names import gone_names

    return (finding for finding, has_moved in gone_names(facts) if has_moved)


def deleted_names(facts: Facts) -> Iterable[Finding]:
    """The file's library names that today's release has nowhere."""
    from autofix.libraries.old_releases.gone_methods import gone_methods
    from autofix.libraries.old_releases.gone_names import gone_names

    yield from (finding for finding, has_moved in gone_names(facts) if not has_moved)
    yield from gone_methods(facts)


def changed_bases(facts: Facts) -> Iterable[Finding]:
    """What the file's classes rely on in a library's class, and today's no longer has or calls."""
    from autofix.libraries.old_releases import old_bases

    return old_bases.changed_bases(facts)


def with_old_base(finding: Finding, base: ast.expr, root: str, facts: Facts) -> Finding | None:
    """The finding with a fix that copies a base class. The copy extends today's class `root`."""
    from autofix.libraries.old_releases import old_bases

    return old_bases.with_old_base(finding, base, root, facts)
