"""Functions for the tokenizer methods that put special tokens around lists of ids."""

from __future__ import annotations

import ast

from autofix.codemod import Facts, Fix, change_call, is_super, restored_definition

_METHODS = ("build_inputs_with_special_tokens", "create_token_type_ids_from_sequences")


def restored_call(method: ast.Attribute, facts: Facts) -> Fix | None:
    call, name = facts.parent(method), method.attr
    if name not in _METHODS or not isinstance(call, ast.Call) or call.func is not method:
        return None
    if is_super(method.value):
        return None
    function = restored_definition(__file__, f"special_tokens.{name}")
    edit = change_call(call, callee=function, prepend=[method.value])
    return Fix("the special tokens go to the same places", [edit], either_way=True)
