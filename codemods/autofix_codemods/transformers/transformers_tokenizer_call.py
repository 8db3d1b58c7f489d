"""Tokenizers have lost `encode_plus` and `batch_encode_plus`, and ignore `pad_to_max_length`.

The tokenizer itself is called instead. `pad_to_max_length=True` raises nothing since 4.52, and
pads nothing. `max_length` alone truncates, but not beside `padding`, so the fix asks for both.
`truncation_strategy`, `is_pretokenized` and the plural `return_*_masks` have new names.

Example:
    - tokenizer.encode_plus(text, max_length=128, pad_to_max_length=True)
    + tokenizer(text, max_length=128, padding="max_length", truncation=True)

Safety:
    Safe. A list of tokens was one sequence to `encode_plus` and is a batch to the call, so that is
    reported, and the fix is unsafe where only a name suggests it. It is also unsafe with
    `return_overflowing_tokens`, whose result has another shape today.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, is_super, safe, unsafe

from ._gate import library_rule

METHODS = ("encode_plus", "batch_encode_plus")
KEYWORDS = (
    "pad_to_max_length truncation_strategy is_pretokenized return_attention_masks "
    "return_special_tokens_masks"
).split()


@library_rule(
    "transformers-tokenizer-call",
    __doc__,
    on=ast.Call,
    triggers=[*METHODS, *KEYWORDS],
    breaks_in="4.52",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    method = getattr(call.func, "attr", "")
    old = [k.arg for k in call.keywords if k.arg in KEYWORDS and getattr(k.value, "value", True)]
    is_spread = any(keyword.arg is None for keyword in call.keywords)
    if method not in METHODS and not old and not is_spread:
        return
    from ._encoding import Encoding, spread_findings
    from ._objects import has_own, instance_of, is_partial
    from ._tokenizers import TOKENIZER, is_tokenizer

    is_bound = is_partial(call, facts)
    tokenizer = call.args[0] if is_bound else call.func
    method = getattr(tokenizer, "attr", "")
    if isinstance(tokenizer, ast.Attribute) and method in (*METHODS, "encode", "__call__"):
        tokenizer = tokenizer.value
    else:
        method = "__call__"
    is_telling = method in METHODS or (method == "encode" and bool(old))
    if not is_tokenizer(tokenizer, method, facts, by_name=not is_telling):
        return
    # The dict comes first: the call must not start to run while it still ignores a keyword.
    if spread := list(spread_findings(call, facts)):
        yield from spread
        return
    new = Encoding(call, facts, is_bound)
    since = "transformers " + ("4.52" if set(old) & set(KEYWORDS[:2]) else "5.0")
    if method in METHODS and not is_bound and (not old or facts.target.reaches("transformers 5.0")):
        message = f"tokenizers no longer have `{method}`"
        new.call_the_tokenizer(tokenizer, is_batch=method == "batch_encode_plus")
        own = instance_of(tokenizer, TOKENIZER, facts)
        if is_super(tokenizer) or any(has_own(cls, "__call__", facts) for cls in own):
            new.obstacle = "Call the library's `__call__`, through `super()`."
    elif not old or (old == ["pad_to_max_length"] and _pads_anyway(call)):
        return
    else:
        message = "tokenizers no longer take " + " or ".join(f"`{keyword}`" for keyword in old)
    new.keep_padding()
    fix = None
    if new.assumes and not new.obstacle:
        fix = unsafe(" and ".join(new.assumes), new.edit())
    elif not new.obstacle:
        fix = safe("it pads and truncates as before", new.edit(), needs="transformers 3.2")
    yield Finding(call, message, fix=fix, advice=new.obstacle, breaks_in=since)


def _pads_anyway(call: ast.Call) -> bool:
    return any(
        k.arg == "padding" and isinstance(k.value, ast.Constant) and k.value.value
        for k in call.keywords
    )
