"""Tells which code that was copied from an old release still fails when it is imported."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from autofix.engine.proposal import Proposal
from autofix.engine.weave import Weave
from autofix.source.file import SourceFile

_WORD = re.compile(r"[A-Za-z_]\w*")


def import_failures(
    proposals: Iterable[Proposal], copies: Mapping[Path, Weave]
) -> Iterator[tuple[tuple[Path, str], str]]:
    """Yields the file and word of each error that is left outside functions, with its message."""
    for proposal in proposals:
        path, start, end = proposal.span
        if proposal.severity == "error" and path in copies and copies[path].authors(start, end):
            source = SourceFile(path, copies[path].content())
            if not _is_in_function(source.parse(), source.byte_line(start)):
                text = source.decode(source.data[start:end]).partition("(")[0].partition(" as ")[0]
                for word in [proposal.subject] if proposal.subject else _WORD.findall(text)[-1:]:
                    yield (path, word), proposal.message


def _is_in_function(tree: ast.Module, line: int) -> bool:
    """A method's first line counts too, as the faults of an override are reported there."""
    return any(
        node.lineno <= line <= (node.end_lineno or 0)
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    )
