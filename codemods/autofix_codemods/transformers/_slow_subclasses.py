"""Finds the subclasses that rely on a tokenizer's being written in Python."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autofix.codemod import Facts, Finding, Note, Site, is_of_self, is_super, own_method

from ._tokenizer_families import NOW_FAST, family_of

BASES = [f"{family}Tokenizer" for family in NOW_FAST]
_HOOKS = """_tokenize _convert_token_to_id prepare_for_tokenization preprocess_text bpe
build_inputs_with_special_tokens create_token_type_ids_from_sequences""".split()
_NOT_OF_BERT = ("preprocess_text", "bpe")
_PUBLIC_HOOKS = ("tokenize", "convert_tokens_to_string", "_convert_id_to_token")
"""Today's class has these too, but does not call them to encode or decode."""
_LOST = """_tokenize _convert_token_to_id encoder bpe bpe_ranks byte_encoder byte_decoder pat cache
sp_model fairseq_tokens_to_ids fairseq_ids_to_tokens fairseq_offset ids_to_tokens basic_tokenizer
wordpiece_tokenizer do_basic_tokenize""".split()
_ADVICE = "With `--download`, autofix copies the old class into the project."


def slow_subclasses(definition: ast.ClassDef, facts: Facts) -> Iterator[tuple[ast.expr, Finding]]:
    """Yields each base that has become a fast tokenizer, with a finding that has no fix."""
    for base in definition.bases:
        name = facts.library_name(base) or ""
        word = name.rpartition(".")[2]
        if not (name.startswith("transformers.") and word in BASES):
            continue
        family = list(facts.classes.family(facts.site(definition)))
        message = f"`{word}` is a fast tokenizer now, and this class needs the Python one"
        hooks = [each for each in _HOOKS if not (each in _NOT_OF_BERT and is_bert(base, facts))]
        reliance = next(_overrides(family, hooks), None) or next(_reliances(family, facts), None)
        if note := reliance or next(_overrides(family, _PUBLIC_HOOKS), None):
            since = None if reliance else "transformers 5.0"
            finding = Finding(base, message, [note], advice=_ADVICE, changed_in=since)
            is_silent = isinstance(facts.site(note.at).node, ast.stmt | ast.Subscript)
            yield base, replace(finding, is_silent=is_silent)


def is_bert(base: ast.expr, facts: Facts) -> bool:
    return family_of(facts.library_name(base) or "") == "Bert"


def _overrides(family: list[Site], names: Sequence[str]) -> Iterator[Note]:
    for cls in family:
        for method in filter(None, (own_method(cls, name) for name in names)):
            yield Note(cls.at(method), f"the library no longer calls `{method.name}`")


def _reliances(family: list[Site], facts: Facts) -> Iterator[Note]:
    for site in (cls.at(node) for cls in family for node in ast.walk(cls.node)):
        match node := site.node:
            case ast.Subscript(ast.Attribute(_, "vocab") as table, _, ast.Store()):
                if is_of_self(table):
                    yield Note(site, "`vocab` is only a copy now")
            case ast.Attribute(owner, name, ast.Load()) if name in _LOST:
                is_own = any(any(facts.instances.stores(each, name)) for each in family)
                if is_super(owner) or (is_of_self(node) and not is_own):
                    yield Note(site, f"the base class no longer has `{name}`")
