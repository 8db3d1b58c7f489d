"""A Python tokenizer remembers its length, and misses the words that a subclass adds by hand.

`model.resize_token_embeddings(len(tokenizer))` then leaves the new words without rows.

Example:
      def grow(self, word):
          self.encoder[word] = len(self.encoder)
    +
    + def __len__(self):
    +     return len(self.get_vocab())

Safety:
    Safe: this is how the library counted before it kept the number.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import NO, Answer, Facts, Finding, Fix, Site, add_method, own_method

from ._gate import library_rule
from ._python_tokenizers import (
    attributes,
    calls_base,
    changed,
    is_python_tokenizer,
    reached,
    vocabulary_code,
)
from ._tokenizers import is_tokenizer

_GROWING = ("update", "append", "extend", "insert", "add", "add_symbol", "Load", "load")
LENGTH = '''
def __len__(self):
    """The base class would not count the words that are added by hand."""
    return len(self.get_vocab())
'''


@library_rule(
    "tokenizer-cached-length",
    __doc__,
    on=ast.ClassDef,
    triggers=["class"],
    breaks_in="4.44",
    is_silent=True,
)
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    cls = facts.site(definition)
    if not definition.bases or not is_python_tokenizer(cls, facts):
        return
    if facts.classes.member(cls, "__len__") or facts.occurrences("_update_total_vocab_size"):
        return
    # Without a `get_vocab` in the project, the base is the library's Python class for BERT.
    words = {*attributes(vocabulary_code(cls, facts), ast.Load)} or {"vocab"}
    words -= {"added_tokens_encoder", "added_tokens_decoder"}
    for statement in _after_construction(cls, facts):
        if grown := sorted(words & changed([statement], by=_GROWING)):
            message = f"`len(tokenizer)` no longer follows this change of `self.{grown[0]}`"
            fix = Fix("the words are counted as before", [add_method(cls, LENGTH)], either_way=True)
            counts = facts.references.named("len", cls).any(lambda it: _counts_words(it, facts))
            yield Finding(
                statement,
                message,
                fix=fix,
                when={"some code takes the length of the tokenizer": counts},
            )
            return


def _counts_words(function: Site, facts: Facts) -> Answer:
    match function.module.parent(function.node):
        case ast.Call(callee, [counted]) if callee is function.node:
            return is_tokenizer(function.at(counted), "__len__", facts)
    return NO


def _after_construction(cls: Site, facts: Facts) -> Iterator[ast.stmt]:
    """The class's statements that run once the base class has counted the words."""
    assert isinstance(cls.node, ast.ClassDef)
    body = constructor.body if (constructor := own_method(cls, "__init__")) else []
    start = next((index for index, each in enumerate(body) if calls_base(each)), len(body))
    early = reached(body[:start], cls, facts)
    late = body[start + 1 :]
    # A vocabulary that is first set after the base class's constructor is a fault of order.
    is_first = facts.classes.own(cls) == [cls] and bool(vocabulary_code(cls, facts))
    if is_first:
        unset = {*attributes(reached(late, cls, facts), ast.Store)} - changed(early)
        if unset & {*attributes(vocabulary_code(cls, facts), ast.Load)}:
            return
    yield from late
    for method in cls.node.body:
        is_run_later = method is not constructor and method not in early
        if isinstance(method, ast.FunctionDef) and is_run_later and method.name != "__setstate__":
            yield from method.body
