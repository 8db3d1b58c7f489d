"""A subclass needs a Python tokenizer that transformers no longer has, so the old one is copied.

With `--download`, the class goes into the project's package `vendored`. The copy extends today's
`PreTrainedTokenizer`, and the other rules mend it like any code.

Example:
    -from transformers import GPT2Tokenizer
    +from vendored.transformers_models_gpt2_tokenization_gpt2 import GPT2Tokenizer

Safety:
    Safe: it is the old base class. Unsafe where the library or the project asks whether an object
    is of that class, since an instance of the copy is not.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, rule
from autofix.codemod.old_code import with_old_base

from ._slow_subclasses import BASES, is_bert, slow_subclasses


@rule(
    "slow-tokenizer-copy",
    group="transformers",
    on=ast.ClassDef,
    triggers=BASES,
    breaks_in="transformers 5.0",
    needs_option="download",
)
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    for base, finding in slow_subclasses(definition, facts):
        if not is_bert(base, facts):
            yield from filter(None, [with_old_base(finding, base, "PreTrainedTokenizer", facts)])
