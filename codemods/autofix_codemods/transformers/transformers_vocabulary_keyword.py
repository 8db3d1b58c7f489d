"""A tokenizer that is built with `vocab_file=` ignores the file, and every word is unknown.

The parameters are `vocab` and `merges` today, and other keywords are swallowed. Passed by position,
the files serve old and new releases alike.

Example:
    - tokenizer = BertTokenizer(vocab_file="vocab.txt", do_lower_case=True)
    + tokenizer = BertTokenizer("vocab.txt", do_lower_case=True)

Safety:
    Safe. Tokenizers that read a SentencePiece model no longer take its path at all, so those calls
    are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, change_call, last_name, library_call

from ._gate import library_rule
from ._objects import TOKENIZER
from ._tokenizer_families import BYTE_PAIR, SENTENCE_PIECE, WORD_PIECE, family_of

FILES = ("vocab_file", "merges_file")


@library_rule(
    "transformers-vocabulary-keyword",
    __doc__,
    on=ast.Call,
    triggers=[*FILES, *(f"{family}Tokenizer" for family in SENTENCE_PIECE)],
    breaks_in="5.0",
    is_silent=True,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg in FILES}
    if "tokenizer_file" in (keyword.arg for keyword in call.keywords):
        return
    if not given and not (call.args and _names_a_model_file(call.args[0])):
        return
    use = library_call(facts.site(call), _is_tokenizer, facts)
    if not use or FILES[0] in use.taken:
        return
    when = {f"this call goes to `{use.name}`": use.is_reached}
    family = family_of(use.name)
    if family in SENTENCE_PIECE:
        message = "this tokenizer no longer reads a SentencePiece file"
        advice = "Put it in a folder under its usual name, and call `from_pretrained` on that."
        yield Finding(call, message, advice=advice, when=when)
    elif given and family in (*WORD_PIECE, *BYTE_PAIR):
        following = FILES[len(call.args) : len(call.args) + len(given)]
        if use.positional == tuple(call.args) and set(following) == set(given):
            paths = [given[key] for key in following]
            edit = change_call(call, remove=paths, append=paths)
            fix = Fix("every release takes these files by position", [edit])
        else:
            edit = change_call(call, rename={"vocab_file": "vocab", "merges_file": "merges"})
            fix = Fix("only the keyword's name changed", [edit], needs="transformers 5.0")
        message = f"the tokenizer ignores `{next(iter(given))}`, so every word is unknown"
        yield Finding(call, message, fix=fix, when=when)


def _is_tokenizer(name: str) -> bool:
    return name.startswith("transformers.") and name.endswith(TOKENIZER)


def _names_a_model_file(path: ast.expr) -> bool:
    texts = (part.value for part in ast.walk(path) if isinstance(part, ast.Constant))
    return last_name(path).startswith("model") or any(".model" in str(text) for text in texts)
