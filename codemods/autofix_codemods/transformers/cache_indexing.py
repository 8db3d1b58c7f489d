"""The `past_key_values` that a library model returns are a `Cache`, which cannot be indexed.

They were a tuple with one pair of keys and values for each layer.

Example:
    - length = outputs.past_key_values[0][0].size(2)
    + length = outputs.past_key_values.get_seq_length()

Safety:
    There is no fix: the right accessor depends on what the code does with the tensors.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Site, last_name

from ._gate import library_rule
from ._modeling import calls
from ._objects import receiver

FIELD = "past_key_values"
ADVICE = "Read `cache.layers[i].keys` and `.values`, or use `get_seq_length` and `crop`."


@library_rule("cache-indexing", __doc__, on=ast.Subscript, triggers=[FIELD])
def check(node: ast.Subscript, facts: Facts) -> Iterator[Finding]:
    if last_name(node.value) and any(
        isinstance(n, ast.Attribute) for n in facts.occurrences(FIELD)
    ):
        sources = facts.instances.sources(facts.site(node.value))
        if sources and all(_is_cache(source, facts) for source in sources):
            yield Finding(
                node, "the cache of keys and values can no longer be indexed", advice=ADVICE
            )


def _is_cache(site: Site, facts: Facts) -> bool:
    is_field = isinstance(site.node, ast.Attribute) and site.node.attr == FIELD
    results = facts.instances.sources(receiver(site)) if is_field else []
    return bool(results) and all(calls.library_models(result, facts) for result in results)
