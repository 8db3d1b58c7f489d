"""`add_code_sample_docstrings` calls its `tokenizer_class` keyword `processor_class` today.

Copied model files decorate each `forward` with it, so they fail on import.

Example:
    - @add_code_sample_docstrings(tokenizer_class=_TOKENIZER_FOR_DOC, checkpoint="gpt2")
    + @add_code_sample_docstrings(processor_class=_TOKENIZER_FOR_DOC, checkpoint="gpt2")

Safety:
    Safe.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, rule


@rule(
    "transformers-docstring-keyword",
    group="transformers",
    on=ast.Call,
    triggers=["tokenizer_class"],
    breaks_in="transformers 4.12",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    if not any(keyword.arg == "tokenizer_class" for keyword in call.keywords):
        return
    name = facts.callee(call)
    if name.startswith("transformers.") and name.endswith(".add_code_sample_docstrings"):
        edit = change_call(call, rename={"tokenizer_class": "processor_class"})
        fix = Fix("only the keyword's name changed", [edit], needs="transformers 4.12")
        yield Finding(
            call, "`add_code_sample_docstrings` no longer takes `tokenizer_class`", fix=fix
        )
