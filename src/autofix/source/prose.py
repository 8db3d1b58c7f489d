"""Tells code from comments and strings without parsing, for searches that only look for names."""

from __future__ import annotations

import re

_PROSE = re.compile(
    rb"#[^\r\n]*"
    rb'|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""'
    rb"|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''"
    rb'|"[^"\\\r\n]*(?:\\(?:\r\n|.)[^"\\\r\n]*)*"'
    rb"|'[^'\\\r\n]*(?:\\(?:\r\n|.)[^'\\\r\n]*)*'",
    re.DOTALL,
)
_FORMAT_PREFIX = re.compile(rb"(?:[fFtT][rR]?)$")
# Since Python 3.12 a field can hold quotes and comments, which only the parser can follow.
_PLAIN_FIELDS = re.compile(rb"(?:[^{]|\{\{|\{(?!\{)(?:[^{}'\"#]|'\w*'|\"\w*\"|\{\w*\})*\})*")


def without_prose(data: bytes) -> bytes:
    """Drops comments and plain strings. Where in doubt, it keeps the text."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return data  # In Shift JIS and its kin, half of a character can look like a backslash.
    kept, start = [], 0
    for found in _PROSE.finditer(data):
        at = found.start()
        if data[at - 1] in b"fFtTrR" and _FORMAT_PREFIX.search(data[max(at - 2, 0) : at]):
            if not _PLAIN_FIELDS.fullmatch(found[0]):
                break
        else:
            kept.append(data[start:at])
            start = found.end()
    return b" ".join([*kept, data[start:]])
