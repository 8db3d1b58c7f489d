"""What the project's own tokenizer classes do with their attributes."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator

from autofix.codemod import Facts, Site, is_of_self, is_super

from ._objects import PYTHON_TOKENIZER, library_class

INPUT_NAMES = 'model_input_names = ["input_ids", "token_type_ids", "attention_mask"]'
"""The default until 5.0, which took the type ids out."""
_HOOKS = {
    "convert_ids_to_tokens": "_convert_id_to_token",
    "convert_tokens_to_ids": "_convert_token_to_id",
}
"""The library's methods that `get_vocab` may call, each with the override that it calls."""


def is_python_tokenizer(cls: Site, facts: Facts) -> bool:
    is_possible = facts.references.is_named("PreTrainedTokenizer", "BertTokenizerLegacy")
    return is_possible and bool(library_class(cls, PYTHON_TOKENIZER, facts))


def calls_base(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(owner, "__init__"))):
            return is_super(owner)
    return False


def attributes(code: Iterable[ast.AST], use: type[ast.expr_context]) -> dict[str, ast.Attribute]:
    """The attributes of `self` that the code reads, or those that it assigns."""
    nodes = (node for each in code for node in ast.walk(each) if isinstance(node, ast.Attribute))
    return {node.attr: node for node in nodes if isinstance(node.ctx, use) and is_of_self(node)}


def changed(code: Iterable[ast.AST], by: Collection[str] | None = None) -> set[str]:
    """The attributes of `self` that the code assigns, or whose objects it may write to.

    Any method whose result is dropped counts as a write, unless `by` lists those that do.
    """
    return {node.attr for each in code for part in ast.walk(each) for node in _written(part, by)}


def _written(node: ast.AST, by: Collection[str] | None) -> Iterator[ast.Attribute]:
    parts: list[ast.expr] = []
    match node:
        case ast.Attribute(ctx=ast.Store()):
            parts = [node, node.value]
        case ast.Subscript(whole, _, ast.Store() | ast.Del()):
            parts = [whole]
        case ast.Call(ast.Attribute(whole, "setdefault" | "pop")):
            parts = [whole]
        case ast.Expr(ast.Call(ast.Attribute(whole, name))) if by is None or name in by:
            parts = [whole]
    return (each for each in parts if isinstance(each, ast.Attribute) and is_of_self(each))


def reached(code: Iterable[ast.AST], cls: Site, facts: Facts) -> list[ast.AST]:
    """The code, with the project's methods and properties of the class that it uses."""
    found = list(code)
    for each in found:
        for name in attributes([each], ast.Load):
            member = facts.classes.member(cls, name)
            member = member or facts.classes.member(cls, _HOOKS.get(name, name))
            found += [member.node] if member and member.node not in found else []
    return found


def vocabulary_code(cls: Site, facts: Facts) -> list[ast.AST]:
    """The project's code that runs when the library asks for the vocabulary."""
    reader = facts.classes.member(cls, "get_vocab")
    return reached([reader.node], cls, facts) if reader else []
