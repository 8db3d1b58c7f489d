"""A pin excludes a release that the fixes need, or the one that `--python` has installed.

Mended code may use a name that the pinned release lacks. The pin is raised with those that must be
installed beside it, and a lock file is only named. This runs with any `--select`, unless it is
ignored.

Example:
    - torch==1.4.0
    + torch>=1.8

Safety:
    Safe. The pin also told which release the code was written for, so its commit records it,
    and a comment does too if work is left that rests on it.
    While a drastic silent change that rests on the pin is open, the fix is unsafe.

Source:
    The version specifiers of PEP 440, and the release that each fix states.
"""

from autofix.codemod import repair_rule

check = repair_rule("outdated-pin", group="pins", doc=__doc__)
