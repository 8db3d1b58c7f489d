"""What a tokenizer's constructor may do before it calls that of `PreTrainedTokenizer`."""

from __future__ import annotations

import ast

from autofix.codemod import Facts, Site

from ._python_tokenizers import attributes, changed, reached

_SET_BY_BASE = """model_max_length max_len padding_side truncation_side model_input_names verbose
name_or_path init_kwargs init_inputs added_tokens_encoder added_tokens_decoder chat_template
additional_special_tokens clean_up_tokenization_spaces split_special_tokens backend
pad_token unk_token bos_token eos_token sep_token cls_token mask_token""".split()


def always_read(function: ast.AST, cls: Site, facts: Facts) -> set[str]:
    """The attributes that a method reads, also through others, where none of them branches."""
    found, pending = set[str](), [function]
    for each in pending:
        if not any(isinstance(node, ast.Try | ast.If | ast.IfExp) for node in ast.walk(each)):
            names = attributes([each], ast.Load).keys() - found
            found |= names
            pending += [it.node for name in names if (it := facts.classes.member(cls, name))]
    return found


def can_pass(call: ast.stmt, statement: ast.stmt, cls: Site, facts: Facts) -> bool:
    """Whether a statement does the same when it runs before the base class's constructor."""
    code, nodes = reached([statement], cls, facts), list(ast.walk(statement))
    owners = {n.value for each in code for n in ast.walk(each) if isinstance(n, ast.Attribute)}
    names = (node for each in code for node in ast.walk(each) if isinstance(node, ast.Name))
    if any(it.id == "super" or (it.id == "self" and it not in owners) for it in names):
        return False
    for name in {*attributes(code, ast.Load), *attributes(code, ast.Store)}:
        is_own = facts.classes.declared(cls, name) or facts.classes.on_self(cls, name, ast.Store)
        if not is_own or name in _SET_BY_BASE:
            return False
    given = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)} - {"self"}
    for node in nodes:
        is_changed = isinstance(node, ast.Name) and (node in owners or type(node.ctx) is ast.Store)
        is_indexed = isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load)
        target = vars(node)["value"] if is_indexed else node if is_changed else None
        if isinstance(node, ast.Return) or getattr(target, "id", "") in given:
            return False
    return changed(code).isdisjoint(attributes(reached([call], cls, facts), ast.Load))
