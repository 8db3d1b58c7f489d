"""How the findings of the rules that need `--python` or `--download` rank among the others.

These rules look at the mended tree. They speak where no other rule knows better, and they test the
code that the other rules' fixes wrote.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from autofix.engine.proposal import FileResult, Proposal, Span
from autofix.engine.weave import Weave
from autofix.rules.rule import Rule
from autofix.semantic.module import Site
from autofix.semantic.plan import Plan
from autofix.source.words import words_in


def merged(
    ordinary: Sequence[Proposal], last: Sequence[Proposal], rules: Mapping[str, Rule]
) -> list[Proposal]:
    """Returns a file's proposals, with the best one for each fault."""

    def rank(proposal: Proposal) -> tuple[bool, int]:
        """A fix beats advice. Then the catalogue knows best, and a bare refusal says least."""
        order = (None, "download", "python") if proposal.fix else (None, "python", "download")
        return not proposal.fix, order.index(rules[proposal.rule].needs_option)

    kept = list(ordinary)
    for proposal in sorted(last, key=rank):
        rivals = [each for each in kept if _is_same_fault(proposal, each)]
        if all(rank(proposal) < rank(each) for each in rivals):
            kept = [*(each for each in kept if each not in rivals), proposal]
        elif rules[proposal.rule].needs_option == "download" and not proposal.fix:
            kept = [_advised(each, proposal) if each in rivals else each for each in kept]
    return kept


def plan_view(
    results: Mapping[Path, FileResult],
    has_room_for: Callable[[Path], bool],
    failing: Mapping[tuple[Path, str], str],
) -> Plan:
    """`results` are those of the other rules, which the planner keeps up to date."""

    def rivals(site: Site, word: str) -> Iterator[Proposal]:
        path, source = site.module.path, site.module.source
        span = Span(path, *map(source.byte_offset, source.span(site.node)))
        wanted = Proposal("", "error", span, "", "", (), None, subject=word)
        others = results[path].proposals if path in results else []
        return (each for each in others if _is_same_fault(wanted, each))

    return Plan(
        has_room_for,
        lambda site, word: any(each.severity == "error" for each in rivals(site, word)),
        lambda site, word: any(each.fix or each.no_copy for each in rivals(site, word)),
        failing,
    )


def authors(span: Span, weave: Weave) -> set[int]:
    """Returns the fixes that wrote this code, or else those that changed its line."""
    content = weave.content()
    start, end = content.rfind(b"\n", 0, span.start) + 1, content.find(b"\n", span.end)
    end = len(content) if end < 0 else end
    # A stretch counts its neighbours too, so the ends are left out.
    return weave.authors(span.start + 1, span.end - 1) or weave.authors(start + 1, end - 1)


def is_among(refusal: Proposal, others: Iterable[Proposal]) -> bool:
    return any((each.rule, each.subject) == (refusal.rule, refusal.subject) for each in others)


def _is_same_fault(proposal: Proposal, other: Proposal) -> bool:
    here, there = proposal.span, other.span
    if here.path != there.path or here.end <= there.start or there.end <= here.start:
        return False
    if other.subject:
        return other.subject == proposal.subject and other.rule != proposal.rule
    is_named = proposal.subject.encode() in _quoted_words(other.message)
    return is_named or (other.severity == "error" and here == there)


def _quoted_words(message: str) -> set[bytes]:
    quoted: Sequence[str] = message.split("`")[1::2]
    return words_in(" ".join(quoted).encode())


def _advised(proposal: Proposal, by: Proposal) -> Proposal:
    if proposal.fix or by.advice in proposal.advice:
        return proposal
    # The option was given, so the sentence that names it has had its answer.
    kept = (each for each in proposal.advice.split(". ") if "`--download`" not in each)
    advice = "".join(f"{each.removesuffix('.')}. " for each in kept if each)
    return proposal._replace(advice=advice + by.advice)
