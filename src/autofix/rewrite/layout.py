"""What stands between the nodes of a statement: spaces, comments, line breaks and brackets."""

from __future__ import annotations

import re

from autofix.rewrite.splice import CannotEdit
from autofix.source.scanning import closing, code_tokens

GAP = r"(?:[\s\\]|#[^\r\n]*[\r\n])*"
CLOSINGS = rf"(?:{GAP}\))*"
"""A node's span leaves out the brackets around it. This pattern passes over those behind it."""
_CONTINUATION = re.compile(r"\\(?:\r\n?|\n)")


def read(pattern: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str]:
    """Matches the text behind a node. Before Python 3.12, spans in f-strings can be wrong."""
    if found := pattern.match(text, start, end):
        return found
    raise CannotEdit("Python does not tell where its parts stand")


def breaks(gap: str) -> bool:
    """Whether a gap ends a line, other than with a backslash."""
    return any(sign in _CONTINUATION.sub("", gap) for sign in "#\r\n")


def bracketed(expression: str, wanted: bool = True) -> str:
    """Puts an expression in brackets, unless it has them."""
    if wanted and expression.startswith("("):
        code = list(code_tokens(expression.encode("utf-8", "replace")))
        wanted = closing(code, 0) < len(code) - 1
    return f"({expression})" if wanted else expression
