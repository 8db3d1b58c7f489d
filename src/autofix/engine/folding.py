"""Reports as one the warnings that all ask the user the same question."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Related

_MISSING_PACKAGE = "missing-package"


def folded(changes: ChangeSet) -> ChangeSet:
    """Fixes that are made stay apart, since each can be reviewed or suggested alone."""
    groups: dict[tuple[str, str], list[Diagnostic]] = defaultdict(list)
    for finding in changes.left:
        if finding.fold and finding.severity == "warning":
            groups[finding.rule, finding.fold].append(finding)
    gone, heads = set[int](), dict[int, Diagnostic]()
    for group in groups.values():
        head, *others = sorted(group, key=lambda finding: finding.fix is None)
        gone.update(each.id for each in others)
        if head.rule == _MISSING_PACKAGE:
            head, others = _one_list(group)
        repeats = (Related(each.location, each.message, is_repeat=True) for each in others)
        heads[head.id] = replace(head, related=(*head.related, *repeats))
    kept = (heads.get(each.id, each) for each in changes.findings if each.id not in gone)
    return replace(changes, findings=tuple(kept)) if gone else changes


def _one_list(group: list[Diagnostic]) -> tuple[Diagnostic, list[Diagnostic]]:
    """The first finding names all the packages, and each other package keeps one place."""
    from autofix.environment.packages import advice_to_install

    first = {each.subject: each for each in reversed(group)}
    head, names = group[0], sorted(first, key=str.lower)
    if len(names) > 1:
        message = f"{len(names)} packages are not installed: " + ", ".join(f"`{n}`" for n in names)
        head = replace(head, message=message, advice=advice_to_install(names))
    return head, [first[name] for name in names if name != head.subject]
