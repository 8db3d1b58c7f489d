"""The changes of OpenCV that depend on how a result is used."""

import ast
from dataclasses import replace as changed

from autofix.codemod import Facts, Finding, LibraryCall, literal


def indexed_items(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Code that takes `[0]` of each item was written for the axis that is gone."""
    for read in facts.readers(use.site):
        match read.module.parent(read.node):
            case ast.For(item) | ast.comprehension(item):
                uses = (e.module.parent(e.node) for e in facts.defuse.reads_of(read.at(item)))
                is_old = any(isinstance(u, ast.Subscript) and literal(u.slice) == 0 for u in uses)
            case ast.Subscript(_, ast.Tuple([_, column])):
                is_old = literal(column) == 0
            case _:
                is_old = False
        if is_old:
            return finding
    return None


def once(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The difference is small, so it is told once, and only to a project that pins OpenCV 4."""
    is_pinned = facts.predates("opencv-python 5.0").is_yes
    return changed(finding, fold="interpolation") if is_pinned else None
