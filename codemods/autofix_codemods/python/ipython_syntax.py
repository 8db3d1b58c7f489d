"""A script that was exported from a notebook still has `!` or `%` lines, which Python refuses.

Colab's export leaves lines such as `!pip install` as they are. The rest of the file is checked and
mended whether or not they stay.

Example:
    - !pip install einops
    + # !pip install einops

Safety:
    Unsafe: the commands no longer run, so what they do must be done beforehand. There is no edit
    if the program needs a part of such a line, as in `files = !ls`.

Source:
    IPython's reference, "System shell access" and "Magic command system".
"""

import ast
from collections.abc import Iterator

from autofix.codemod import UNKNOWN, Facts, Finding, Fix, Note, comment_out, rule


@rule("ipython-syntax", group="python", on=ast.Module)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not (lines := facts.ipython_lines):
        return
    first, *others = nodes = [each.node for each in lines]
    message = f"`{facts.text(first)}` is IPython's syntax, so Python cannot run or import this file"
    notes = [Note(node, "this line is IPython's syntax too") for node in others]
    if any(each.holds_python for each in lines):
        advice = "Write these lines in Python, with `subprocess.run` for a command."
        yield Finding(first, message, notes, advice=advice)
    else:
        claim = "you run these commands yourself before you start the script"
        fix = Fix("the lines become comments", [comment_out(nodes)], requires={claim: UNKNOWN})
        yield Finding(first, message, notes, fix)
