"""The Python that a run did not read: what it could not, and what it passed over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from autofix.engine.diagnostics import Skipped
from autofix.engine.workspace import Workspace, display_path
from autofix.source.discovery import Tree
from autofix.source.file import Unreadable
from autofix.source.written import holder

_NO_RUN_BIT = (
    "it starts like a Python script, but has no suffix and no run bit; "
    "to include it, run `chmod +x` on it or name it"
)


def skipped_files(
    reasons: Mapping[Path, str], tree: Tree, workspace: Workspace
) -> Iterator[Skipped]:
    """A file that a notebook writes is listed under that notebook."""
    by_file = defaultdict(list)
    for path, why in (*reasons.items(), *tree.unlisted):
        with suppress(Unreadable):
            if written := workspace.written(path):
                why = f"{written.name}, from cell {written.parts[0].cell.number}: {why}"
        by_file[holder(path)].append(why)
    return (Skipped(display_path(path), "; ".join(whys)) for path, whys in by_file.items())


def passed_over(tree: Tree) -> Iterator[Skipped]:
    yield from (Skipped(display_path(path), _NO_RUN_BIT) for path in tree.scripts)
