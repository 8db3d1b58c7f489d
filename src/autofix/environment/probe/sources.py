"""Reads the source of a library's modules and functions."""

import ast
import functools
import linecache
import os
from contextlib import suppress
from typing import Any, Dict, Iterator, Optional, Tuple


def text_of_module(module: Any) -> str:
    """It is empty for compiled code."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return "".join(linecache.getlines(str(file))) if str(file).endswith(".py") else ""


def texts_of_package(package: Any) -> Iterator[str]:
    """The text of each of its modules, imported or not."""
    for top in getattr(package, "__dict__", {}).get("__path__", ()):
        for folder, _, names in os.walk(top):
            for file in (os.path.join(folder, name) for name in names if name.endswith(".py")):
                with suppress(OSError), open(file, encoding="latin-1") as stream:
                    yield stream.read()


def definition_of(function: Any) -> Optional[ast.FunctionDef]:
    code = function.__code__
    return _definitions(code.co_filename).get((code.co_name, code.co_firstlineno))


@functools.lru_cache(maxsize=64)
def _definitions(file: str) -> Dict[Tuple[str, int], ast.FunctionDef]:
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return {}
    return {
        (node.name, min([node.lineno, *(part.lineno for part in node.decorator_list)])): node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
    }
