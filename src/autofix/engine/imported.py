"""The libraries that a project imports, and those of them that autofix knows nothing of."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable
from pathlib import Path

from autofix.engine.proposal import FileResult
from autofix.semantic.layout import Layout
from autofix.semantic.module import Module
from autofix.semantic.target import Target

# Other releases of Python have or had these, and `sys.stdlib_module_names` may lack them.
_OF_OTHER_PYTHONS = """
    __builtin__ __main__ aifc annotationlib asynchat asyncore audioop BaseHTTPServer cgi cgitb chunk
    commands compression ConfigParser Cookie cookielib copy_reg cPickle crypt cStringIO distutils
    HTMLParser httplib imghdr imp lib2to3 nntplib pipes Queue SimpleHTTPServer smtpd sndhdr
    SocketServer StringIO sunau telnetlib thread tkFileDialog Tkinter tkMessageBox tomllib urllib2
    urlparse UserDict uu xdrlib xmlrpclib
"""
_STANDARD = sys.stdlib_module_names.union(_OF_OTHER_PYTHONS.split())


def top_modules(module: Module) -> tuple[str, ...]:
    """Returns the top-level modules of a file's absolute imports, but for the standard ones."""
    names = set[str]()
    for node in module.imports:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif node.module and not node.level:
            names.add(node.module)
    return tuple(sorted({name.partition(".")[0] for name in names} - _STANDARD))


def unknown_libraries(
    results: Iterable[FileResult], layout: Layout, target: Target
) -> tuple[str, ...]:
    """Returns the imported modules that neither the catalogue nor the project holds."""
    known = {name for package in target.packages.values() for name in package.imports}
    importers = {name: result.path for result in results for name in result.imports}
    unknown = (n for n in importers.keys() - known if not is_own(n, importers[n], layout))
    return tuple(sorted(unknown, key=lambda name: (name.lower(), name)))


def is_own(name: str, importer: Path, layout: Layout) -> bool:
    """Whether an import may name the project's code. A package's `wandb.py` imports the library."""
    if name in layout.top_names:
        return True
    return layout.find(str(importer.parent), name, 0) not in (None, importer)
