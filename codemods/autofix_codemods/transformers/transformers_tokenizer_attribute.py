"""Tokenizers have lost `max_len`, `additional_special_tokens` and the steps of the Python versions.

`BertTokenizer` and most others now are what `BertTokenizerFast` was. They have no
`prepare_for_model` or `basic_tokenizer`. A call of `build_inputs_with_special_tokens` or
`create_token_type_ids_from_sequences` gets a function that asks the tokenizer for its layout.
`_pad_token` and its like lose their underscore.

Example:
    - block_size = tokenizer.max_len
    + block_size = tokenizer.model_max_length

Safety:
    The functions are safe, and so are the renames where the source shows that the object is one of
    the library's tokenizers. The rest is reported, as a warning where some tokenizers still have
    it.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Severity, called, replace

from ._gate import library_rule
from ._objects import PYTHON_TOKENIZER, TOKENIZER, has_own, instances, is_missing
from ._special_tokens import restored_call
from ._tokenizers import IS_TOKENIZER, is_tokenizer

RENAMED = {
    "max_len": ("model_max_length", "4.0", "2.9"),
    "additional_special_tokens": ("extra_special_tokens", "5.0", "5.0"),
    "additional_special_tokens_ids": ("extra_special_tokens_ids", "5.0", "5.0"),
    **{
        f"_{role}_token": (f"{role}_token", "4.47", "2.0")
        for role in ("pad", "unk", "bos", "eos", "sep", "cls", "mask")
    },
}
UNCALLED = ("encode_plus", "batch_encode_plus")
GONE = {
    **dict.fromkeys(
        UNCALLED, "Use the tokenizer itself, with `padding=` for `pad_to_max_length=`."
    ),
    "prepare_seq2seq_batch": "Call the tokenizer with `text=` and `text_target=`.",
}
PYTHON_ONLY = (
    "build_inputs_with_special_tokens create_token_type_ids_from_sequences prepare_for_model "
    "truncate_sequences basic_tokenizer wordpiece_tokenizer ids_to_tokens"
).split()
_USE_LEGACY = (
    "Call the tokenizer on the text, or for BERT use `BertTokenizerLegacy` from "
    "`transformers.models.bert.tokenization_bert_legacy`."
)


@library_rule(
    "transformers-tokenizer-attribute",
    __doc__,
    on=ast.Attribute,
    triggers=[*RENAMED, *GONE, *PYTHON_ONLY],
    breaks_in="4.0",
)
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    name = node.attr
    if name not in (*RENAMED, *GONE, *PYTHON_ONLY) or not isinstance(node.ctx, ast.Load):
        return
    if name in UNCALLED and called(node, facts):
        return
    owner = facts.site(node.value)
    if (is_library := is_tokenizer(owner, name, facts)).is_no:
        return
    if name in PYTHON_ONLY and instances(owner, PYTHON_TOKENIZER, facts):
        return
    when = {
        IS_TOKENIZER: is_library,
        "the project does not define the name itself": is_missing(node, TOKENIZER, facts),
    }
    if name in RENAMED:
        new, gone, since = RENAMED[name]
        # The project's own property of the new name may read the old attribute.
        if any(has_own(each, new, facts) for each in instances(owner, TOKENIZER, facts)):
            return
        edit = replace(node, Code(f"$tokenizer.{new}", tokenizer=node.value))
        fix = Fix(f"`{new}` is what the old name stood for", [edit], needs=f"transformers {since}")
        message = f"tokenizers no longer have `{name}`"
        yield Finding(node, message, fix=fix, breaks_in=f"transformers {gone}", when=when)
        return
    severity: Severity = "error" if name in GONE else "warning"
    message = f"{'' if name in GONE else 'most '}tokenizers no longer have `{name}`"
    restoring = restored_call(node, facts)
    advice = "" if restoring else GONE.get(name, _USE_LEGACY)
    yield Finding(node, message, (), restoring, severity, advice, "transformers 5.0", when)
