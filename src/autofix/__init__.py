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

from autofix.engine.changeset import ChangeSet, Diagnostic, FileChange
from autofix.engine.config import load_settings
from autofix.engine.planner import plan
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
