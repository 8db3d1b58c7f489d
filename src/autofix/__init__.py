"""Rewrites old PyTorch model code so that it runs today and computes the same numbers."""

import sys

# `python -m autofix` puts the working directory first on the path, where the scanned project could
# stand in for any module or plug-in. This has to come before every other import.
if (
    sys.argv[:1] == ["-m"]
    and sys.orig_argv[-len(sys.argv)].rpartition("m")[2] == "autofix"
    and not getattr(sys.flags, "safe_path", sys.flags.isolated)
):
    del sys.path[0]

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autofix.engine.changeset import ChangeSet, FileChange
    from autofix.engine.config import load_settings
    from autofix.engine.diagnostics import Diagnostic
    from autofix.engine.planning import plan
    from autofix.engine.settings import Settings
    from autofix.errors import AutofixError

__all__ = [
    "AutofixError",
    "ChangeSet",
    "Diagnostic",
    "FileChange",
    "Settings",
    "load_settings",
    "plan",
]
_HOMES = {
    "AutofixError": "errors",
    "ChangeSet": "engine.changeset",
    "Diagnostic": "engine.diagnostics",
    "FileChange": "engine.changeset",
    "Settings": "engine.settings",
    "load_settings": "engine.config",
    "plan": "engine.planning",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports on first use, so that the command line can decide what it needs."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
