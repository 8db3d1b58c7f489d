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

from autofix.codemod import Facts, Finding, Site
from autofix_codemods.transformers._modeling import calls, models

FIELD = "past_key_values"
ADVICE = "Read `cache.layers[i].keys` and `.values`, or use `get_seq_length` and `crop`."


@models.model_rule("cache-indexing", __doc__, [FIELD])
def check(facts: Facts) -> Iterator[Finding]:
    names = {FIELD}
    for node in models.nodes_naming([FIELD], facts):
        if isinstance(node, ast.Assign) and getattr(node.value, "attr", "") == FIELD:
            names.update(target.id for target in node.targets if isinstance(target, ast.Name))
    for node in facts.module.nodes_on(facts.module.lines_holding(f"{name}[" for name in names)):
        if isinstance(node, ast.Subscript) and ast.unparse(node.value).split(".")[-1] in names:
            sources = facts.instances.sources(facts.site(node.value))
            if sources and all(_is_cache(source, facts) for source in sources):
                yield Finding(node, "the cache cannot be indexed", advice=ADVICE)


def _is_cache(site: Site, facts: Facts) -> bool:
    if not (isinstance(site.node, ast.Attribute) and site.node.attr == FIELD):
        return False
    results = facts.instances.sources(site.at(site.node.value))
    return bool(results) and all(calls.library_models(result, facts) for result in results)
