"""Tells the library's tokenizers, which mostly arrive as parameters, and what they are given."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from autofix.codemod import Facts, Site, default_of, last_name, method

from ._objects import has_own, instance_of

TOKENIZER = "Tokenizer(Fast|Base)?"
_MAKE_TOKENS = ("tokenize", "split", "convert_tokens_to_ids", "encode")
_OTHER_LIBRARIES = ("paddlenlp", "mindformers")


def is_tokenizer(node: ast.expr, member: str, facts: Facts, by_name: bool = True) -> bool:
    """Whether `node.member` is the library's. Without `by_name`, the member alone says so."""
    if classes := instance_of(node, TOKENIZER, facts):
        return not any(has_own(cls, member, facts) for cls in classes)
    if _is_shown_as_other(node, facts) or facts.project.holding(*_OTHER_LIBRARIES):
        return False
    is_named = re.search(r"(?i)tokeni[sz]er|(^|_)tok$", last_name(node)) is not None
    return (is_named or not by_name) and not _project_tokenizer_has(member, facts)


def _is_shown_as_other(node: ast.expr, facts: Facts) -> bool:
    defined = getattr(facts.resolve(node), "node", None)
    return isinstance(defined, ast.FunctionDef | ast.ClassDef) or bool(
        facts.instances.of(facts.site(node))
    )


def _project_tokenizer_has(member: str, facts: Facts) -> bool:
    for path in facts.project.mentioning(member):
        if b"class " in facts.project.read(path) and (module := facts.project.module(path)):
            for node in module.nodes_on(module.lines_naming(member)):
                is_tokenizer_class = isinstance(node, ast.ClassDef) and (
                    "token" in node.name.lower() or member.endswith("encode_plus")
                )
                if is_tokenizer_class and has_own(Site(module, node), member, facts):
                    return True
    return False


def is_tokens(text: ast.expr, facts: Facts) -> bool:
    """Whether a sequence may be given as a list of tokens or ids."""
    for source in facts.instances.sources(facts.site(text)):
        node = source.node
        while isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            node = next(
                iter(facts.instances.sources(source.at(node.value))), source.at(node.value)
            ).node
        if is_list(node) or method(node) in _MAKE_TOKENS:
            return True
        if isinstance(node, ast.BinOp) and (is_list(node.left) or is_list(node.right)):
            return True
    return False


def is_list(node: ast.AST) -> bool:
    name = last_name(getattr(node, "func", None))
    is_made = name in ("list", "sorted", "tolist", "to_list", "readlines", "splitlines")
    return is_made or isinstance(node, ast.List | ast.ListComp | ast.Tuple)


def may_be_none(value: ast.expr, facts: Facts) -> bool:
    """It is a parameter whose default is None, or an attribute that is set from one."""
    for node in (value, *facts.assigned_values(value), *_unpacked_into(value, facts)):
        if isinstance(node, ast.Constant) and node.value is None:
            return True
        for function in facts.ancestors(node) if isinstance(node, ast.Name) else ():
            if isinstance(function, ast.FunctionDef):
                for parameter in (*function.args.args, *function.args.kwonlyargs):
                    default = default_of(facts.site(parameter), function)
                    is_none = default and getattr(default.node, "value", ...) is None
                    if is_none and parameter.arg == getattr(node, "id", ""):
                        return True
    return False


def _unpacked_into(value: ast.expr, facts: Facts) -> Iterator[ast.expr]:
    """For `self.b`, the `b` of `self.a, self.b = a, b`."""
    module, text = facts.module, ast.unparse(value)
    for statement in module.statements_on(module.lines_holding([text]), module.tree):
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs = zip(targets, values, strict=False)
                yield from (given for target, given in pairs if ast.unparse(target) == text)
