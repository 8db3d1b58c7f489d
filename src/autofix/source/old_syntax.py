"""Repairs the files that an older Python could parse and today's cannot."""

from __future__ import annotations

import io
import keyword
import re
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from autofix.source.differences import spliced
from autofix.source.file import SourceFile

ASYNC, STARRED, PYTHON_2 = "async-keyword", "lone-starred-expression", "python2-syntax"
_COPYING_METHODS = ("cuda", "copy_", "to", "type")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_SPACE = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


@dataclass(frozen=True)
class Repair:
    """Offsets count characters."""

    kind: str
    start: int
    end: int
    message: str
    edits: tuple[tuple[int, int, str], ...]
    reason: str
    is_safe: bool = True


@dataclass(frozen=True)
class _Token:
    text: str
    start: int
    end: int


def repairs(source: SourceFile, error: SyntaxError) -> list[Repair]:
    """Edits that together make the file compile, or none at all."""
    found = _token_repairs(source.text)
    if not found or not _compiles(source, _applied(source.text, found)):
        found = _python_2_repairs(source, error)
    # The file parses only with all of them, so one doubt holds them all back.
    if doubtful := next((repair for repair in found if not repair.is_safe), None):
        return [replace(repair, is_safe=False, reason=doubtful.reason) for repair in found]
    return found


def _python_2_repairs(source: SourceFile, error: SyntaxError) -> list[Repair]:
    from autofix.source.python2 import translations

    for text in translations(source.text):
        further = _token_repairs(text)
        if _compiles(source, text := _applied(text, further)):
            line = min(error.lineno or 1, len(source.lines))
            start = source.line_start(line) + len(source.indent(line))
            end = source.line_start(line) + len(source.lines[line - 1].rstrip())
            doubt = next((repair.reason for repair in further if not repair.is_safe), None)
            reason = doubt or "each statement does what it did in Python 2"
            edits = ((0, len(source.text), text),)
            message = "this file is written in Python 2"
            return [Repair(PYTHON_2, start, max(start, end), message, edits, reason, not doubt)]
    return []


def _compiles(source: SourceFile, text: str) -> bool:
    try:
        return source.with_text(text).compiles()
    except UnicodeError:
        return False


def _applied(text: str, found: Sequence[Repair]) -> str:
    return spliced(text, sorted(edit for each in found for edit in each.edits), 0, len(text))


def _token_repairs(text: str) -> list[Repair]:
    tokens = _tokens(text) if "async" in text or re.search(r"\(\s*\*", text) else []
    return [*_async_names(tokens), *_lone_stars(tokens)]


def _tokens(text: str) -> list[_Token]:
    """With an empty token at each end, so that every real one has two neighbours."""
    lines = io.StringIO(text, newline="").readlines()
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line))
    tokens = [_Token("", 0, 0)]
    try:
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if token.type not in _SPACE and token.start[0] <= len(lines):
                start = starts[token.start[0] - 1] + token.start[1]
                shown = "\n" if token.type == tokenize.NEWLINE else token.string
                tokens.append(_Token(shown, start, start + len(token.string)))
    except (tokenize.TokenError, SyntaxError, UnicodeError):
        return []
    return [*tokens, _Token("", len(text), len(text))]


def _async_names(tokens: list[_Token]) -> Iterator[Repair]:
    """Every `async` that is a name gets the one torch chose, so wrappers still match."""
    texts = [token.text for token in tokens]
    uses = [
        index
        for index, text in enumerate(texts)
        if text == "async"
        and (texts[index + 1] not in ("def", "with", "for") or _ends_item(texts, index))
    ]
    if not uses:
        return
    openers = {index: _opener(texts, index) for index in uses}
    defined = {texts[at - 1] for at in openers.values() if at and texts[at - 2] == "def"}
    is_stored = any(texts[i - 2 : i + 2] == ["self", ".", "async", "="] for i in uses)
    is_quoted = any(text.strip("\"'-") == "async" != text for text in texts)
    is_taken = any(
        text == "non_blocking" and not (texts[i + 1] == "=" and texts[i - 1] in "(,")
        for i, text in enumerate(texts)
    )
    for index in uses:
        before, after, callee = texts[index - 1], texts[index + 1], texts[openers[index] - 1]
        if "import" in (before, after) or before == "from":
            return
        if before in "(," and after == "=" and texts[openers[index] - 2] != "def":
            is_sure = callee in _COPYING_METHODS or (callee in defined and not is_quoted)
        else:
            is_sure = not (is_quoted or is_taken) and (before != "." or is_stored)
        reason = "`non_blocking` is the same option under its later name"
        if not is_sure:
            reason = "whatever else knows this name as `async` now calls it `non_blocking`"
        token = tokens[index]
        edit = (token.start, token.end, "non_blocking")
        message = "`async` is a reserved word since Python 3.7, so the file does not parse"
        yield Repair(ASYNC, token.start, token.end, message, (edit,), reason, is_sure)


def _ends_item(texts: list[str], index: int) -> bool:
    """As in `[self.async for ...]`."""
    return texts[index - 1] in (".", "=", "(", "[")


def _opener(texts: list[str], index: int) -> int:
    """The bracket that a token stands in, or 0."""
    depth = 0
    for at in range(index - 1, 0, -1):
        depth += (texts[at] in _CLOSERS) - (texts[at] in _OPENERS)
        if depth < 0 or texts[at] == "\n":
            return at if depth < 0 else 0
    return 0


def _lone_stars(tokens: list[_Token]) -> Iterator[Repair]:
    """Up to Python 3.8, `f((*a))` meant `f(*a)`."""
    for index, opening in enumerate(tokens[:-1]):
        if opening.text != "(" or tokens[index + 1].text != "*":
            continue
        before = tokens[index - 1].text
        if before in _CLOSERS or (before.isidentifier() and not keyword.iskeyword(before)):
            continue
        depth = 0
        for token in (tokens[at] for at in range(index, len(tokens))):
            depth += (token.text in _OPENERS) - (token.text in _CLOSERS)
            if depth == 1 and token.text == ",":
                break
            if depth == 0:
                edits = (opening.start, opening.end, ""), (token.start, token.end, "")
                message = "a starred expression cannot stand alone in brackets since Python 3.9"
                reason = "the brackets had no effect"
                yield Repair(STARRED, opening.start, token.end, message, edits, reason)
                break
