"""Chooses the modules in which files share the definitions that their fixes add."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from autofix.engine.proposal import Proposal, ProposedFix


def shared(
    proposals: Mapping[Path, Sequence[Proposal]],
    is_wanted: Callable[[str, ProposedFix], bool],
    may_edit: Callable[[Path], bool],
) -> dict[Proposal, Proposal]:
    """Each proposal that is to use a shared module, with the edits that do.

    A definition is shared once two files need it, or once a module has been made. The module that
    most files can reach is chosen first, and of equal ones the nearest.
    """
    waiting = {p: path for path, found in proposals.items() for p in found if _fix(p).ways}
    wanted = {each: path for each, path in waiting.items() if is_wanted(each.rule, _fix(each))}
    needers, versions = defaultdict[str, set[Path]](set), defaultdict[str, set[str]](set)
    for proposal, path in waiting.items():
        for name, version in _fix(proposal).definitions:
            needers[name].update([path] * (proposal in wanted))
            versions[name].add(version)
    users, existing = defaultdict[Path, set[Proposal]](set), set[Path]()
    # A file's other definitions go along, as they may build on the shared one.
    sharers = {path for paths in needers.values() if len(paths) > 1 for path in paths}
    for proposal, path in waiting.items():
        names = [name for name, _ in _fix(proposal).definitions]
        is_common = path in sharers or any(len(needers[name]) > 1 for name in names)
        for way in _fix(proposal).ways if all(len(versions[n]) == 1 for n in names) else ():
            existing.update([way.home] * way.exists)
            if (is_common or way.exists) and all(may_edit(c.span.path) for c in way.changes):
                users[way.home].add(proposal)

    def files(home: Path) -> int:
        return len({wanted[each] for each in users[home] - chosen.keys() if each in wanted})

    chosen: dict[Proposal, Proposal] = {}
    while users:
        home = max(users, key=lambda h: (h in existing, files(h), len(h.parts), -len(h.name), h))
        if home in existing or files(home) > 1:
            chosen |= _moved(users[home] - chosen.keys(), home)
        del users[home]
    return chosen


def _fix(proposal: Proposal) -> ProposedFix:
    return proposal.fix or ProposedFix("", ())


def _moved(proposals: Iterable[Proposal], home: Path) -> dict[Proposal, Proposal]:
    return {
        proposal: proposal._replace(fix=_fix(proposal)._replace(changes=way.changes))
        for proposal in proposals
        for way in _fix(proposal).ways
        if way.home == home
    }
