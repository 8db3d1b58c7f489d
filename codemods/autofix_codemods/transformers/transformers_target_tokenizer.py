"""Tokenizers have lost the context manager `as_target_tokenizer`.

The targets of a translation or a summary are passed as `text_target`.

Example:
    - with tokenizer.as_target_tokenizer():
    -     labels = tokenizer(summaries, max_length=64, truncation=True)
    + labels = tokenizer(text_target=summaries, max_length=64, truncation=True)

Safety:
    Safe, where the block uses the tokenizer only by calling it. It is unsafe if the block also
    calls the project's own code, which may use the tokenizer too. Other blocks are reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Call,
    Facts,
    Finding,
    Fix,
    all_of,
    lift_body,
    method,
    proven,
    replace,
)

from ._gate import library_rule
from ._objects import receiver
from ._tokenizers import IS_TOKENIZER, is_tokenizer

NAME = "as_target_tokenizer"
MESSAGE = f"tokenizers no longer have `{NAME}`"
TARGETS = {"text": "text_target", "text_pair": "text_pair_target"}


@library_rule(
    "transformers-target-tokenizer", __doc__, on=ast.With, triggers=[NAME], breaks_in="5.0"
)
def check(block: ast.With, facts: Facts) -> Iterator[Finding]:
    manager = next((i.context_expr for i in block.items if method(i.context_expr) == NAME), None)
    if manager is None:
        return
    tokenizer = receiver(facts.site(manager))
    when = {IS_TOKENIZER: is_tokenizer(tokenizer, NAME, facts)}
    nodes = [node for statement in block.body for node in ast.walk(statement)]
    alike = (node for node in nodes if isinstance(node, type(tokenizer.node)))
    uses = [node for node in alike if ast.dump(node) == ast.dump(tokenizer.node)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    direct = [call for call in calls if call.func in uses and _is_plain(call)]
    if len(block.items) > 1 or block.items[0].optional_vars or not 0 < len(uses) <= len(direct):
        advice = "Pass the targets to the tokenizer as `text_target=`."
        yield Finding(manager, MESSAGE, advice=advice, when=when)
        return
    is_alone = all_of(_is_library_call(call, facts) for call in calls if call not in direct)
    requires = {"the other calls in the block do not use the tokenizer": is_alone}
    old = [call for call in direct if call.args or any(k.arg in TARGETS for k in call.keywords)]
    # Two edits cannot overlap, so the block goes in the pass after its calls are mended.
    edits = [replace(call, _with_targets(call)) for call in old] or [lift_body(block)]
    fix = Fix("the same text is encoded as a target", edits, requires, needs="transformers 4.22")
    message = f"{MESSAGE}, so this has to pass `text_target`" if old else MESSAGE
    yield Finding(old[0] if old else manager, message, fix=fix, when=when)


def _is_library_call(call: ast.Call, facts: Facts) -> Answer:
    name = method(call)
    is_foreign = name and facts.references.defines(name, facts.file).is_no
    return proven(bool(facts.callee(call) or is_foreign))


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
