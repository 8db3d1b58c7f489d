"""A starred expression cannot stand alone in brackets since Python 3.9.

Older Pythons ignored the brackets, so they are removed. A comma would make a tuple, which is
another call. The file is repaired first and then checked like any other.

Example:
    - flat = points.view((*shape))
    + flat = points.view(*shape)

Safety:
    Safe.

Source:
    The parser that Python has had since 3.9 (PEP 617).
"""

from autofix.codemod import repair_rule

check = repair_rule("lone-starred-expression", group="python", doc=__doc__)
