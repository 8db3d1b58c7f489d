"""What the plan so far tells the rules that copy code into the project."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autofix.semantic.module import Site


@dataclass(frozen=True)
class Plan:
    """Only rules whose results are never cached may ask, as no answer is recorded."""

    has_room_for: Callable[[Path], bool] = lambda path: False
    """Whether a fix may make this file."""
    is_reported: Callable[[Site, str], bool] = lambda site, word: False
    """Whether another rule has an error for this word here."""
    is_taken: Callable[[Site, str], bool] = lambda site, word: False
    """Whether another rule has an edit for this word here, or knows that no copy can work."""
    failing: Mapping[tuple[Path, str], str] = field(default_factory=dict)
    """The words on which an earlier plan's copy could not be imported, each with the fault."""
