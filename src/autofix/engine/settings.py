"""What a run is asked to do."""

from __future__ import annotations

import os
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
    written_for: Sequence[str] = ()
    """The releases that the code was written for, such as `torch==1.4`. They overrule its pins."""
    python: str | os.PathLike[str] | None = None
    """The interpreter that the code must run in. It is started, so no settings file can name it."""
    download: bool = False
    """Whether to read the releases that the code was written for from pip's package index."""
    jobs: int | None = None
    """None means one worker a core, on trees that are large enough to gain from it."""
    cache: bool = True
    """Whether to use and update the results in the user's cache folder."""
    isolated: bool = False
    """On Linux, check even with one job in another process, where a crash costs one file."""
    root: Path = Path()
    codemods: Sequence[str | os.PathLike[str]] = ()
    """Python files with codemods. They are executed, so no settings file can name them."""

    def __post_init__(self) -> None:
        # A string is a sequence too, of letters.
        for name in ("select", "ignore", "exclude", "target", "written_for"):
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        files = [self.codemods] if isinstance(self.codemods, str | os.PathLike) else self.codemods
        object.__setattr__(self, "codemods", tuple(dict.fromkeys(map(os.path.realpath, files))))
