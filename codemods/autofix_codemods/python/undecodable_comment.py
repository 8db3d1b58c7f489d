"""A comment has bytes that are not UTF-8, so Python refuses the file.

The file was saved in another encoding, such as GBK or Latin-1, and does not say so. Python refuses
to run it, and since 3.15 to import it. The rest of the file is checked and mended, and keeps its
bytes.

Example:
    # A comment that was saved in GBK, in a file without `# coding: gbk`.

Safety:
    There is no edit, as the bytes do not tell which encoding they are in.

Source:
    PEP 263 and PEP 3120.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, proven, rule

ADVICE = "Save the file as UTF-8, or name its encoding in the first line, as `# coding: NAME`."


@rule("undecodable-comment", group="python", on=ast.Module)
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    if not (stray := facts.stray_byte):
        return
    is_script = not facts.references.importers(facts.module).items
    fails = is_script or facts.target.reaches("python 3.15")
    yield Finding(
        stray.node,
        f"the byte {stray.value:#x} is not valid UTF-8, so Python cannot decode this file",
        advice=ADVICE,
        breaks_in="python 3.15" if stray.is_tolerated else None,
        when={"the file is run as a script, or by Python 3.15 or later": proven(fails)},
    )
