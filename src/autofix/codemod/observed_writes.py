"""What a rule needs to judge an edit at an in-place write that `autofix run` saw fail.

This module loads the interpreter, so a rule imports it only once a run has failed.
"""

from autofix.autograd.edit_forms import is_discarded, stands_alone
from autofix.autograd.observed_writes import METADATA, is_read_later, judge_write
from autofix.autograd.remedies import Choice, Chooser
from autofix.semantic.arguments import default_of

__all__ = [
    "METADATA",
    "Choice",
    "Chooser",
    "default_of",
    "is_discarded",
    "is_read_later",
    "judge_write",
    "stands_alone",
]
