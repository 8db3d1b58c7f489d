"""Functions for the tokenizer methods that put special tokens around lists of ids."""

from __future__ import annotations

import ast

from autofix.codemod import Definition, Facts, Fix, change_call, is_super

# The method is looked up by a string, which also keeps the rule from reporting its own fix.
_SOURCE = '''\
def {name}(tokenizer, token_ids_0, token_ids_1=None):
    """The method `{name}`, which most tokenizers have lost."""
    own = getattr(tokenizer, "{name}", None)
    if own is not None:
        return own(token_ids_0, token_ids_1)
    # One token stands for each sequence, to show what the tokenizer puts around them.
    token = tokenizer.all_special_tokens[0]
    sample = tokenizer(token, None if token_ids_1 is None else token, return_token_type_ids=True)
    waiting, result = {{0: token_ids_0, 1: token_ids_1}}, []
    for value, sequence in zip(sample["{field}"], sample.sequence_ids()):
        result.extend([value] if sequence is None else {filling})
    return result'''
_PARTS = {
    "build_inputs_with_special_tokens": ("input_ids", "waiting.pop(sequence, [])"),
    "create_token_type_ids_from_sequences": (
        "token_type_ids",
        "[value] * len(waiting.pop(sequence, []))",
    ),
}


def restored_call(method: ast.Attribute, facts: Facts) -> Fix | None:
    call, name = facts.parent(method), method.attr
    if name not in _PARTS or not isinstance(call, ast.Call) or call.func is not method:
        return None
    if is_super(method.value):
        return None
    field, filling = _PARTS[name]
    function = Definition(name, _SOURCE.format(name=name, field=field, filling=filling))
    edit = change_call(call, callee=function, prepend=[method.value])
    return Fix("the special tokens go to the same places", [edit], either_way=True)
