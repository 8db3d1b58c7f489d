"""A subclass of `BertTokenizer`, `GPT2Tokenizer` or their like needs the class written in Python.

These names stand for the fast tokenizers now. They have no `encoder` or `basic_tokenizer`, and
ignore an override of `_tokenize` without an error. Only BERT's Python class remains.

Example:
    - class Characters(BertTokenizer):
    + class Characters(BertTokenizerLegacy):
    +     model_input_names = ["input_ids", "token_type_ids", "attention_mask"]

Safety:
    Safe, unless the project asks whether an object is a `BertTokenizer`. The other families are
    reported, and `slow-tokenizer-copy` mends them.
"""

import ast
import dataclasses
from collections.abc import Iterator

from autofix.codemod import (
    Edit,
    Facts,
    Finding,
    Fix,
    Site,
    Symbol,
    add_attribute,
    add_block_after,
    last_name,
    proven,
    reaching,
    rebind,
    replace,
)

from ._gate import library_rule
from ._python_tokenizers import INPUT_NAMES
from ._slow_subclasses import BASES, is_bert, slow_subclasses

MODULE, LEGACY = "transformers.models.bert.tokenization_bert_legacy", "BertTokenizerLegacy"


@library_rule("slow-tokenizer-subclass", __doc__, on=ast.ClassDef, triggers=BASES)
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    for base, finding in slow_subclasses(definition, facts):
        if not is_bert(base, facts):
            yield finding
            continue
        edits = _rebased(definition, base, facts)
        if not facts.classes.member(cls := facts.site(definition), "model_input_names"):
            edits.append(add_attribute(cls, INPUT_NAMES))
        named = facts.references.named("BertTokenizer", facts.site(base))
        is_untested = named.all(lambda each: proven(not _is_tested(each)))
        requires = {"no test of `BertTokenizer` in the project meets this subclass": is_untested}
        fix = Fix(
            "the new base is the Python class that the old name stood for",
            edits,
            requires,
            needs="transformers 5.0",
        )
        yield dataclasses.replace(finding, fix=fix, advice="")


def _rebased(definition: ast.ClassDef, base: ast.expr, facts: Facts) -> list[Edit]:
    """The rest of the file keeps the fast class."""
    name = facts.library_name(base)
    inside = (node for node in ast.walk(definition) if isinstance(node, ast.expr))
    uses = [node for node in inside if facts.library_name(node) == name]
    match reaching(facts.module, base) if isinstance(base, ast.Name) else []:
        case [(ast.ImportFrom() as statement, ast.alias() as alias, _)] if alias.name != "*":
            is_private = facts.references.is_imported(facts.module, last_name(base)).is_no
            reads = facts.defuse.reads_of(facts.site(alias))
            if is_private and all(each.node in uses for each in reads):
                return [rebind(statement, {alias: Symbol(f"{MODULE}.{LEGACY}")})]
            if not facts.occurrences(LEGACY):
                line = add_block_after(facts.site(statement), f"from {MODULE} import {LEGACY}")
                return [line, *(replace(each, LEGACY) for each in uses)]
    return [replace(each, Symbol(f"{MODULE}.{LEGACY}")) for each in uses]


def _is_tested(site: Site) -> bool:
    calls = (each for each in site.module.ancestors(site.node) if isinstance(each, ast.Call))
    return any(last_name(each.func) in ("isinstance", "issubclass") for each in calls)
