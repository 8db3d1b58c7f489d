"""The Python that a run did not read: what it could not, and what it passed over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autofix.engine.diagnostics import Skipped
from autofix.engine.ignored_imports import IgnoredImport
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


def passed_over(tree: Tree, ignored: Sequence[IgnoredImport]) -> Iterator[Skipped]:
    first_importers = {each.path: each.importer for each in reversed(ignored)}
    for path, importer in sorted(first_importers.items()):
        why = (
            f"git ignores it, but {display_path(holder(importer))} imports from it; "
            "to include it, name it among the paths or track it with `git add -f`"
        )
        yield Skipped(display_path(path), why)
    yield from (Skipped(display_path(path), _NO_RUN_BIT) for path in tree.scripts)
