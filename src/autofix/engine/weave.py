"""A file's bytes, with who added and who removed each run of them.

Fixes are found over several passes, but committed rule by rule and accepted one by one. The weave
gives the file for any choice of fixes, and maps a later pass's offsets back to the user's file.
"""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import NamedTuple

from autofix.rewrite.splice import Hunk


class _Run(NamedTuple):
    data: bytes
    added_by: frozenset[int] = frozenset()
    removed_by: frozenset[int] = frozenset()


class Weave(NamedTuple):
    runs: tuple[_Run, ...]

    @classmethod
    def of(cls, original: bytes) -> Weave:
        return cls((_Run(original),))

    def content(self, fixes: Set[int] | None = None) -> bytes:
        """The file with these fixes, or with all."""
        if fixes is None:
            return b"".join(run.data for run in self.runs if not run.removed_by)
        return b"".join(
            run.data
            for run in self.runs
            if (not run.added_by or not run.added_by.isdisjoint(fixes))
            and run.removed_by.isdisjoint(fixes)
        )

    def with_hunks(self, hunks: Mapping[Hunk, frozenset[int]]) -> Weave:
        """Hunks refer to `content()` and do not overlap. Those at one offset keep their order."""
        pending, woven, offset = list(reversed(self.runs)), list[_Run](), 0

        def advance(until: int, removed_by: frozenset[int]) -> None:
            nonlocal offset
            while offset < until:
                run = pending.pop()
                if not run.removed_by:
                    if rest := run.data[until - offset :]:
                        pending.append(run._replace(data=rest))
                    run = _Run(run.data[: until - offset], run.added_by, removed_by)
                    offset += len(run.data)
                woven.append(run)

        for hunk in sorted(hunks, key=lambda hunk: (hunk.start, hunk.end)):
            advance(hunk.start, frozenset())
            advance(hunk.end, hunks[hunk])
            woven.append(_Run(hunk.data, hunks[hunk]))
        return Weave(tuple(run for run in (*woven, *reversed(pending)) if run.data))

    def original_offset(self, offset: int, is_end: bool = False) -> int:
        original = 0
        for run in self.runs:
            if not run.removed_by:
                if offset < len(run.data) + is_end:
                    return original if run.added_by else original + offset
                offset -= len(run.data)
            if not run.added_by:
                original += len(run.data)
        return original

    def authors(self, start: int, end: int) -> set[int]:
        """The fixes that changed something in, or next to, this stretch of `content()`."""
        found, offset = set[int](), 0
        for run in self.runs:
            length = 0 if run.removed_by else len(run.data)
            if offset <= end and start <= offset + length:
                found |= run.added_by | run.removed_by
            offset += length
        return found
