"""`async` is a reserved word since Python 3.7; torch calls the option `non_blocking`.

The file does not parse, so it is repaired first and then checked like any other. A wrapper's own
parameter `async` is renamed along with the calls.

Example:
    - target = target.cuda(async=True)
    + target = target.cuda(non_blocking=True)

Safety:
    Safe for torch's methods and the file's own names. Unsafe where the name may come from outside,
    as from another library's keyword or a command-line option.

Source:
    https://docs.python.org/3/whatsnew/3.7.html
"""

from autofix.codemod import repair_rule

check = repair_rule("async-keyword", group="torch", doc=__doc__)
