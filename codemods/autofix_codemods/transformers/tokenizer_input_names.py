"""`model_input_names` of a Python tokenizer has another default, and must start with the ids.

Since 5.0 a tokenizer gives no `token_type_ids` unless its class lists them, so a model takes both
texts of a pair for the first. In 3.x the list left `input_ids` out, and padding now takes its first
name for the ids.

Example:
    - model_input_names = ["attention_mask"]
    + model_input_names = ["input_ids", "attention_mask"]

Safety:
    Safe. The old default is written out only in a class that computes type ids, and only for code
    that was written before 5.0.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, add_attribute, change_string, literal, own_method

from ._gate import library_rule
from ._python_tokenizers import INPUT_NAMES, is_python_tokenizer

NAMES = "model_input_names"


@library_rule(
    "tokenizer-input-names",
    __doc__,
    on=ast.ClassDef,
    triggers=[NAMES, "create_token_type_ids_from_sequences"],
    breaks_in="4.3",
)
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    if not is_python_tokenizer(cls := facts.site(definition), facts):
        return
    listed = facts.classes.declared(cls, NAMES)
    match listed and listed.node:
        case ast.List([ast.Constant("attention_mask" | "token_type_ids") as first, *rest]):
            if "input_ids" not in map(literal, rest):
                edit = change_string(first, lambda old: f"input_ids{old[-1]}, {old[-1]}{old}")
                fix = Fix("the same inputs are returned", [edit])
                yield Finding(first, f"`{NAMES}` has to start with `input_ids`", fix=fix)
    method = own_method(cls, "create_token_type_ids_from_sequences")
    if method and not facts.classes.member(cls, NAMES) and not facts.occurrences(NAMES, definition):
        fix = Fix("the same inputs are returned", [add_attribute(cls, INPUT_NAMES)])
        message = "the tokenizer no longer returns `token_type_ids` by default"
        yield Finding(method, message, fix=fix, changed_in="transformers 5.0")
