"""Carries edits between a notebook and the files that its cells write.

Those are fixed as files of their own, and a change set knows only the notebook.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from autofix.engine.lines import LineEdit
from autofix.engine.weave import Weave
from autofix.source.differences import spliced
from autofix.source.file import SourceFile
from autofix.source.written import Written, written_files


def with_written(notebook: Weave, files: Iterable[tuple[Written, Weave]]) -> Weave:
    parts = [
        (*part.in_notebook, weave.part(part.start, part.end))
        for file, weave in files
        for part in file.parts
    ]
    return notebook.with_parts(sorted(parts, key=lambda part: part[0])) if parts else notebook


def keeps_cells_apart(file: Written, weave: Weave) -> bool:
    """Whether each cell that another continues still ends a line, as IPython would make it."""
    ends = (weave.part(part.start, part.end).content()[-1:] for part in file.parts[:-1])
    return all(end in (b"", b"\n", b"\r") for end in ends)


def taken_apart(original: SourceFile, edited: SourceFile) -> Iterator[tuple[SourceFile, bytes]]:
    """Yields a file with its edited data, and then each file that it writes with its own."""
    before, after = written_files(original), written_files(edited)
    old = {part.cell.number: part.data for file in before.values() for part in file.parts}
    parts = (part for path in before.keys() & after.keys() for part in after[path].parts)
    undone = sorted((*p.in_notebook, old[p.cell.number]) for p in parts if p.cell.number in old)
    yield original, spliced(edited.data, undone, 0, len(edited.data))
    for path in before.keys() & after.keys():
        yield SourceFile(path, before[path].data), after[path].data


def in_cells(edit: LineEdit, file: Written, notebook: str) -> Iterator[LineEdit]:
    """Renumbers an edit to a written file, and cuts it where another cell takes over."""
    line, old, new = edit.line, edit.old, edit.new
    for part in file.parts:
        above, size = len(part.cell.data[: part.skip].splitlines()), len(part.data.splitlines())
        here = replace(edit, path=notebook, cell=part.cell.number, line=above + line)
        if part is file.parts[-1] or (line <= size and line + len(old) <= size + 1):
            yield replace(here, old=old, new=new)
            return
        if (count := size + 1 - line) > 0:
            yield replace(here, old=old[:count], new=new[:count])
            line, old, new = line + count, old[count:], new[count:]
        line -= size
