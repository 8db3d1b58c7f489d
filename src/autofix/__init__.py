"""Rewrites old PyTorch model code so that it runs today and computes the same numbers."""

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
