"""A library model takes its `past_key_values` as a `Cache`, and no longer as a tuple.

Prefix tuning builds such a tuple, with the keys and values of each layer.

Example:
    - model(ids, past_key_values=prefix.split(2))
    + model(ids, past_key_values=DynamicCache(prefix.split(2)))

Safety:
    There is no fix: a model adds to the `Cache` that it is given, where it left a tuple as it was,
    and the class depends on the model.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Note, Site, method

from ._gate import library_rule
from ._modeling import calls

FIELD = "past_key_values"
MESSAGE = f"`{FIELD}` has to be a `Cache`, not a tuple or a list"
ADVICE = (
    "Pass a new `DynamicCache(pairs)` to each call, or an `EncoderDecoderCache` of two. "
    "The model adds to it."
)


@library_rule("cache-as-tuple", __doc__, on=ast.keyword, triggers=[FIELD])
def check(given: ast.keyword, facts: Facts) -> Iterator[Finding]:
    call = facts.site(facts.parent(given) or given)
    if given.arg != FIELD or facts.is_parameter(given.value) or facts.callee(call.node):
        return
    built = facts.instances.sources(facts.site(given.value))
    if built and all(map(_is_sequence, built)) and calls.library_models(call, facts):
        notes = (
            [Note(built[0], "the tuple or list is made here")]
            if built[0].node is not given.value
            else []
        )
        yield Finding(given.value, MESSAGE, notes, advice=ADVICE)


def _is_sequence(site: Site) -> bool:
    match site.node:
        case ast.Tuple() | ast.List() | ast.ListComp() | ast.Call(ast.Name("tuple" | "list")):
            return True
    return method(site.node) in ("split", "chunk", "unbind")
