"""Reads the source of a library's modules and functions."""

import ast
import functools
import linecache
from typing import Any, Dict, Optional, Tuple


def text_of_module(module: Any) -> str:
    """It is empty for compiled code."""
    file = getattr(module, "__dict__", {}).get("__file__")
    return "".join(linecache.getlines(str(file))) if str(file).endswith(".py") else ""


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
