"""Recognises the library's tokenizers, which mostly arrive as parameters, and what they get."""

from __future__ import annotations

import ast
from collections.abc import Collection

from autofix.codemod import NO, Answer, Facts, Site, function_around, last_name, method, proven

from ._objects import TOKENIZER, has_own, instances, is_instance, objects

IS_TOKENIZER = "the object is a tokenizer of transformers"
_OWN_METHODS = ("encode_plus", "batch_encode_plus", "as_target_tokenizer", "prepare_seq2seq_batch")
_OWN_KEYWORDS = (
    "pad_to_max_length truncation_strategy return_attention_masks return_special_tokens_masks"
).split()
_LIBRARIES_ALIKE = ("paddlenlp", "mindformers")
_MAKE_TOKENS = ("tokenize", "split", "convert_tokens_to_ids", "encode")
_WORDS_FOR_TOKENS = {"token", "tokens", "toks", "ids", "words", "pieces", "tokenized"}


def is_tokenizer(site: Site, member: str, facts: Facts, keywords: Collection[str] = ()) -> Answer:
    """Whether a member, which may be called with `keywords`, is that of the library's tokenizers.

    Where the class is not shown, a method or a keyword that only this library has proves it. It
    is no if nothing suggests a tokenizer.
    """
    found, answer = instances(site, TOKENIZER, facts), is_instance(site, TOKENIZER, facts)
    if any(has_own(each, member, facts) for each in found):
        return NO
    if not answer.is_unknown:
        return answer
    if len(found) < len(objects(site, facts).items):
        return answer if found else NO
    if member in _OWN_METHODS:
        is_own = facts.references.defines(member, site).is_no
        return _has_no_rival(facts) if is_own else answer if found else NO
    telling = [each for each in keywords if each in _OWN_KEYWORDS]
    is_suggested = (member == "encode" and telling) or _is_named_so(site, member, facts)
    if not (found or is_suggested):
        return NO
    is_own = any(not _is_parameter(each, member, site, facts) for each in telling)
    return _has_no_rival(facts) if is_own else answer


def _has_no_rival(facts: Facts) -> Answer:
    return proven(not facts.references.is_named(*_LIBRARIES_ALIKE))


def _is_named_so(site: Site, member: str, facts: Facts) -> bool:
    """Whether the name suggests a tokenizer, and not a function or a tokenizer of the project."""
    name, references = last_name(site.node), facts.references
    if not ("tokenizer" in name.lower().replace("is", "iz") or name.rpartition("_")[2] == "tok"):
        return False
    functions = references.definitions(name, site) if member == "__call__" else ()
    if any(isinstance(each.node, ast.FunctionDef | ast.ClassDef) for each in functions):
        return False
    members = *references.definitions(member, site), *references.attributes(member, ast.Store, site)
    return not any(
        isinstance(cls.node, ast.ClassDef) and "token" in cls.node.name.lower()
        for cls in filter(None, map(facts.classes.around, members))
    )


def _is_parameter(keyword: str, member: str, near: Site, facts: Facts) -> bool:
    """Whether the callee may be a function of the project that takes the keyword."""
    named = facts.references.named(keyword, near)
    owners = (function_around(each) for each in named if isinstance(each.node, ast.arg))
    names = {owner.name for owner in owners if owner} - {"__init__"}
    return not named.is_complete or member in names or (member == "__call__" and bool(names))


def is_text(text: ast.expr, facts: Facts) -> Answer:
    """Whether one sequence is given as a string, and not as a list of tokens.

    What comes from the program's data counts as a string, unless its name suggests tokens.
    """
    if is_tokens(facts.site(text), facts):
        return NO
    key = text.slice if isinstance(text, ast.Subscript) else None
    name = str(key.value) if isinstance(key, ast.Constant) else last_name(text)
    value = facts.value(text)
    if _WORDS_FOR_TOKENS.isdisjoint(name.lower().rstrip("0123456789").split("_")):
        return proven(value.kinds.isdisjoint(("list", "tuple")))
    return value.is_a("str")


def is_tokens(text: Site, facts: Facts, depth: int = 0) -> bool:
    """Whether the source shows a list of tokens or ids among the values of an expression."""
    for source in facts.instances.sources(text):
        match source.node:
            case ast.Subscript(part, ast.Slice()):
                parts = [part]
            case ast.BinOp(left, ast.Add(), right):
                parts = [left, right]
            case node if is_list(node) or method(node) in _MAKE_TOKENS:
                return True
            case _:
                parts = []
        if depth < 3 and any(is_tokens(source.at(each), facts, depth + 1) for each in parts):
            return True
    return False


def is_list(node: ast.AST) -> bool:
    makers = ("list", "sorted", "tolist", "to_list", "readlines", "splitlines")
    is_made = isinstance(node, ast.Call) and last_name(node.func) in makers
    return is_made or isinstance(node, ast.List | ast.ListComp | ast.Tuple)
