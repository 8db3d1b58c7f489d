"""A special token that the vocabulary lacks gets a new id once the tokenizer is saved and loaded.

In transformers 2.x, `tokenizer.pad_token = "[PAD]"` only named the token, and it had the id of the
unknown token for good. Loading now adds it to the vocabulary, beyond the model's embedding table.

Example:
    - tokenizer.pad_token = "[PAD]"
    + tokenizer.pad_token = "[PAD]" if "[PAD]" in tokenizer.get_vocab() else tokenizer.unk_token

Safety:
    Safe for code that was written for 2.x, as the token keeps its id whether the vocabulary has it
    or not. A token that the project adds to the vocabulary is left alone.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    YES,
    Answer,
    Code,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    can_repeat,
    is_of_self,
    literal,
    proven,
    replace,
)

from ._gate import library_rule
from ._objects import TOKENIZER, instances, library_class, receiver
from ._tokenizer_families import WORD_PIECE, family_of
from ._tokenizers import IS_TOKENIZER, is_tokenizer

ROLES = ("pad_token", "bos_token", "eos_token", "sep_token", "cls_token", "mask_token")
_WORD_PIECES = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_COMMON = ("<|endoftext|>", "<s>", "</s>", "<unk>")
"""Those who write one of these have taken it from the vocabulary at hand."""


@library_rule(
    "special-token-outside-vocabulary", __doc__, on=ast.Assign, triggers=ROLES, breaks_in="3.0"
)
def check(statement: ast.Assign, facts: Facts) -> Iterator[Finding]:
    match statement:
        case ast.Assign([ast.Attribute(value, role) as target], ast.Constant(str(token)) as given):
            owner = facts.site(value)
        case _:
            return
    if role not in ROLES or token in _COMMON or is_of_self(target):
        return
    if (is_library := is_tokenizer(owner, role, facts)).is_no or _has_it(owner, token, facts):
        return
    calls = facts.references.method_calls("save_pretrained", owner)
    saves = calls.where(lambda it: not is_tokenizer(receiver(it), "save_pretrained", facts).is_no)
    if not saves.items or (is_added := _is_added(token, owner, facts)).is_yes:
        return
    new = Code("$token if $token in $it.get_vocab() else $it.unk_token", token=given, it=value)
    requires = {
        f"the project does not add `{token}` to the vocabulary": ~is_added,
        f"evaluating `{owner.text}` twice has no side effect": proven(can_repeat(value, facts)),
    }
    yield Finding(
        given,
        f"if the vocabulary lacks `{token}`, it gets an id beyond the embeddings on loading",
        [Note(saves.items[0], "the tokenizer is saved here")],
        Fix("the token keeps its id", [replace(given, new)], requires),
        when={IS_TOKENIZER: is_library},
        changed_in="transformers 3.0",
    )


def _has_it(owner: Site, token: str, facts: Facts) -> bool:
    found = instances(owner, TOKENIZER, facts)
    families = {family_of(library_class(each.cls, TOKENIZER, facts)) for each in found}
    return token in _WORD_PIECES and bool(families) and families <= set(WORD_PIECE)


def _is_added(token: str, near: Site, facts: Facts) -> Answer:
    """Whether a call of `add_tokens` or `add_special_tokens` gets the token."""

    def gets_it(call: Site) -> Answer:
        assert isinstance(call.node, ast.Call)
        given = [*call.node.args, *(keyword.value for keyword in call.node.keywords)]
        values = [facts.defuse.origin(call.at(each)).node for each in given]
        if any(literal(part) == token for each in values for part in ast.walk(each)):
            return YES
        names = (part for each in values for part in ast.walk(each) if isinstance(part, ast.Name))
        return ~proven(not any(names))

    calls = facts.references.method_calls
    return calls("add_tokens", near).any(gets_it) | calls("add_special_tokens", near).any(gets_it)
