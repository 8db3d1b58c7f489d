"""`PreTrainedTokenizer` asks more of its subclasses than it did in 2.x and 3.x.

Its constructor calls `get_vocab`, and saving passes a `filename_prefix` to `save_vocabulary`.
`prepare_for_tokenization` gives back the keywords too. The lengths `max_len_single_sentence` and
`max_len_sentences_pair` are computed, and cannot be set.

Example:
    - def save_vocabulary(self, folder):
    + def save_vocabulary(self, folder, filename_prefix=None):

Safety:
    Safe. Dropping a length is unsafe if the project reads it. A `prepare_for_tokenization` that
    looks at `add_special_tokens`, which it no longer gets, is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Site,
    add_method,
    change_function,
    own_method,
    proven,
    remove_statement,
    replace,
    statements,
)

from ._gate import library_rule
from ._python_tokenizers import is_python_tokenizer

GET_VOCAB = """
def get_vocab(self):
    vocab = {self._convert_id_to_token(index): index for index in range(self.vocab_size)}
    return {**vocab, **self.added_tokens_encoder}
"""


@library_rule("tokenizer-override", __doc__, on=ast.ClassDef, triggers=["class"], breaks_in="3.0")
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    if definition.bases and is_python_tokenizer(cls := facts.site(definition), facts):
        for part in (_vocabulary, _saving, _preparing, _lengths):
            yield from part(cls, facts)


def _vocabulary(cls: Site, facts: Facts) -> Iterator[Finding]:
    order, lookup = facts.classes.order(cls), own_method(cls, "_convert_id_to_token")
    is_direct = len(order) == 2 and facts.classes.library_bases(cls)[0].endswith("Tokenizer")
    if not (lookup and is_direct and facts.classes.member(cls, "vocab_size")):
        return
    if not any(facts.classes.declared(each, "get_vocab") for each in facts.classes.family(cls)):
        fix = Fix(
            "the added `get_vocab` lists the words that the class already looks up",
            [add_method(cls, GET_VOCAB)],
        )
        message = "the base class's constructor calls `get_vocab`, which this class lacks"
        yield Finding(cls, message, fix=fix, breaks_in="transformers 4.34")


def _saving(cls: Site, facts: Facts) -> Iterator[Finding]:
    method = own_method(cls, "save_vocabulary")
    if method and not method.args.kwarg and not facts.occurrences("filename_prefix", method):
        edit = change_function(method, trailing={"filename_prefix": "None"})
        fix = Fix("the same files are written", [edit], either_way=True)
        message = "`save_pretrained` passes `filename_prefix`, which this method does not take"
        when = {"the tokenizer is saved": proven(facts.references.is_named("save_pretrained"))}
        yield Finding(method, message, fix=fix, breaks_in="transformers 3.4", when=when)


def _preparing(cls: Site, facts: Facts) -> Iterator[Finding]:
    if not (method := own_method(cls, "prepare_for_tokenization")):
        return
    results = [s.value for s in statements(method.body) if isinstance(s, ast.Return) and s.value]
    names = [each.arg for each in method.args.args[1:2]]
    is_text = any(isinstance(each, ast.Name) and [each.id] == names for each in results)
    if not is_text or any(isinstance(each, ast.Tuple) for each in results):
        return
    message = "`prepare_for_tokenization` has to return the text and the unused keywords"
    if facts.occurrences("add_special_tokens", method):
        advice = "Return both. `add_special_tokens` is no longer passed, so decide without it."
        yield Finding(method, message, advice=advice)
        return
    edits = [replace(each, Code("($text, {})", text=each)) for each in results]
    calls = facts.references.method_calls(method.name, cls)
    requires = {"only the library calls the method": proven(calls.is_empty.is_yes)}
    fix = Fix("the text is the same", edits, requires, needs="transformers 3.0")
    yield Finding(method, message, fix=fix)


def _lengths(cls: Site, facts: Facts) -> Iterator[Finding]:
    for name in ("max_len_single_sentence", "max_len_sentences_pair"):
        is_own = facts.classes.member(cls, name)
        for store in [] if is_own else facts.classes.on_self(cls, name, ast.Store):
            statement = facts.parent(store.node)
            if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
                is_unread = facts.references.attributes(name, ast.Load, cls).is_empty.is_yes
                requires = {f"the library computes the same `{name}`": proven(is_unread)}
                fix = Fix(
                    "the project never reads this attribute",
                    [remove_statement(statement)],
                    requires,
                )
                yield Finding(statement, f"`{name}` can no longer be set", fix=fix)
