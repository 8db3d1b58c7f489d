"""Tokenizers have lost the context manager `as_target_tokenizer`.

The targets of a translation or a summary are passed as `text_target`.

Example:
    - with tokenizer.as_target_tokenizer():
    -     labels = tokenizer(summaries, max_length=64, truncation=True)
    + labels = tokenizer(text_target=summaries, max_length=64, truncation=True)

Safety:
    Safe, where the block uses the tokenizer only by calling it. Other blocks are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Facts, Finding, lift_body, method, replace, safe

from ._gate import library_rule

NAME = "as_target_tokenizer"
MESSAGE = f"tokenizers no longer have `{NAME}`"
TARGETS = {"text": "text_target", "text_pair": "text_pair_target"}


@library_rule(
    "transformers-target-tokenizer",
    __doc__,
    on=ast.With,
    triggers=[NAME],
    breaks_in="5.0",
)
def check(block: ast.With, facts: Facts) -> Iterator[Finding]:
    from ._tokenizers import is_tokenizer

    manager = next((i.context_expr for i in block.items if method(i.context_expr) == NAME), None)
    tokenizer = getattr(getattr(manager, "func", None), "value", None)
    if manager is None or tokenizer is None or not is_tokenizer(tokenizer, NAME, facts, False):
        return
    nodes = [node for statement in block.body for node in ast.walk(statement)]
    spelled = ast.unparse(tokenizer)
    uses = [n for n in nodes if isinstance(n, type(tokenizer)) and ast.unparse(n) == spelled]
    calls = [n for n in nodes if isinstance(n, ast.Call) and n.func in uses and _is_plain(n)]
    old = [call for call in calls if call.args or any(k.arg in TARGETS for k in call.keywords)]
    if len(block.items) > 1 or block.items[0].optional_vars or not uses or len(calls) < len(uses):
        yield Finding(
            manager, MESSAGE, advice="Pass the targets to the tokenizer as `text_target=`."
        )
    elif old:
        edits = [replace(call, _with_targets(call)) for call in old]
        fix = safe("the same text is encoded as a target", *edits, needs="transformers 4.22")
        yield Finding(old[0], f"{MESSAGE}, so this has to pass `text_target`", fix=fix)
    else:
        # The calls were mended in the pass before, as two edits cannot overlap.
        fix = safe("the calls name their targets", lift_body(block), needs="transformers 4.22")
        yield Finding(manager, MESSAGE, fix=fix)


def _is_plain(call: ast.Call) -> bool:
    has_text = call.args or any(k.arg in ("text", "text_target") for k in call.keywords)
    is_spread = any(isinstance(each, ast.Starred) for each in call.args)
    return (
        bool(has_text)
        and len(call.args) <= len(TARGETS)
        and not is_spread
        and all(k.arg for k in call.keywords)
    )


def _with_targets(call: ast.Call) -> Call:
    keywords = dict(zip(TARGETS.values(), call.args, strict=False))
    keywords |= {TARGETS.get(k.arg, k.arg): k.value for k in call.keywords if k.arg}
    return Call(call, call.func, keywords=keywords)
