"""How the findings of the rules that need `--python` or `--download` rank among the others.

These rules look at the mended tree. They speak where no other rule knows better, and they test the
code that the other rules' fixes wrote.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from autofix.engine.proposal import Proposal, Span
from autofix.engine.weave import Weave
from autofix.rules.rule import Rule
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


def is_taken(span: Span, word: str, others: Iterable[Proposal]) -> bool:
    """Whether one of the other rules has an edit for this word, or knows that no copy works."""
    wanted = Proposal("", "error", span, "", "", (), None, subject=word)
    return any(_is_same_fault(wanted, each) for each in others if each.fix or each.no_copy)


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
    return proposal._replace(advice=f"{proposal.advice} {by.advice}".strip())
