"""A tokenizer no longer takes a pair whose second text is None in a batch.

The tokenizers that were written in Python encoded the first text alone. Today's raise
"TextInputSequence must be str". The fix passes such a text without a pair.

Example:
    - tokenizer([(e.text_a, e.text_b) for e in examples])
    + tokenizer([e.text_a if e.text_b is None else (e.text_a, e.text_b) for e in examples])

Safety:
    Safe, since a pair of two texts is passed as before. The fix is unsafe where the second text
    comes from a call, which would run twice.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    default_of,
    function_around,
    is_plain,
    literal,
    method,
    proven,
    replace,
)

from ._gate import library_rule
from ._tokenizers import IS_TOKENIZER, is_tokenizer

BATCH = "batch_encode_plus"


@library_rule("tokenizer-empty-pair", __doc__, on=ast.ListComp, triggers=["for"])
def check(batch: ast.ListComp, facts: Facts) -> Iterator[Finding]:
    pair = batch.elt
    if not isinstance(pair, ast.Tuple | ast.List) or len(pair.elts) != 2:
        return
    first, second = pair.elts
    for use in facts.readers(batch):
        call = use.module.parent(use.node)
        if not isinstance(call, ast.Call) or call.args != [use.node]:
            continue
        if any(each.arg in ("is_split_into_words", "is_pretokenized") for each in call.keywords):
            continue
        is_method = method(call) == BATCH
        owner = use.at(vars(call.func)["value"] if is_method else call.func)
        encodes = is_tokenizer(owner, BATCH if is_method else "__call__", facts)
        if encodes.is_no or not _is_given_none(second, facts):
            continue
        new = Code("$first if $second is None else $pair", first=first, second=second, pair=pair)
        is_repeatable = proven(is_plain(second) or isinstance(second, ast.Constant))
        fix = Fix(
            "a text without a second one was encoded alone",
            [replace(pair, first if literal(second) is None else new)],
            {"evaluating the second text twice has no side effect": is_repeatable},
            either_way=True,
        )
        message = "tokenizers no longer take None as the second text of a pair in a batch"
        yield Finding(pair, message, fix=fix, when={IS_TOKENIZER: encodes})
        return


def _is_given_none(text: ast.expr, facts: Facts) -> bool:
    """Whether the project shows None as its value, or as that of a field of its name."""
    site = facts.site(text)
    values: list[ast.AST | None] = [each.node for each in facts.instances.sources(site)]
    for each in facts.references.named(text.attr, site) if isinstance(text, ast.Attribute) else ():
        if isinstance(each.node, ast.keyword):
            values.append(each.node.value)
        elif isinstance(each.node, ast.arg) and (function := function_around(each)):
            values.append(default_of(each.node, function))
    return any(isinstance(each, ast.Constant) and each.value is None for each in values)
