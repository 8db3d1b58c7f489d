"""Decides what becomes of a finding about a result that a release changed in silence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autofix.engine.proposal import Proposal
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Rule
from autofix.semantic.guards import Guards
from autofix.semantic.module import Site
from autofix.semantic.names import Names
from autofix.semantic.target import split_release


def dated(finding: Finding, since: str, site: Site, facts: Facts) -> Finding | None:
    """The finding with the claim that the code is older than the change. None for newer code."""
    if is_kept_from_older(site, since, facts):
        return None
    verdict = facts.project.verdict(site.module.path, since)
    if verdict.answer.is_no or verdict.seems == "newer":
        return None
    claim = f"the code was written before {facts.target.titled(since)}"
    finding = finding.given({claim: verdict.answer})
    if verdict.answer.is_yes:
        return finding
    hint = f"`--from {split_release(since)[0]}==VERSION` says what the code was written for."
    fold = finding.fold or ("" if verdict.seems else "undated")
    return replace(finding, advice=f"{finding.advice} {hint}".strip(), fold=fold)


def held_back(found: Sequence[tuple[Rule, Finding, Proposal]], facts: Facts) -> Iterator[Proposal]:
    """A file's proposals. No safe fix of a library's errors lets it run on to a drastic change."""
    claims: dict[str, str] = {}
    for rule, finding, proposal in found:
        is_mended = proposal.fix and proposal.fix.safety == "safe"
        if finding.is_drastic and finding.changed_in and not is_mended:
            line = getattr(facts.site(finding.at).node, "lineno", 1)
            claim = f"line {line} gives the same results, though {finding.message}"
            claims.setdefault(rule.group, claim)
    for rule, finding, proposal in found:
        is_held = rule.group in claims and not finding.changed_in
        yield proposal.assuming(claims[rule.group]) if is_held else proposal


def is_kept_from_older(site: Site, since: str, facts: Facts) -> bool:
    """Whether a version check lets only the releases with the change through."""
    name, release = split_release(since)
    package = facts.target.packages.get(name)
    if not (older := tuple(each for each in package.releases if each < release) if package else ()):
        return False
    target = replace(facts.target, ranges={**facts.target.ranges, name: older})
    # Guards decide which bindings their names see, so another target needs names of its own.
    return Guards(Names(facts.project), target).reaching(site.module, site.node) is None
