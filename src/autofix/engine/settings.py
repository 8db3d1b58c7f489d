"""What a run is asked to do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Settings:
    select: Sequence[str] = ()
    """Rule ids or groups. Empty means every group but `deprecated`."""
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    """Glob patterns. One with a slash starts at `root`; one without matches any name."""
    unsafe_fixes: bool = False
    target: Sequence[str] = ()
    """Version ranges, such as `torch>=1.8`."""
    jobs: int | None = None
    """None means one worker a core, on trees that are large enough to gain from it."""
    cache: bool = True
    root: Path = Path()
