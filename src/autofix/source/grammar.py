"""Starts fissix, Bowler's parser, which fails where it cannot write to the user's cache folder."""

from __future__ import annotations

import importlib
from pathlib import Path


def load_grammar() -> None:
    """Raises OSError only if there is no temporary folder either."""
    import fissix

    try:
        importlib.import_module("fissix.pygram")
    except OSError:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="autofix-") as scratch:
            fissix.CACHE_DIR = Path(scratch)
            importlib.import_module("fissix.pygram")
