"""Repairs the files that an older Python could parse and today's cannot."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from autofix.source.differences import spliced
from autofix.source.file import SourceFile
from autofix.source.scanning import EDGE, Token, code_tokens, ends_a_value, item_end

ASYNC, STARRED, PYTHON_2 = "async-keyword", "lone-starred-expression", "python2-syntax"
_COPYING_METHODS = ("cuda", "copy_", "to", "type")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


@dataclass(frozen=True)
class Repair:
    """The edits that mend one piece of old syntax. Offsets count characters."""

    kind: str
    start: int
    end: int
    message: str
    edits: tuple[tuple[int, int, str], ...]
    reason: str
    is_safe: bool = True
    renames: str = ""
    """The keyword that it replaces, which other code may have as a string."""


def repairs(source: SourceFile, error: SyntaxError) -> list[Repair]:
    """Returns edits that together make the file compile, or none at all."""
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
    if "async" not in text and not re.search(r"\(\s*\*", text):
        return []
    # With one byte for each character, a token's offsets count characters.
    data = re.sub(r"[^\0-\x7f]", "_", text).encode()
    tokens = [EDGE, *code_tokens(data), EDGE]
    return [*_async_names(tokens), *_lone_stars(tokens)]


def _async_names(tokens: list[Token]) -> Iterator[Repair]:
    """Renames each `async` that is a name as torch did, so that wrappers still match."""
    texts = ["\n" if token.kind == "newline" else token.text.decode() for token in tokens]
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
            reason = "no other code still needs this name to be `async`"
        token = tokens[index]
        edit = (token.start, token.end, "non_blocking")
        message = "`async` is a reserved word since Python 3.7, so the file does not parse"
        yield Repair(ASYNC, token.start, token.end, message, (edit,), reason, is_sure, "async")


def _ends_item(texts: list[str], index: int) -> bool:
    """Whether `async` ends an expression, as in `[self.async for ...]`."""
    return texts[index - 1] in (".", "=", "(", "[")


def _opener(texts: list[str], index: int) -> int:
    """Returns the index of the bracket that a token stands in, or 0."""
    depth = 0
    for at in range(index - 1, 0, -1):
        depth += (texts[at] in _CLOSERS) - (texts[at] in _OPENERS)
        if depth < 0 or texts[at] == "\n":
            return at if depth < 0 else 0
    return 0


def _lone_stars(tokens: list[Token]) -> Iterator[Repair]:
    """Removes the inner brackets of `f((*a))`, which meant `f(*a)` up to Python 3.8."""
    for index, opening in enumerate(tokens[:-1]):
        if opening.text != b"(" or tokens[index + 1].text != b"*":
            continue
        end = item_end(tokens, index + 1)
        if end.text == b")" and not ends_a_value(tokens[index - 1]):
            edits = (opening.start, opening.end, ""), (end.start, end.end, "")
            message = "a starred expression cannot stand alone in brackets since Python 3.9"
            reason = "the brackets had no effect"
            yield Repair(STARRED, opening.start, end.end, message, edits, reason)
