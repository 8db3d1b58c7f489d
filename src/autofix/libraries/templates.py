"""The new code that a change writes: an expression with `$holes` and full library names."""

from __future__ import annotations

import ast
import builtins
import copy
import re
from collections.abc import Mapping

from autofix.rewrite.code import Call, Code, Operand, Symbol
from autofix.semantic.syntax import last_name, literal

_HOLE, _SYMBOL = "hole_", "symbol_"
_TOKEN = re.compile(
    r"""(?P<string>"[^"]*"|'[^']*')|\$(?P<hole>\w+)"""
    r"|(?<![\w.])(?P<name>[A-Za-z_]\w*(?:\.\w+)*(?::[A-Z][\w.]*)?)(?![\w.]|=[^=])"
)


def symbol(name: str) -> Symbol:
    """A colon ends the module's name where more than one part follows: `enum:Flag.__or__`."""
    home, colon, _ = name.partition(":")
    return Symbol(name.replace(":", ".").rstrip("."), home if colon else None)


class Template:
    def __init__(self, text: str) -> None:
        self._symbols: dict[str, Operand] = {}
        try:
            self._tree = ast.parse(_TOKEN.sub(self._named, text).strip(), mode="eval").body
        except SyntaxError:
            raise ValueError(f"{text!r} is not a Python expression") from None
        self.holes = _holes(self._tree)
        """In the order in which they are written, with repeats."""

    def verify(self) -> None:
        """Raises a ValueError for code that would mean something else in a project's file."""
        nodes = list(ast.walk(self._tree))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
        for name in (each.id for each in names):
            if name not in bound and not name.startswith((_HOLE, _SYMBOL)):
                raise ValueError(f"{name!r} is no full name; a string needs quotes of its own")
        if any(isinstance(node, ast.Constant) and "$" in str(node.value) for node in nodes):
            raise ValueError("a string in new code cannot hold a $")

    def code(self, /, **values: Operand) -> Code:
        return self._code(self._tree, values)

    def fitted(self, values: Mapping[str, Operand], rest: list[str]) -> Template | None:
        """Leaves out the arguments whose holes have no value, and decides literal choices.

        `rest` are the keywords that stand for `**$rest`. None means that a hole stays empty.
        """
        result = copy.copy(self)
        result._tree = _Fitting(values, rest).visit(copy.deepcopy(self._tree))
        result.holes = _holes(result._tree)
        return result if values.keys() >= set(result.holes) else None

    def like(self, call: ast.Call, values: Mapping[str, Operand]) -> Operand:
        """The code, which takes over the layout and the comments of `call` if it is a call too."""
        if not isinstance(tree := self._tree, ast.Call):
            return self._code(tree, values)
        parts = [*tree.args, *(keyword.value for keyword in tree.keywords)]
        if any(isinstance(each, ast.Starred) for each in parts):
            return self._code(tree, values)
        positional = [self._code(each, values) for each in tree.args]
        keywords = {str(each.arg): self._code(each.value, values) for each in tree.keywords}
        return Call(call, self._code(tree.func, values), positional, keywords)

    def surrounds(self, call: ast.Call, ancestors: list[ast.AST]) -> bool:
        """Whether the code around a call already has the form that the template gives `$call`."""
        path = [node for node in ast.walk(self._tree) if "call" in _holes(node)][-2::-1]
        pairs = zip(path, ancestors, strict=False)
        return bool(path) and all(self._head(new) == _head(old) for new, old in pairs)

    def _head(self, node: ast.AST) -> tuple[type, str]:
        kind, name = _head(node)
        known = self._symbols.get(name)
        return kind, known.name.rpartition(".")[2] if isinstance(known, Symbol) else name

    def _named(self, found: re.Match[str]) -> str:
        name = found["name"]
        if found["hole"]:
            return _HOLE + found["hole"]
        if not name or not ("." in name or callable(vars(builtins).get(name))):
            return found[0]
        key = f"{_SYMBOL}{len(self._symbols)}"
        self._symbols[key] = symbol(name if "." in name else f"builtins.{name}")
        return key

    def _code(self, tree: ast.expr, values: Mapping[str, Operand]) -> Code:
        text = ast.unparse(tree)
        text = text if '"' in text else text.replace("'", '"')
        text = re.sub(rf"\b{_HOLE}|\b(?={_SYMBOL}\d)", "$", text)
        known = {**self._symbols, **values}
        used = set(re.findall(r"\$(\w+)", text))
        return Code(text, **{name: known[name] for name in known if name in used})


class _Fitting(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, Operand], rest: list[str]) -> None:
        self._values, self._rest = values, rest

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        while node.args and self._is_empty(node.args[-1]):
            node.args.pop()
        spread = [ast.keyword(name, ast.Name(_HOLE + name)) for name in self._rest]
        keywords = [new for old in node.keywords for new in ([old] if old.arg else spread)]
        node.keywords = [each for each in keywords if not self._is_empty(each)]
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        flag = self._values.get(last_name(node.test).removeprefix(_HOLE))
        if isinstance(flag, Code):
            flag = ast.parse(flag.template.replace("$", ""), mode="eval").body
        value = literal(flag) if isinstance(flag, ast.expr) else ...
        return node if value is ... else node.body if value else node.orelse

    def _is_empty(self, node: ast.AST) -> bool:
        holes = _holes(node)
        return bool(holes) and self._values.keys().isdisjoint(holes)


def _holes(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [node.id.removeprefix(_HOLE)] if node.id.startswith(_HOLE) else []
    return [hole for child in ast.iter_child_nodes(node) for hole in _holes(child)]


def _head(node: ast.AST) -> tuple[type, str]:
    return type(node), last_name(node.func if isinstance(node, ast.Call) else node)
