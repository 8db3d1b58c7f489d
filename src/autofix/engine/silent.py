"""Decides what becomes of a finding about a result that a release changed in silence."""

from __future__ import annotations

from dataclasses import replace

from autofix.rules.facts import Facts
from autofix.rules.rule import Finding
from autofix.semantic.guards import Guards
from autofix.semantic.module import Site
from autofix.semantic.names import Names
from autofix.semantic.target import split_release


def dated(finding: Finding, since: str, site: Site, facts: Facts) -> Finding | None:
    """The finding with the claim that the code is older than the change. None for newer code."""
    if _is_kept_from_older(site, since, facts):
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


def _is_kept_from_older(site: Site, since: str, facts: Facts) -> bool:
    """Whether a version check lets only the releases with the change through."""
    name, release = split_release(since)
    package = facts.target.packages.get(name)
    if not (older := tuple(each for each in package.releases if each < release) if package else ()):
        return False
    target = replace(facts.target, ranges={**facts.target.ranges, name: older})
    # Guards decide which bindings their names see, so another target needs names of its own.
    return Guards(Names(facts.project), target).reaching(site.module, site.node) is None
