"""What an expression is by the way it is written, or the one assignment that a name has."""

import ast
import re
from collections.abc import Iterable

from autofix.codemod import Facts, Site, function_around, last_name, method

GAP = r"(?:\s|#.*\n)*"
"""In a pattern, what may stand between two tokens inside brackets."""
_FLOAT_FUNCTIONS = {"builtins.float", "math.sqrt", "math.log", "math.log2", "math.pow", "math.exp"}
_KEEP_A_FLOAT = {f"numpy.{name}" for name in ("round", "around", "abs", "maximum", "minimum")}
_NUMPY_FLOATS = {f"numpy.{name}" for name in ("sqrt", "log", "log2", "exp", "rint", "float64")}


def written(node: ast.expr, facts: Facts) -> ast.expr:
    """The expression that a name stands for, if this file assigns it just once."""
    found = facts.resolve(node) if isinstance(node, ast.Name) else None
    if isinstance(found, Site) and found.module is facts.module:
        return found.node if isinstance(found.node, ast.expr) else node
    return node


def is_float(node: ast.expr, facts: Facts, depth: int = 0) -> bool:
    """Whether a number is surely not an int."""
    match node := written(node, facts):
        case _ if depth > 8:
            return False
        case ast.Constant(value):
            return isinstance(value, float)
        case ast.BinOp(op=ast.Div()):
            return True
        case ast.BinOp(left, _, right):
            return is_float(left, facts, depth + 1) or is_float(right, facts, depth + 1)
        case ast.UnaryOp(_, operand):
            return is_float(operand, facts, depth + 1)
        case ast.Call(args=[first, *_]):
            name = facts.callee(node)
            if name in _KEEP_A_FLOAT or name in ("numpy.ceil", "numpy.floor", "builtins.abs"):
                return is_float(first, facts, depth + 1)
            return name in _FLOAT_FUNCTIONS or name in _NUMPY_FLOATS
    return False


def project_defines(name: str, facts: Facts) -> bool:
    """Whether some function or method of the project has this name, as its own or as an alias."""
    project = facts.project
    if project.holding(f"def {name}("):
        return True
    alias = re.compile(rf"{name}(?<=\s{name}) *=(?!=)".encode())
    paths = (path for path in project.mentioning(name) if alias.search(project.read(path)))
    return any(
        isinstance(node, ast.Assign)
        and name in map(last_name, node.targets)
        and isinstance(module.parent(node), ast.ClassDef)
        for module in filter(None, map(project.module, paths))
        for node in module.nodes_on(module.lines_naming(name))
    )


def lines_naming_any(words: Iterable[str], facts: Facts) -> set[int]:
    module = facts.module
    present = (word for word in words if word.encode() in module.words)
    return {line for word in present for line in module.lines_naming(word)}


def text_around(node: ast.AST, facts: Facts) -> str:
    """The source of the function that a node is in, or else of the file."""
    function = function_around(facts.site(node))
    return facts.module.source.segment(function) if function else facts.module.source.text


def is_probed(call: ast.Call, successor: str, facts: Facts) -> bool:
    """Whether the code around a method call first looks whether it, or its successor, exists."""
    text = text_around(call, facts)
    if re.search(rf"""attr\(.*["']({method(call)}|{successor})["']""", text):
        return True
    tried = (node for node in facts.ancestors(call) if isinstance(node, ast.Try))
    return any(f".{successor}" in facts.module.source.segment(node) for node in tried)
