"""`save_vocabulary` no longer writes files that `from_pretrained` can read.

`BertTokenizer` and most others are the fast tokenizers now. Their method copies the file that they
were loaded from to `tokenizer.model`, or raises if there was none. The fix calls a function that
writes `vocab.txt`, `vocab.json` and `merges.txt`, or the SentencePiece model, as before.

Example:
    - tokenizer.save_vocabulary(folder)
    + save_vocabulary(tokenizer, folder)

Safety:
    Safe: the function calls the method of any tokenizer that is not a fast one. `save_pretrained`
    would also store added tokens and options, and would write no `vocab.txt`.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, is_super, method, restored_definition

from ._gate import library_rule
from ._objects import TOKENIZER, instances, library_class, receiver
from ._tokenizer_families import NOW_FAST, family_of
from ._tokenizers import IS_TOKENIZER, is_tokenizer

METHOD = "save_vocabulary"


@library_rule("transformers-saved-vocabulary", __doc__, on=ast.Attribute, triggers=[METHOD])
def check(node: ast.Attribute, facts: Facts) -> Iterator[Finding]:
    call = facts.parent(node)
    if not (isinstance(call, ast.Call) and call.func is node and method(call) == METHOD):
        return
    owner = receiver(facts.site(call))
    if is_super(node.value) or (is_library := is_tokenizer(owner, METHOD, facts)).is_no:
        return
    classes = [library_class(it.cls, TOKENIZER, facts) for it in instances(owner, TOKENIZER, facts)]
    if is_library.is_yes and not any(map(_may_be_fast, classes)):
        return
    function = restored_definition(__file__, f"vocabulary.{METHOD}")
    rename = {"vocab_path": "save_directory"}
    edit = change_call(call, callee=function, prepend=[node.value], rename=rename)
    fix = Fix("the same files are written", [edit], either_way=True)
    message = "`save_vocabulary` no longer writes files that can be loaded"
    yield Finding(call, message, fix=fix, when={IS_TOKENIZER: is_library})


def _may_be_fast(name: str) -> bool:
    """`PreTrainedTokenizer` mostly appears as the annotation of any tokenizer."""
    return family_of(name) in (*NOW_FAST, "Auto", "PreTrained")
