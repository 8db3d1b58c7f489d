"""`tokenizer.encode` takes a list of tokens for a batch of texts.

The Python tokenizers looked each token up and returned one sequence. Most tokenizers are the fast
ones now, which split each token again and return a list of sequences, without an error.

Example:
    ids = tokenizer.encode(tokenizer.tokenize(text)[:510])

Safety:
    A warning, without a fix: which special tokens belong around the ids depends on the model.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, method

from ._gate import library_rule
from ._objects import receiver
from ._tokenizers import is_tokenizer, is_tokens


@library_rule(
    "transformers-encoded-tokens",
    __doc__,
    on=ast.Call,
    triggers=["encode"],
    breaks_in="5.0",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if method(call) != "encode" or not call.args or isinstance(call.args[0], ast.Constant):
        return
    if any(keyword.arg in ("is_split_into_words", "is_pretokenized") for keyword in call.keywords):
        return
    is_other = is_tokenizer(receiver(facts.site(call)), "encode", facts).is_no
    if not is_other and is_tokens(facts.site(call.args[0]), facts):
        advice = "Pass the text, or call `convert_tokens_to_ids` and add the special tokens."
        message = "a list of tokens is encoded as a batch of texts"
        yield Finding(call, message, severity="warning", advice=advice)
