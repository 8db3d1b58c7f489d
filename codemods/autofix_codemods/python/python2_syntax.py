"""Python 2 files do not parse today.

`print` and `exec` statements, `except E, e`, old literals, tuple parameters and mixed tabs are
translated, and `map`, `zip`, `range` and `dict.keys` keep giving lists where it can matter. The
file is then checked like any other, and `python2-division` looks at each `/` in it.

Example:
    - print "epoch", epoch
    + print("epoch", epoch)

Safety:
    Safe for the statements that it changes. Syntax does not show where bytes and text were mixed.
"""

from autofix.codemod import repair_rule

check = repair_rule("python2-syntax", group="python", doc=__doc__)
