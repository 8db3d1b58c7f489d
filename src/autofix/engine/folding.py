"""Reports as one the warnings that all ask the user the same question."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from autofix.engine.changeset import ChangeSet, Diagnostic, Related


def folded(changes: ChangeSet) -> ChangeSet:
    """Fixes that are made stay apart, since each can be reviewed or suggested alone."""
    groups: dict[tuple[str, str], list[Diagnostic]] = defaultdict(list)
    for finding in changes.left:
        if finding.fold and finding.severity == "warning":
            groups[finding.rule, finding.fold].append(finding)
    gone, heads = set[int](), dict[int, Diagnostic]()
    for group in groups.values():
        head, *others = sorted(group, key=lambda finding: finding.fix is None)
        repeats = (Related(each.location, each.message, is_repeat=True) for each in others)
        heads[head.id] = replace(head, related=(*head.related, *repeats))
        gone.update(each.id for each in others)
    kept = (heads.get(each.id, each) for each in changes.findings if each.id not in gone)
    return replace(changes, findings=tuple(kept)) if gone else changes
