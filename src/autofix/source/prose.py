"""Blanks comments and docstrings without parsing, so that no search for a name finds prose."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    rb"#[^\r\n]*"
    rb'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    rb"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    rb'|"[^"\\\r\n]*(?:\\(?:\r\n|.)[^"\\\r\n]*)*"'
    rb"|'[^'\\\r\n]*(?:\\(?:\r\n|.)[^'\\\r\n]*)*'",
    re.DOTALL,
)
_FORMAT_PREFIX = re.compile(rb"\b(?:[fFtT][rR]?|[rR][fFtT])$")
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def without_prose(data: bytes) -> bytes:
    """Puts spaces in place of comments and of plain triple-quoted strings in UTF-8 code."""
    code, at = bytearray(data), 0
    while token := _TOKEN.search(data, at):
        (start, at), text = token.span(), token[0]
        if text[0] == ord("#"):
            code[start:at] = text.translate(_BLANKS)
        elif b"{" in text and _FORMAT_PREFIX.search(data, max(start - 2, 0), start):
            # Since Python 3.12 a field can hold the string's own quotes, and `#` between them.
            if text.count(b"{") > text.count(b"}") and (rest := _REST_OF_LINE.match(data, at)):
                at = rest.end()
        elif text.startswith((b'"""', b"'''")):
            code[start + 3 : at - 3] = text[3:-3].translate(_BLANKS)
    return bytes(code)
