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

    A definition is shared once two files need it, once a module has been made, or if it is long.
    The module that most files can reach is chosen first, and of equal ones the nearest. A lone
    file prefers one that it reaches without a change of `sys.path`.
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
    long = {each for each in waiting if _fix(each).ways[0].is_long}
    sharers |= {wanted[each] for each in long & wanted.keys()}
    for proposal, path in waiting.items():
        names = [name for name, _ in _fix(proposal).definitions]
        is_common = path in sharers or proposal in long or any(len(needers[n]) > 1 for n in names)
        for way in _fix(proposal).ways if all(len(versions[n]) == 1 for n in names) else ():
            existing.update([way.home] * way.exists)
            if (is_common or way.exists) and all(may_edit(c.span.path) for c in way.changes):
                users[way.home].add(proposal)

    def files(home: Path) -> int:
        return len({wanted[each] for each in users[home] - chosen.keys() if each in wanted})

    def rank(home: Path) -> tuple[bool, int, bool, int, int, Path]:
        ways = (way for each in users[home] for way in _fix(each).ways if way.home == home)
        is_direct = files(home) > 1 or not any(way.extends_path for way in ways)
        return home in existing, files(home), is_direct, len(home.parts), -len(home.name), home

    chosen: dict[Proposal, Proposal] = {}
    while users:
        home = max(users, key=rank)
        left = users[home] - chosen.keys()
        if home in existing or files(home) > 1 or left & long:
            chosen |= _moved(left, home)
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
