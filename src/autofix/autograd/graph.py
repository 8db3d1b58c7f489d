"""Finds the nodes of the autograd graph that a backward call runs."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count

from autofix.inference.conditions import ALWAYS, DOUBTFUL, UNUSUAL, PathCondition, consistent
from autofix.inference.events import Backward, EventLog
from autofix.inference.values import GraphNode

_MOST_PATHS_FOLLOWED = 2_000


def reaches(backward: Backward, goal: GraphNode, when: PathCondition) -> PathCondition | None:
    """Gives ALWAYS if the backward runs the node, DOUBTFUL if a setting decides, or else None."""
    if (path := paths(backward).get(goal)) is None:
        return None
    if not path & DOUBTFUL and consistent(path | when):
        return ALWAYS
    for doubt in (DOUBTFUL,) if path & DOUBTFUL else (ALWAYS, DOUBTFUL):
        if goal in _nodes_behind(backward, goal.time, when, (UNUSUAL | DOUBTFUL) & ~doubt):
            return doubt
    return None


def paths(backward: Backward) -> dict[GraphNode, PathCondition]:
    """Finds for each node behind a backward the path to it that has the fewest conditions.

    This summary is computed once. It settles most questions without a search.
    """
    if backward.paths is None:
        found = backward.paths = {}
        order = count()
        pending = [(0, 0, next(order), GraphNode(backward.time, backward.roots), ALWAYS)]
        while pending:
            *_, node, path = heappop(pending)
            if node not in found:
                found[node] = path
                for earlier, edge in node.inputs:
                    if earlier not in found and not edge & UNUSUAL and consistent(edge):
                        both = path | edge
                        rank = (both & DOUBTFUL, both.bit_count(), next(order))
                        heappush(pending, (*rank, earlier, both))
    return backward.paths


def has_one_path(log: EventLog, backward: Backward, goal: GraphNode, when: PathCondition) -> bool:
    """Whether the edges that lead to `goal` can all exist in one run. If in doubt, they can."""
    if log.conditions.possible(paths(backward)[goal] | when):
        return True
    seen = set[tuple[GraphNode, PathCondition]]()
    pending = [(node, edge | when) for node, edge in backward.roots]
    while pending and len(seen) < _MOST_PATHS_FOLLOWED:
        node, path = visit = pending.pop()
        if node.time < goal.time or visit in seen or path & UNUSUAL or not consistent(path):
            continue
        if node is goal and log.conditions.possible(path):
            return True
        seen.add(visit)
        pending += [(earlier, edge | path) for earlier, edge in node.inputs]
    return bool(pending)


def _nodes_behind(
    backward: Backward, oldest: int, when: PathCondition, barred: PathCondition
) -> Iterator[GraphNode]:
    seen, pending = set[GraphNode](), list(backward.roots)
    while pending:
        node, edge = pending.pop()
        is_new = node.time >= oldest and node not in seen
        if is_new and not edge & barred and consistent(edge | when):
            seen.add(node)
            yield node
            pending += node.inputs
