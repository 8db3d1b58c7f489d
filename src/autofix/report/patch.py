"""The change set as a unified diff, byte for byte, and its line counts."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from click import style

from autofix.engine.changeset import FileChange
from autofix.report.words import count, printable
from autofix.source.differences import LineMatcher

_CONTEXT = 3
_WIDEST_BAR = 40
_NO_LINE_END = b"\n\\ No newline at end of file\n"


def patch_folder(changes: Sequence[FileChange]) -> Path:
    """Returns the working directory, unless a file lies outside: `git apply` refuses `..`."""
    here = Path.cwd().resolve()
    if all(change.absolute_path.is_relative_to(here) for change in changes):
        return here
    common = Path(os.path.commonpath([change.absolute_path.parent for change in changes]))
    return repository_top(common) or common


def repository_top(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if (up / ".git").exists()), None)


def patch(changes: Sequence[FileChange]) -> bytes:
    # Without a `diff --git` line, git reads the paths from the working directory, as `patch` does.
    folder = patch_folder(changes)
    parts = []
    for change in changes:
        name = os.fsencode(change.absolute_path.relative_to(folder).as_posix())
        old = b"/dev/null" if change.is_new else _label(b"a/" + name)
        parts += [b"--- %s\n" % old, b"+++ %s\n" % _label(b"b/" + name)]
        parts.extend(_body(change))
    return b"".join(parts)


@lru_cache(maxsize=32)
def _body(change: FileChange) -> Sequence[bytes]:
    """Returns the lines of a file's hunks. They are kept, as the totals ask for them again."""
    # Unlike `splitlines`, git ends no line at a lone carriage return.
    old, new = io.BytesIO(change.before).readlines(), io.BytesIO(change.after).readlines()
    body = []
    for group in LineMatcher(old, new).get_grouped_opcodes(_CONTEXT):
        (_, i, _, k, _), (_, _, j, _, m) = group[0], group[-1]
        body.append(b"@@ -%d,%d +%d,%d @@\n" % (i + (j > i), j - i, k + (m > k), m - k))
        for tag, i, j, k, m in group:
            sides = [(b" ", old[i:j])] if tag == "equal" else [(b"-", old[i:j]), (b"+", new[k:m])]
            body += (sign + line for sign, lines in sides for line in lines)
    return [line if line.endswith(b"\n") else line + _NO_LINE_END for line in body]


def _label(name: bytes) -> bytes:
    escaped = b"".join(
        bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte
        for byte in name
    )
    if escaped != name:
        return b'"%s"' % escaped
    return name + b"\t" if b" " in name else name


def coloured(patch: bytes) -> Iterator[str]:
    """Yields the lines of a patch for a terminal."""
    for raw in patch.splitlines():
        line = printable(raw.decode("utf-8", "surrogateescape"))
        if line.startswith(("--- ", "+++ ")):
            yield style(line, bold=True)
        else:
            yield style(line, fg={"-": "red", "+": "green", "@": "cyan"}.get(line[:1]))


def line_counts(change: FileChange) -> tuple[int, int]:
    """Counts the lines that are added, and those that are removed."""
    signs = [line[:1] for line in _body(change)]
    return signs.count(b"+"), signs.count(b"-")


def stat(changes: Sequence[FileChange]) -> Iterator[str]:
    rows = [(printable(change.path), *line_counts(change)) for change in changes]
    if not rows:
        return
    width = max(len(path) for path, _, _ in rows)
    most = max(added + removed for _, added, removed in rows)
    scale = max(most, _WIDEST_BAR)
    for path, added, removed in rows:
        plus, minus = (-(-lines * _WIDEST_BAR // scale) for lines in (added, removed))
        bar = style("+" * plus, fg="green") + style("-" * minus, fg="red")
        yield f" {path:{width}} | {added + removed:{len(str(most))}} {bar}"
    added, removed = sum(row[1] for row in rows), sum(row[2] for row in rows)
    yield f" {count(len(rows), 'file')} changed, +{added:,} -{removed:,}"
