"""A pattern with several alternatives, for searches through whole files."""

from __future__ import annotations

import re
import sys


class AnyOf:
    """`re` leaps to a leading literal, which `a|b` hides. Searched apart, they are far quicker."""

    def __init__(self, *alternatives: str) -> None:
        self.alternatives = tuple(map(re.compile, alternatives))

    def search(self, text: str, start: int = 0, end: int = sys.maxsize) -> bool:
        return any(pattern.search(text, start, end) for pattern in self.alternatives)


Pattern = re.Pattern[str] | AnyOf
