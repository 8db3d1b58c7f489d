"""Python 2 files do not parse today.

`print` and `exec` statements, `except E, e`, old literals, tuple parameters and mixed tabs are
translated, and `range` keeps giving a list where it can matter. The file is then checked like any
other, and the other `python2-` rules mend what would silently give other results.

Example:
    - print "epoch", epoch
    + print("epoch", epoch)

Safety:
    Safe unless one of those rules is left with a finding that it cannot mend safely. Syntax does
    not show where bytes and text were mixed.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

from autofix.codemod import repair_rule

check = repair_rule("python2-syntax", group="python", doc=__doc__, python2="starts")
