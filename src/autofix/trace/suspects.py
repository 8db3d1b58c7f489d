"""Picks the findings that explain a pasted error."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from autofix.engine.changeset import ChangeSet
from autofix.engine.diagnostics import Diagnostic, Location
from autofix.source.statements import statement_spans
from autofix.trace import symptoms
from autofix.trace.pasted import Pasted, PastedFrame

# A shorter line of code, as `return x`, could be any function's.
_TELLING_LENGTH = 12
_NODE = re.compile(
    r"(?:which is output \d+ of|Error detected in|Output \d+ of) (\w+?)(?:Backward)?\d*\b"
)
_WEIGHT_NODES = {"asstrided", "t"}
_CUTS = {"chunk", "split"}
_statement_spans = lru_cache(maxsize=8)(statement_spans)


def suspects(pasted: Pasted, changes: ChangeSet) -> list[Diagnostic]:
    """Picks the findings that fit the error best: several, if the paste cannot tell them apart."""
    nodes = _nodes(pasted)
    rules = {f.rule for f in changes.findings}
    rules = {rule for rule in rules if symptoms.is_symptom(pasted.text, rule)}
    late = {rule for rule in rules if symptoms.is_late_symptom(pasted.text, rule)}
    has_own_frames = any(not frame.is_installed for frame in pasted.frames)
    scores: dict[Diagnostic, tuple[bool, int, bool, bool]] = {}
    for finding in changes.findings:
        # Only quoted code counts, since a name such as `weights` is also a word of many messages.
        is_named = symptoms.is_missed_in(" ".join(finding.message.split("`")[1::2]), pasted.text)
        if not is_named and finding.rule not in rules:
            continue
        is_here = _is_shown(finding.location, pasted.frames, changes)
        related = sum(_is_shown(r.location, pasted.frames, changes) for r in finding.related)
        if is_here or related or not has_own_frames or finding.rule in late:
            is_error = finding.severity == "error"
            scores[finding] = is_here, related, _fits_node(finding, nodes), is_error
    best = max(scores.values(), default=None)
    return [finding for finding, score in scores.items() if score == best]


def is_certain(pasted: Pasted, found: Sequence[Diagnostic], changes: ChangeSet) -> bool:
    """Whether one finding fits, and the paste points to it if its error has many causes."""
    if len(found) != 1:
        return False
    finding = found[0]
    if not symptoms.is_late_symptom(pasted.text, finding.rule):
        return True
    places = (finding.location, *(each.location for each in finding.related))
    is_shown = any(_is_shown(at, pasted.frames, changes) for at in places)
    return is_shown or _fits_node(finding, _nodes(pasted))


def _nodes(pasted: Pasted) -> set[str]:
    return {name.lower() for name in _NODE.findall(pasted.text)}


def _fits_node(finding: Diagnostic, nodes: set[str]) -> bool:
    """Whether the error names the operation that made, saved or last wrote the tensor."""
    if finding.rule == "step-before-backward":
        return not nodes.isdisjoint(_WEIGHT_NODES)
    spans = re.findall(r"`([^`]*)`", finding.message)[1:]
    words = {span.rpartition(".")[2].replace("_", "").lower() for span in spans}
    return not nodes.isdisjoint(words | ({"split", "splitwithsizes"} if words & _CUTS else set()))


def _is_shown(at: Location, frames: Iterable[PastedFrame], changes: ChangeSet) -> bool:
    """Whether a frame is at the location, by its number or, for another version, by its code."""
    source = changes.sources[at.path]
    lines = [" ".join(line.split()) for line in source.lines[at.line - 1 : at.end_line]]
    # An error in a statement of several lines, such as an import, may be shown at its first.
    statement = _statement_spans(source.data).get(at.line, range(0))
    for frame in frames:
        shared = _shared_end(frame.parts, source.path.parts)
        if frame.parts and (not shared or (frame.is_installed and shared < len(frame.parts))):
            continue
        if any(len(line) >= _TELLING_LENGTH and frame.code.startswith(line) for line in lines):
            return True
        is_same_file = shared >= min(len(frame.parts), len(at.path.split("/")), 2)
        is_here = at.line <= frame.line <= at.end_line or frame.line in statement
        if frame.parts and is_same_file and is_here:
            return True
    return False


def _shared_end(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))
