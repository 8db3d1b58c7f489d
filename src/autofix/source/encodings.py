"""The encoding that Python reads a file in, and the bytes that it refuses. Nothing is guessed."""

from __future__ import annotations

import codecs
import re
import tokenize
from collections import Counter

from autofix.source.parsing import Unreadable
from autofix.source.scanning import tokens

WAY_OUT = "save it as UTF-8, or name its encoding in the first line, as `# coding: NAME`"

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_SAYS_UTF_8 = re.compile(rb"\xef\xbb\xbf|(?:.*\n)?[ \t\f]*#.*?coding[:=][ \t]*(?i:utf[-_]8)")
# The mark of UTF-32 begins with that of UTF-16.
_WIDE = {
    "UTF-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "UTF-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def encoding_of(data: bytes) -> str:
    """Raises Unreadable if Python refuses the file's declaration."""
    for name, marks in _WIDE.items():
        if data.startswith(marks):
            raise Unreadable(
                f"its encoding is {name}, which Python does not read; save it as UTF-8"
            )
    if b"\0" in data:
        raise Unreadable(
            "it holds null bytes, which Python does not read; if its encoding is UTF-16, "
            "save it as UTF-8"
        )
    # `tokenize` refuses a stray byte in the first two lines, even above the declaration.
    lines = (line[0].decode(errors="replace").encode() for line in _LINE.finditer(data))
    try:
        declared, _ = tokenize.detect_encoding(lines.__next__)
    except (SyntaxError, LookupError) as problem:
        raise Unreadable(f"Python refuses its encoding declaration: {problem}") from problem
    name = codecs.lookup(declared).name.removesuffix("-sig")
    if name != "utf-8" and not _is_stateless(name, data):
        raise Unreadable(f"its encoding, {declared}, cannot be edited in place")
    return name


def _is_stateless(encoding: str, data: bytes) -> bool:
    """Whether each character takes the bytes that it would take alone, as byte offsets assume."""
    try:
        counts = Counter(data.decode(encoding, "surrogateescape"))
        sizes = (len(each.encode(encoding, "surrogateescape")) * n for each, n in counts.items())
        return sum(sizes) == len(data)
    except (LookupError, ValueError):
        return False


def first_stray_byte(data: bytes, encoding: str) -> int | None:
    """Returns the offset of the first byte that is not valid in the encoding."""
    try:
        data.decode(encoding)
    except UnicodeDecodeError as problem:
        return problem.start
    return None


def says_utf_8(data: bytes) -> bool:
    return bool(_SAYS_UTF_8.match(data))


def with_plain_comments(data: bytes) -> bytes:
    """Overwrites what is not ASCII in comments. Only some Pythons parse a stray byte there."""
    plain = bytearray(data)
    for token in tokens(data):
        if token.kind == "comment":
            plain[token.start : token.end] = re.sub(rb"[\x80-\xff]", b"?", token.text)
    return bytes(plain)
