"""What a rule needs to mend calls by the signatures of the release that `--download` reads."""

from autofix.libraries.old_releases.changed_defaults import changed_defaults
from autofix.libraries.old_releases.moved_arguments import moved_arguments

__all__ = ["changed_defaults", "moved_arguments"]
