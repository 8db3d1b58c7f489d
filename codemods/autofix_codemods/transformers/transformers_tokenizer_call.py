"""Tokenizers have lost `encode_plus` and `batch_encode_plus`, and ignore `pad_to_max_length`.

The tokenizer itself is called instead. `pad_to_max_length=True` raises nothing since 4.52, and
pads nothing. `max_length` alone truncates, but not beside `padding`, so the fix asks for both.
`truncation_strategy`, `is_pretokenized` and the plural `return_*_masks` have new names.

Example:
    - tokenizer.encode_plus(text, max_length=128, pad_to_max_length=True)
    + tokenizer(text, max_length=128, padding="max_length", truncation=True)

Safety:
    Safe. A list of tokens was one sequence to `encode_plus` and is a batch to the call, so that is
    reported. The fix is unsafe where the text may be such a list, where the object may be another
    tokenizer, where `**` hides keywords, and with `return_overflowing_tokens`, whose result has
    another shape today.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Answer,
    Facts,
    Finding,
    Site,
    is_partial,
    is_super,
    literal,
    method,
    options_of,
)

from ._encoding import KEYWORDS, Encoding, spread_findings
from ._gate import library_rule
from ._objects import TOKENIZER, has_own, instances
from ._tokenizers import IS_TOKENIZER, is_tokenizer

METHODS = ("encode_plus", "batch_encode_plus")


@library_rule(
    "transformers-tokenizer-call",
    __doc__,
    on=ast.Call,
    triggers=[*METHODS, *KEYWORDS],
    breaks_in="4.52",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    old = [k.arg for k in call.keywords if k.arg in KEYWORDS and literal(k.value)]
    is_spread = any(keyword.arg is None for keyword in call.keywords)
    if not (method(call) in METHODS or old or (is_spread and facts.references.is_named(*KEYWORDS))):
        return
    site = facts.site(call)
    tokenizer, name = _callee(site, facts)
    options = options_of(site, facts.defuse)
    keywords = [*old, *(each.name for each in options.named(*KEYWORDS))]
    if not keywords and name not in METHODS:
        return

    def encodes(other: Site) -> Answer:
        return is_tokenizer(*_callee(other, facts), facts, keywords)

    if (is_library := encodes(site)).is_no:
        return
    # The dict comes first: the call must not start to run while it still ignores a keyword.
    if spread := list(spread_findings(call, encodes, facts)):
        yield from spread
        return
    new = Encoding(call, facts)
    since = "transformers " + ("4.52" if set(old) & set(KEYWORDS[:2]) else "5.0")
    if method(call) in METHODS and (not old or facts.target.reaches("transformers 5.0")):
        message = f"tokenizers no longer have `{name}`"
        new.call_the_tokenizer(is_batch=name == "batch_encode_plus")
        found = instances(tokenizer, TOKENIZER, facts)
        if is_super(tokenizer.node) or any(has_own(each, "__call__", facts) for each in found):
            new.obstacle = "Call the library's `__call__`, through `super()`."
    elif not old or (old == ["pad_to_max_length"] and new.pads_anyway):
        return
    else:
        message = "tokenizers no longer take " + " or ".join(f"`{keyword}`" for keyword in old)
    new.keep_padding()
    when = {IS_TOKENIZER: is_library}
    yield Finding(
        call,
        message,
        fix=new.fix(),
        advice=new.obstacle,
        breaks_in=since,
        when=when,
        is_silent=bool(old),
    )


def _callee(call: Site, facts: Facts) -> tuple[Site, str]:
    """The object that may be a tokenizer, and its method that gets the keywords."""
    assert isinstance(call.node, ast.Call)
    match call.node.args[0] if is_partial(call, facts) else call.node.func:
        case ast.Attribute(owner, name) if name in (*METHODS, "encode", "__call__"):
            return call.at(owner), name
        case callee:
            return call.at(callee), "__call__"
