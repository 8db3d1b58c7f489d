"""What a run of the program showed, as rules see it. Positions refer to the files as it ran."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Frame:
    """What a function of the project was doing. Columns are those of `ast`, where known."""

    path: Path
    line: int
    end_line: int | None = None
    column: int | None = None
    end_column: int | None = None


@dataclass(frozen=True)
class Event:
    frames: tuple[Frame, ...]
    """The project's frames, innermost first."""


@dataclass(frozen=True)
class Failure:
    error: str
    """The exception's type and text, as the last line of a traceback has them."""
    raised: Event
