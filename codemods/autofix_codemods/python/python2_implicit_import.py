"""Inside a package, `import sibling` no longer finds the module next to the file.

Python 2 looked in the importing file's folder first. Now the import has to say so.

Example:
    - from resnet import ResNet
    + from .resnet import ResNet

Safety:
    Safe where the file is imported as part of its package, and no file in its folder looks like a
    script: a script's folder is searched, and it cannot use a relative import. A project that
    changes `sys.path` is left alone, and so is a folder whose files others import by their bare
    names, since it is on `PYTHONPATH`. So is an import that may mean a standard or an installed
    module: the file next to it has to define all that is taken from it.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Siblings, make_relative, proven, rule
from autofix_codemods.python._python2 import may_be_python2


@rule("python2-implicit-import", group="python", on=ast.Module, applies=may_be_python2)
def check(tree: ast.Module, facts: Facts) -> Iterator[Finding]:
    if facts.dialect.imports_from_future("absolute_import"):
        return
    siblings = Siblings(facts.module, facts.references)
    for statement in (each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)):
        name = siblings.imported_by(statement)
        if name is None or (siblings.has_script and not facts.dialect.is_python2.is_yes):
            continue
        message = f"`{name}` is next to this file, where an import no longer looks"
        when = {"the file is only imported through its package": proven(not siblings.has_script)}
        if isinstance(statement, ast.Import) and (statement.names[1:] or "." in name):
            yield Finding(statement, message, advice="Import it with `from . import`.", when=when)
        else:
            fix = Fix(
                "the relative import finds the module that Python 2 found",
                [make_relative(statement)],
            )
            yield Finding(statement, message, fix=fix, when=when)
