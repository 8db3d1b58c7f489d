"""What a rule needs to report the code that the environment of `--python` refuses."""

from autofix.libraries.refusals.calls import refused_calls
from autofix.libraries.refusals.members import missing_members
from autofix.libraries.refusals.names import broken_packages, missing_names, missing_packages
from autofix.libraries.refusals.overrides import refused_overrides

__all__ = [
    "broken_packages",
    "missing_members",
    "missing_names",
    "missing_packages",
    "refused_calls",
    "refused_overrides",
]
