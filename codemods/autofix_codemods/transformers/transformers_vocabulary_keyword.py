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

from autofix.codemod import Facts, Finding, change_call, safe

from ._gate import library_rule

WORD_PIECE = (
    "Bert ConvBert DistilBert Electra Funnel LayoutLM LayoutLMv2 Lxmert MPNet MobileBert Splinter "
    "SqueezeBert"
).split()
BYTE_PAIR = "Bart CLIP CodeGen Deberta GPT2 Herbert LED Longformer Mvp OpenAIGPT Roberta".split()
SENTENCE_PIECE = (
    "Albert Barthez BigBird DebertaV2 FNet LayoutXLM Llama MBart Pegasus Reformer RemBert T5 XGLM "
    "XLMRoberta XLNet"
).split()
FILES = ("vocab_file", "merges_file")


@library_rule(
    "transformers-vocabulary-keyword",
    __doc__,
    on=ast.Call,
    triggers=[*FILES, *(f"{family}Tokenizer" for family in SENTENCE_PIECE)],
    breaks_in="5.0",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    given = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg in FILES}
    if "tokenizer_file" in (keyword.arg for keyword in call.keywords):
        return
    if not given and not (call.args and ".model" in facts.text(call.args[0])):
        return
    from ._objects import constructed, gets_to_library, library_class

    classes = constructed(call, "Tokenizer(Fast)?", facts)
    if not classes or not all(gets_to_library(call, c, FILES[0], facts) for c in classes):
        return
    families = {str(library_class(c, "", facts)).rpartition("Tokenizer")[0] for c in classes}
    if families <= set(SENTENCE_PIECE):
        advice = "Put it in a folder under its usual name, and call `from_pretrained` on that."
        yield Finding(call, "this tokenizer no longer reads a SentencePiece file", advice=advice)
    elif given and families <= {*WORD_PIECE, *BYTE_PAIR}:
        message = f"the tokenizer ignores `{next(iter(given))}`, so every word is unknown"
        is_plain = all(gets_to_library(call, cls, None, facts) for cls in classes)
        if (
            is_plain
            and list(FILES[len(call.args) : len(call.args) + len(given)]) == sorted(given)[::-1]
        ):
            paths = [given[key] for key in FILES if key in given]
            edit = change_call(call, remove=paths, append=paths)
            yield Finding(call, message, fix=safe("every release reads them by position", edit))
        else:
            edit = change_call(call, rename={"vocab_file": "vocab", "merges_file": "merges"})
            fix = safe("only the keyword's name changed", edit, needs="transformers 5.0")
            yield Finding(call, message, fix=fix)
