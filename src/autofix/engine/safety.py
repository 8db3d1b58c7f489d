"""Derives a finding's severity and its fix's safety from the answers that the rule lists."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from autofix.engine.proposal import Assumption, Proof, Proposal, ProposedFix
from autofix.rules.facts import Facts
from autofix.rules.rule import Finding, Fix, with_patches
from autofix.semantic.answers import UNTESTED, Answer, all_of
from autofix.semantic.module import Site
from autofix.semantic.target import latest

_RUNS = "the rest of the project runs on the target's {}"
_MATCHES = "the program failed without this edit, and gives the reference's numbers with it"


def judged(finding: Finding) -> Finding | None:
    """A finding with its derived severity, and without a refuted fix. None if it is no fault."""
    is_fault = all_of(finding.when.values())
    if is_fault.is_no:
        return None
    if is_fault.is_unknown:
        finding = replace(finding, severity="warning")
    for claim, answer in finding.fix.requires.items() if finding.fix else ():
        if answer.is_no:
            return finding.without_fix(f"an edit would be right only if {claim}")
    return finding


def assumptions(finding: Finding, fix: Fix) -> tuple[Assumption, ...]:
    """What is unknown about a fix. An edit of code that may work is a risk in itself."""
    about_the_fault = () if fix.either_way else _unknown(finding.when, "failure")
    waiting = (Assumption(_RUNS.format(name), library=name) for name in fix.waits_for)
    return tuple(dict.fromkeys([*_unknown(fix.requires, None), *about_the_fault, *waiting]))


def _unknown(claims: Mapping[str, Answer], proof: Proof | None) -> Iterator[Assumption]:
    for claim, answer in claims.items():
        if answer is UNTESTED:
            yield Assumption(claim, "reference")
        elif answer.is_unknown:
            yield Assumption(f"{claim} ({answer.reason})" if answer.reason else claim, proof)


def can_be_tried(proposal: Proposal) -> bool:
    """Whether it is a warning whose fix a failure, and then a reference run, can prove."""
    fix = proposal.fix
    if fix is None or fix.on_request or proposal.severity == "error":
        return False
    # For a write that may be relied on, the rule's `explain` has edits that rest on less.
    return not (fix.keeps_reference and fix.after("failure").assumptions)


def after_failure(proposal: Proposal, *, is_at_it: bool) -> Proposal:
    """The finding as an error, once a run has failed as it predicts, at its line or further on.

    A failure on another line settles no assumption, unless the edit keeps the numbers in any case.
    Those that are left are for a reference run to prove.
    """
    if (fix := proposal.fix) and can_be_tried(proposal):
        left = fix.after("failure") if is_at_it or fix.keeps_reference else fix
        on_trial = tuple(Assumption(each.claim, "reference") for each in left.assumptions)
        effect = _MATCHES if on_trial else fix.effect
        fix = fix._replace(effect=effect, assumptions=on_trial, either_way=not on_trial)
        proposal = proposal._replace(fix=fix, advice=proposal.advice if on_trial else "")
    return proposal._replace(severity="error")


def doubting_patches(finding: Finding, site: Site, facts: Facts) -> Finding:
    """A library behaves as tabled only until the project replaces one of its functions."""
    function = finding.fix and facts.about(site).callee(site.node)
    return with_patches(finding, facts.references.patches(function, site)) if function else finding


def joined(proposals: Iterable[Proposal]) -> dict[Proposal, Proposal]:
    """Each proposal that belongs with others, as it is with all their edits and assumptions."""
    groups: dict[str, list[Proposal]] = defaultdict(list)
    for proposal in proposals:
        if proposal.together:
            groups[proposal.together].append(proposal)
    return {each: _with(each, group) for group in groups.values() for each in group}


def _with(proposal: Proposal, group: list[Proposal]) -> Proposal:
    fixes: list[ProposedFix] = [each.fix for each in group if each.fix]
    if not proposal.fix:
        return proposal
    if len(fixes) < len(group):
        return proposal.without_fix(f"{proposal.together} cannot be mended in every place")
    fix = proposal.fix._replace(
        changes=tuple(dict.fromkeys(change for each in fixes for change in each.changes)),
        assumptions=tuple(dict.fromkeys(claim for each in fixes for claim in each.assumptions)),
        on_request=any(each.on_request for each in fixes),
        needs=latest(need for each in fixes for need in each.needs),
    )
    return proposal._replace(fix=fix)
