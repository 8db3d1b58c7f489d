"""A file's result as JSON. Unlike a pickle, it can bring back nothing but plain data."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from autofix.engine.proposal import Assumption, Change, Proposal, ProposedFix, Span, Way
from autofix.rewrite.splice import Hunk
from autofix.semantic.outline import Timing

_RECORDS = (Assumption, Change, Hunk, Proposal, ProposedFix, Span, Timing, Way)
_MAKERS: dict[str, Callable[..., object]] = {
    "bytes": lambda text: text.encode("latin-1"),
    "Path": Path,
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "dict": lambda *pairs: dict(pairs),
    **{record.__name__: record for record in _RECORDS},
}


def encode(value: object) -> object:
    """Writes a value that JSON lacks as a list: the name of its type, then its parts."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, bytes):
        return ["bytes", value.decode("latin-1")]
    if isinstance(value, Path):
        return ["Path", str(value)]
    parts: Any = value.items() if isinstance(value, dict) else value
    return [type(value).__name__, *map(encode, parts)]


def decode(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return _MAKERS[value[0]](*map(decode, value[1:]))
